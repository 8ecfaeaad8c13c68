"""Lexicons: word lists, word graphs, leave values and tile sets."""
