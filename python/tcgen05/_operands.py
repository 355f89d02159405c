"""The arrays of a product, and the operation that they stand for."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from . import _core
from ._arguments import integer, optional_text
from ._arrays import (
    E2M1_PAIRS,
    FORMATS,
    NIBBLES,
    Array,
    TypeLike,
    format_name,
    holds_words,
    scale_format_name,
)
from ._operations import Operation, OperationLike, parse_operation
from ._quantise import Quantised

_infer_name = functools.lru_cache(maxsize=1024)(_core.infer_name)


@dataclasses.dataclass
class Operand:
    """A or B. The last two axes of `elements` are M x K or K x N, and a vector has only K."""

    name: str
    elements: Array
    scales: Array | None = None
    #: The caller's option. It applies only to raw words of a 4-bit type.
    packed: bool = False
    transposed: bool = False
    tensor_scale: float | None = None
    #: If the operand came whole. The arrays above are then its own.
    quantised: Quantised | None = None

    def __post_init__(self) -> None:
        if self.elements.ndim == 0:
            raise ValueError(f"{self.name} is a scalar, but must be a matrix or a vector")
        if self.transposed and self.elements.ndim > 1:
            self.elements = self.elements.swapaxes(-1, -2)

    @property
    def lines(self) -> tuple[int, ...]:
        """M or N; nothing for a vector."""
        return self.elements.shape[-2:-1] if self.name == "a" else self.elements.shape[1:][-1:]

    @property
    def says_packed(self) -> bool:
        """The library's `packed`. int4 and uint4 arrays reach it as bytes, one element in each."""
        dtype = self.elements.dtype
        return dtype == E2M1_PAIRS or (bool(self.packed) and dtype not in NIBBLES)


@dataclasses.dataclass(kw_only=True)
class OperationArguments:
    """An operation as a call gives it: by its name, in parts, or not at all."""

    op: OperationLike | None = None
    kind: str | None = None
    a_type: TypeLike | None = None
    b_type: TypeLike | None = None
    d_type: TypeLike | None = None
    scale_type: TypeLike | None = None
    scale_vec: int | None = None
    saturate: bool = False

    def operation(
        self,
        a: Operand,
        b: Operand,
        c: Array | None,
        sparse: bool,
        options: dict[str, Any],
        c_is_accumulator: bool = False,
    ) -> Operation:
        parts = self._parts()
        if self.op is None:
            name = _infer_name(
                (*parts.values(), bool(sparse), bool(self.saturate)),
                *map(_operand_type, (a, b)),
                *map(_type_of, (a.scales, b.scales, c)),
                _number_in(c),
                bool(a.packed),
                options["interleaved"],
                options.get("alpha"),
                options["recipe"],
                c_is_accumulator,
            )
        elif named := [key for key, part in parts.items() if part is not None]:
            raise TypeError(f"op cannot be used together with {', '.join(named)}")
        else:
            name = parse_operation(self.op).name
            name += ".sat" * bool(self.saturate) + ".sp" * bool(sparse)
        operation = parse_operation(name)
        for operand, format in ((a, operation.a_type), (b, operation.b_type)):
            if operand.elements.dtype == E2M1_PAIRS and format != "e2m1":
                raise TypeError(f"{operand.name} holds packed e2m1, but {operation} takes {format}")
        return operation

    def _parts(self) -> dict[str, Any]:
        """In the order of the C++ `PartialOperation`, with None for what is left out."""
        parts: dict[str, Any] = {"kind": optional_text("kind", self.kind)}
        for key in ("a_type", "b_type", "d_type"):
            format = getattr(self, key)
            parts[key] = None if format is None else format_name(key, format)
        scale_type, vec = self.scale_type, self.scale_vec
        parts["scale_type"] = None if scale_type is None else scale_format_name(scale_type)
        parts["scale_vec"] = None if vec is None else integer("scale_vec", vec)
        return parts


@functools.cache
def _describe(dtype: np.dtype[Any]) -> tuple[str, str | None, int]:
    """The name, the format, and the number of the C++ `ArrayType::Items`."""
    if dtype == E2M1_PAIRS:
        return "float4_e2m1fn_x2", "e2m1", 3
    return str(dtype), FORMATS.get(dtype), {"i": 1, "u": 2}.get(dtype.kind, 0)


def _type_of(array: Array | None) -> Any:
    """The fields of the C++ `ArrayType`."""
    return None if array is None else (*_describe(array.dtype), array.shape, None)


def _operand_type(operand: Operand) -> Any:
    whole = operand.quantised
    if whole is None:
        return _type_of(operand.elements)
    made_for = None if whole.operation is None else whole.operation.name
    origin = whole.scale_type, whole.block_shape[1] if whole.block_shape else 0, made_for
    return whole.element_type, whole.element_type, 0, operand.elements.shape, origin


def _number_in(c: Array | None) -> float | None:
    if c is None or c.ndim > 0 or holds_words(c) or c.dtype == E2M1_PAIRS:
        return None
    return float(c.item())
