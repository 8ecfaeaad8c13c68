"""The jobs that only Scrabble has."""
