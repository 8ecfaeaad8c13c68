"""Internal: the targets that a value net learns, worked out from stored games."""
