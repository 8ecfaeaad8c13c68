"""The definition of the native net's inputs, in plain Python, for authors of other engines.

Start at `inputs.py`. Play and training use `core/net/`, which computes the same in float32. That
rounding can change a letter's score by an eighth of a point, and so an input by up to 1/64.

A tile is its row in the tile set, so the blank is 0 and letters count from 1. Words and racks are
bytes of tiles. On the board, a blank is its letter plus 128.
"""
