"""`rackmill run` and `rackmill report`."""

import json
import re
import time
from dataclasses import replace
from html.parser import HTMLParser

import pytest

import rackmill
from cluster.placement import Placement
from engine.errors import InputError
from rackmill.api.matches import play_match
from rackmill.recipes import match_stages
from rackmill.recipes.match_stages import why_below_parent, why_not_above_parent
from rackmill.recipes.overlap import in_background
from schemas.scrabble.sims import SimFolder
from tests.support.helpers import refusal, run, snapshot, start, wait_until
from trainer.checkpoints import load_checkpoint


def write_recipe(folder, toy_options, text):
    files = "".join(f"{role} = '{path}'\n" for role, path in toy_options.items())
    (folder / "recipe.toml").write_text(f"{files}seed = 1\n{text}")
    return folder / "recipe.toml"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data + "\n"


def test_promotion_needs_both_matches(toy_options):
    sample = rackmill.match("hasty", "hasty", 2, local=True, **toy_options)

    won, close = (replace(sample, win_rate=rate, ci95=0.01, pairs=9000) for rate in (0.52, 0.505))
    assert why_not_above_parent(won) is None
    assert "50.50% +/- 1.00 against its parent" in why_not_above_parent(close)
    worse, level, parent = ({"win_rate": rate, "ci95": 0.01} for rate in (0.55, 0.56, 0.57))
    assert why_below_parent("hasty", level, parent) is None
    assert "hasty it won 55.00%, and its parent 57.00%" in why_below_parent("hasty", worse, parent)


NATIVE_GENERATION = """
[gen]
games = 200
[train]
preset = "native"
steps = 3
batch_size = 16
[fine_tune]
steps = 3
batch_size = 16
[match]
pairs = 50
[selfplay]
generations = 1
games = 100
"""


@pytest.mark.parametrize(("gate", "winner"), [("both", "base"), ("parent", "generation-1")])
def test_the_gate_can_judge_by_the_parent_alone(toy_options, tmp_path, monkeypatch, gate, winner):
    rates = iter([0.7, 0.5, 0.7])  # the parent and the child against HastyBot, then their duel

    def with_set_result(*arguments):
        return replace(play_match(*arguments), win_rate=next(rates), ci95=0.01)

    monkeypatch.setattr(match_stages, "play_match", with_set_result)
    recipe, out = write_recipe(tmp_path, toy_options, NATIVE_GENERATION), tmp_path / "out"
    result = rackmill.run(recipe, out, changes={"gate": gate}, local=True)
    assert result.model == f"{out}/{winner}/net.rmnet"
    assert rackmill.info(out / "generation-1/games").recipe["player"].startswith("net:native:")
    reason = "refused, since against hasty it won 50.00%, and its parent 70.00%"
    assert (reason in Page(out / "report.html").text) == (gate == "both")
    for part in ("native 192 x 32", "Loss: win", "Calibration", "over 50 pairs"):
        assert part in Page(out / "report.html").text


@pytest.mark.parametrize(("gate", "is_promoted"), [("both", True), ("pool", False)])
def test_the_gate_can_hold_a_net_to_a_pool(toy_options, tmp_path, monkeypatch, gate, is_promoted):
    rates = iter([0.7, 0.8, 0.7, 0.6, 0.7])  # each net against hasty and softmax, then their duel

    def with_set_result(*arguments):
        return replace(play_match(*arguments), win_rate=next(rates), ci95=0.01)

    monkeypatch.setattr(match_stages, "play_match", with_set_result)
    recipe = write_recipe(tmp_path, toy_options, NATIVE_GENERATION)
    changes = {"gate": gate, "match.opponents": ["softmax"]}
    _, child = rackmill.run(recipe, tmp_path / "out", changes=changes, local=True).nets
    reason = "against softmax it won 60.00%, and its parent 80.00%"
    assert (child.promoted, child.reason) == (is_promoted, None if is_promoted else reason)


