"""Chess's rules, notations and features: typed Python wrappers around the C++ in `core/`."""
