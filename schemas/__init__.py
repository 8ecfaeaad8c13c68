"""Internal: Arrow schemas, manifests and the store that datasets live in."""
