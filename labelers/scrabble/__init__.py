"""Scrabble's training targets and sim labels."""
