"""Hashes a user's function or object by its bytecode and by everything that the code refers to.

Variables that the code itself modifies, such as a cache, are left out. Hashing a pickle would not
work: it depends on line numbers, paths, the order of sets and such mutable state.
"""

import dis
import hashlib
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from importlib import import_module
from numbers import Number
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (str, bytes, bytearray, array, Number, range, slice, PurePath, Pattern, type(None))
_METHODS = (FunctionType, staticmethod, classmethod)
_MAX_DEPTH = 200  # of references, to stay within Python's limit on recursion
_CONSTRUCTORS = ("__init__", "__post_init__")
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR")
_CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("popleft", "remove", "setdefault", "shuffle", "update"),
}


def code_digest(
    value: object, is_own: Callable[[str], bool], ignored: Iterable[object] = ()
) -> str:
    """Hashes `value`. Modules that `is_own` accepts are hashed by their code, others by name."""
    walk = _Walk(is_own, list(ignored))
    # Each walk may find new names, which change what is hashed, so repeat until none is new.
    while True:
        names = len(walk.read), len(walk.changed)
        digest = walk.digest_afresh(value)
        if names == (len(walk.read), len(walk.changed)):
            return digest


class _Walk:
    def __init__(self, is_own: Callable[[str], bool], ignored: list[object]) -> None:
        self._is_own, self._ignored, self._depth = is_own, ignored, 0
        self.read: set[str] = set()  # the names of globals and attributes that the code uses
        self.changed: set[str] = set()  # those that it changes; an attribute's starts with a dot

    def digest_afresh(self, value: object) -> str:
        # Each value is stored with its digest, to keep it alive so that its id is not reused.
        self._seen = {id(each): (each, "ignored") for each in self._ignored}
        return self._digest(value)

    def _digest(self, value: object) -> str:
        if isinstance(value, _PLAIN) and not isinstance(value, Enum):
            return repr(value)
        if id(value) not in self._seen:
            if self._depth == _MAX_DEPTH:
                return "deep"
            self._depth += 1
            self._seen[id(value)] = value, "cycle"
            parts = ",".join(map(self._digest, self._parts(value)))
            self._seen[id(value)] = value, hashlib.sha256(parts.encode()).hexdigest()
            self._depth -= 1
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterable[object]:
        match value:
            case Enum():
                return type(value), value.name, value.value
            case list() | tuple():
                return type(value), *value
            case set() | frozenset():
                return sorted(map(self._digest, value))
            case dict():
                return sorted(map(self._digest, value.items()))
            case np.ndarray() | np.generic():
                return value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
            case partial():
                return value.func, value.args, value.keywords
            case MethodType():
                return value.__func__, value.__self__
            case staticmethod() | classmethod():
                return (value.__func__,)
            case property():
                return (value.fget,)
            case cached_property():
                return (value.func,)
            case CodeType():
                return value.co_code, value.co_consts, value.co_names
            case FunctionType() if self._is_own(value.__globals__.get("__name__", "")):
                return self._function_parts(value)
            case type():
                own = (base for base in value.__mro__ if self._is_own(base.__module__))
                return value.__name__, *map(self._class_parts, own)
            case ModuleType():
                is_own = self._is_own(value.__name__)
                return value.__name__, self._unchanging(self._used(vars(value))) if is_own else None
        return self._object_parts(value)

    def _function_parts(self, function: FunctionType) -> Iterable[object]:
        code, names, cells = function.__code__, set[str](), dict[str, object]()
        for each in _with_nested(code):
            names.update(each.co_names)
            self.read.update(text for text in each.co_consts if isinstance(text, str))  # getattr
            cells |= self._own_imports(each)
            if each.co_name not in _CONSTRUCTORS:
                self.changed.update(_changed_names(each, code.co_freevars))
        self.read |= names
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                cells[name] = cell.cell_contents
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        defaults = function.__defaults__, function.__kwdefaults__
        return code, defaults, self._unchanging(used | cells)

    def _own_imports(self, code: CodeType) -> dict[str, object]:
        modules: dict[str, object] = {}
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME" and step.argval and self._is_own(step.argval):
                with suppress(ImportError):  # it may be only on the workers
                    modules[step.argval] = import_module(step.argval)
        return modules

    def _class_parts(self, kind: type) -> Iterable[object]:
        members = vars(kind)
        methods = {name: each for name, each in members.items() if isinstance(each, _METHODS)}
        return methods, self._used(members)

    def _object_parts(self, value: Any) -> Iterator[object]:
        attributes = {
            name: each
            for name, each in getattr(value, "__dict__", {}).items()
            if not isinstance(getattr(type(value), name, None), cached_property)
        }
        for name in getattr(type(value), "__slots__", ()):
            attributes[name] = getattr(value, name, None)
        yield type(value)
        if callable(value) and isinstance(name := getattr(value, "__qualname__", None), str):
            yield name, getattr(value, "__wrapped__", None)  # a library's function or decorator
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            yield value.detach().to_dense().double().numpy(force=True)
        elif torch and isinstance(value, torch.nn.Module):
            attributes.pop("training", None)
            settings = {name: each for name, each in attributes.items() if name[0] != "_"}
            yield self._unchanging(settings, "."), value._modules, value._parameters, value._buffers
        yield self._used(attributes)

    def _used(self, attributes: Mapping[str, object]) -> dict[str, object]:
        read = {name: attributes[name] for name in self.read & attributes.keys()}
        return self._unchanging(read, ".")

    def _unchanging(self, variables: Mapping[str, object], prefix: str = "") -> dict[str, object]:
        """Drops the variables that the code modifies, and sorts the rest by name.

        Sorting ensures that a reference cycle is always entered at the same place.
        """
        return {
            name: each
            for name, each in sorted(variables.items(), key=lambda item: item[0])
            if not name.startswith("__") and prefix + name not in self.changed
        }


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _changed_names(code: CodeType, outer_variables: Iterable[str]) -> Iterator[str]:
    """Yields the non-local names changed by `name = x`, `name[key] = x` or `name.append(x)`."""
    loaded_at: dict[object, str] = {}  # the last name in the expression that starts at each place
    for step in dis.get_instructions(code):
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        name = f".{step.argval}" if step.opname.endswith("_ATTR") else step.argval
        is_outer = step.opname == "STORE_DEREF" and step.argval in outer_variables
        if is_outer or step.opname in ("STORE_GLOBAL", "STORE_ATTR"):
            yield name
        elif step.opname == "STORE_SUBSCR" and start in loaded_at:
            yield loaded_at[start]
        elif step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval in _CHANGING_METHODS:
            if start in loaded_at:
                yield loaded_at[start]
        elif step.opname in _LOADS:
            loaded_at[start] = name
