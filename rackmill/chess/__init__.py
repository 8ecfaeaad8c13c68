"""The jobs that only chess has."""
