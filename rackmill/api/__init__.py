"""The jobs that work for any game, one in each module."""
