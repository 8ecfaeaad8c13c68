"""Follows a game that people recorded. The moves and the board decide, and the rest gives way."""

from collections.abc import Collection
from typing import NamedTuple

from engine.scrabble.native import core
from engine.scrabble.notation.gcg_reading import Fault, GcgGame
from engine.scrabble.words.lexicon import Lexicon

# More wrong scores than both of these suggest other tiles or another board, and not slips.
_FEW_MISSCORES, _MOST_MISSCORED = 2, 1 / 3


class FollowedGame(NamedTuple):
    transcript: core.Transcript
    slips: list[Fault]  # what was wrong or missing in the record, and did not cost the game


class _Stop(NamedTuple):
    turn: int  # one past the last turn if the ending is at fault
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
        misscores, gained = self._misscores(found)
        if len(misscores) > max(_FEW_MISSCORES, _MOST_MISSCORED * len(self._turns)):
            return misscores[0]
        lead = found.final_lead(self._lexicon.tiles.native, self._record.leftovers)
        if _sign(lead) != _sign(self._record.lead + gained) and not self._for_analysis:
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
        """Of two racks that contradict each other either may be wrong, so both are to blame."""

        def fails_with(*turns: int) -> bool:
            found = self._replay(trusted.intersection(turns))
            if not isinstance(found, _Stop) or found.turn > stop.turn:
                return False
            return found.turn in self._all or found.fault.cause == core.WRONG_RACK

        own, earlier = stop.turn, trusted & {stop.turn - 1, stop.turn - 2}
        if own in self._all and fails_with():
            return set()
        if own in trusted and fails_with(own):
            return {own}
        if own not in self._all and stop.fault.cause != core.WRONG_RACK:
            return set()
        return set(trusted & {own, *([t for t in earlier if fails_with(t, own)] or earlier)})

    def _fault_of_the_moves(self, stop: _Stop) -> Fault:
        found = self._replay(())
        return found.fault if isinstance(found, _Stop) and found.turn in self._all else stop.fault

    def _misscores(self, transcript: core.Transcript) -> tuple[list[Fault], int]:
        """Returns the wrong scores, and what the first player's lead gains by mending them."""
        faults, gained = [], 0
        # The transcript lacks a lost challenge of the last move.
        for number, (turn, score) in enumerate(zip(self._turns, transcript.scores(), strict=False)):
            if score != turn.score:
                faults.append(
                    Fault(core.WRONG_SCORE, f"it scores {score}, not {turn.score}", turn.line)
                )
                gained += (score - turn.score) * (-1) ** number
        return faults, gained

    def _stop(self, turn: int, cause: str, detail: bytes) -> _Stop:
        return _Stop(turn, Fault(cause, detail.decode(errors="replace"), self._line(turn)))

    def _line(self, turn: int) -> int:
        return (
            self._turns[min(turn, len(self._turns) - 1)].line if self._turns else self._record.line
        )


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
