"""Numbers in and out: encoding and comparison."""

from __future__ import annotations

import dataclasses
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import choice, integer, warn
from ._arrays import (
    DTYPES,
    FORMATS,
    Array,
    Input,
    TypeLike,
    as_rows,
    format_name,
    from_rows,
    holds_words,
    to_items,
)
from ._layouts import as_unpacked


@dataclasses.dataclass(frozen=True)
class LetThrough:
    """The words that differed and were accepted, by each part of the comparison policy."""

    any_nan: int = 0
    either_zero: int = 0
    ulps: int = 0
    waived: int = 0

    @property
    def total(self) -> int:
        return sum(dataclasses.astuple(self))


@dataclasses.dataclass(frozen=True)
class Comparison:
    """What `compare` found. It is true if no word is a mismatch."""

    mismatches: int  #: Words that differ in any bit, and were not let through.
    nan_mismatches: int  #: Those where just one side is NaN. They have no distance.
    largest_ulps: int
    mean_ulps: float
    position: tuple[int, ...] | None  #: Of the largest distance, or else of the first mismatch.
    let_through: LetThrough = LetThrough()

    def __bool__(self) -> bool:
        return self.mismatches == 0


def as_values(name: str, value: Input) -> Array:
    array = as_unpacked(name, value)
    is_integer = holds_words(array) or array.dtype in (DTYPES["u4"], DTYPES["s4"])
    if not is_integer:
        return array
    values = array.astype(np.float64)
    # Rounding to float64 first could move a tie.
    if any(int(each) != float(each) for each in array[np.abs(values) >= 2**53]):
        raise ValueError(f"{name} holds an integer that float64 does not have: convert it first")
    return values


def as_words(name: str, value: Input, format: str) -> Array:
    array = as_unpacked(name, value)
    if array.dtype == DTYPES[format] and format in ("tf32", "ue4m3"):
        return array.view(f"u{array.itemsize}")  # Their dtypes stand for other formats.
    if array.dtype != DTYPES[format] and not holds_words(array) and array.size:
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must be {DTYPES[format]} or words of {format}"
        )
    return array if array.size else np.empty(array.shape, np.uint32)


def encode(
    format: TypeLike, values: Input, *, overflow: Literal["special", "saturate"] = "special"
) -> Array:
    """The values rounded to nearest even, in the format's dtype. View it as integers for the words.

    Too large a value becomes infinity or NaN if the format has one, unless it is to saturate.
    """
    format = format_name("format", format)
    saturate = choice("overflow", overflow, ("special", "saturate")) == "saturate"
    array = as_values("values", values)
    words = _core.encode_items(format, to_items(as_rows(array)), saturate)
    return from_rows(words, format, array)


def decode(format: TypeLike, words: Input) -> NDArray[np.float64]:
    """The values that a tensor core reads in raw words, or in an array of the format's dtype."""
    format = format_name("format", format)
    array = as_words("words", words, format)
    values = np.empty(array.shape, np.float64)
    _core.decode_items(format, to_items(as_rows(array), "words"), values.reshape(-1))
    if format == "ue4m3" and np.any((array.view(f"u{array.itemsize}") > 0x80) & (values > 0)):
        warn(["words holds negative values of e4m3. ue4m3 ignores their sign"])
    return values


def to_policy(any_nan: bool, either_zero: bool, ulps: int) -> tuple[bool, bool, int]:
    for name, value in (("any_nan", any_nan), ("either_zero", either_zero)):
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(any_nan), bool(either_zero), integer("ulps", ulps, highest=2**32 - 1)


def compare(
    expected: Input,
    actual: Input,
    *,
    format: TypeLike | None = None,
    any_nan: bool = False,
    either_zero: bool = False,
    ulps: int = 0,
) -> Comparison:
    """Compares two arrays, by default bit for bit. `format` is needed if both hold raw words."""
    left, right = as_unpacked("expected", expected), as_unpacked("actual", actual)
    if left.shape != right.shape:
        raise ValueError(f"expected has shape {left.shape}, but actual has {right.shape}")
    for name, array in (("expected", left), ("actual", right)):
        if array.dtype == np.float64 and array.size:
            raise TypeError(
                f"{name} has dtype float64, which no tensor core returns: round it with encode"
            )
    if format is None:
        telling = [each for each in (left, right) if not holds_words(each)][:1] or [left, right]
        formats = {FORMATS[each.dtype] for each in telling if each.dtype in FORMATS}
        if len(formats) != 1:
            raise TypeError(f"expected and actual hold {left.dtype} and {right.dtype}: pass format")
        format = formats.pop()
    format = format_name("format", format)
    mismatches, nans, largest, mean, row, column, let_through = _core.compare(
        format,
        to_items(as_rows(as_words("expected", left, format))),
        to_items(as_rows(as_words("actual", right, format))),
        to_policy(any_nan, either_zero, ulps),
    )
    position = None
    if mismatches:
        position = (*map(int, np.unravel_index(row, left.shape[:-1])), column)[: left.ndim]
    return Comparison(mismatches, nans, largest, mean, position, LetThrough(*let_through))