def test_a_net_is_fine_tuned_on_the_games_of_its_own_search(toy_options, tmp_path):
    recipe, out = write_recipe(tmp_path, toy_options, NATIVE_GENERATION), tmp_path / "out"
    changes = {"selfplay.nodes": 50, "selfplay.games": 30}
    base, child = rackmill.run(recipe, out, changes=changes, local=True).nets
    net = base.against["hasty"].players[0].removeprefix("net:").partition(",")[0]
    assert (
        rackmill.info(out / "generation-1/games").recipe["player"]
        == f"best:{net},nodes=50,version=2"
    )
    assert (child.parent, child.against_parent.pairs) == ("base", 50)


SMALL_CPU = {"gen.games": 40, "sim.positions": 50, "sim.growth": 3, "match.pairs": 2}


def test_each_generation_of_cpu_has_more_games_and_labels(toy_options, tmp_path):
    nets = rackmill.run("cpu", tmp_path, changes=SMALL_CPU, local=True, **toy_options).nets
    assert [net.name for net in nets] == ["base", "distilled", "distilled-2"]
    found = rackmill.info(tmp_path / "base/games")
    assert (found.games, found.labels) == (120, {"sim": 50, "sim-2": 150})
    labels = SimFolder(tmp_path / "base/games/labels/sim-2").manifest
    judge = rackmill.info(tmp_path / nets[2].parent / "net.rmnet")
    assert labels.settings["model"] == judge.identity
    assert load_checkpoint(tmp_path / "distilled-2/run").record.plan.sims.labels == labels.identity
    before = snapshot(tmp_path / "base")
    assert rackmill.run("cpu", tmp_path, changes=SMALL_CPU, local=True).nets == nets
    assert snapshot(tmp_path / "base") == before


def test_a_recipe_that_began_with_an_earlier_starter_goes_on_with_it(tmp_path):
    (tmp_path / "own.toml").write_text('net = "starter-1"\nmatch = { pairs = 1, top = 2 }')
    rackmill.run(tmp_path / "own.toml", tmp_path / "out", local=True)
    changes = {"net": "starter", "match.pairs": 2}
    result = rackmill.run(tmp_path / "own.toml", tmp_path / "out", changes=changes, local=True)
    assert rackmill.info("starter-1").identity in result.nets[0].against["hasty"].players[0]


def test_a_recipe_resumes_in_its_own_lexicon_and_exports_a_damaged_net_again(toy_options, tmp_path):
    recipe, out = tmp_path / "r.toml", tmp_path / "out"
    recipe.write_text(NATIVE_GENERATION.partition("[fine_tune]")[0] + "[match]\npairs = 50")
    first = rackmill.run(recipe, out, local=True, **toy_options)
    sound = (out / "base/net.rmnet").read_bytes()
    (out / "base/net.rmnet").write_bytes(sound[:-9])
    (out / "results.json").write_text("{")
    with pytest.raises(rackmill.RackmillError, match="run the recipe again"):
        rackmill.report(out)
    assert rackmill.run(recipe, out, local=True) == first
    assert (out / "base/net.rmnet").read_bytes() == sound
    (out / "pipeline.json").write_text("{")
    advice = refusal("report", out)
    (out / "pipeline.json").write_text(advice.partition("replace its text with ")[2])
    assert rackmill.report(out) == first.report


def test_a_failure_on_either_side_of_an_overlap_ends_both():
    def fail():
        raise InputError("disk full")

    def work_until_called_off():
        wait_until(Placement().check_time, seconds=20)

    with pytest.raises(InputError, match="disk full"), in_background(fail):
        time.sleep(1)
    with (
        pytest.raises(InputError, match="disk full"),
        in_background(work_until_called_off) as thread,
    ):
        fail()
    assert not thread.is_alive()


