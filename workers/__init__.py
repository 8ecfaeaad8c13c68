"""Internal: players, and the workers that play batches of games."""
