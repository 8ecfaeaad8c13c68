"""The chess nets, with their rows and losses."""
