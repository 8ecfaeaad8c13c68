"""The name and formula of each input, in order. Version 1 lacks those of `_next_plays`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from math import prod, sqrt
from statistics import fmean
from typing import NamedTuple

from engine.scrabble.plain_summary.prospects import BANDS, Prospects, clamp, rough_log
from engine.scrabble.plain_summary.samples import outplay_racks, reply_racks
from engine.scrabble.plain_summary.spots import lanes_of
from engine.scrabble.plain_summary.words import Words, chance_to_draw
from engine.scrabble.position import Position
from engine.scrabble.words.tiles import BLANK, BLANK_FLAG

Inputs = Iterator[tuple[str, float]]


class Play(NamedTuple):
    """A move. With nothing placed or exchanged, it is a pass."""

    placed: Mapping[int, int] = {}  # from 15 x row + column to the tile, as on the board
    exchanged: bytes = b""
    score: int = 0

    @property
    def used(self) -> bytes:
        return self.exchanged or _on_rack(self.placed.values())


class Engine:
    """Holds what the inputs need of an engine.

    `leave_value` is in points, rounded to thousandths. It is 0 for no tiles and for seven.

    `best_play(board, rack, bag)` is the placement with the highest score plus leave value, or a
    pass if there is none. With an empty bag, any tiles kept are worth -10 minus twice their face
    value. Ties go to the higher score, then to plays across, and then to the lowest lane, start,
    end and tiles placed.
    """

    def __init__(
        self,
        words: Words,
        leave_value: Callable[[bytes], float],
        best_play: Callable[[bytes, bytes, int], Play],
    ) -> None:
        self.words, self.leave_value, self.best_play = words, leave_value, best_play
        self.prospects = lru_cache(2000)(partial(Prospects, words))


class Summary:
    """Describes a move in a position with tiles in the bag. `last` is the opponent's move."""

    def __init__(self, engine: Engine, position: Position, last: Play | None, move: Play) -> None:
        self.engine, self.words, self.before = engine, engine.words, position
        self.last, self.move = last, move
        rack, kinds = position.racks[0], self.words.tiles
        whole_set = bytes(tile for tile, kind in enumerate(kinds) for _ in range(kind.copies))
        self.unseen = _without(whole_set, rack + _on_rack(filter(None, position.board)))
        self.shares = [self.unseen.count(tile) / len(self.unseen) for tile in range(len(kinds))]
        self.unseen_value = self._unseen_mean(self._value_alone)

        # The rest is the state after the move and before the draw.
        self.board = bytes(move.placed.get(at, tile) for at, tile in enumerate(position.board))
        self.lanes = [engine.prospects(lane) for lane in lanes_of(self.board)]
        self.leave = _without(rack, move.used)
        self.leave_value = engine.leave_value(self.leave)
        self.draws = min(len(move.used), position.bag, 7 - len(self.leave))
        self.bag = position.bag - (self.draws if move.placed else 0)
        self.per_point = 1 / sqrt(500 + 30 * self.bag)  # what a point adds to the log-odds of a win
        # By letter, each player's chance to have it on their next rack.
        self.theirs = {x: self._chance_to_draw(x, 7) for x in self.words.letters}
        self.mine = {
            x: 1 if x in self.leave else self._chance_to_draw(x, self.draws) for x in self.theirs
        }

    def inputs(self) -> Inputs:
        yield from self._standing()
        yield from self._last_move()
        yield from self._tiles()
        yield from self._draws()
        yield from self._outplays()
        yield from self._plays()
        yield from self._bingo_lines()
        yield from self._letter_scores("best_lane", rank=-1)
        yield from self._letter_scores("second_lane", rank=-2)
        yield from self._next_plays()

    def _standing(self) -> Inputs:
        spread = self.before.scores[0] - self.before.scores[1] + self.move.score
        lead = (spread + self.leave_value - 18) * self.per_point
        yield "lead", lead
        yield "lead_squashed", lead / (1 + abs(lead))
        yield "spread", clamp(spread / 100, -3, 3)
        for step in (-70, -40, -15, 10, 35, 60, 90):
            yield f"spread_over.{step}", clamp((spread - step) / 20, -1, 1)
        yield "leave_value", self.leave_value / 20
        yield "leave_log_odds", self.leave_value * self.per_point
        yield "per_point", self.per_point * 20
        yield "bag", self.bag / 50
        sizes = [*range(16), 16, 22, 28, 34]
        yield from _one_hot("bag_from", sizes, max(size for size in sizes if size <= self.bag))
        yield from _one_hot("leave_size", range(7), len(self.leave))
        yield from _one_hot("next_rack_size", range(1, 7), len(self.leave) + self.draws)
        yield "draws", self.draws / 4
        yield "is_scoreless", not self.move.placed
        yield "scoreless_turns", 0 if self.move.placed else (self.before.scoreless + 1) / 3

    def _last_move(self) -> Inputs:
        last, words = self.last or Play(), self.words
        yield from _one_hot("last_placed", [*range(1, 8), 0], len(last.placed) if self.last else -1)
        yield "last_score", min(last.score, 60) / 30
        yield "last_exchange_kept", (7 - len(last.exchanged)) / 4 if last.exchanged else 0
        played = list(last.placed.values()) if len(last.placed) < 7 else []
        yield "last_tiles_value", sum(map(self._value_alone, _on_rack(played))) / 10
        yield "last_tiles_score", words.score(played) / 10
        yield "last_vowel_excess", sum(words.is_vowel(x) - words.vowel_share for x in played)

    def _tiles(self) -> Inputs:
        words, vowels = self.words, sum(map(self.words.is_vowel, self.leave))
        vowel_share, next_size = self._unseen_mean(words.is_vowel), len(self.leave) + self.draws
        yield "leave_score", words.score(self.leave) / 10
        yield "leave_vowels", vowels / 2
        yield "next_vowel_excess", vowels + self.draws * vowel_share - next_size * words.vowel_share
        yield "unseen_value", self.unseen_value / 2
        yield "drawn_value", self.unseen_value * self.draws / 10
        yield "unseen_score_excess", words.score(self.unseen) / len(self.unseen) - words.mean_score
        yield "unseen_vowel_excess", (vowel_share - words.vowel_share) * 8
        for tile, kind in enumerate(words.tiles):
            yield f"kept.{kind.name}", self.leave.count(tile)
        for tile, kind in enumerate(words.tiles):
            yield f"unseen.{kind.name}", self.shares[tile] * 7

    def _draws(self) -> Inputs:
        """Corrects the leave's value for the unseen tiles, by looking one tile ahead."""
        words, kept, unseen = self.words, len(self.leave), self.unseen
        gain = squared_gain = usual_gain = seven = 0.0
        for tile, kind in enumerate(words.tiles):
            others, longer = kind.copies - self.leave.count(tile), self.leave + bytes([tile])
            if others <= 0 or kept >= 6:
                continue
            change = self.engine.leave_value(longer) - self.leave_value
            gain += self.shares[tile] * change
            squared_gain += self.shares[tile] * change**2
            usual_gain += change * others / (words.total - kept)
            if kept == 5 and self.draws == 2:
                seven += self.shares[tile] * self._completes(longer, _without(unseen, [tile]))
        if kept == 6:
            seven = self._completes(self.leave, unseen)
        correction = (gain - usual_gain) * self.draws
        yield "leave_correction", correction / 5
        yield "leave_correction_log_odds", correction * self.per_point * 4
        yield "corrected_leave_value", (self.leave_value + correction) / 20
        yield "one_tile_gain", gain / 3
        yield "one_tile_deviation", sqrt(max(squared_gain - gain**2, 0)) / 5
        yield "draws_seven", seven * 3
        yield "draws_seven_that_fits", seven * _saturated(2 * self._sevens()) * 3

    def _outplays(self) -> Inputs:
        """Describes each player's chance to play their whole next rack."""
        samples = outplay_racks(self.unseen) if self.before.bag <= 14 else []
        draws = [rack[: self.draws] for rack in samples[:24] if self.draws]
        if self.draws == 1:
            draws = [bytes([tile]) for tile in self.unseen]
        words, racks = self.words, map(self._with_one_blank, samples)
        makes_words = sum(bool(words.anagrams(x) or words.completions(x)) for x in racks)
        yield "racks_are_sampled", bool(samples)
        yield "samples_that_make_words", makes_words / 48 * 2
        for side, held in (("theirs", samples), ("mine", [self.leave + each for each in draws])):
            by_rack = {rack: self._outplay_score(rack) for rack in set(held)}
            scores = [by_rack[rack] for rack in held] or [0]
            chance = fmean(score > 0 for score in scores)
            yield f"outplay.{side}.chance", chance * 3
            yield f"outplay.{side}.score", fmean(scores) / 30
            yield f"outplay.{side}.goes_out", 0 if self.bag else chance * 3

    def _plays(self) -> Inputs:
        by_lane = {
            f"{tiles}.over_{least}": [lane.plays[size][band] for lane in self.lanes]
            for size, tiles in enumerate(("1-2", "3-4", "5-6", "7"))
            for band, least in enumerate(BANDS[size])
        }
        for name, plays in by_lane.items():
            yield f"spots.{name}", rough_log(1 + 4 * sum(plays)) / 3 - 1
        for name, plays in by_lane.items():
            yield f"lanes.{name}", rough_log(1 + 2 * sum(map(_saturated, plays))) / 2 - 1
        for name, plays in by_lane.items():
            yield f"likeliest_lane.{name}", 2 * _saturated(max(plays)) - 1

    def _bingo_lines(self) -> Inputs:
        words, hooks, openings = self.words, {}, {}
        for x in words.letters:
            hooks[x] = _saturated(sum(lane.bingo_hooks[x] for lane in self.lanes))
            whole = sum(words.through[8, index, x] for index in range(8)) + 1e-9
            openings[x] = min(sum(lane.eights_through[x] for lane in self.lanes) / whole, 1)
        yield "hooks.mine", sum(self.mine[x] * hooks[x] for x in hooks)
        yield "hooks.kept", sum(hooks[x] for x in hooks if x in self.leave)
        yield "hooks.theirs", sum(self.theirs[x] * hooks[x] for x in hooks)
        yield "open_letters", sum(openings.values()) / 4
        yield "open_vowels", sum(openings[x] for x in openings if words.is_vowel(x)) / 2
        yield "open_common_letters", sum(openings[x] * words.held[x] for x in openings)
        yield "room_for_sevens", _saturated(self._sevens()) * 2
        room = _saturated(sum(_saturated(lane.plays[3][0]) for lane in self.lanes) / 2)
        yield "room.leave_value", room * self.leave_value / 10
        yield "room.blanks_kept", room * self.leave.count(BLANK)
        yield "room.blanks_unseen", room * self.shares[BLANK] * 7
        yield "room.unseen_value", room * self.unseen_value

    def _letter_scores(self, name: str, rank: int) -> Inputs:
        scores = {x: sorted(lane.letter_scores[x] for lane in self.lanes)[rank] for x in self.mine}
        sides = {"mine": self.mine, "theirs": self.theirs}
        for side, held in sides.items():
            reached = 0.0
            for step in (10, 16, 22, 28, 34, 42, 52, 64):
                missed = prod(1 - held[x] * clamp(0.5 + (scores[x] - step) / 8, 0, 1) for x in held)
                reached += 1 - missed
                yield f"{name}.{side}.over_{step}", 0.5 - missed
            yield f"{name}.{side}.steps", reached / 2 - 2
            yield f"{name}.{side}.total", sum(held[x] * scores[x] for x in held) / 60 - 2
        kept = [scores[tile] for tile in self.leave if tile != BLANK]
        yield f"{name}.kept.lowest", min([30, *kept]) / 15 - 1
        yield f"{name}.kept.highest", max([0, *kept]) / 25 - 1
        yield f"{name}.kept.total", sum(score - 20 for score in kept) / 30
        faces = {x: self.words.tiles[x].score for x in scores}
        stuck = [x for x in scores if scores[x] <= faces[x] // 2 + 4]
        for side, held in sides.items():
            yield f"{name}.{side}.stuck", sum(held[x] * faces[x] for x in stuck) / 5

    def _next_plays(self) -> Inputs:
        is_late = self.before.bag <= 10
        yield "has_next_plays", is_late
        yield from self._best_plays("reply", reply_racks(self.unseen) if is_late else [])
        yield from self._best_plays("leave_play", [self.leave] if is_late and self.leave else [])

    def _best_plays(self, name: str, racks: Sequence[bytes]) -> Inputs:
        plays = [self.engine.best_play(self.board, rack, self.bag) for rack in racks]
        leaves = [_without(rack, play.used) for rack, play in zip(racks, plays, strict=True)]
        capped = [min(play.score, 60) for play in plays]
        averaged = {
            "score": [play.score / 20 - 1.5 for play in plays],
            "capped_score": [score / 15 - 2 for score in capped],
            "leave_value": [self.engine.leave_value(leave) / 8 for leave in leaves],
            "tiles": [len(play.placed) / 2 - 2 for play in plays],
            "points_kept": [self.words.score(leave) / 5 - 1 for leave in leaves],
            "points_played": [self.words.score(play.used) / 5 - 1 for play in plays],
            "uses_all": [0.0 if leave else 2.0 for leave in leaves],
        }
        for figure, values in averaged.items():
            yield f"{name}.{figure}", fmean(values) if racks else 0
        yield f"{name}.lowest", min(capped) / 15 - 1.5 if racks else 0
        yield f"{name}.highest", max(capped) / 15 - 2.5 if racks else 0

    def _outplay_score(self, rack: bytes) -> int:
        """Estimates the best score for the whole rack, from its mean face value. 0 is no play."""
        words, letters = self.words, self._with_one_blank(rack)
        scores = (
            max(spot.base + sum(spot.weights.values()) * words.score(rack) // len(rack), 1)
            for lane in self.lanes
            for spot in lane.spots
            if len(spot.weights) == len(rack)
            and (len(rack) < 7 or len(spot.pattern) <= 8)
            and any(map(spot.fits, words.anagrams(letters + spot.through)))
        )
        return max(scores, default=0)

    def _with_one_blank(self, rack: bytes) -> bytes:
        """Replaces each further blank with the first of the letters that have the most tiles."""
        commonest = max(self.words.letters, key=lambda letter: self.words.tiles[letter].copies)
        return rack.replace(bytes([BLANK]), bytes([commonest]), max(rack.count(BLANK) - 1, 0))

    def _completes(self, tiles: bytes, pool: bytes) -> float:
        """Returns the chance that one tile from the pool makes a word with these."""
        letters = self.words.completions(tiles)
        return fmean(tile == BLANK or tile in letters for tile in pool) if letters else 0

    def _chance_to_draw(self, letter: int, draws: int) -> float:
        return chance_to_draw(self.unseen.count(letter), len(self.unseen), draws)

    def _unseen_mean(self, of_tile: Callable[[int], float]) -> float:
        return sum(share * of_tile(tile) for tile, share in enumerate(self.shares))

    def _value_alone(self, tile: int) -> float:
        return self.engine.leave_value(bytes([tile]))

    def _sevens(self) -> float:
        return sum(lane.sevens for lane in self.lanes)


def input_names(words: Words) -> list[str]:
    """Lists the inputs' names, which depend only on the tile set."""
    engine = Engine(words, lambda _: 0, lambda *_: Play())
    start = Position(bytes(225), (b"", b""), (0, 0), 0, words.total - 7)
    return [name for name, _ in Summary(engine, start, None, Play()).inputs()]


def _saturated(count: float) -> float:
    return count / (1 + count)


def _one_hot(name: str, values: Iterable[int], found: int) -> Inputs:
    return ((f"{name}.{value}", value == found) for value in values)


def _on_rack(played: Iterable[int]) -> bytes:
    return bytes(BLANK if tile & BLANK_FLAG else tile for tile in played)


def _without(tiles: bytes, taken: Iterable[int]) -> bytes:
    return bytes(sorted((Counter(tiles) - Counter(taken)).elements()))
