"""How checkpoints lay out their 4-bit elements and their scales."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import choice, integer
from ._arrays import (
    DTYPES,
    E2M1_PAIRS,
    FORMATS,
    Array,
    Input,
    TypeLike,
    as_array,
    holds_words,
    to_items,
    type_text,
)


def as_unpacked(name: str, value: Input) -> Array:
    """With one element in each item, even if the tensor has two."""
    array = as_array(name, value)
    return unpack("e2m1", array) if array.dtype == E2M1_PAIRS else array


def _as_bytes(name: str, array: Array) -> NDArray[np.uint8]:
    if array.itemsize != 1:
        if array.size and not holds_words(array):
            raise TypeError(f"{name} has dtype {array.dtype}, but must have one byte an item")
        if array.min(initial=0) < 0 or array.max(initial=0) > 255:
            raise ValueError(f"{name} holds a word outside 0 to 255")
        array = array.astype(np.uint8)
    return np.atleast_1d(array).view(np.uint8)


def pack(elements: Input) -> NDArray[np.uint8]:
    """4-bit elements two to a byte along the last axis, low nibble first, as in checkpoints."""
    array = as_unpacked("elements", elements)
    if holds_words(array):
        if array.min(initial=0) < 0 or array.max(initial=0) > 15:
            raise ValueError("elements holds a word outside 0 to 15")
        array = array.astype(np.uint8)
    elif array.size and FORMATS.get(array.dtype) not in ("e2m1", "u4", "s4"):
        raise TypeError(
            f"elements has dtype {array.dtype}, but must hold a 4-bit type or its words"
        )
    words = _as_bytes("elements", array) & 15
    if words.shape[-1] % 2:
        raise ValueError(f"elements has {words.shape[-1]} in a row, but a byte takes two")
    return np.asarray(words[..., ::2] | words[..., 1::2] << 4, np.uint8)


def unpack(format: TypeLike, packed: Input) -> Array:
    """The reverse of `pack`, into the dtype of e2m1, u4 or s4."""
    dtype = DTYPES[choice("format", type_text("format", format), ("e2m1", "u4", "s4"))]
    array = as_array("packed", packed)
    if array.size and not holds_words(array) and array.dtype != E2M1_PAIRS:
        raise TypeError(f"packed has dtype {array.dtype}, but must hold bytes, such as uint8")
    pairs = _as_bytes("packed", array)
    words = np.stack([pairs & 15, pairs >> 4], axis=-1)
    return words.reshape(*pairs.shape[:-1], 2 * pairs.shape[-1]).view(dtype)


def _rearranged(scales: Input, shape: tuple[int, int] | None) -> Array:
    array = as_array("scales", scales)
    words = np.atleast_2d(_as_bytes("scales", array))
    batch = words.shape[:-2]
    # An empty batch still needs the shape of one matrix.
    matrices = [np.zeros(words.shape[-2:], np.uint8)]
    if 0 not in batch:
        matrices = [words[index] for index in np.ndindex(batch)]
    result = np.stack(
        [_core.rearrange_scales(to_items(each, "scales"), shape) for each in matrices]
    )
    dtype = array.dtype if array.itemsize == 1 else words.dtype
    return np.resize(result, batch + result.shape[1:]).view(dtype)


def interleave_scales(scales: Input) -> Array:
    """From rows x blocks to the 128 x 4 layout of cuBLAS and CUTLASS, padded with zeros."""
    return _rearranged(scales, None)


def deinterleave_scales(scales: Input, rows: int, blocks: int) -> Array:
    """From the 128 x 4 layout, as a matrix of any shape or as a vector, to rows x blocks."""
    return _rearranged(scales, (integer("rows", rows), integer("blocks", blocks)))
