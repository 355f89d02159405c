"""A checked call. The library computes one product at a time, and this walks the batch."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from . import _core
from ._arguments import warn
from ._arrays import DTYPES, Array, Items, as_rows, from_dlpack, holds_words, to_items
from ._operands import Operand
from ._operations import Operation
from ._quantise import held_part

_MACS_WORTH_THREADS = 1 << 22
#: The library's names for the operands whose rows a stacked batch has put end to end.
_STACKED_OPERANDS = ("A", "C", "scale_a", "metadata")
_output_type = functools.lru_cache(maxsize=1024)(_core.output_type)


def _part(array: Array, index: tuple[int, ...], rank: int = 2) -> Array:
    """The array's part in one product of the batch."""
    axes = array.shape[: max(array.ndim - rank, 0)]
    if not axes:
        return array
    at = (i if size > 1 else 0 for i, size in zip(index[-len(axes) :], axes, strict=True))
    return np.asarray(array[tuple(at)])


def _items(array: Array | None, index: tuple[int, ...], rank: int = 2) -> Items | None:
    return None if array is None else to_items(_part(array, index, rank))


@dataclasses.dataclass
class Product:
    """What a call of `mma`, `gemm` or `explain` asks for."""

    operation: Operation
    a: Operand
    b: Operand
    c: Array | None
    metadata: Array | None
    #: The keywords of `_core.gemm` or `_core.explain` that are the same throughout a batch.
    options: dict[str, Any]
    out: Any = None

    def __post_init__(self) -> None:
        options = self.options
        self.type = _output_type(
            self.operation.name, options.get("alpha"), options["recipe"], options.get("out_type")
        )
        self.lines = self.a.lines + self.b.lines
        self.batch = self._batch_shape()
        self.shape = self.batch + self.lines
        self.destination = None if self.out is None else self._checked_out()
        #: The batch's shape and M, if its matrices have been stacked into one A.
        self.stacked = self.batch + self.a.lines if self._shares_b() else ()
        if self.stacked:
            self._stack()
        macs = math.prod(self.lines) * self.a.elements.shape[-1]
        if "threads" in options and macs < _MACS_WORTH_THREADS:
            options["threads"] = 1

    def _batch_shape(self) -> tuple[int, ...]:
        given = {
            "a": self.a.elements,
            "b": self.b.elements,
            "scale_a": self.a.scales,
            "scale_b": self.b.scales,
            "metadata": self.metadata,
        }
        shapes = {name: array.shape[:-2] for name, array in given.items() if array is not None}
        if self.c is not None:
            shapes["c"] = self.c.shape[: max(self.c.ndim - len(self.lines), 0)]
        if not any(shapes.values()):
            return ()
        try:
            return np.broadcast_shapes(*shapes.values())
        except ValueError:
            found = ", ".join(f"{name} has {shape}" for name, shape in shapes.items() if shape)
            raise ValueError(f"the batch dimensions do not broadcast: {found}") from None

    def _shares_b(self) -> bool:
        """Whether this is a batch of matrices against one B, and so one product."""
        if 0 in self.batch:  # A product without rows, whose arguments are still checked.
            return True
        if self.a.elements.ndim < 3:
            return False
        # Each matrix's scales are padded. Its tensor scale is given, so the bits are the same.
        if self.options["interleaved"] and self.a.scales is not None:
            return False
        # Scales that several rows share, as under "per_block", do not stack.
        if self.a.scales is not None and np.atleast_2d(self.a.scales).shape[-2:-1] != self.a.lines:
            return False
        return all(
            size == 1 or stride == 0
            for array in (self.b.elements, self.b.scales)
            if array is not None
            for size, stride in zip(array.shape[:-2], array.strides, strict=False)
        )

    def _stack(self) -> None:
        """Puts the rows of all the batch's matrices into one."""

        def rows_of(array: Array) -> Array:
            matrix = np.atleast_2d(array).shape[-2:]
            return as_rows(np.broadcast_to(array, self.batch + matrix))

        def first_of(array: Array) -> Array:
            if 0 in array.shape[:-2]:
                return np.ones(array.shape[-2:], array.dtype)
            return np.asarray(array[(0,) * (array.ndim - 2)])

        a, b, c = self.a, self.b, self.c
        a.elements, b.elements = rows_of(a.elements), first_of(b.elements)
        a.scales = None if a.scales is None else rows_of(a.scales)
        b.scales = None if b.scales is None else first_of(b.scales)
        self.metadata = None if self.metadata is None else rows_of(self.metadata)
        self.lines = a.lines + b.lines
        # A C that is the same in every row, such as a bias, broadcasts as it is.
        if c is not None and c.ndim > len(b.lines):
            try:
                self.c = np.broadcast_to(c, self.shape).reshape(self.lines)
            except ValueError:
                raise ValueError(f"c has shape {c.shape}, but D has {self.shape}") from None
        self.batch = ()

    def _checked_out(self) -> Array:
        if isinstance(self.out, np.ndarray):
            out = self.out
        elif hasattr(self.out, "__dlpack__"):
            out = from_dlpack("out", self.out)
        else:
            raise TypeError(f"out must be an array or a tensor, not {type(self.out).__name__}")
        dtype = DTYPES[self.type]
        if out.dtype != dtype and not (holds_words(out) and out.itemsize == dtype.itemsize):
            raise TypeError(f"out has dtype {out.dtype}, but must be {dtype} or integers as wide")
        if out.shape != self.shape:
            raise ValueError(f"out has shape {out.shape}, but the result has {self.shape}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        if out.size and any(s == 0 and n > 1 for s, n in zip(out.strides, out.shape, strict=True)):
            raise ValueError("out is broadcast, so its elements share memory")
        return out.view(dtype)

    def arguments(self, index: tuple[int, ...]) -> tuple[Any, Any, Any, Any, str]:
        def given(operand: Operand) -> Any:
            if operand.quantised is not None:
                rows = _part(operand.elements, index)
                own = None if operand.scales is None else _part(operand.scales, index)
                return held_part(operand.quantised, rows.T if operand.transposed else rows, own)
            elements = _items(operand.elements, index)
            if elements and operand.transposed:
                elements = (*elements[:2], "transposed")
            scales = _items(operand.scales, index)
            return elements, scales, operand.tensor_scale, operand.says_packed

        return (
            given(self.a),
            given(self.b),
            _items(self.c, index, len(self.lines)),
            _items(self.metadata, index),
            self.operation.name,
        )

    def compute(self, index: tuple[int, ...], measure_error: bool = False) -> Any:
        try:
            return _core.gemm(*self.arguments(index), measure_error=measure_error, **self.options)
        except ValueError as error:
            operand, before, stacked_row, after = getattr(error, "_place", (None, "", 0, ""))
            if not self.stacked or 0 in self.stacked or operand not in _STACKED_OPERANDS:
                raise
            *at, row = map(int, np.unravel_index(stacked_row, self.stacked))
            raise ValueError(f"{before}{row}{after} (at {at} in the batch)") from None

    def require_single(self, function: str, may_be_stacked: bool = False) -> None:
        if self.batch or (self.stacked and not may_be_stacked):
            batch = self.batch or self.stacked[:-1]
            raise ValueError(f"{function} takes one product, not a batch of {batch}")

    def finish(self, words: Any, warnings: list[str]) -> Any:
        """Only now is `out` written, so an error leaves it as it was, and it may be an input."""
        warn(warnings)
        d = words.view(DTYPES[self.type]).reshape(self.shape)
        if self.destination is None:
            return d if d.ndim else d[()]
        self.destination[...] = d
        return self.out

    def run(self) -> Any:
        if not self.batch:
            return self.finish(*self.compute(())[:2])
        d = np.empty(self.shape, DTYPES[self.type])
        warnings: list[str] = []
        for index in np.ndindex(self.batch):
            try:
                words, more = self.compute(index)[:2]
            except ValueError as error:
                # An error without a place, in the very first product, is about all of them.
                if not any(index) and not hasattr(error, "_place"):
                    raise
                raise ValueError(f"{error} (at {list(index)} in the batch)") from None
            d[index] = words.view(d.dtype).reshape(self.lines)
            warnings += more
        return self.finish(d, warnings)
