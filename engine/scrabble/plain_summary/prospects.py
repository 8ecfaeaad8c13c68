"""Estimates the plays that one lane offers to a random rack."""

import re
from math import frexp, prod
from typing import NamedTuple

from engine.scrabble.plain_summary.spots import Lane, Spot, spots_of
from engine.scrabble.plain_summary.words import Words, place_in_word

# The score bands of each size of play: 1-2 tiles, 3-4, 5-6 and 7.
BANDS = [*[(8, 16, 22, 28, 35, 43, 53, 68)] * 3, (0, 62, 68, 74, 81, 90, 105, 135)]
# By tiles placed, the fewest words that a spot through a single run of tiles is credited with.
_ONE_WORD = (1, 0.35, 0.12, 0.03, 0.008, 0.002, 0, 0)


def rough_log(value: float) -> float:
    """Returns log2 at powers of two, and interpolates linearly between them."""
    fraction, exponent = frexp(value)
    return exponent - 2 + 2 * fraction if value else -127


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class _Letters(NamedTuple):
    """Describes the letters that may stand on a square."""

    fit: list[float]  # by place, the share of words that have one of them there
    mean_score: float
    vowel_excess: float


class Prospects:
    def __init__(self, words: Words, lane: Lane) -> None:
        self._words, self._lane, self.spots = words, lane, list(spots_of(words, lane))
        self.plays = [[0.0] * 8 for _ in BANDS]  # by size and band, the spots that a rack can fill
        self.sevens = 0.0  # the share of seven-letter words that fit, summed over the spots
        # The rest are by letter.
        self.letter_scores = [0.0] * len(words.tiles)  # its best score, less a penalty if unlikely
        self.bingo_hooks = [0.0] * len(words.tiles)  # the bingos that it hooks, for a rack with it
        self.eights_through = [0.0] * len(words.tiles)  # the odds of eights through it that fit
        self._letters = [self._letters_on(at) for at in range(15)] if self.spots else []
        for spot in self.spots:
            if len(spot.weights) == 1:
                self._add_single_tile(spot)
            else:
                self._add_play(spot)

    def _letters_on(self, at: int) -> _Letters:
        words, square, allowed = self._words, self._lane.squares[at], self.spots[0].allowed[at]
        if not square.is_crossed:
            excess = words.is_vowel(square.tile) - words.vowel_share if square.tile else 0
            return _Letters([1] * 8, words.mean_score, excess)
        held = 1e-6 + sum(words.held[letter] for letter in allowed)
        return _Letters(
            [sum(share[letter] for letter in allowed) for share in words.share],
            sum(words.held[letter] * words.tiles[letter].score for letter in allowed) / held,
            sum(words.held[x] * words.is_vowel(x) for x in allowed) / held - words.vowel_share,
        )

    def _add_single_tile(self, spot: Spot) -> None:
        ((at, weight),) = spot.weights.items()
        words, count, points = self._words, 0.0, 0.0
        for letter in spot.allowed[at]:
            if spot.pattern.replace(b"\0", bytes([letter])) in words.words:
                score = min(spot.base + weight * words.tiles[letter].score, 1000)
                self.letter_scores[letter] = max(self.letter_scores[letter], score)
                count += words.held[letter]
                points += words.held[letter] * score
        if count:
            self._add_to_bands(1, count, points / count, doubt=2 * weight)

    def _add_play(self, spot: Spot) -> None:
        words, length, placed = self._words, len(spot.pattern), len(spot.weights)
        places = {at: place_in_word(at - spot.start, length) for at in spot.weights}
        crossed = [at for at in spot.weights if self._lane.squares[at].is_crossed]

        # The share of words that suit the cross words. Two vowels or consonants in a row are rarer.
        fit = prod(self._letters[at].fit[places[at]] for at in crossed)
        for at in range(spot.start, spot.start + length - 1):
            if at in crossed or at + 1 in crossed:
                alike = self._letters[at].vowel_excess * self._letters[at + 1].vowel_excess
                fit *= max(1 - 1.6 * alike, 0.1)

        # The number of a random rack's words that fit. Players hold more bingos than such racks.
        odds = prod(words.through[length, at, x] for at, x in enumerate(spot.pattern) if x)
        count = words.words_held(length, placed) * odds
        if len(re.findall(rb"[^\0]+", spot.pattern)) == 1:
            count = max(count, _ONE_WORD[placed])
        count *= fit * (4 if placed == 7 else 1)
        if count < 0.003:
            return

        score = spot.base + sum(x * self._letters[at].mean_score for at, x in spot.weights.items())
        doubt = 2 + 2 * max(spot.weights.values())
        self._add_to_bands(placed, count / (1 + count), score, doubt)
        if placed < 7:
            self._add_letter_scores(spot, places, count, score)
            return
        if not spot.through:
            self.sevens += fit
        if len(spot.through) == 1:
            self.eights_through[spot.through[0]] += fit * odds
        if crossed:  # the hook is the first of the squares that fewest words fit
            hook_fit, hook = min((self._letters[at].fit[places[at]], at) for at in crossed)
            for letter in spot.allowed[hook]:
                share_if_held = words.share[places[hook]][letter] / words.held[letter]
                self.bingo_hooks[letter] += count / hook_fit * share_if_held

    def _add_to_bands(self, placed: int, count: float, score: float, doubt: float) -> None:
        """Adds to each band the part that reaches it, if scores are uniform within `doubt`."""
        size = (placed - 1) // 2
        for band, least in enumerate(BANDS[size]):
            self.plays[size][band] += count * clamp(0.5 + (score - least) / (2 * doubt), 0, 1)

    def _add_letter_scores(
        self, spot: Spot, places: dict[int, int], count: float, score: float
    ) -> None:
        """Tries each letter on each square with a cross word or a letter premium, and on one other.

        It loses four points for each halving of its words below two. `int` truncates to eighths.
        """
        words, squares = self._words, self._lane.squares
        plain = [x for x in places if not squares[x].is_crossed and squares[x].letter_premium == 1]
        for at in (at for at in places if at not in plain[1:]):
            weight, shares = min(spot.weights[at], 27), words.share[places[at]]
            rest = int(8 * min(score - weight * self._letters[at].mean_score, 1000))
            ease = int(32 * rough_log(count / (2 * self._letters[at].fit[places[at]])))
            for letter in spot.allowed[at]:
                rarity = int(32 * rough_log(shares[letter] / words.held[letter]))
                found = weight * words.tiles[letter].score + (rest + min(ease + rarity, 0)) / 8
                self.letter_scores[letter] = max(self.letter_scores[letter], found)
