"""Checks of plain arguments, so that an error names the argument and not a C++ overload."""

import inspect
import operator
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Call = TypeVar("_Call")
_Result = TypeVar("_Result")


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value.lower()


def optional_text(name: str, value: object) -> str | None:
    return None if value is None else text(name, value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    chosen = text(name, value)
    if chosen not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return chosen


def integer(name: str, value: Any, lowest: int = 0, highest: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not lowest <= number <= highest:
        rule = f"at least {lowest}" if number < lowest else f"at most {highest}"
        raise ValueError(f"{name} is {number}, but must be {rule}")
    return number


def optional_number(name: str, value: Any) -> float | None:
    """Also takes an array or a tensor of one element, as checkpoints store their tensor scales."""
    if value is None:
        return None
    if not isinstance(value, str | bytes):
        try:
            return float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError, OverflowError):
            pass
    raise TypeError(f"{name} must be one real number")


def warn(messages: Iterable[str]) -> None:
    """Issues the library's warnings, each once, at the line that called this package."""
    for message in dict.fromkeys(messages):
        level = 1
        while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(message, RuntimeWarning, stacklevel=level)


def with_arguments_of(
    record: Callable[_Arguments, _Call],
) -> Callable[[Callable[[_Call], _Result]], Callable[_Arguments, _Result]]:
    """Makes a function of a dataclass into one of its fields, which help() and type checkers see.

    So functions share their long lists of keywords, and each is written once.
    """

    def decorate(body: Callable[[_Call], _Result]) -> Callable[_Arguments, _Result]:
        name = body.__name__
        signature = inspect.signature(record).replace(
            return_annotation=body.__annotations__["return"]
        )

        def function(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            try:
                call = record(*args, **kwargs)
            except TypeError as error:  # Python's message would name the dataclass.
                raise TypeError(f"{name}{str(error).partition('__init__')[2]}") from None
            return body(call)

        function.__name__ = function.__qualname__ = name
        function.__module__, function.__doc__ = body.__module__, body.__doc__
        function.__dict__["__signature__"] = signature
        return function

    return decorate
