"""Turns a recipe into its list of stages. Checking, pricing and running all walk that list."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from engine.errors import InputError
from engine.options import given
from rackmill.prices import Machines
from rackmill.recipes.game_stages import GenStage, ImportStage, MoreGamesStage
from rackmill.recipes.match_stages import Gate, MatchStage
from rackmill.recipes.net_stages import ExportStage, TrainStage
from rackmill.recipes.overlap import Overlap
from rackmill.recipes.recipe import FIRST_NET, Recipe
from rackmill.recipes.sections import GenSection, SelfPlaySection, SimSection
from rackmill.recipes.workspace import Workspace
from rackmill.stages import GameStage, Site, Stage
from schemas.folder import folder_name_of
from schemas.stores.locations import open_store

_HEAD_START_PARTS = 20


def stages(space: Workspace) -> list[Stage]:
    recipe = space.recipe
    listed = [*_first_net(space), *_judging(space, FIRST_NET)]
    if recipe.sim:
        for number in range(1, recipe.sim.generations + 1):
            listed += _distilling(space, recipe.sim, number)
    if recipe.selfplay:
        for number in range(1, recipe.selfplay.generations + 1):
            listed += _self_play(space, recipe.selfplay, f"generation-{number}")
    return listed


def kind_of(stage: Stage) -> str:
    """Returns the stage's name without its generation number, which its repeats then share."""
    return re.sub(r"^(\w+)-\d+", r"\1", stage.name)


@contextmanager
def rehearsal(recipe: Recipe, site: Site, gpus: int = 0) -> Iterator[list[Stage]]:
    """A dry run: checks the recipe's stages in a scratch folder, and yields them."""
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        listed, checked = stages(Workspace(recipe, open_store(scratch), gpus)), set()
        for stage in listed:
            if kind_of(stage) not in checked:
                checked.add(kind_of(stage))
                try:
                    stage.check(site)
                except InputError as error:
                    cause = str(error).replace(f"{scratch}/", "")
                    raise InputError(f"{stage.name}: {cause}") from None
        yield listed


def _first_net(space: Workspace) -> Iterator[Stage]:
    recipe, games = space.recipe, f"{FIRST_NET}/games"
    training = _training(space, FIRST_NET, datasets=[space.games])
    if recipe.imported:
        yield ImportStage(
            games, space.cpu_machines, recipe.game, replace(recipe.imported, out=space.games)
        )
    if recipe.gen:
        options = _games_job(space, recipe.gen)
        gen = GenStage(games, space.cpu_machines, recipe.game, options)
        # Overlap gains nothing where training needs the same cores as the games do.
        parts = 1 if recipe.problem.has_costly_rows or recipe.top.net else _HEAD_START_PARTS
        head_start = options.head_start or max(options.games // parts, 1)
        if head_start < options.games:
            yield Overlap(
                f"{games}+run", gen.machines | training.machines, gen, training, head_start
            )
        else:
            yield from [gen] if recipe.top.net else [gen, training]
    elif not recipe.top.net:
        yield training
    if recipe.label:
        yield _game_stage(
            space, "label", f"{FIRST_NET}/labels", space.cpu_machines, lambda: FIRST_NET
        )


def _games_job(space: Workspace, section: GenSection, scale: int = 1) -> GenSection:
    return replace(
        section, games=scale * section.games, out=space.games, seed=space.seed(FIRST_NET)
    )


def _distilling(space: Workspace, sim: SimSection, number: int) -> Iterator[Stage]:
    """Each generation has `growth` times the labels of the one before, and of generated games."""
    recipe, suffix = space.recipe, "" if number == 1 else f"-{number}"
    net, scale = f"distilled{suffix}", sim.growth ** (number - 1)
    if recipe.gen and scale > 1:
        job = _games_job(space, recipe.gen, scale)
        yield MoreGamesStage(
            f"games{suffix}",
            space.cpu_machines,
            recipe.game,
            job,
            new_games=job.games - job.games // sim.growth,
            scale=scale / sim.growth,
        )
    # Sims take hours and need no GPU, so the GPU node is released meanwhile.
    sims = _game_stage(space, "sim", f"sim{suffix}", Machines.WORKERS, lambda: space.parent_of(net))
    sims.options = replace(sims.options, positions=scale * sims.options.positions)
    sims.scale = scale
    yield sims
    training = _training(space, net, datasets=[space.games], ranking_loss=sim.ranking_loss)
    has_set_length = recipe.fine_tune.steps or recipe.fine_tune.minutes
    yield replace(training, sims=sims, scale=1 if has_set_length else scale)
    yield from _judging(space, net)


def _self_play(space: Workspace, play: SelfPlaySection, net: str) -> Iterator[Stage]:
    recipe, games = space.recipe, space.path(f"{net}/games")
    share = play.share if recipe.gen or recipe.imported or recipe.top.dataset else 1
    mix = {games: share} if share == 1 else {space.games: 1 - share, games: share}
    # Self-play needs the GPUs itself, so it ends before the fine-tune begins.
    yield GenStage(
        f"{net}/games",
        space.net_machines,
        recipe.game,
        replace(play, out=games, seed=space.seed(net)),
        lambda: play.spec_of(space.file_of(space.parent_of(net))),
        has_given_net=space.is_given(FIRST_NET),
    )
    yield _training(space, net, datasets=mix)
    yield from _judging(space, net)


def _training(space: Workspace, net: str, **options: Any) -> TrainStage:
    section = space.recipe.train if net == FIRST_NET else space.recipe.fine_tune
    job = replace(section, out=space.path(f"{net}/run"), seed=space.seed(net), **options)
    parent = None if net == FIRST_NET else lambda: space.run_of(space.parent_of(net))
    return TrainStage(f"{net}/run", Machines.TRAINER, job, parent)


def _judging(space: Workspace, net: str) -> Iterator[Stage]:
    recipe, gate = space.recipe, Gate(f"{net}/gate", space.net_machines, space, net)
    yield ExportStage(f"{net}/net", Machines.TRAINER, space, net)
    if recipe.grade:
        gate.grading = _game_stage(space, "grade", f"{net}/grades", space.net_machines, lambda: net)
        yield gate.grading
    if not (section := recipe.match):
        yield gate
        return

    def match(folder: str, opponent: str | None, **length: Any) -> MatchStage:
        name = f"{net}/against-{folder}"
        job = replace(
            section, opponent=opponent, out=space.path(name), seed=space.seed(name), **length
        )
        return MatchStage(
            name,
            space.net_machines,
            recipe.game,
            job,
            lambda: job.spec_of(space.file_of(net)),
            has_given_net=space.is_given(net),
        )

    baseline = recipe.game.recipes.baseline
    for spec in [baseline, *section.opponents] if baseline else section.opponents:
        gate.matches[spec] = match(spec if spec == baseline else folder_name_of(spec), spec)
    yield from gate.matches.values()
    if net != FIRST_NET:
        play = recipe.selfplay or section
        gate.duel = match("parent", baseline, **given(pairs=play.pairs, sprt=play.sprt))
        gate.duel.parent = lambda: section.spec_of(space.file_of(space.parent_of(net)))
        yield gate.duel
    yield gate


def _game_stage(
    space: Workspace, section: str, name: str, machines: Machines, net: Callable[[], str]
) -> GameStage:
    kind, options = space.recipe.game.recipes.stages[section], getattr(space.recipe, section)
    return kind(
        name, machines, options, space.games, lambda: space.file_of(net()), space.seed(name)
    )
