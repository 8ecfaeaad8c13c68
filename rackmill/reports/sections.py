"""What a report says of a dataset, a training run, and a recipe's nets."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element

import pyarrow as pa

from rackmill.api.match_results import (
    adjusted_figures,
    result_of,
    rows_of,
    stored_results,
    stored_score,
)
from rackmill.api.summary import dataset_info
from rackmill.drawing.charts import lines
from rackmill.drawing.markup import card, facts, section, table
from rackmill.printing import cpu_times
from rackmill.problems import game_of_problem, problem_named
from rackmill.registry import game_of
from schemas.dataset import Dataset
from schemas.manifest import Manifest, with_names
from schemas.matches import MatchFolder
from trainer.checkpoints import Checkpoint

_SAMPLED_SHARDS = 20
_CURVE_POINTS = 200


def dataset_section(title: str, dataset: Dataset) -> Element:
    found, shards = dataset_info(dataset.location), dataset.shards()
    figures = {"games": f"{found.games:,} of {found.games_requested:,}"}
    figures |= found.figures()
    figures |= {f"labels: {name}": f"{count:,}" for name, count in found.labels.items()}
    origin = {"seed": str(found.seed), "sources": ", ".join(dataset.manifest.sources.values())}
    origin |= _named_settings(dataset.manifest) | {"identity": dataset.manifest.identity[:16]}
    cards = [facts("Contents", figures), facts("Lineage", origin)]
    if not shards:
        return section(title, cards)

    times, counts = zip(*sorted((e.modified, s.games) for s, e in shards.items()), strict=True)
    growth = [((t - times[0]) / 60, n) for t, n in zip(times, accumulate(counts), strict=True)]
    thinned = growth[:: len(growth) // _CURVE_POINTS + 1] + growth[-1:]
    seconds = times[-1] - times[0]
    rate = f": {sum(counts[1:]) / seconds:,.0f} games/s" if seconds >= 1 else ""
    x_title = "minutes, by the files' times"
    cards.append(lines(f"Games written{rate}", x_title, {"games": thinned}, True, "games"))

    sample = list(shards)[:: len(shards) // _SAMPLED_SHARDS + 1]
    game = game_of(dataset)
    games = pa.concat_tables(
        dataset.read_games(game.records.game_format, shard).rows for shard in sample
    )
    cards += game.views.game_cards(games)
    return section(title, cards, f"Distributions are of {len(games):,} games.")


def run_summary(checkpoint: Checkpoint) -> dict[str, Any]:
    record = checkpoint.record
    return {
        "net": problem_named(record.problem).describe(record.plan.shape),
        "steps": f"{checkpoint.step:,}" + ("" if checkpoint.finished else ", unfinished"),
        "training time": f"{checkpoint.seconds / 60:,.1f} minutes",
        **{
            key: record.options.get(key)
            for key in ("optimizer", "learning_rate", "batch_size", "seed")
        },
        "head shares": _listed(record.plan.head_shares),
        "phase weights": _listed(record.plan.phase_weights),
        "bots' moves": "learned" if record.plan.with_bots else "",
    }


def run_lineage(checkpoint: Checkpoint) -> dict[str, Any]:
    record = checkpoint.record
    return {
        **{role: asset["name"] for role, asset in record.assets.items()},
        "datasets": ", ".join(identity[:16] for identity in record.datasets),
        "their weights": record.options.get("weights"),
        "sim labels": record.plan.sims and record.plan.sims.labels[:16],
        "fine-tuned from": record.parent and with_names(record.parent, record.names),
        "taught by": record.plan.teacher and with_names(record.plan.teacher, record.names),
        "checkpoint": checkpoint.checksum[:16],
    }


def curve(points: Sequence[Mapping[str, Any]], group: str, head: str) -> list[tuple[int, float]]:
    return [(point["step"], point[group][head]) for point in points if head in point[group]]


def run_sections(title: str, checkpoint: Checkpoint) -> Iterator[Element]:
    record, history = checkpoint.record, checkpoint.history
    training, held_out = history.get("training", []), history.get("held_out", [])

    summary = run_summary(checkpoint)
    speed = [(point["step"], point["rows_per_second"]) for point in training]
    weights = {head: curve(held_out, "head_weights", head) for head in checkpoint.head_weights}
    bins = [(each["predicted"], each["actual"]) for each in history.get("calibration", [])]
    cards = [
        facts("Run", summary),
        facts("Lineage", run_lineage(checkpoint)),
        lines("Rows a second", "step", {"rows": speed}, from_zero=True, y_title="rows a second"),
        lines("Head weights", "step", weights, from_zero=True, y_title="weight"),
        lines(
            "Calibration",
            "predicted score",
            {"held out": bins, "ideal": [(0, 0), (1, 1)]},
            y_title="actual score",
        ),
    ]
    for head in checkpoint.losses:
        series = {
            "training": curve(training, "losses", head),
            "held out": curve(held_out, "losses", head),
        }
        if (base_rate := checkpoint.base_rates.get(head)) is not None:
            series["base rate"] = [(0, base_rate), (checkpoint.step, base_rate)]
        cards.append(lines(f"Loss: {head}", "step", series, y_title="loss"))
    yield section(title, cards)
    yield from game_of_problem(record.problem).nets.exhibit_sections(title, history)


def match_section(title: str, match: MatchFolder) -> Element:
    score, manifest = stored_score(match), match.manifest
    result = {
        "win rate": score,
        "pairs": f"{score.pairs if score else 0:,} of {match.layout().goal // 2:,}",
    }
    setup = _named_settings(manifest) | {
        role: entry.name for role, entry in manifest.assets.items()
    }
    players = dict(zip(("player", "opponent"), match.named, strict=False))
    cards = [facts("Result", players | result), facts("Lineage", setup | {"seed": manifest.seed})]
    if results := stored_results(match):
        found = result_of(match, results)
        figures = adjusted_figures(found) | found.figures()
        figures |= {"CPU a move": cpu_times(*found.cpu_seconds_a_move)}
        cards += [
            facts("Games", figures),
            *game_of(match).views.match_cards(found, rows_of(results)),
        ]
    return section(title, cards)


def nets_section(nets: Sequence[Mapping[str, Any]]) -> Element:
    def rate(found: Mapping[str, Any]) -> str:
        interval = f" ± {100 * found['ci95']:.2f}" if found["ci95"] is not None else ""
        return f"{found['win_rate']:.2%}{interval}"

    def result(match: Mapping[str, Any] | None) -> str:
        if not match:
            return ""
        adjusted = f", adjusted {rate(match['adjusted'])}" if match.get("adjusted") else ""
        return f"{rate(match)} over {match['pairs']:,} pairs{adjusted}"

    def refusal(net: Mapping[str, Any]) -> str:
        return f"refused, since {net['reason']}" if net.get("reason") else "refused"

    def matches(net: Mapping[str, Any]) -> dict[str, Any]:
        return {**net["against"], "its parent": net["against_parent"]}

    opponents = list({name: None for net in nets for name, met in matches(net).items() if met})
    rows = (
        [
            net["name"],
            net["parent"] or "",
            *(result(matches(net).get(name)) for name in opponents),
            "" if not net["parent"] else "promoted" if net["promoted"] else refusal(net),
        ]
        for net in nets
    )
    headings = "net", "parent", *(f"against {name}" for name in opponents), "verdict"
    cards = [card("Win rates, with 95% intervals", table(headings, rows, stacked=True), wide=True)]
    for net in (net for net in nets if net.get("grades")):
        bands = (
            [band, f"{each['positions']:,}", f"{each['agreement']:.2%}", f"{each['log_loss']:.3f}"]
            for band, each in net["grades"].items()
        )
        graded = table(("rating", "positions", "top-1", "log loss"), bands)
        cards.append(card(f"How often {net['name']} names the move that people played", graded))
    return section("Matches", cards)


def _named_settings(manifest: Manifest) -> dict[str, Any]:
    return {key: manifest.named(value) for key, value in manifest.settings.items()}


def _listed(numbers: Mapping[str, float]) -> str | None:
    return ", ".join(f"{name}={number:g}" for name, number in numbers.items()) or None
