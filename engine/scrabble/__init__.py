"""Scrabble's rules and searches: typed Python wrappers around the C++ in `core/`."""
