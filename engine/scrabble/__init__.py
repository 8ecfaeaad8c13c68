"""Scrabble's rules and searches: a typed Python face over the C++ in `core/`."""
