"""The subcommands, and parts of them, that only chess has."""