def test_a_dataset_report_keeps_users_text_as_text(toy_options, tmp_path):
    name = "<img src=x onerror=alert(1)>&amp;"
    words = tmp_path / f"{name}.kwg"
    words.write_bytes(toy_options["lexicon"].read_bytes())
    options = toy_options | {
        "lexicon": words,
        "leaves": toy_options["lexicon"].with_suffix(".klv2"),
    }
    rackmill.generate(tmp_path / "<script>", 100, local=True, **options)
    rackmill.report(tmp_path / "<script>", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert not {"img", "script", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    for text in (f"{name}.kwg", "<script>", "Final scores", "Game lengths", "100 of 100"):
        assert text in page.text
    with pytest.raises(rackmill.RackmillError, match="no dataset, match or run"):
        rackmill.report(tmp_path / "nothing")


STAGES = """
[gen]
games = 6000
shard_games = 20
head_start = 4000
[label]
turns = "all"
[train]
preset = "tiny"
steps = 60
batch_size = 32
checkpoint_seconds = 0
[match]
pairs = 40
top = 3
"""


@pytest.mark.slow
def test_a_run_killed_in_each_stage_finishes(toy_options, tmp_path):
    out = tmp_path / "out"
    job = "run", write_recipe(tmp_path, toy_options, STAGES), "--out", out, "--local", "--json"
    kept = {}
    for sign, unfinished in [
        ("games/games/*.parquet", "run"),
        ("run/checkpoints/*.safetensors", "games/labels"),
        ("games/labels/*/*.parquet", "games/labels/*/0000005980-*"),
        ("games/labels/*/0000005980-*", "net.onnx"),
        ("against-hasty/results/*.parquet", "../results.json"),
    ]:
        driver = start(*job)
        wait_until(lambda: list(out.glob(f"base/{sign}")), pause=0.005)  # noqa: B023
        driver.kill()
        driver.wait()
        assert not list((out / "base").glob(unfinished)), sign
        kept |= {file: file.stat().st_mtime_ns for file in out.glob("base/**/*.parquet")}
    result = json.loads(run(*job).stdout)
    assert result["nets"][0]["against"]["hasty"]["pairs"] == 40
    assert kept == {file: file.stat().st_mtime_ns for file in kept}
    assert rackmill.verify(out / "base/games", local=True).ok
    assert load_checkpoint(out / "base/run").record.plan.follow


GENERATIONS = """
[gen]
games = 3000
[train]
preset = "tiny"
steps = 1
[fine_tune]
steps = 120
learning_rate = 4e-3
[match]
pairs = 40
top = 12
[selfplay]
generations = 2
games = 16
top = 2
share = 0.02
"""


@pytest.mark.slow
def test_two_generations_with_a_promotion_and_a_refusal(toy_options, tmp_path):
    out = tmp_path / "out"
    job = "run", write_recipe(tmp_path, toy_options, GENERATIONS), "--out", out, "--local", "--json"
    result = json.loads(run(*job).stdout)
    lineage = [(net["name"], net["parent"], net["promoted"]) for net in result["nets"][1:]]
    assert lineage == [("generation-1", "base", True), ("generation-2", "generation-1", False)]
    assert result["model"] == f"{out}/generation-1/net.onnx"
    parent, child = (load_checkpoint(out / f"generation-{n}/run") for n in (1, 2))
    assert child.record.parent == parent.checksum
    assert rackmill.info(out / "generation-2/games").recipe["player"].startswith("net:sha256:")
    assert re.search(r"(?s)promoted.*refused, since it won", Page(out / "report.html").text)
    # A changed weight leaves a file that loads, and is another net.
    data = bytearray((out / "base/net.onnx").read_bytes())
    data[len(data) // 2] ^= 1
    (out / "base/net.onnx").write_bytes(data)
    again = run(*job)
    assert "base/net.onnx is damaged, so it is exported again" in again.stderr
    assert json.loads(again.stdout) == result


@pytest.mark.slow
def test_a_recipe_runs_on_ray_with_gen_and_train_at_once(toy_options, tmp_path):
    changes = "gen.games=6000", "gen.head_start=20", "train.steps=2", "match.pairs=2"
    options = [f"--set={change}" for change in changes]
    run("run", write_recipe(tmp_path, toy_options, STAGES), "--out", tmp_path / "out", *options)
    assert load_checkpoint(tmp_path / "out/base/run").record.plan.follow
    assert "base/run: 2 of 2 steps" in run("info", tmp_path / "out").stdout


def test_finished_stages_are_not_redone_and_the_report_has_every_part(toy_options, tmp_path):
    text = "[gen]\ngames = 600\nshard_games = 50\n[match]\npairs = 2\ntop = 2\n"
    text += "[train]\npreset = 'tiny'\nsteps = 2\nbatch_size = 16\n"
    recipe, out = write_recipe(tmp_path, toy_options, text), tmp_path / "out"
    first = rackmill.run(recipe, out, local=True)
    before = snapshot(out / "base")
    more = {
        "sim.positions": 60,
        "sim.plies": 1,
        "sim.iterations": 2,
        "fine_tune.steps": 2,
        "fine_tune.batch_size": 16,
    }
    second = rackmill.run(recipe, out, changes=more, local=True)
    assert before.items() <= snapshot(out / "base").items()
    assert (second.nets[0], second.nets[1].name) == (first.nets[0], "distilled")
    assert (
        rackmill.grade(f"net:{second.model},top=2", out / "base/games", local=True)["all"].positions
        == 60
    )
    with pytest.raises(rackmill.RackmillError, match="steps 2, not 3"):
        rackmill.run(recipe, out, changes={"train.steps": 3}, local=True)
    page = Page(out / "report.html")
    parts = "Games written", "Rows a second", "Loss: ranking", "Head weights", "Calibration", "±"
    for part in (*parts, "Lineage", "fine-tuned from", "placement maps", "over 2 pairs"):
        assert part in page.text


def test_a_recipe_starts_from_a_net_and_names_opponents_and_a_sequential_test(tmp_path):
    (tmp_path / "own.toml").write_text(
        'net = "starter"\nseed = 1\n'
        '[match]\npairs = 2\nopponents = ["softmax:temperature=9", "net:starter,top=2"]\n'
        "[selfplay]\ngenerations = 1\ngames = 60\npairs = 5000\nsprt = 0.6\n"
        "[fine_tune]\nsteps = 2\nbatch_size = 16\nphase_weights = { late = 2 }\n"
    )
    changes = {"fine_tune.head_shares.next_scores": 0}
    base, child = rackmill.run(
        tmp_path / "own.toml", tmp_path / "out", changes=changes, local=True
    ).nets
    assert rackmill.info("starter").identity in base.against["hasty"].players[0]
    assert list(child.against) == ["hasty", "softmax:temperature=9", "net:starter,top=2"]
    assert (child.against_parent.verdict, child.promoted) == ("not better", False)
    assert child.against_parent.pairs < 5000
    assert not (tmp_path / "out/base/run").exists()
    assert "against softmax:temperature=9" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_each_generation_of_sims_is_labelled_with_the_best_net_so_far(toy_options, tmp_path):
    text = "[gen]\ngames = 200\nhead_start = 200\n[match]\npairs = 2\ntop = 2\n"
    text += "[train]\npreset = 'tiny'\nsteps = 2\n[fine_tune]\nsteps = 2\n"
    text += "[sim]\ngenerations = 2\nmodel = 'parent'\npositions = 60\nplies = 1\n"
    text += "iterations = 2\ncandidates = 3\n"
    out = tmp_path / "out"
    nets = rackmill.run(write_recipe(tmp_path, toy_options, text), out, local=True).nets
    assert [net.name for net in nets] == ["base", "distilled", "distilled-2"]
    for net, name in zip(nets[1:], ("sim", "sim-2"), strict=True):
        labels = SimFolder(out / "base/games/labels" / name).manifest
        assert labels.settings["model"] == rackmill.info(out / net.parent / "net.onnx").identity
        assert load_checkpoint(out / net.name / "run").record.plan.sims.labels == labels.identity
