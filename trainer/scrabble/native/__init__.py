"""The native net, whose inputs and forward pass are in the core."""
