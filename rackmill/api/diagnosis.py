"""`rackmill doctor`: checks the store, the core, the GPUs and a short training run."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeAlias

from cluster.placement import Placement, Where
from cluster.runner import gpus_at, is_on_cluster, keeping_gpus, staying_connected
from engine.errors import RackmillError
from engine.files import FilePath
from rackmill.api.exporting import export
from rackmill.api.generation import generate
from rackmill.api.node_checks import (
    Check,
    attempt,
    check_answers,
    check_conditional_put,
    check_core,
    check_gpus,
    check_store,
    games_checksum,
)
from rackmill.api.training import train
from rackmill.game_parts import Setup
from rackmill.options import DoctorOptions, GenOptions
from rackmill.progress import say
from rackmill.registry import DEFAULT_GAME, for_game, takes_games_options
from schemas.stores.locations import is_remote, open_store

Checks: TypeAlias = Mapping[str, Callable[[], str]]

_HERE = "this machine"
_MARKER = "marker"
_TRAINING_GAMES, _TRAINING_STEPS, _TRAINING_BATCH = 200, 3, 64


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    ok: bool
    checks: list[Check]


@takes_games_options(DoctorOptions)
def doctor(options: DoctorOptions, **added: Any) -> Diagnosis:
    """Check that jobs can run, on this machine or on each kind of node of a cluster."""
    placement, checks = Placement.among(options), list[Check]()
    if options.out is None and is_on_cluster(placement):
        raise RackmillError("on a cluster, give --out: an s3:// prefix or folder that nodes share")
    with staying_connected(placement), tempfile.TemporaryDirectory(prefix="rackmill-") as own:
        for check in _Examination(options.out or own, added, placement).checks():
            say(f"doctor: checked the {check.name} on {check.node}", options.progress)
            checks.append(check)
    return Diagnosis(ok=all(check.ok for check in checks), checks=checks)


def check_ready(out: str, placement: Placement, gpus: int, plays_onnx: bool) -> None:
    """Raises unless a recipe's store works, and its GPUs if it has any."""
    found = _here({"store": partial(check_store, out)})
    if gpus:
        with keeping_gpus(gpus, placement):
            found += _on_nodes(
                lambda seen: {"GPUs": partial(check_gpus, seen, plays_onnx)},
                placement,
                gpus_only=True,
                all_gpus=False,
            )
    if failed := [check for check in found if not check.ok]:
        raise RackmillError(f"on {failed[0].node}, {failed[0].detail}")


class _Examination:
    def __init__(self, out: FilePath, added: dict[str, Any], placement: Placement) -> None:
        self._added, self._placement = added, placement
        self._store = open_store(out).location
        self._where: dict[str, Any] = vars(Where.among(placement))

    def checks(self) -> Iterator[Check]:
        """Runs the checks in order, and stops after a failure that the later ones depend on."""
        lexicon = {"lexicon": lambda: self._setup().description}
        yield from (first := _here(lexicon | {"store": partial(check_store, self._store)}))
        if not all(check.ok for check in first):
            return
        yield from _here({"conditional put": partial(check_conditional_put, self._store)})
        placement, setup = self._placement, self._setup()
        # Count GPUs only on a cluster. Locally a bad GPU driver would raise here, before the GPU
        # check could report it.
        kept = gpus_at(placement) if is_on_cluster(placement) else 0
        with _scratch_in(self._store) as scratch, keeping_gpus(kept, placement):
            core = partial(check_core, setup, games_checksum(setup))
            store = (
                {"store": partial(check_store, scratch, _MARKER)}
                if is_on_cluster(placement)
                else {}
            )
            nodes = _on_nodes(
                lambda seen: {"core": core, "GPUs": partial(check_gpus, seen), **store}, placement
            )
            yield from nodes
            if all(check.ok for check in nodes):
                yield from self._with_a_net(scratch, gpus_at(placement))

    def _with_a_net(self, scratch: str, gpus: int) -> Iterator[Check]:
        if not gpus and (is_on_cluster(self._placement) or not find_spec("torch")):
            yield from _here({"training": lambda: "not tried, since there is no GPU"})
            return
        games, run, net = (f"{scratch}/{name}" for name in ("games", "run", "net.pt2"))

        def train_a_little() -> str:
            generate(games, _TRAINING_GAMES, endgame_plies=0, local=True, **self._added)
            where: dict[str, Any] = self._where | {"workers": None}
            train(
                games,
                run,
                preset="tiny",
                steps=_TRAINING_STEPS,
                batch_size=_TRAINING_BATCH,
                **where,
            )
            export(run, net, **self._where)
            return f"{_TRAINING_STEPS} steps on {f'{gpus} GPUs' if gpus else 'the CPU'}"

        (trained,) = _here({"training": train_a_little})
        yield trained
        if trained.ok:
            answers = partial(check_answers, self._setup(f"net:{net},top=2"))
            yield from _on_nodes(lambda _: {"net": answers}, self._placement, gpus_only=gpus > 0)

    def _setup(self, player: str | None = None) -> Setup:
        options = for_game(DEFAULT_GAME, GenOptions("", 1, player=player), self._added)
        return DEFAULT_GAME.players.set_up_games(options, None)


def _run_all(checks: Checks) -> list[Check]:
    return [attempt(name, check) for name, check in checks.items()]


def _here(checks: Checks) -> list[Check]:
    return [replace(check, node=_HERE) for check in _run_all(checks)]


def _on_nodes(
    checks_for: Callable[[int], Checks],
    placement: Placement,
    gpus_only: bool = False,
    all_gpus: bool = True,
) -> list[Check]:
    """Runs checks on each node. `checks_for` makes them, given the node's number of GPUs."""
    if not is_on_cluster(placement):
        return _here(checks_for(0))
    from cluster.on_ray.node_calls import call_on_each_node

    found = call_on_each_node(
        lambda gpus: _run_all(checks_for(gpus)), placement, gpus_only=gpus_only, all_gpus=all_gpus
    )
    return [
        replace(check, node=node)
        for node, result in found.items()
        for check in (result if isinstance(result, list) else [_unreached(result)])
    ]


def _unreached(error: RackmillError) -> Check:
    return Check(name="node", ok=False, detail=str(error))


@contextmanager
def _scratch_in(location: str) -> Iterator[str]:
    store = open_store(f"{location}/.doctor-{secrets.token_hex(4)}")
    store.publish(_MARKER, b"")
    try:
        yield store.location
    finally:
        files = store.files_under("")
        tracebacks = [file for file in files if "errors/" in file]  # kept: errors name them
        for file in set(files) - set(tracebacks):
            store.delete(file)
        if not (tracebacks or is_remote(location)):
            shutil.rmtree(store.location, ignore_errors=True)
