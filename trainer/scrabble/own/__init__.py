"""A user's own torch module, trained on the transformer's rows."""
