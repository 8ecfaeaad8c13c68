"""Scrabble's entry in the registry."""

from typing import TYPE_CHECKING

from engine.scrabble import ENGINE_VERSION
from rackmill.game import Game
from rackmill.scrabble.options import JOB_OPTIONS

SCRABBLE = Game("scrabble", "Scrabble", ENGINE_VERSION, "rackmill.scrabble", JOB_OPTIONS)

if TYPE_CHECKING:  # mypy checks each module against its protocol
    from rackmill import game_parts
    from rackmill.scrabble import (
        analyst,
        importing,
        nets,
        players,
        recipes,
        records,
        results,
        views,
    )

    _: game_parts.All = records, players, results, views, importing, nets, analyst, recipes
