"""Reading a recipe, and refusing its mistakes before any work."""

import shutil

import pytest

import rackmill
from rackmill.prices import Cost
from rackmill.recipes.files import SHIPPED
from rackmill.recipes.pipeline import rehearsal
from rackmill.recipes.recipe import read_recipe
from rackmill.recipes.sections import sections_of
from rackmill.registry import DEFAULT_GAME
from rackmill.stages import Site
from tests.support.helpers import TINY_RECIPE, refusal


def checked_stages(name, changes):
    with rehearsal(read_recipe(name, changes, {}), Site(local=True)) as stages:
        return [stage.name for stage in stages]


@pytest.fixture
def pgn(tmp_path_factory):
    (file := tmp_path_factory.mktemp("pgn") / "games.pgn").write_text("1. e4 e5 *")
    return file


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_recipe_passes_its_checks(name, pgn, monkeypatch):
    monkeypatch.setattr("cluster.ranks.local_gpus", lambda: 8)
    changes = {"import.files": pgn} if name.startswith("chess") else {"lexicon": "builtin"}
    assert "base/gate" in checked_stages(name, changes)


def test_later_layers_win_and_inherited_keys_give_way():
    original = read_recipe("macondo-tf", {}, {})
    assert (original.gen.games, original.train.steps) == (54_000_000, 101_000)
    train = read_recipe("selfplay", {"extends": "speedrun", "train.steps": "2k"}, {}).train
    assert (train.preset, train.optimizer, train.steps, train.minutes) == (
        "small",
        "muon",
        2000,
        None,
    )
    assert read_recipe("selfplay", {"selfplay.nodes": 9}, {}).selfplay.top is None
    assert checked_stages("quick", {"net": "starter"}) == [
        "base/net",
        "base/against-hasty",
        "base/gate",
    ]


def test_a_recipe_is_one_list_of_stages():
    changes = {
        "sim.positions": 1,
        "sim.generations": 2,
        "selfplay.generations": 1,
        "selfplay.games": 1,
    }
    judged = ["run", "net", "against-hasty", "against-parent", "gate"]
    assert checked_stages(TINY_RECIPE, changes) == [
        *("base/games+run", "base/labels", "base/net", "base/against-hasty", "base/gate"),
        *("sim", *(f"distilled/{part}" for part in judged)),
        *("sim-2", *(f"distilled-2/{part}" for part in judged)),
        *(f"generation-1/{part}" for part in ("games", *judged)),
    ]


def test_a_growing_generation_is_priced_from_the_first_of_its_kind():
    with rehearsal(read_recipe("cpu", {"sim.generations": 3}, {}), Site(local=True)) as stages:
        by_name = {stage.name: stage for stage in stages}
    first = Cost("first", by_name["sim"].machines, 1, 100)
    scaled = {name: by_name[name].repeating(first) for name in by_name if "-3" in name}
    assert (by_name["games-2"].new_games, by_name["games-3"].new_games) == (96_000, 384_000)
    assert (scaled["games-3"].hours, scaled["sim-3"].hours) == (4, 16)
    assert (scaled["distilled-3/run"].hours, scaled["distilled-3/run"].bytes) == (16, 100)
    assert scaled["distilled-3/against-hasty"].hours == 1


def test_no_option_becomes_a_key_by_accident():
    sections = sections_of(DEFAULT_GAME)
    playing = "any_lexicon endgame_plies opening_plies"
    expected = {
        "gen": f"{playing} games head_start opponent player shard_games",
        "match": f"{playing} deluck judge keep_games opponents pairs sprt top",
        "selfplay": f"{playing} games generations nodes opponent pairs shard_games share sprt top",
        "import": "files shard_games",
        "sim": "any_lexicon candidates generations growth iterations max_spread max_unseen "
        "min_unseen model model_use opponent_racks phase plies positions ranking_loss thin "
        "win_table",
    }
    for name, keys in expected.items():
        assert sorted(sections[name].keys()) == sorted(keys.split())
    assert read_recipe("quick", {}, {}).written["gen"] == {"games": 80_000, "endgame_plies": 0}


