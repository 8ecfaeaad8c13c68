"""The stored tables of Scrabble's games, labels and results."""
