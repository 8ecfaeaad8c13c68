"""The sizes that the stored formats allow."""

MAX_GAMES = 10**10  # a shard's name has ten digits for each game number
MAX_SHARD_GAMES = 1_000_000
TRITON_MAX_BATCH = 1024  # the default for `serve`
MAX_STEPS = 10**9 - 1  # a checkpoint's name has nine digits
