"""The subcommands that only Scrabble has."""
