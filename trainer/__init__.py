"""Internal: the training stream, the network, the loop, checkpoints and export."""
