"""What the inputs take from a lexicon: its words, and how likely a random rack is to hold them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from math import comb, prod

from engine.scrabble.words.tiles import BLANK, BLANK_FLAG, TileKind


def place_in_word(index: int, length: int) -> int:
    """Numbers the first, second, inner and last squares: 0-3 in a short word, and 4-7 in a long."""
    return 4 * (length > 4) + (3 if index == length - 1 else min(index, 2))


def chance_to_draw(copies: int, total: int, draws: int) -> float:
    """Returns the chance that `draws` of `total` tiles include one of `copies`."""
    return 1 - comb(total - copies, draws) / comb(total, draws)


class Words:
    def __init__(self, tiles: Sequence[TileKind], words: Iterable[bytes]) -> None:
        self.tiles, self.words, self.letters = tiles, set(words), range(1, len(tiles))
        self.total = sum(kind.copies for kind in tiles)
        self.mean_score = sum(kind.copies * kind.score for kind in tiles[1:]) / self.total
        self.vowel_share = sum(kind.copies * kind.vowel for kind in tiles[1:]) / self.total
        # By letter, the chance that a random rack holds it.
        self.held = [chance_to_draw(max(kind.copies, 1), self.total, 7) for kind in tiles]
        self._by_letters = defaultdict[bytes, list[bytes]](list)
        # For each word or letter within a word, how many letters can lie before and after it.
        self.shapes = defaultdict[bytes, set[tuple[int, int]]](set)
        for word in self.words:
            self._by_letters[bytes(sorted(word))].append(word)
            for start, end in combinations(range(len(word) + 1), 2):
                if end - start == 1 or word[start:end] in self.words:
                    self.shapes[word[start:end]].add((min(start, 7), min(len(word) - end, 7)))
        self._count_odds()
        self.anagrams, self.completions = cache(self._anagrams), cache(self._completions)

    def score(self, tiles: Iterable[int]) -> int:
        return sum(self.tiles[BLANK if tile & BLANK_FLAG else tile].score for tile in tiles)

    def is_vowel(self, tile: int) -> bool:
        """A blank is a vowel only once it is played as one."""
        return tile != BLANK and self.tiles[tile % BLANK_FLAG].vowel

    def words_held(self, length: int, placed: int) -> float:
        """Estimates a rack's words of this length, if the board has the letters that it lacks."""
        return self._ways[length] * prod((7 - n) / (self.total - n) for n in range(placed))

    def _anagrams(self, tiles: bytes) -> list[bytes]:
        """Lists the words that use all these tiles. A blank is any letter."""
        if BLANK not in tiles:
            return self._by_letters.get(bytes(sorted(tiles)), [])
        racks = (tiles.replace(bytes([BLANK]), bytes([letter]), 1) for letter in self.letters)
        return [word for rack in racks for word in self._anagrams(rack)]

    def _completions(self, tiles: bytes) -> list[int]:
        """Lists the letters that make a word with all these tiles."""
        return [letter for letter in self.letters if self._anagrams(tiles + bytes([letter]))]

    def _count_odds(self) -> None:
        """Counts letters by where they stand. A word weighs the number of ways to draw it."""
        self._ways = defaultdict[int, float](float)  # by length
        ways_with = defaultdict[tuple[int, int, int], float](float)
        for word in sorted(self.words):
            ways = prod(
                max(self.tiles[letter].copies - taken, 0.1) / (taken + 1)
                for letter, count in Counter(word).items()
                for taken in range(count)
            )
            self._ways[len(word)] += ways
            for index, letter in enumerate(word):
                ways_with[len(word), index, letter] += ways

        # By length, index and letter: what that letter on the board multiplies `words_held` by.
        self.through = defaultdict[tuple[int, int, int], float](float)
        parts = [[0.0] * len(self.tiles) for _ in range(8)]
        for (length, index, letter), ways in ways_with.items():
            part = ways / self._ways[length]
            self.through[length, index, letter] = part / max(self.tiles[letter].copies, 1)
            parts[place_in_word(index, length)][letter] += part if length <= 8 else 0
        # By place and letter: the share of words of up to eight letters that have it there.
        self.share = [[part / (sum(row) or 1) for part in row] for row in parts]
