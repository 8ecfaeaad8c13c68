"""Replays a game that people recorded, trusting its moves over its racks and scores."""

from collections.abc import Collection
from typing import NamedTuple

from engine.scrabble.native import core
from engine.scrabble.notation.gcg_reading import Fault, GcgGame
from engine.scrabble.words.lexicon import Lexicon

# A game is skipped if its wrong scores exceed both this count and this share of its turns. So many
# suggest another tile set or board, not human error.
_FEW_MISSCORES, _MOST_MISSCORED = 2, 1 / 3


class FollowedGame(NamedTuple):
    transcript: core.Transcript
    slips: list[Fault]  # errors and gaps in the record that were tolerated


class _Stop(NamedTuple):
    turn: int
    is_ending: bool  # the turn is then one past the last
    fault: Fault


class HumanGame:
    def __init__(self, lexicon: Lexicon, record: GcgGame, for_analysis: bool) -> None:
        self._lexicon, self._record, self._for_analysis = lexicon, record, for_analysis
        self._turns = record.turns
        self._all = frozenset(range(len(record.turns)))

    def follow(self) -> FollowedGame | Fault:
        """Returns the game, or the fault that it is left out for."""
        doubted, slips = set[int](), []
        while isinstance(found := self._replay(self._all - doubted), _Stop):
            if not (culprits := self._racks_to_blame(found, self._all - doubted)):
                return self._fault_of_the_moves(found)
            doubted |= culprits
            slips.append(found.fault._replace(cause="a rack that contradicts the game"))
        if self._record.fault:
            return self._record.fault
        slips += [
            Fault("an exchange without its tiles", "only their number is recorded", turn.line)
            for turn in self._turns
            if not turn.place and "." in turn.word
        ]
        misscores = self._misscores(found)
        if len(misscores) > max(_FEW_MISSCORES, _MOST_MISSCORED * len(self._turns)):
            return misscores[0]
        if not (self._for_analysis or self._has_the_recorded_winner(found)):
            cause = "a result that the board does not give"
            return Fault(cause, "bonuses or penalties decided it", self._line(len(self._turns)))
        return FollowedGame(found, slips + misscores)

    def _replay(self, trusted: Collection[int]) -> core.Transcript | _Stop:
        """Plays the game with only the racks of the `trusted` turns."""
        leniency = core.Leniency.ANALYSIS if self._for_analysis else core.Leniency.UNKNOWN_TILES
        transcript = core.Transcript(self._lexicon.native, leniency)
        for number, turn in enumerate(self._turns):
            shown = turn if number in trusted else turn.without_rack()
            if found := transcript.add_turn(shown.rack, shown.place, shown.word):
                return self._stop(number, *found)
        if not self._record.fault and (found := transcript.fault_in_ending(self._record.leftovers)):
            return self._stop(len(self._turns), *found)
        return transcript

    def _racks_to_blame(self, stop: _Stop, trusted: frozenset[int]) -> set[int]:
        """Returns the turns whose recorded racks cause `stop`, or none if no rack does.

        If two racks contradict each other, either may be wrong, so both are returned.
        """

        def fails_with(*turns: int) -> bool:
            found = self._replay(trusted.intersection(turns))
            if not isinstance(found, _Stop) or found.turn > stop.turn:
                return False
            return not found.is_ending or found.fault.cause == core.WRONG_RACK

        own, earlier = stop.turn, trusted & {stop.turn - 1, stop.turn - 2}
        is_no_racks_fault = stop.fault.cause != core.WRONG_RACK if stop.is_ending else fails_with()
        if is_no_racks_fault:
            return set()
        if own in trusted and fails_with(own):
            return {own}
        return set(trusted & {own, *([t for t in earlier if fails_with(t, own)] or earlier)})

    def _fault_of_the_moves(self, stop: _Stop) -> Fault:
        found = self._replay(())
        return found.fault if isinstance(found, _Stop) and not found.is_ending else stop.fault

    def _misscores(self, transcript: core.Transcript) -> list[Fault]:
        # The transcript lacks a lost challenge of the last move.
        return [
            Fault(core.WRONG_SCORE, f"it scores {score}, not {turn.score}", turn.line)
            for turn, score in zip(self._turns, transcript.scores(), strict=False)
            if score != turn.score
        ]

    def _has_the_recorded_winner(self, transcript: core.Transcript) -> bool:
        """Says whether the replayed game has the same winner once bonuses and penalties count.

        The record's totals may be wrong, so it may agree either with them or with the true scores
        plus the bonuses and penalties.
        """
        record, scores = self._record, transcript.scores()
        by_the_board = transcript.final_lead(self._lexicon.tiles.native, record.leftovers)
        with_extras = sum(scores[::2]) - sum(scores[1::2]) + sum(record.extras)
        return not record.extras or _sign(by_the_board) in (_sign(with_extras), _sign(record.lead))

    def _stop(self, turn: int, cause: str, detail: bytes) -> _Stop:
        fault = Fault(cause, detail.decode(errors="replace"), self._line(turn))
        return _Stop(turn, turn == len(self._turns), fault)

    def _line(self, turn: int) -> int:
        return (
            self._turns[min(turn, len(self._turns) - 1)].line if self._turns else self._record.line
        )


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
