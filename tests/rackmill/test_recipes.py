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
from rackmill.recipes import pipeline
from rackmill.recipes.checks import check_recipe
from rackmill.recipes.files import SHIPPED, read_recipe
from rackmill.recipes.overlap import in_background
from rackmill.recipes.pipeline import why_refused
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


def test_the_shipped_recipes_are_sound():
    native = {"quick", "cpu", "cpu-search", "cpu-selfplay", "starter"}
    chess = {"chess-demo", "chess-lichess", "chess-starter"}
    assert set(SHIPPED) == native | chess | {
        "demo",
        "speedrun",
        "macondo-tf",
        "selfplay",
        "sim-distill",
    }
    for name in SHIPPED:
        check_recipe(read_recipe(name, {"import.files": "games.pgn"} if name in chess else {}))
    original = read_recipe("macondo-tf", {})
    assert (original["gen"]["games"], original["train"]["steps"]) == (54_000_000, 101_000)
    changed = read_recipe("selfplay", {"extends": "speedrun", "train.steps": "2k"})
    assert changed["train"] == {"preset": "small", "optimizer": "muon", "steps": 2000}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[trian]", "no key 'trian'; did you mean 'train'"),
        ("[train]\nlearning_rte = 1", "no key 'train.learning_rte'; did you mean 'learning_rate'"),
        ("[train]\npairs = 1", r"it belongs in \[match\]"),
        ("[gen]\nlexicon = 'x'", "above the first section"),
        ("[train]\nminutes = 'ten'", "train.minutes: expected a number"),
        ("[gen]\ngames = 0", "gen.games: '0' is not a count"),
        ("[fine_tune]\noptimizer = 'sgd'", "optimizer must be muon or adamw"),
        ("[match]\nendgame_plies = 9", r"\[match\]: endgame plies must be"),
        ("[selfplay]\ngames = 10", r"\[selfplay\] needs generations"),
        ("[selfplay]\ngames = 1\ngenerations = 1\nnodes = 9", "best needs a native net"),
        ("gate = 'hasty'", "gate must be both or parent"),
        ("play_with = 'pt2'\n[train]\npreset = 'native'", "play_with must be rmnet"),
        ("[train]\npreset = 'native'\n[sim]\npositions = 1", "learns from games alone"),
        ("[gen]\ngames = 54M", "not TOML.*line 3"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(f"extends = 'demo'\n{text}\n")
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.run(tmp_path / "r.toml", tmp_path / "out", local=True)
    assert not (tmp_path / "out").exists()


def test_the_command_names_a_wrong_recipe_or_change(tmp_path):
    listed = "chess-demo, chess-lichess, chess-starter, cpu, cpu-search, cpu-selfplay, demo"
    assert f"one of the recipes {listed}" in refusal("run", "dem", "--out", tmp_path)
    assert "did you mean 'steps'" in refusal(
        "run", "demo", "--set", "train.step=5", "--out", tmp_path
    )


def test_promotion_needs_both_matches(toy_options):
    sample = rackmill.match("hasty", "hasty", 2, local=True, **toy_options)

    def decide(*rates):
        return why_refused(
            *(replace(sample, win_rate=rate, ci95=0.01, pairs=9000) for rate in rates)
        )

    assert decide(0.52, 0.56, 0.57) is None
    assert "50.50% +/- 1.00 against its parent" in decide(0.505, 0.60, 0.57)
    assert "against HastyBot it won 55.00%, and its parent 57.00%" in decide(0.55, 0.55, 0.57)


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

    def with_set_result(*arguments, **options):
        return replace(rackmill.match(*arguments, **options), win_rate=next(rates), ci95=0.01)

    monkeypatch.setattr(pipeline, "match", with_set_result)
    recipe, out = write_recipe(tmp_path, toy_options, NATIVE_GENERATION), tmp_path / "out"
    result = rackmill.run(recipe, out, changes={"gate": gate}, local=True)
    assert result.model == f"{out}/{winner}/net.rmnet"
    assert rackmill.info(out / "generation-1/games").recipe["player"].startswith("net:native:")
    reason = "refused, since against HastyBot it won 50.00%, and its parent 70.00%"
    assert (reason in Page(out / "report.html").text) == (gate == "both")
    for part in ("native 96 x 32", "Loss: win", "Calibration", "over 50 pairs"):
        assert part in Page(out / "report.html").text


def test_a_net_is_fine_tuned_on_the_games_of_its_own_search(toy_options, tmp_path):
    recipe, out = write_recipe(tmp_path, toy_options, NATIVE_GENERATION), tmp_path / "out"
    changes = {"selfplay.nodes": 50, "selfplay.games": 30}
    base, child = rackmill.run(recipe, out, changes=changes, local=True).nets
    net = base.against_hasty.players[0].removeprefix("net:").partition(",")[0]
    assert rackmill.info(out / "generation-1/games").recipe["player"] == f"best:{net},nodes=50"
    assert (child.parent, child.against_parent.pairs) == ("base", 50)


def test_a_recipe_resumes_in_its_own_lexicon_and_exports_a_damaged_net_again(toy_options, tmp_path):
    recipe, out = tmp_path / "r.toml", tmp_path / "out"
    recipe.write_text(NATIVE_GENERATION.partition("[selfplay]")[0])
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
    assert result["nets"][0]["against_hasty"]["pairs"] == 40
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
    assert rackmill.info("starter").identity in base.against_hasty.players[0]
    assert list(child.against) == ["softmax:temperature=9", "net:starter,top=2"]
    assert (child.against_parent.verdict, child.promoted) == ("not better", False)
    assert child.against_parent.pairs < 5000
    assert not (tmp_path / "out/base/run").exists()
    assert "against softmax:temperature=9" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"dataset": "nowhere"}, "is not a dataset"),
        ({"net": "none.rmnet"}, "cannot read"),
        ({"match.opponents": ["quackle"]}, "opponents: player 'quackle'"),
        ({"match.opponents": ["net:none.onnx"]}, "cannot read"),
        ({"train.head_shares.wdl": 1}, "no wdl"),
        ({"train.head_shares": 1}, "names with numbers"),
        ({"train.teacher": "none.onnx"}, "cannot read"),
    ],
)
def test_what_a_recipe_starts_from_is_checked_first(tmp_path, changes, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.run("quick", tmp_path / "out", changes=changes, local=True)
    assert not list(tmp_path.iterdir())
