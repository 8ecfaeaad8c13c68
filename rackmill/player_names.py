"""Names the players of a job that compares several."""

from collections.abc import Sequence
from itertools import count

from engine.errors import InputError
from engine.users_code import UsersCode
from rackmill.options import PlayerGiven


def by_name(players: Sequence[PlayerGiven]) -> dict[str, PlayerGiven]:
    """A spec is its own name, and a function is python:NAME. Namesakes among those are numbered."""
    named: dict[str, PlayerGiven] = {}
    for player in players:
        name = player.strip() if isinstance(player, str) else f"python:{UsersCode(player).name}"
        if name in named and isinstance(player, str):
            raise InputError(f"the player {name} is named twice; name each once")
        numbered = (f"{name}-{number}" if number > 1 else name for number in count(1))
        named[next(each for each in numbered if each not in named)] = player
    return named
