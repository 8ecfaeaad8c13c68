"""The jobs that serve every game, one to a module."""
