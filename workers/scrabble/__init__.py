"""The workers that play, import and grade Scrabble games."""
