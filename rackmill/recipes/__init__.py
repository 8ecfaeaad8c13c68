"""`rackmill run`, and the recipes that ship with it."""
