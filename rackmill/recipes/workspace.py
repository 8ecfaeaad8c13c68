"""A recipe's folder, as its stages see it: where each net is, and which is the best so far."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from engine.errors import InputError
from engine.hashing import mixed_key
from rackmill.prices import Machines
from rackmill.recipes.recipe import FIRST_NET, Recipe
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.store import Store


@dataclass(frozen=True)
class Workspace:
    recipe: Recipe
    store: Store
    gpus: int  # the GPUs that its nets train and play on, which are held between stages

    def path(self, name: str) -> str:
        return f"{self.store.location}/{name}"

    def seed(self, stage: str) -> int | None:
        seed = self.recipe.top.seed
        return None if seed is None else mixed_key(seed, *stage.encode()) % 2**53

    @property
    def games(self) -> str:
        return str(self.recipe.top.dataset or self.path(f"{FIRST_NET}/games"))

    @property
    def cpu_machines(self) -> Machines:
        return Machines.WORKERS | Machines.TRAINER if self.gpus else Machines.WORKERS

    @property
    def net_machines(self) -> Machines:
        return Machines.TRAINER if self.gpus else Machines.WORKERS

    @cached_property
    def playing_suffix(self) -> str:
        """The file suffix of the format that nets play in.

        It is `play_with`, or else the format of earlier matches. The default with GPUs is .pt2,
        since the usual build of ONNX Runtime cannot use them.
        """
        suffixes, asked = self.recipe.problem.model_suffixes, self.recipe.top.play_with
        if asked and f".{asked}" not in suffixes:
            raise InputError(f"play_with must be {' or '.join(each[1:] for each in suffixes)}")
        if asked:
            return f".{asked}"
        for match in self.matches_of(FIRST_NET):
            # Matches from the first release name no file. There, a .pt2 exists only if it played.
            files = match.named[:1] or [f"/{name}" for name in self.store.entries(FIRST_NET)]
            if match.shards() and (used := [s for s in suffixes if f"/net{s}" in " ".join(files)]):
                return used[-1]
        return suffixes[-1] if self.gpus else suffixes[0]

    def matches_of(self, net: str) -> list[MatchFolder]:
        found = (MatchFolder.find(self.path(f"{net}/{name}")) for name in self.store.folders(net))
        return [match for match in found if match]

    def file_of(self, net: str) -> str:
        return self.path(f"{net}/net{self.playing_suffix}")

    def is_given(self, net: str) -> bool:
        """Says whether this is the net that the recipe starts from, which no stage trains."""
        return net == FIRST_NET and bool(self.recipe.top.net)

    def run_of(self, net: str) -> str:
        if not self.is_given(net):
            return self.path(f"{net}/run")
        # A starter changes between releases, so a folder goes on with its own copy.
        given, copy = str(self.recipe.top.net), f"{net}/net{self.playing_suffix}"
        is_starter = given.lower() == self.recipe.game.nets.starters[0]
        return self.path(copy) if is_starter and self.store.exists(copy) else given

    def verdicts_before(self, net: str) -> list[dict[str, Any]]:
        folder = None if net == FIRST_NET else PipelineFolder.find(self.store.location)
        stored = folder.read_results()["nets"] if folder else []
        return list(takewhile(lambda verdict: verdict["name"] != net, stored))

    def parent_of(self, net: str) -> str:
        promoted = [verdict["name"] for verdict in self.verdicts_before(net) if verdict["promoted"]]
        return promoted[-1] if promoted else FIRST_NET
