"""Reads a recipe, and refuses its mistakes before any stage has cost anything."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from engine.counts import parse_count
from engine.errors import InputError, explained
from engine.files import FilePath, read_file
from engine.input_limits import RECIPE
from engine.text import numbered_lines
from rackmill.recipes.keys import COUNT, FILE_KEYS, KEYS, NEEDED_KEYS, NET_KEYS, TABLE

FOLDER = Path(__file__).parent
SHIPPED = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))

_LENGTHS = {"passes", "steps", "minutes"}
_NEEDED_SECTIONS = {"gen": ["import", "dataset", "net"], "train": ["net"], "match": []}
_KIND_NAMES = {
    TABLE: "names with numbers, as in { late = 2 }",
    list: 'a list of texts, as in ["a", "b"]',
    str: "text in quotes",
    float: "a number",
    int: "a whole number",
    bool: "true or false",
}
_MOST_EXTENDS = 10


def read_recipe(recipe: FilePath, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Reads a recipe. `changes` has keys such as "train.steps", and overrides its values."""
    nested: dict[str, Any] = {}
    with explained("--set"):
        for key, value in changes.items():
            for name in reversed(key.split(".")):
                value = {name: value}
            nested = _merged(nested, _checked(value, KEYS))
    settings = _merged(_read(str(recipe), Path(), nested.pop("extends", None)), nested)
    with explained(str(recipe)):
        for section, others in _NEEDED_SECTIONS.items():
            if not settings.keys() & {section, *others}:
                raise InputError(", or ".join([f"it needs a [{section}] section", *others]))
        settings.setdefault("train", {})
        for section, keys in NEEDED_KEYS.items():
            if missing := [key for key in keys if key not in settings.get(section, keys)]:
                raise InputError(f"[{section}] needs {missing[0]}")
    return settings


def _read(name: str, folder: Path, base: str | None = None, depth: int = 0) -> dict[str, Any]:
    path = FOLDER / f"{name}.toml" if name in SHIPPED else folder / name
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor one of the recipes {', '.join(SHIPPED)}")
    data = read_file(path, RECIPE)
    with explained(name):
        lines = numbered_lines(data, RECIPE)
        try:
            settings = _checked(tomllib.loads("\n".join(line for _, line in lines)), KEYS)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not TOML: {error}") from None
        for table in (settings, settings.get("train", {}), settings.get("fine_tune", {})):
            for key in table.keys() & {*FILE_KEYS, *NET_KEYS, "dataset"}:
                beside = path.parent / table[key]
                if beside.is_file() or (beside.is_dir() and key not in FILE_KEYS):
                    table[key] = str(beside)
        if files := settings.get("import", {}).get("files"):
            files[:] = (str(path.parent / f) if (path.parent / f).exists() else f for f in files)
        own_base = settings.pop("extends", None)
        if depth > _MOST_EXTENDS:
            raise InputError("recipes extend each other in a circle")
    if base or own_base:
        earlier = _read(base or own_base, Path() if base else path.parent, depth=depth + 1)
        return _merged(earlier, settings)
    return settings


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    if later.keys() & _LENGTHS:  # one way to give a run's length replaces another
        earlier = {key: value for key, value in earlier.items() if key not in _LENGTHS}
    return earlier | {
        key: _merged(earlier.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in later.items()
    }


def _checked(table: dict[str, Any], keys: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for written, value in table.items():
        if (key := written.replace("-", "_")) not in keys:
            raise InputError(f"there is no key '{prefix}{written}'; {_suggestion(key, keys)}")
        if isinstance(keys[key], dict):
            if not isinstance(value, dict):
                raise InputError(f"{key} is a section, written [{key}]")
            checked[key] = _checked(value, keys[key], f"{key}.")
        else:
            with explained(prefix + key):
                checked[key] = _converted(value, keys[key])
    return checked


def _converted(value: object, kind: Any) -> object:
    if kind == COUNT:
        try:
            return parse_count(str(value))
        except ValueError as error:
            raise InputError(str(error)) from None
    if kind == TABLE and isinstance(value, dict):
        return {name: _converted(number, float) for name, number in value.items()}
    if kind is list and isinstance(value, str | list):
        return [_converted(item, str) for item in ([value] if isinstance(value, str) else value)]
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise InputError(f"expected {_KIND_NAMES[kind]}, not {value!r}")


def _suggestion(key: str, keys: Collection[str]) -> str:
    homes = [
        f"[{name}]" for name, table in KEYS.items() if isinstance(table, dict) and key in table
    ]
    if homes:
        return f"it belongs in {' or '.join(homes)}"
    if key in KEYS:
        return "it belongs above the first section"
    close = difflib.get_close_matches(key.lower(), keys, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(keys)}"
