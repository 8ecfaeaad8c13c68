"""Internal: the home of the training stream and loop. It is empty so far."""
