"""Asks a running MAGPIE for its move, and holds the answer to the rules."""

import re

from engine.errors import InputError, explained
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.players import MagpiePlayer
from engine.scrabble.position import RACK_SIZE, Move, Situation
from engine.scrabble.rules import checked_move
from engine.scrabble.words.lexicon import Lexicon
from workers.scrabble.magpie.history import history_commands, tiles_placed
from workers.scrabble.magpie.installation import Installation, loading_command
from workers.scrabble.magpie.program import MagpieProgram

# No search has a time limit, and the endgame's table has its least size on any machine.
_SETTINGS = "set -seed 1 -tlim 0 -ttfraction 0.000001 -pegnested false -pegtopk 2"
# A row of results is a rank, in the form that its command uses, and then a move.
_ROW = re.compile(r"(?:\d+:\s+|(?:\S+\s+)?\d+\s+)??(pass\b|\(exch \S+\)|(?:\d+[A-O]|[A-O]\d+) \S+)")


class Magpie(MagpieProgram):
    def __init__(self, player: MagpiePlayer, lexicon: Lexicon) -> None:
        self._player, self._lexicon = player, lexicon
        installed = Installation(player.model)
        super().__init__(installed.program, player.seconds, installed.folder_for(lexicon))

    def choose(self, situation: Situation) -> Move:
        position = situation.as_seen_by_mover().position
        cgp = format_cgp(position, self._lexicon.tiles)
        with explained(f"in {cgp}"):
            move = self._search(situation, f"cgp {cgp}")
        with explained(f"MAGPIE played {move[:40]}, which is illegal in {cgp}"):
            return checked_move(self._lexicon, position, move)

    def _greet(self) -> None:
        self.run(loading_command(self._lexicon), _SETTINGS)

    def _search(self, situation: Situation, load: str) -> str:
        player, bag = self._player, situation.position.bag
        if not bag and player.endgame:
            return self._moves(load, f"endgame -eplies {player.endgame}")[0]
        if not bag or (bag > player.peg and not player.plies):
            return self._moves(load, "generate -numplays 1")[0]
        generate = f"generate -numplays {player.candidates} -maxnumdplays {player.candidates}"
        if bag > player.peg:
            return self._sim(situation, load, generate)
        # The solver can take minutes over a pass, which leaves the opponent a pre-endgame too.
        plays = [move.replace(" ", ".") for move in self._moves(load, generate) if move != "pass"]
        return self._moves(f"peg -pegonly {','.join(plays)}")[0] if plays else "pass"

    def _sim(self, situation: Situation, *setup: str) -> str:
        player, tiles, (position, last_move, *_) = self._player, self._lexicon.tiles, situation
        placed = len(tiles_placed(tiles, last_move))
        infers = 0 < RACK_SIZE - placed <= player.infer
        history = history_commands(tiles, position, last_move) if last_move and infers else ()
        self.run(*history, *setup)
        # Half of the iterations are shared evenly, and MAGPIE spends the rest on the leaders.
        each = player.iterations // (2 * player.candidates)
        return self._moves(
            f"simulate -plies {player.plies} -iterations {player.iterations} "
            f"-minplayiterations {each} -sinfer {str(infers).lower()}"
        )[0]

    def _moves(self, *commands: str) -> list[str]:
        """Returns the moves that the commands list, best first."""
        rows = filter(None, map(_ROW.match, self.run(*commands)))
        if not (moves := [re.sub(r"[()]", "", row[1]) for row in rows]):
            raise InputError(f"MAGPIE named no move after '{commands[-1].split()[0]}'")
        return moves
