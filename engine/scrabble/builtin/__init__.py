"""The built-in English lexicon, tile sets and win table."""
