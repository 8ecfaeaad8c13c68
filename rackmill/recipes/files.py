"""Reads a recipe's file, the files that it extends, and the changes that a user makes to them."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import InputError, explained
from engine.files import FilePath, read_file
from engine.input_limits import RECIPE
from engine.options import checked
from engine.text import numbered_lines

FOLDER = Path(__file__).parent
SHIPPED = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))

_LENGTHS = ("passes", "steps", "minutes")
_MOST_EXTENDS = 10


class _Layer(NamedTuple):
    table: dict[str, Any]
    folder: Path  # relative paths are looked for here first


class _Entry(NamedTuple):
    value: Any  # an empty dict for a section
    layer: int
    folder: Path


class Settings:
    """A recipe's keys, such as "train.steps", and its sections. A later layer's value wins."""

    def __init__(self, recipe: FilePath, changes: Mapping[str, Any]) -> None:
        self._entries: dict[str, _Entry] = {}
        layers = _read(str(recipe), Path(), changes.get("extends"))
        for number, (table, folder) in enumerate(layers):
            self._add(table, number, folder)
        for key in sorted(changes.keys() - {"extends"}):
            self._add(_nested(key, changes[key]), len(layers), Path())

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def keys_in(self, section: str) -> list[str]:
        return [key for key in self._entries if key.rpartition(".")[0] == section]

    def value(self, key: str) -> Any:
        return self._entries[key].value

    def path(self, key: str, takes_folders: bool = True) -> Any:
        """Returns a key's path or paths, relative to the recipe's folder if they exist there."""
        value, _, folder = self._entries[key]

        def found(name: object) -> object:
            path = folder / str(name)
            return str(path) if path.is_file() or (takes_folders and path.is_dir()) else name

        return list(map(found, value)) if isinstance(value, list) else found(value)

    def override(self, keys: Iterable[str], by: str) -> None:
        """If `by` is set, drops `keys`. Raises if one of them is not from an earlier layer."""
        for key in (key for key in keys if key in self and by in self):
            if self._entries[key].layer >= self._entries[by].layer:
                raise InputError(f"{key} has no effect beside {by}; remove one of them")
            for each in (key, *self.keys_in(key)):
                del self._entries[each]

    def _add(self, table: Mapping[str, Any], layer: int, folder: Path, prefix: str = "") -> None:
        for written, value in table.items():
            name = written.lower().replace("-", "_")
            earlier = self._entries.get(key := prefix + name)
            if isinstance(value, Mapping) and not prefix:
                self._add(value, layer, folder, f"{name}.")
                value = {}
            elif isinstance(value, Mapping) and earlier and isinstance(earlier.value, Mapping):
                value = {**earlier.value, **value}
            elif earlier and earlier.layer == layer:
                raise InputError(f"{key} is given twice; give it once")
            if name in _LENGTHS:  # one way to give a run's length replaces another
                for other in (prefix + each for each in _LENGTHS):
                    if other in self and self._entries[other].layer < layer:
                        del self._entries[other]
            self._entries[key] = _Entry(value, layer, folder)


def _nested(key: str, value: object) -> dict[str, Any]:
    name, _, rest = key.partition(".")
    return {name: _nested(rest, value) if rest else value}


def _read(name: str, folder: Path, base: object = None, depth: int = 0) -> list[_Layer]:
    """Returns a recipe's layers, with its own last. `base` replaces the recipe that it extends."""
    path = FOLDER / f"{name}.toml" if name in SHIPPED else folder / name
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor one of the recipes {', '.join(SHIPPED)}")
    data = read_file(path, RECIPE)
    with explained(name):
        try:
            table = tomllib.loads("\n".join(line for _, line in numbered_lines(data, RECIPE)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not TOML: {error}") from None
        if depth > _MOST_EXTENDS:
            raise InputError("recipes extend each other in a circle")
        own_base = table.pop("extends", None)
        extended = checked("extends", own_base if base is None else base, str | None)
    earlier = (
        _read(extended, Path() if base else path.parent, depth=depth + 1)
        if extended is not None
        else []
    )
    return [*earlier, _Layer(table, path.parent)]
