"""A player that avoids opening triple-word lanes, against HastyBot on Ray.

python careful_player.py PAIRS
"""

import sys

import rackmill

TRIPLES = {(row, column) for row in (0, 7, 14) for column in (0, 7, 14)} - {(7, 7)}
PENALTY = 3  # points of equity


def opens_a_lane(position, move):
    """Says whether the move leaves a tile on the edge, in reach of a free triple-word square."""
    free = [(r, c) for r, c in TRIPLES if not position.board[r][c] and (r, c) not in move.squares]
    return any(
        (row == r != 7 and abs(column - c) < 7) or (column == c != 7 and abs(row - r) < 7)
        for row, column in move.squares
        for r, c in free
    )


def careful(positions):
    return [
        max(position.moves(10), key=lambda m: m.equity - PENALTY * opens_a_lane(position, m))
        for position in positions
    ]


result = rackmill.match(careful, "hasty", int(sys.argv[1]), progress=True)
print(f"{result.names[0]} wins {result.win_rate:.2%} +/- {100 * result.ci95:.2f}")
