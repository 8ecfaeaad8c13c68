"""Whatever a release offered is still there. Each `samples/interface-*.json` lists one's offer."""

import dataclasses
import inspect
import json
import re
import sys
from functools import reduce

import click
import pytest

import rackmill
from rackmill.cli import command
from rackmill.recipes.sections import sections_of
from rackmill.registry import DEFAULT_GAME
from tests.support.helpers import REPOSITORY, run

RELEASES = sorted((REPOSITORY / "tests/samples").glob("interface-*.json"))


def released(part):
    cases = [item for file in RELEASES for item in json.loads(file.read_text())[part].items()]
    return pytest.mark.parametrize(("name", "listed"), cases, ids=[name for name, _ in cases])


# Arguments whose default is now None, so that a folder can give their values, or a job that would
# not use them can refuse them. Left out, they are as they were.
NOW_NONE = {
    "match": "player opponent pairs opening_plies=0 endgame_plies=0",
    "label": "turns='one'",
    "verify": "sample=0.01",
}


def spelled(parameter):
    has_default = parameter.default is not parameter.empty
    return f"{parameter.name}={parameter.default!r}" if has_default else parameter.name


@released("functions")
def test_a_function_keeps_its_arguments_and_their_defaults(name, listed):
    function = reduce(getattr, name.split("."), rackmill)
    signature = inspect.signature(function.__init__ if inspect.isclass(function) else function)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    for old in NOW_NONE.get(name, "").split():
        listed = re.sub(rf"\b{old}(?!\S)", f"{old.partition('=')[0]}=None", listed)
    positional, _, keywords = (part.split() for part in listed.partition("*"))
    in_order = [spelled(each) for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert in_order[: len(positional)] == positional
    assert set(keywords) <= set(map(spelled, parameters))
    assert all("=" in new for new in set(map(spelled, parameters)) - set(listed.split()))


RENAMED = {"against_hasty": "against"}  # CHANGELOG.md has the upgrade step


@released("fields")
def test_a_result_keeps_its_fields(name, listed):
    returned = getattr(rackmill, f"Scrabble{name}", getattr(rackmill, name))
    kept = {RENAMED.get(field, field) for field in listed.split()}
    assert kept <= {each.name for each in dataclasses.fields(returned)}


@released("commands")
def test_a_command_keeps_its_flags_and_arguments(name, listed):
    parameters = reduce(lambda group, word: group.commands[word], name.split(), command).params
    flags = {flag for each in parameters for flag in each.opts + each.secondary_opts}
    assert set(listed.split()) - {"ARGUMENT"} <= flags
    assert sum(isinstance(each, click.Argument) for each in parameters) >= listed.count("ARGUMENT")


@released("recipe_keys")
def test_a_recipe_keeps_its_keys(name, listed):
    assert set(listed.split()) <= {"extends", *sections_of(DEFAULT_GAME)[name].keys()}


def test_every_error_is_a_rackmill_error():
    assert issubclass(rackmill.TimeLimitError, rackmill.RackmillError)
    with pytest.raises(rackmill.RackmillError, match="is not a dataset"):
        rackmill.info(REPOSITORY / "docs")


def test_a_wrong_keyword_names_the_function():
    with pytest.raises(TypeError, match=r"generate\(\) .* 'sed'"):
        rackmill.generate("games", 10, sed=1)


WRONG_VALUES = [1.5j, object(), [3], {1: 2}]
NEEDED = {"games": 1, "pairs": 1, "positions": 1, "batch_size": 16, "game": 0, "turn": 0}
NEEDED |= {"weights": {}}


def public_callables():
    named = {name: getattr(rackmill, name) for name in dir(rackmill)}
    found = {name: each for name, each in named.items() if inspect.isfunction(each)}
    analyzer = rackmill.Analyzer
    return found | {
        "Analyzer": analyzer,
        "of_dataset": analyzer.of_dataset,
        "Stream": rackmill.Stream,
    }


def test_an_argument_of_the_wrong_type_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analyzer = rackmill.Analyzer()
    methods = {name: getattr(analyzer, name) for name in dir(analyzer) if name[0] != "_"}
    for function in (public_callables() | methods).values():
        parameters = inspect.signature(function).parameters
        needed = {
            n: NEEDED.get(n, "x") for n, each in parameters.items() if each.default is each.empty
        }
        for name, parameter in parameters.items():
            nearly_right = ["no", 1] if "bool" in str(parameter.annotation) else [True]
            for value in [*WRONG_VALUES, *nearly_right, *[None] * (name in needed)]:
                with pytest.raises(rackmill.RackmillError, match=name.replace("_", ".")):
                    function(**needed | {name: value})
    assert not list(tmp_path.iterdir())


def test_none_stands_for_the_default(dataset):
    assert rackmill.label(dataset, turns=None, local=True).name == "targets-one"
    with pytest.raises(rackmill.RackmillError, match="games is needed"):
        rackmill.generate(dataset, None)


def test_help_loads_no_large_library():
    program = "import sys, rackmill.cli; print(*sys.modules)"
    loaded = run("-c", program, command=[sys.executable]).stdout.split()
    assert not {"numpy", "pyarrow", "ray", "torch"} & set(loaded)
