"""Chess's entry in the registry."""

from typing import TYPE_CHECKING

from engine.chess import ENGINE_VERSION
from rackmill.chess.options import JOB_OPTIONS
from rackmill.game import Game

CHESS = Game("chess", "chess", ENGINE_VERSION, "rackmill.chess", JOB_OPTIONS)

if TYPE_CHECKING:  # mypy checks each module against its protocol
    from rackmill import game_parts
    from rackmill.chess import analyst, importing, nets, players, recipes, records, results, views

    _: game_parts.All = records, players, results, views, importing, nets, analyst, recipes
