"""Internal: each game's rules and searches, and the few helpers that every package needs."""
