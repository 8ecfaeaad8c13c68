"""The markup and charts that reports are made of."""
