"""Scrabble's nets, with their rows and losses."""