SELFPLAY = "[selfplay]\ngames = 1\ngenerations = 1\n"
NATIVE = "[train]\npreset = 'native'\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[trian]", "no key 'trian'; did you mean 'train'"),
        ("[train]\nlearning_rte = 1", "no key 'train.learning_rte'; did you mean 'learning_rate'"),
        ("[train]\npairs = 1", r"it belongs in \[match\]"),
        ("[gen]\nlexicon = 'x'", "above the first section"),
        ("[match]\nopponent = 'best'", "did you mean 'opponents'"),
        ("[grade]", "for Scrabble, which has no key 'grade'"),
        ("train = 1", "train is a section"),
        ("[train]\nminutes = 'ten'", r"\[train\]: minutes must be a valid number"),
        ("[train]\ncompile = 'no'", "compile must be a valid boolean"),
        ("[train]\nbatch_size = 16\nbatch-size = 32", "train.batch_size is given twice"),
        ("seed = true", "seed must be a valid integer"),
        ("[gen]\ngames = 0", "games: '0' is not a count"),
        ("[gen]\ngames = 54M", "not TOML.*line 3"),
        ("[gen]\nplayer = 'quackle'", "base/games.*player 'quackle'"),
        ("[train]\nattention_heads = 5", "cannot be split among 5"),
        (f"{NATIVE}relative_bias = true", "is for transformers"),
        (f"{NATIVE}init = 'starter'\nwidth = 7", "the checkpoint's net is"),
        ("[train]\nhead_shares = { ranking = 1 }", "has no ranking"),
        ("[match]\nendgame_plies = 9", "against-hasty: endgame plies must be"),
        ("[match]\ntop = 5000", "top must be from 1 to 1,000"),
        (f"{SELFPLAY}[fine_tune]\noptimizer = 'sgd'", "optimizer must be muon or adamw"),
        (f"{SELFPLAY}sprt = 2.0", "--sprt is a win rate"),
        (f"{SELFPLAY}share = 0", "share must be above 0"),
        (f"{SELFPLAY}nodes = 9", "best needs a native net"),
        ("[selfplay]\ngames = 10", r"\[selfplay\]: it needs generations"),
        (f"gate = 'hasty'\n{SELFPLAY}", "gate must be both or parent"),
        (f"gate = 'pool'\n{SELFPLAY}", "needs the pool"),
        (f"play_with = 'pt2'\n{NATIVE}", "play_with must be rmnet"),
        (f"{NATIVE}[sim]\npositions = 1\nranking_loss = 'top-k'", "has no top-k loss"),
        ("[sim]\npositions = 1\nplies = 999", "sim: .*plies must be"),
        ("[sim]\npositions = 1\nmodel = 'none.rmnet'", "cannot read"),
        ("[sim]\npositions = 1\nmodel = 'parent'\nmodel_use = 'play'", "native"),
        ("[sim]\npositions = 1\nmodel = 'starter'\nwin_table = 'none.csv'", "cannot read"),
        ("[match]\nopponents = ['']", "player ''"),
        ("[train]\ngpus = 1", "more than the 0 here"),
        # These would have no effect.
        ("[train]\nany_lexicon = true", "train.any_lexicon needs"),
        ("[fine_tune]\nsteps = 1", r"\[fine_tune\] needs \[sim\] or \[selfplay\]"),
        ("gate = 'parent'", "gate needs"),
        ("dataset = 'x'\n[gen]\ngames = 1", "gen has no effect beside dataset"),
        ("dataset = 'x'\nlexicon = 'y'", "lexicon has no effect beside dataset"),
        ("net = 'starter'\n[train]\nsteps = 1", "train.steps has no effect beside net"),
        (f"{NATIVE}{SELFPLAY}nodes = 9\ntop = 2", "top has no effect beside selfplay.nodes"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(f"extends = '{TINY_RECIPE}'\n{text}\n")
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.run(tmp_path / "r.toml", tmp_path / "out", local=True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"changes": {"match.top": 4}}, "for chess, which has no key 'match.top'"),
        ({"changes": {"match.opening_plies": 2.5}}, "a chess opening has"),
        ({"changes": {"match.opponents": "hasty"}}, "expected random"),
        ({"changes": {"match.opponents": []}}, "needs opponents"),
        ({"changes": {"import.speeds": "fast"}}, "--speeds must be among"),
        ({"changes": {"import.files": "none.pgn"}}, "there is no file none.pgn"),
        ({"changes": {"gen.games": 1}}, "for chess, which has no key 'gen'"),
        ({"changes": {}, "lexicon": "builtin"}, "--lexicon is for Scrabble"),
    ],
)
def test_so_is_one_in_a_recipe_for_chess(pgn, tmp_path, options, cause):
    options = options | {"changes": {"import.files": pgn} | options["changes"]}
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.run("chess-demo", tmp_path / "out", local=True, **options)
    assert not list(tmp_path.iterdir())


def test_a_given_net_brings_its_lexicon_to_the_checks(toy_options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rackmill.generate("games", 60, local=True, **toy_options)
    rackmill.train("games", "run", preset="native", steps=1, batch_size=16, local=True)
    recipe = tmp_path / "r.toml"
    recipe.write_text("net = 'run'\nmatch.pairs = 1\nselfplay = { generations = 1, games = '2M' }")
    assert "generation-1/run" in checked_stages(recipe, {})
    shutil.rmtree("games")
    with pytest.raises(rackmill.RackmillError, match=r"base/against-hasty: .*small\.kwg"):
        checked_stages(recipe, {})


def test_two_lexicons_are_refused():
    with pytest.raises(rackmill.RackmillError, match="--lexicon and --set lexicon differ"):
        read_recipe("quick", {"lexicon": "builtin"}, {"lexicon": "NWL23"})


def test_the_command_names_a_wrong_recipe_or_change(tmp_path):
    listed = "chess-demo, chess-lichess, chess-starter, cpu, macondo-tf"
    assert f"one of the recipes {listed}" in refusal("run", "dem", "--out", tmp_path)
    assert "did you mean 'steps'" in refusal(
        "run", "quick", "--set", "train.step=5", "--out", tmp_path
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"dataset": "nowhere"}, "is not a dataset"),
        ({"net": "none.rmnet"}, "cannot read"),
        ({"match.opponents": ["quackle"]}, "player 'quackle'"),
        ({"match.opponents": ["net:none.onnx"]}, "cannot read"),
        ({"train.head_shares.wdl": 1}, "no wdl"),
        ({"train.head_shares": 1}, "head_shares must be"),
        ({"train.teacher": "none.onnx"}, "cannot read"),
    ],
)
def test_what_a_recipe_starts_from_is_checked_first(tmp_path, changes, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.run("quick", tmp_path / "out", changes=changes, local=True)
    assert not list(tmp_path.iterdir())
