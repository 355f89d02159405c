"""Finds a design's datapath from its results."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._arrays import DTYPES, Array, Input, as_array
from ._generate import Vector
from ._operations import Datapath, Operation, OperationLike, parse_operation, to_target


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    """What `diagnose` returns. Print it for the report."""

    operation: Operation
    reference: str
    words: int
    mismatches: int  #: With the reference.
    unexplained: int
    near_percent: int | None  #: Of the unexplained words, those within 1% of the expected word.
    fits: bool
    datapath: Datapath | None  #: None for integers, or if no rule fits.
    config: dict[str, Any] | None  #: What `tcgen05 diagnose --out` writes.
    named: list[str]
    #: These three have the keys of `tcgen05 diagnose --json`.
    differences: list[dict[str, Any]]
    undecided: list[dict[str, Any]]
    groups: list[dict[str, Any]]
    deciding_vectors: list[Vector] = dataclasses.field(repr=False)
    _text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self._text


def _raw_words(name: str, value: Input, word_type: str | None) -> Array:
    array = as_array(name, value)
    if word_type in DTYPES and array.dtype == DTYPES[word_type]:
        array = array.view(f"u{array.itemsize}")
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be raw words or {word_type}, not {array.dtype}")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) < 2**32:
        raise ValueError(f"{name} must be raw words of up to 32 bits, without a sign")
    return array.astype(np.uint32)


def _raw_vector(index: int, vector: Vector, result: Input, op: Operation) -> list[Array | None]:
    d = _raw_words(f"results[{index}]", result, op.d_type)
    if d.size != vector.d.size or (d.ndim > 1 and d.shape != vector.d.shape):
        raise ValueError(f"results[{index}] has the shape {d.shape}, but D has {vector.d.shape}")
    types = (op.a_type, op.b_type, op.d_type, op.d_type, op.scale_type, op.scale_type, None)
    parts = vars(vector) | {"d": d.reshape(vector.d.shape)}
    return [
        None if part is None else _raw_words(f"vectors[{index}].{key}", part, word_type)
        for (key, part), word_type in zip(parts.items(), types, strict=True)
    ]


def diagnose(
    op: OperationLike,
    vectors: Iterable[Vector],
    results: Iterable[Input],
    *,
    arch: str | None = None,
    instruction: str | None = None,
) -> Diagnosis:
    """The datapath that explains the most of a design's words, and the words that remain.

    `results` has the design's D for each vector, as raw words or in D's dtype. `arch` and
    `instruction` are needed only for an operation that the B200 lacks.
    """
    operation = parse_operation(op)
    vectors, results = list(vectors), list(results)
    if len(vectors) != len(results):
        raise ValueError(f"there are {len(vectors)} vectors, but {len(results)} results")
    raw = [_raw_vector(i, each, results[i], operation) for i, each in enumerate(vectors)]
    text, data, config, deciding = _core.diagnose(operation.name, to_target(arch, instruction), raw)
    found = json.loads(data)["operations"][0]
    found["operation"] = operation
    found["datapath"] = found["datapath"] and Datapath(**found["datapath"])
    arrays: list[Any] = deciding
    found["deciding_vectors"] = [Vector(*each) for each in arrays]
    return Diagnosis(**found, config=json.loads(config) if config else None, _text=text)
