"""A tournament's folder: one file that lists its players, and a match's folder for each pairing."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from schemas.documents import encode_document
from schemas.folder import JobFolder, folder_name_of
from schemas.matches import MatchFolder


class Pairing(NamedTuple):
    player: str
    opponent: str

    @property
    def folder(self) -> str:
        return f"{folder_name_of(self.player)}--{folder_name_of(self.opponent)}"

    def __str__(self) -> str:
        return f"{self.player} against {self.opponent}"


def pairings_of(players: Sequence[str]) -> list[Pairing]:
    """Lists every pairing, each in alphabetical order, so that another list reuses its match."""
    return [Pairing(*two) for two in combinations(sorted(players), 2)]


class TournamentFolder(JobFolder):
    KIND, FILE, VERSION = "tournament", "tournament.json", 1

    def ask_for(self, players: Sequence[str], pairs: int) -> None:
        """Records the latest request. The matches of players who are left out stay in place."""
        if (list(players), pairs) != (self.players, self.pairs):
            fields = {"seed": self.seed, "pairs": pairs, "players": list(players)}
            self.store.replace(self.FILE, encode_document(self.VERSION, fields))
            self._take_fields(**fields)

    def location_of(self, pairing: Pairing) -> str:
        return f"{self.location}/{pairing.folder}"

    def matches(self) -> dict[Pairing, MatchFolder]:
        """Opens the matches of its present players, except any that was never begun."""
        found = {p: MatchFolder.find(self.location_of(p)) for p in pairings_of(self.players)}
        return {pairing: match for pairing, match in found.items() if match}

    def _take_fields(self, **fields: Any) -> None:
        self.seed, self.pairs = int(fields["seed"]), int(fields["pairs"])
        self.players: list[str] = [player.strip() for player in fields["players"]]
        if self.pairs < 1 or not 2 <= len(set(self.players)) == len(self.players):
            raise ValueError("it needs pairs, and two or more players that differ")
