"""The win rate after keeping each single tile, by SQL.

python single_tile_leaves.py GAMES
"""

import sys

import duckdb

import rackmill

rackmill.generate("games", int(sys.argv[1]), seed=1, local=True)
rackmill.label("games", table="turns", local=True)

duckdb.sql("""
    SELECT leave, count(*) AS turns,
           round(100 * avg(result), 1) AS win_rate,
           round(100 * 1.96 * stddev(result) / sqrt(count(*)), 1) AS ci95
    FROM 'games/labels/turns/*.parquet'
    WHERE length(leave) = 1 AND bag > 0 AND NOT sampled
    GROUP BY leave
    ORDER BY win_rate DESC
""").show(max_rows=40)
