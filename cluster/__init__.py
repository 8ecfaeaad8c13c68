"""Internal: runs work units on Ray actors or local threads. It knows nothing of the game."""
