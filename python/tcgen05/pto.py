"""The matrix operations of PTO-ISA 0.58.5, checked by its rules and run on the tensor core.

The arguments are the keys of a job file, which docs/frontends.md describes.
"""

from __future__ import annotations

import dataclasses
import json
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import text, warn, with_arguments_of
from ._arrays import (
    DTYPES,
    Array,
    Input,
    Items,
    TypeLike,
    as_array,
    dtype_name,
    holds_words,
    name_among,
    to_items,
)
from ._config import ConfigLike, as_machine
from ._operations import as_plain

__all__ = ["Post", "Result", "Tile", "Verdict", "check", "decode", "encode", "execute"]

#: The types that NumPy or ml_dtypes has.
_DTYPES: dict[str, np.dtype[Any]] = {
    **{f"fp{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"s{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{name: DTYPES[name] for name in ("bf16", "e4m3", "e5m2", "e3m2", "e2m3")},
    **{f"{name}x2": DTYPES[name] for name in ("e2m1", "s4", "u4")},
    "e8m0": DTYPES["ue8m0"],
}
_TYPES = {dtype: name for name, dtype in _DTYPES.items()}


def _as_plain(value: Any) -> Any:
    return name_among(_TYPES, value) if dtype_name(value) else as_plain(value)


@dataclasses.dataclass(frozen=True, eq=False)
class Tile:
    """A matrix of exact values or raw words, and where its descriptor departs from the usual."""

    data: Input
    type: TypeLike | None = None
    _: dataclasses.KW_ONLY
    layout: str | None = None
    location: str | None = None
    capacity: int | None = None
    storage_rows: int | None = None
    storage_columns: int | None = None
    defined: bool = True


@dataclasses.dataclass(frozen=True, eq=False)
class Post:
    """Pre-quantisation and ReLU. From `scale` on, each is one number or one for each column."""

    mode: int = 0
    _: dataclasses.KW_ONLY
    rounding: str = "standard"
    saturate: bool = False
    relu: str = "none"
    scale: ArrayLike | None = None
    offset: ArrayLike | None = None
    shift: ArrayLike | None = None
    alpha: ArrayLike | None = None
    parameters: ArrayLike | None = None


@dataclasses.dataclass(frozen=True)
class Verdict:
    """True if the operation is legal. It has the broken rule, or else the route."""

    legal: bool
    fault: str | None
    rule: str | None
    reason: str | None
    d_type: str | None
    route: str | None
    operation: str | None
    condition: str | None

    def __bool__(self) -> bool:
        return self.legal


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """D in the dtype of its type (raw uint8 words for hif8), and what it took."""

    d: Array
    d_type: str
    route: str
    operation: str
    requests: int
    cycles: int


def _post_entry(post: Post) -> dict[str, Any]:
    if not isinstance(post, Post):
        raise TypeError(f"post must be a Post, not {type(post).__name__}")
    entry = dict(vars(post))
    for key in ("scale", "offset", "shift", "alpha", "parameters"):
        if entry[key] is not None:
            # JSON has no infinity or NaN, but a job takes their names.
            entry[key] = [
                str(number) if isinstance(number, float) and not math.isfinite(number) else number
                for number in np.ravel(entry[key]).tolist()
            ]
    return entry


@dataclasses.dataclass
class _Job:
    opcode: str
    a: Tile | Input
    b: Tile | Input
    _: dataclasses.KW_ONLY
    c: Tile | Input | None = None
    bias: Tile | Input | None = None
    scale_a: Tile | Input | None = None
    scale_b: Tile | Input | None = None
    scale_c: Tile | Input | None = None
    a_type: TypeLike | None = None
    b_type: TypeLike | None = None
    d: dict[str, Any] | None = None
    post: Post | None = None

    def _type_of(self, key: str, array: Array) -> TypeLike | None:
        declared = self.a_type if key == "a" else self.b_type
        # Lists become float64 or int64, which no operation takes, so such a B follows `a_type`.
        if declared is None and array.itemsize == 8:
            declared = self.a_type
        return declared or _TYPES.get(array.dtype)

    def report(self, config: _core.Machine | None) -> dict[str, Any]:
        """The keys of `tcgen05 pto --json`. With a configuration it runs, and "d" has the words."""
        if self.d is not None and not isinstance(self.d, dict):
            raise TypeError(f"d must be a dict of descriptor keys, not {type(self.d).__name__}")
        given = {
            "opcode": text("opcode", self.opcode),
            "a_type": self.a_type,
            "b_type": self.b_type,
            "d": self.d,
            "post": None if self.post is None else _post_entry(self.post),
        }
        job = {key: value for key, value in given.items() if value is not None}
        arrays: dict[str, Items] = {}
        for key in ("a", "b", "c", "bias", "scale_a", "scale_b", "scale_c"):
            if (value := getattr(self, key)) is None:
                continue
            entry = dict(vars(value if isinstance(value, Tile) else Tile(value)))
            array = as_array(key, entry.pop("data"))
            if key in ("a", "b") and entry["type"] is None:
                entry["type"] = self._type_of(key, array)
            job[key], arrays[key] = entry | {"file": key}, to_items(array)
        found, words = _core.pto_job(json.dumps(job, default=_as_plain), arrays, config)
        report: dict[str, Any] = json.loads(found)
        warn(report["warnings"])
        return report | {"d": words}


@dataclasses.dataclass(kw_only=True)
class _ConfiguredJob(_Job):
    config: ConfigLike = None


@with_arguments_of(_Job)
def check(job: _Job) -> Verdict:
    """PTO's verdict on such an operation as "tmatmul_mx_acc". Nothing runs.

    `a_type` and `b_type` are the declared types, and `d` holds the keys of D's descriptor.
    """
    report = job.report(None)
    return Verdict(*(report[field] for field in Verdict.__dataclass_fields__))


@with_arguments_of(_ConfiguredJob)
def execute(job: _ConfiguredJob) -> Result:
    """Runs what `check` takes. An illegal operation raises a ValueError that names the rule."""
    report = job.report(as_machine(job.config))
    report["d"] = np.asarray(report["d"]).view(_DTYPES.get(report["d_type"], np.dtype(np.uint8)))
    return Result(*(report[field] for field in Result.__dataclass_fields__))


def encode(type: TypeLike, values: Input) -> Array:
    """The nearest raw words of a PTO type, one an item."""
    array = as_array("values", values).astype(np.float64)
    name = text("type", name_among(_TYPES, type))
    words = _core.pto_encode(name, array.ravel().tolist())
    return np.array(words, f"uint{max(_core.pto_bits(name), 8)}").reshape(array.shape)


def decode(type: TypeLike, words: Input) -> Array:
    """The values of raw words, as float64. A hif4x2 lane is without its scale."""
    array = as_array("words", words)
    if not holds_words(array):
        raise TypeError(f"words must be integers, not {array.dtype}")
    unsigned = array.view(f"u{array.itemsize}").ravel().tolist()
    return np.array(_core.pto_decode(text("type", name_among(_TYPES, type)), unsigned)).reshape(
        array.shape
    )
