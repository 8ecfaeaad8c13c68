"""The racks that the inputs sample late in a game. They depend only on the unseen tiles."""


class _SplitMix64:
    """Its first state is SplitMix64's first output from a state of 0."""

    def __init__(self) -> None:
        self._state = 0
        self._state = self._next()

    def below(self, count: int) -> int:
        return self._next() * count >> 64

    def _next(self) -> int:
        x = self._state = (self._state + 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31


def outplay_racks(unseen: bytes) -> list[bytes]:
    tiles, random, racks = sorted(unseen), _SplitMix64(), []
    for _ in range(48):
        for at in range(7):
            other = at + random.below(len(tiles) - at)
            tiles[at], tiles[other] = tiles[other], tiles[at]
        racks.append(bytes(tiles[:7]))
    return racks


def reply_racks(unseen: bytes) -> list[bytes]:
    tiles, random, racks = sorted(unseen), _SplitMix64(), []
    for _ in range(3):
        for at in range(1, len(tiles)):
            other = random.below(at + 1)
            tiles[at], tiles[other] = tiles[other], tiles[at]
        racks += [bytes(tiles[:7]), bytes(tiles[-7:])]
        tiles.reverse()
    return racks
