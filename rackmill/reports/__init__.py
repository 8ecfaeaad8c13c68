"""The parts of `rackmill report`'s page."""
