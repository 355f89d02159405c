"""TOSA's `matmul_t` (1.1 draft): checked by its own rules, then run on the tensor core."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from . import _core
from ._arguments import integer, optional_number, text
from ._arrays import DTYPES, Array, Input, Items, TypeLike, as_array, name_among, to_items
from ._config import ConfigLike, as_machine

__all__ = ["Operation", "Result", "check", "matmul_t", "parse_mlir", "read_mlir"]

Revision: TypeAlias = Literal["mlir", "specification", "2026-07"]

#: The dtype of each type that has one. i48 has the next wider.
_DTYPES = {
    "i8": DTYPES["s8"],
    "i16": np.dtype(np.int16),
    "i32": DTYPES["s32"],
    "i48": np.dtype(np.int64),
    "bf16": DTYPES["bf16"],
    "fp32": DTYPES["f32"],
    "fp16": DTYPES["f16"],
    "fp8e4m3": DTYPES["e4m3"],
    "fp8e5m2": DTYPES["e5m2"],
    "fp6e3m2": DTYPES["e3m2"],
    "fp6e2m3": DTYPES["e2m3"],
    "fp4e2m1": DTYPES["e2m1"],
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items() if name != "i48"}
_PLAIN = {dtype: name for dtype, name in _NAMES.items() if name != "i32"}
_SCALED = {
    **{dtype: name for dtype, name in _PLAIN.items() if name.startswith(("fp8", "fp6", "fp4"))},
    _DTYPES["i8"]: "mxint8",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """The output, and what it took."""

    output: Array
    op: Operation
    requests: int
    cycles: int  #: Of one request after the other. Work outside the tensor core is not timed.


@dataclasses.dataclass(frozen=True)
class Operation:
    """A matmul, its verdict and its route. The fields are the keys of `tcgen05 tosa --json`."""

    name: str
    line: int | None
    function: str | None
    result: str | None
    a: str | None
    b: str | None
    output: str | None
    a_zp: float | None
    b_zp: float | None
    legal: bool
    reason: str | None
    warnings: list[str]
    profiles: list[str]
    extensions: list[str]
    route: str | None
    operation: str | None
    products: int | None
    narrowed: bool | None
    condition: str | None
    downgrades: bool
    _handle: _core.TosaOperation = dataclasses.field(repr=False, compare=False)

    def run(
        self,
        a: Input,
        b: Input,
        *,
        scale_a: Input | None = None,
        scale_b: Input | None = None,
        a_zp: float | None = None,
        b_zp: float | None = None,
        restart_k: int = 128,
        threads: int = 0,
        config: ConfigLike = None,
    ) -> Result:
        """Runs it on A [..., H, C] and B [..., W, C]. An illegal operation raises ValueError."""
        data, type, shape, requests, cycles = self._handle.run(
            _operand("a", a, scale_a, a_zp),
            _operand("b", b, scale_b, b_zp),
            integer("restart_k", restart_k),
            integer("threads", threads),
            as_machine(config),
        )
        return Result(np.asarray(data).view(_DTYPES[type]).reshape(shape), self, requests, cycles)


def _items(name: str, value: Input) -> Items:
    return to_items(as_array(name, value), name)


def _operand(
    name: str, values: Input, scales: Input | None, zero_point: float | None
) -> tuple[Items, Items | None, float | None]:
    scale_items = None if scales is None else _items(f"scale_{name}", scales)
    return _items(name, values), scale_items, optional_number(f"{name}_zp", zero_point)


def _checked(
    handles: Iterable[_core.TosaOperation], extensions: Iterable[str] | None, revision: Revision
) -> list[Operation]:
    if isinstance(extensions, str):
        raise TypeError("extensions must be a list of names, not a string")
    names = None if extensions is None else [text("an extension", each) for each in extensions]
    targeted = (each.retargeted(names, text("revision", revision)) for each in handles)
    return [Operation(**json.loads(each.report()), _handle=each) for each in targeted]


def _spelling(name: str, value: str) -> str:
    text(name, value)  # Only its check: MLIR's names have capitals.
    return value


def read_mlir(
    path: str | os.PathLike[str],
    *,
    extensions: Iterable[str] | None = None,
    revision: Revision = "mlir",
) -> list[Operation]:
    """The matmuls of a file. `extensions` replaces those of the module's target."""
    return _checked(_core.read_mlir(os.fspath(path)), extensions, revision)


def parse_mlir(
    source: str, *, extensions: Iterable[str] | None = None, revision: Revision = "mlir"
) -> list[Operation]:
    """As `read_mlir`, from the text itself."""
    return _checked(_core.parse_mlir(_spelling("source", source)), extensions, revision)


def check(
    a_type: TypeLike,
    b_type: TypeLike,
    out_type: TypeLike,
    *,
    a_zp: float | None = 0,
    b_zp: float | None = 0,
    extensions: Iterable[str] | None = None,
    revision: Revision = "mlir",
) -> Operation:
    """A `matmul_t` of element types or MLIR tensor types. A zero point of None is no constant."""
    handle = _core.make_matmul_t(
        _spelling("a_type", name_among(_NAMES, a_type)),
        _spelling("b_type", name_among(_NAMES, b_type)),
        _spelling("out_type", name_among(_NAMES, out_type)),
        optional_number("a_zp", a_zp),
        optional_number("b_zp", b_zp),
    )
    return _checked([handle], extensions, revision)[0]


def _type_of(name: str, values: Array, scaled: bool) -> str:
    found = (_SCALED if scaled else _PLAIN).get(values.dtype)
    if found is None:
        kind = "block-scaled type" if scaled else "type"
        raise ValueError(f"{name} is {values.dtype}, which names no {kind}: give {name}_type")
    return f"bs32_fp8ue8m0_{found}" if scaled else found


def matmul_t(
    a: Input,
    b: Input,
    *,
    a_type: TypeLike | None = None,
    b_type: TypeLike | None = None,
    out_type: TypeLike | None = None,
    scale_a: Input | None = None,
    scale_b: Input | None = None,
    a_zp: float = 0,
    b_zp: float = 0,
    extensions: Iterable[str] | None = None,
    revision: Revision = "mlir",
    restart_k: int = 128,
    threads: int = 0,
    config: ConfigLike = None,
) -> Result:
    """Checks and runs. The types default to the dtypes', and the output to i32, i48 or fp32."""
    a, b = as_array("a", a), as_array("b", b)
    a_type = _type_of("a", a, scale_a is not None) if a_type is None else a_type
    b_type = _type_of("b", b, scale_b is not None) if b_type is None else b_type
    if out_type is None:
        out_type = {"i8": "i32", "i16": "i48"}.get(
            text("a_type", name_among(_NAMES, a_type)), "fp32"
        )
    op = check(
        a_type, b_type, out_type, a_zp=a_zp, b_zp=b_zp, extensions=extensions, revision=revision
    )
    return op.run(
        a, b, scale_a=scale_a, scale_b=scale_b, restart_k=restart_k, threads=threads, config=config
    )
