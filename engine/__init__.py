"""Internal: the game and its searches, a typed face over the C++ core in `core/`."""
