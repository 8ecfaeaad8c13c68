"""Wraps a user's own model or player, so that it can be sent to a job's other processes."""

import pickle
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from engine.code_digest import code_digest
from engine.errors import InputError

_OUR_FOLDER = Path(__file__).parents[1]
_OUR_PACKAGES = ("cluster", "engine", "labelers", "rackmill", "schemas", "trainer", "workers")
_LIBRARIES = [Path(sysconfig.get_path("stdlib")), *(_OUR_FOLDER / name for name in _OUR_PACKAGES)]


class UsersCode:
    """Pickles a value with the code of its module, so that other machines do not need the file."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @property
    def name(self) -> str:
        """The value's name. A partial's includes its arguments, to tell a sweep's players apart."""
        name = str(getattr(self.value, "name", None) or self._origin.__name__).strip("<>")
        is_partial = isinstance(self.value, partial)
        bound = [*self.value.args, *self.value.keywords.values()] if is_partial else []
        return "-".join([name, *(str(x) for x in bound if isinstance(x, int | float | str))])

    def digest(self, ignored: Iterable[object] = ()) -> str:
        """A hash of its code and of the values that this uses, the same in every process."""

        def is_own(module: str) -> bool:
            package = module.partition(".")[0]
            file = getattr(sys.modules.get(module), "__file__", None)
            if module not in sys.modules and package.isidentifier():
                file = getattr(PathFinder.find_spec(package), "origin", None)
            is_library = package in sys.stdlib_module_names or _is_installed(file)
            return module == self._origin.__module__ or not is_library

        return code_digest(self.value, is_own, ignored)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        module = sys.modules.get(self._origin.__module__)
        with ExitStack() as stack:
            if module and not _is_installed(getattr(module, "__file__", None)):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return _unpickled, (cloudpickle.dumps(self.value),)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(
                    f"{self.name} cannot be sent to other processes: {error}; have it open such "
                    "things when it is first called, or use local=True"
                ) from None

    @property
    def _origin(self) -> Any:
        """The function or class that it comes from."""
        value = self.value.func if isinstance(self.value, partial) else self.value
        return value if hasattr(value, "__name__") else type(value)


def described(error: BaseException) -> str:
    """Describes an exception in one line, with its place in the user's code."""
    frames = traceback.extract_tb(error.__traceback__)
    last = next((f for f in reversed(frames) if not _is_installed(f.filename)), frames[-1])
    text = " ".join(str(error).split())[:300]
    return f"{type(error).__name__} at {Path(last.filename).name}, line {last.lineno}: {text}"


def _is_installed(file: str | None) -> bool:
    if file is None:
        return False
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return in_packages or any(map(Path(file).is_relative_to, _LIBRARIES))


def _unpickled(data: bytes) -> UsersCode:
    return UsersCode(pickle.loads(data))
