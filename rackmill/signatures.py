"""Gives a public function the signature of the dataclass that declares its options."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter
from typing import Any, Concatenate, ParamSpec, TypeVar

from engine.options import Declared, checked, declared

Fields = ParamSpec("Fields")
Given = TypeVar("Given")
Owner = TypeVar("Owner")
Result = TypeVar("Result")


def takes(
    options: Callable[Fields, Given],
) -> Callable[[Callable[[Given], Result]], Callable[Fields, Result]]:
    """Callers pass the dataclass's fields, and the function receives the checked dataclass."""
    return lambda function: spread(options, function)


def method_takes(
    options: Callable[Fields, Given],
) -> Callable[[Callable[[Owner, Given], Result]], Callable[Concatenate[Owner, Fields], Result]]:
    return lambda method: spread(options, method)


def checks_types(function: Callable[Fields, Result]) -> Callable[Fields, Result]:
    """Checks a public function's arguments against its annotations, without a dataclass."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result:
        bound = _bound(function, signature, arguments, keywords)
        for name in bound.arguments.keys() & function.__annotations__:
            annotation = function.__annotations__[name]
            bound.arguments[name] = checked(name, bound.arguments[name], annotation)
        return function(*bound.args, **bound.kwargs)

    return call


def _bound(
    function: Callable[..., Any], signature: inspect.Signature, arguments: Any, keywords: Any
) -> inspect.BoundArguments:
    try:
        return signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{function.__qualname__}() {error}") from None


def spread(
    options: Any, function: Callable[..., Result], more: Sequence[Declared] = ()
) -> Callable[..., Result]:
    """Wraps `function` so that it takes the dataclass's fields as its parameters.

    The options in `more` are added to the signature too, and reach the function as keywords.
    """
    own, fields = inspect.signature(function), inspect.signature(options).parameters
    leading = [each for each in own.parameters.values() if each.name == "self"]
    keywords_only = [
        Parameter(
            each.name, Parameter.KEYWORD_ONLY, default=each.default, annotation=each.annotation
        )
        for each in more
    ]
    listed = [*leading, *(fields[each.name] for each in declared(options)), *keywords_only]
    signature = own.replace(parameters=listed)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result:
        given = _bound(function, signature, arguments, keywords).arguments
        others = {
            each.name: checked(each.name, value, each.annotation)
            for each in more
            if (value := given.pop(each.name, None)) is not None
        }
        return function(*(given.pop(each.name) for each in leading), options(**given), **others)

    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in listed}
    call.__annotations__["return"] = own.return_annotation
    return call
