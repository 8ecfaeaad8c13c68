"""The built-in English lexicon, and the scripts that make it."""
