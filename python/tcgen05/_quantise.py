"""From real numbers to scaled operands, and back."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import choice, integer, optional_number, optional_text
from ._arrays import (
    DTYPES,
    Array,
    Input,
    TypeLike,
    as_rows,
    dtype_name,
    format_name,
    from_rows,
    scale_format_name,
    to_items,
)
from ._numbers import as_values
from ._operations import Operation, OperationLike, parse_operation

Recipe: TypeAlias = Literal["cast", "per_tensor", "per_row", "per_block"]
ScaleRounding: TypeAlias = Literal["down", "up"]


class BlockFormat(NamedTuple):
    """The default is MXFP8. NVFP4 is BlockFormat("e2m1", "ue4m3", 16)."""

    element_type: TypeLike = "e4m3"
    scale_type: TypeLike = "ue8m0"
    block_k: int = 32


class _Parts(NamedTuple):
    elements: Array
    scales: Array | Any  #: None under "per_tensor", and if the values were only rounded.
    tensor_scale: float | None  #: With ue4m3 scales, and under "per_tensor".


class Quantised(_Parts):
    """What `quantise` returns. Each value is element x scale x tensor scale.

    It unpacks as those three, and `gemm` takes it whole. K is its last axis.
    """

    operation: Operation | None  #: What it was made for, unless that was a BlockFormat.
    element_type: str
    scale_type: str | None
    block_shape: tuple[int, int] | None  #: The rows and the depth that share one of `scales`.
    recipe: Recipe | None
    scale_rounding: ScaleRounding | None  #: With ue8m0 scales only.
    #: The library's object, whose memory the arrays show. Only `quantise` and pickle set it.
    _held: _core.Quantised | None = None

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{name} of a Quantised cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        if self._held is None:
            return Quantised, tuple(self)
        # As plain words, since pickle does not keep every dtype of ml_dtypes.
        parts = (None if x is None else x.view(f"u{x.itemsize}") for x in self[:2])
        return _from_parts, (*parts, self._held.description(), self.operation)


def _wrap(held: _core.Quantised, shape: tuple[int, ...], operation: Operation | None) -> Quantised:
    tensor_scale, element_type, scale_type, rows, block_k, recipe, rounding = held.description()
    scales = None
    if scale_type != "f32" or recipe in ("per_row", "per_block"):
        lines = (*shape[:-2], *(-(-size // rows) for size in shape[-2:-1]))
        words = np.asarray(held.scales())
        scales = words.view(DTYPES[scale_type]).reshape(*lines, words.shape[-1])
    elements = np.asarray(held.elements()).view(DTYPES[element_type]).reshape(shape)
    result = Quantised(elements, scales, tensor_scale)
    vars(result).update(
        operation=operation,
        element_type=element_type,
        scale_type=None if scales is None else scale_type,
        block_shape=None if scales is None else (rows, block_k),
        recipe=recipe,
        scale_rounding=rounding,
        _held=held,
    )
    return result


def _from_parts(
    elements: Array, scales: Array | None, description: Any, operation: Operation | None
) -> Quantised:
    """Copies the arrays."""
    scale_shape: Any = None if scales is None else as_rows(scales).shape
    element_shape: Any = as_rows(elements).shape
    held = _core.blank_quantised(element_shape, scale_shape, description)
    result = _wrap(held, elements.shape, operation)
    for target, source in zip(result[:2], (elements, scales), strict=True):
        if target is not None and source is not None:
            target[...] = source.view(target.dtype).reshape(target.shape)
    return result


def held_by(name: str, quantised: object) -> _core.Quantised:
    """The library's object."""
    if not isinstance(quantised, Quantised):
        raise TypeError(f"{name} must be a Quantised, not {type(quantised).__name__}")
    if quantised._held is None:
        raise TypeError(
            f"{name} is a Quantised that quantise did not make, so its format is unknown: "
            "pass its parts (elements, scales, tensor_scale) to gemm one by one"
        )
    return quantised._held


def held_part(whole: Quantised, elements: Array, scales: Array | None) -> _core.Quantised:
    """The library's object for one product of a batch. Only a true part of `whole` is copied."""
    held = held_by("the operand", whole)
    if elements.size == whole.elements.size > 0:
        return held
    return held_by("the operand", _from_parts(elements, scales, held.description(), None))


def quantise(
    format: OperationLike | BlockFormat,
    values: Input,
    *,
    recipe: Recipe | None = None,
    operand: Literal["a", "b"] = "a",
    scale_rounding: ScaleRounding | None = None,
    tensor_scale: Input | None = None,
    threads: int = 0,
) -> Quantised:
    """Makes an operand as `gemm` would, along the last axis, so B goes in as N x K.

    `format` is a BlockFormat, or an operation such as "nvfp4", "mxfp8", "e4m3" or a dtype.
    operand="b" takes the operation's type for B, and the 128 x 128 blocks of "per_block".
    Without block scales or a recipe the values are only rounded, and refused as `gemm` would.
    A tensor scale is worked out from all the values unless it is given. One that is given is
    refused as `gemm` would, unless `recipe` is "cast".
    """
    operation = blocks = None
    if isinstance(format, BlockFormat):
        blocks = (
            format_name("element_type", format.element_type),
            scale_format_name(format.scale_type),
            integer("block_k", format.block_k, 1),
        )
    elif isinstance(format, str | Operation) or dtype_name(format):
        operation = parse_operation(format)
    else:
        kind = type(format).__name__
        raise TypeError(f"format must be an operation, a dtype or a BlockFormat, not {kind}")
    array = np.atleast_1d(as_values("values", values))
    held = _core.quantise(
        None if operation is None else operation.name,
        blocks,
        to_items(as_rows(array), "values"),
        optional_text("recipe", recipe),
        choice("operand", operand, ("a", "b")) == "b",
        optional_text("scale_rounding", scale_rounding),
        optional_number("tensor_scale", tensor_scale),
        integer("threads", threads),
    )
    block_rows = held.description()[3]
    if math.prod(array.shape[:-2]) > 1 and array.shape[-2] % block_rows:
        raise ValueError(
            f"values has shape {array.shape}, so blocks of {block_rows} rows would span two of its "
            "matrices: quantise them one by one"
        )
    return _wrap(held, array.shape, operation)


def dequantise(quantised: Quantised, *, threads: int = 0) -> NDArray[np.float32]:
    """The values that a `Quantised` stands for, in the shape of its elements."""
    words = _core.dequantise(held_by("quantised", quantised), integer("threads", threads))
    return from_rows(words, "f32", quantised.elements)
