"""MAGPIE (github.com/jvc56/MAGPIE) as a player. It runs as a separate program."""
