"""Chess's rules, notations and features: typed Python wrappers around the C++ in `core/`."""

ENGINE_VERSION = 1  # raise it when, and only when, a seed would give different games
