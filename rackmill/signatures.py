"""Gives a public function the signature of the dataclass that declares its options."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from engine.options import check_type, declared

Fields = ParamSpec("Fields")
Given = TypeVar("Given")
Owner = TypeVar("Owner")
Result = TypeVar("Result")


def takes(
    options: Callable[Fields, Given],
) -> Callable[[Callable[[Given], Result]], Callable[Fields, Result]]:
    """Callers pass the dataclass's fields, and the function receives the checked dataclass."""
    return lambda function: _spread(options, function)


def method_takes(
    options: Callable[Fields, Given],
) -> Callable[[Callable[[Owner, Given], Result]], Callable[Concatenate[Owner, Fields], Result]]:
    return lambda method: _spread(options, method)


def checks_types(function: Callable[Fields, Result]) -> Callable[Fields, Result]:
    """For a public function whose few arguments need no dataclass."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*arguments: Fields.args, **keywords: Fields.kwargs) -> Result:
        for name, value in _bound(function, signature, arguments, keywords).items():
            if name in function.__annotations__:
                check_type(name, value, function.__annotations__[name])
        return function(*arguments, **keywords)

    return checked


def _bound(
    function: Callable[..., Any], signature: inspect.Signature, arguments: Any, keywords: Any
) -> dict[str, Any]:
    try:
        return signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"{function.__qualname__}() {error}") from None


def _spread(options: Any, function: Callable[..., Result]) -> Callable[..., Result]:
    own, fields = inspect.signature(function), inspect.signature(options).parameters
    *leading, _ = own.parameters.values()  # `self`, if it is a method
    signature = own.replace(parameters=[*leading, *(fields[f.name] for f in declared(options))])

    @wraps(function)
    def spread(*arguments: Any, **keywords: Any) -> Result:
        given = _bound(function, signature, arguments, keywords)
        return function(*(given.pop(each.name) for each in leading), options(**given))

    spread.__signature__ = signature  # type: ignore[attr-defined]
    spread.__annotations__ = options.__init__.__annotations__ | {"return": own.return_annotation}
    return spread
