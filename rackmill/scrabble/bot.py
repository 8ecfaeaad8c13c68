"""`rackmill bot`: answers positions with moves, a line at a time. docs/bot.md has the protocol."""

import re
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from cluster.placement import usable_cores
from engine.errors import InputError
from engine.input_limits import POSITIONS
from engine.scrabble.best_search import BestSearch
from engine.scrabble.notation.cgp import cgp_operations, check_lexicon_name, parse_cgp
from engine.scrabble.notation.last_move import parse_last_move
from engine.scrabble.players import MATCH_TOP, BestPlayer, ModelPlayer, read_player
from engine.scrabble.position import Move, Situation
from engine.scrabble.sim import new_workspace
from engine.scrabble.wins import WinTable
from rackmill.scrabble.options import BotOptions
from workers.nets.judges import Nets
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.matchup import open_player
from workers.scrabble.movers import Mover
from workers.scrabble.nets import open_net

# A search takes at most this share of the clock, after a reserve for the time between programs.
# Most moves need far less, since a search ends once its choice is clear.
_SHARE_OF_CLOCK, _RESERVE_SECONDS = 0.2, 0.3

Answer = dict[str, Any]


class Bot:
    def __init__(self, options: BotOptions) -> None:
        player = read_player(options.player)
        models = [stage.model for stage in player.stages if isinstance(stage, ModelPlayer)]
        files = options.lexicon, options.leaves, options.tiles
        lexicon = choose_lexicon(*files, nets=[] if options.any_lexicon else models)
        opener = partial(open_net, lexicon=lexicon, any_lexicon=options.any_lexicon)
        opened = open_player(player, opener, MATCH_TOP, {})
        nets, service = Nets.split(opened.sources)
        judges = iter(nets.judges(service(None) if service else None))
        workspace = new_workspace(lexicon, WinTable.load(), options.workers or usable_cores())

        self._lexicon, self._lexicon_was_named = lexicon, options.lexicon is not None
        self._mover, self._lines = Mover(lexicon, workspace, opened.player, judges), 0
        self._searches = {
            stage: BestSearch(workspace, stage.net, bool(stage.exploit))
            for stage in opened.player.stages
            if isinstance(stage, BestPlayer) and stage.net and not stage.is_version_1
        }
        self._greeting = {"version": 1, "player": str(player), "lexicon": lexicon.name}

    def answers(self, lines: BinaryIO) -> Iterator[Answer]:
        """Yields a greeting, and then one answer for each line."""
        yield self._greeting
        read_line = partial(lines.readline, POSITIONS.longest_line)
        for line in iter(read_line, b""):
            started, rest = time.perf_counter(), line
            while len(rest) == POSITIONS.longest_line and not rest.endswith(b"\n"):
                rest = read_line()
            try:
                if rest is not line:
                    raise InputError(f"a line has at most {POSITIONS.longest_line:,} bytes")
                answer = self._answer(line.decode("utf-8-sig", errors="replace"))
            except InputError as error:
                yield {"error": str(error)}
            else:
                yield answer | {"seconds": round(time.perf_counter() - started, 4)}

    def _answer(self, cgp: str) -> Answer:
        position = parse_cgp(cgp, self._lexicon.tiles)
        check_lexicon_name(cgp, self._lexicon.name, self._lexicon_was_named)
        if position.has_partial_rack:
            raise InputError("the mover's rack must have seven tiles while the bag has any")
        situation = Situation(position, parse_last_move(cgp, self._lexicon, position))
        clock, stage = _seconds_left(cgp), self._mover.stage_in(position)
        if stage not in self._searches:
            self._lines += 1
            return _described(self._mover.choose(situation, seed=self._lines))

        search, nodes = self._searches[stage], stage.nodes
        if clock is not None:
            nodes = search.nodes_in(_SHARE_OF_CLOCK * (clock - _RESERVE_SECONDS), situation)
        best = search.run(situation, nodes)[0]
        spread = position.scores[0] - position.scores[1] + best.equity
        figures = {"win": best.win, "final_spread": spread, "iterations": best.iterations}
        return _described(best.move) | figures | {"nodes": nodes}


def _described(move: Move) -> Answer:
    return {"move": move.text, "score": move.score, "equity": move.equity}


def _seconds_left(cgp: str) -> float | None:
    """Reads the mover's clock from `tmr MOVER/OPPONENT;`, which is in milliseconds."""
    if (text := cgp_operations(cgp).get("tmr")) is None:
        return None
    if not (found := re.fullmatch(r"(-?[0-9]{1,9})(/-?[0-9]{1,9})?", text)):
        raise InputError(f"tmr is whole milliseconds, as in 'tmr 60000/58000;', not '{text[:30]}'")
    return int(found[1]) / 1000
