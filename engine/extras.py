"""Checks for optional dependencies, which a plain install leaves out."""

from importlib.util import find_spec

from engine.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            cure = f"run make install or pip install '.[{extra}]'"
            raise InputError(f"this needs {module}; in Rackmill's folder, {cure}")
