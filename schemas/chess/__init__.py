"""The stored tables of chess games and results, and the interface of its nets."""
