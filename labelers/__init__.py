"""Internal: the targets that a net learns, worked out from stored games."""
