"""How one word of D arises."""

from __future__ import annotations

import dataclasses
import json
import math
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from . import _core
from ._arguments import integer, warn, with_arguments_of
from ._arrays import DTYPES
from ._calls import CoreCall
from ._operations import Datapath, Operation, Rounding, Target

#: Exact. Only an infinity or a NaN is a float.
Exact = Fraction | float


@dataclasses.dataclass(frozen=True)
class Term:
    """A product, a group of FP4 products, C, or the result carried from an earlier step."""

    source: Literal["product", "group", "c", "carried"]
    k: int  #: If it is carried, the index of its step.
    last_k: int
    a: int | None  #: The words that a product multiplies.
    b: int | None
    scale_a: int | None
    scale_b: int | None
    value: Exact
    exponent: int
    sets_e: bool
    kept: Exact
    lost: float
    lost_bits: int


@dataclasses.dataclass(frozen=True)
class Step:
    """One sum, or one integer instruction."""

    role: Literal["fused", "final_addition", "integer", "exact", "partial", "late_c"]
    instruction: int
    terms: list[Term]
    e: int | None
    fraction_bits: int
    sum: Exact
    rounding: Rounding
    result_bits: int
    word: int | None  #: A partial sum has none.
    rounding_error: float
    wrap: float  #: What a wrap of the accumulator added to the sum.
    sticky: bool
    overflows: bool
    flushed: bool


@dataclasses.dataclass(frozen=True)
class DroppedBits:
    """An input that the unit reads as another number: a tf32, or a flushed subnormal."""

    operand: Literal["a", "b", "c"]
    k: int
    word: int
    used: int


@dataclasses.dataclass(frozen=True)
class NearbyRule:
    """A rule that would give another word, with the target or datapath that has it, if any."""

    description: str
    target: Target | None
    datapath: Datapath | None


@dataclasses.dataclass(frozen=True)
class Explanation:
    """What `explain` returns. Print it for the drawing."""

    operation: Operation
    arithmetic: str
    word: int
    exact: float
    exact_word: int
    ulps: int | None
    targets: dict[Target, int]
    rules: list[NearbyRule]
    dropped: list[DroppedBits]
    steps: list[Step] = dataclasses.field(repr=False)
    _text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self._text


def _exact(number: dict[str, Any]) -> Exact:
    if not math.isfinite(float(number["value"])):
        return float(number["value"])
    size: Fraction = number["magnitude"] * Fraction(2) ** int(number["unit"])
    return -size if number["negative"] else size


def _step(step: dict[str, Any]) -> Step:
    for term in step["terms"]:
        for key in ("a", "b", "scale_a", "scale_b"):
            term[key] = term[key] and int(term[key], 16)
    step["terms"] = [
        Term(**term | {"value": _exact(term["value"]), "kept": _exact(term["kept"])})
        for term in step["terms"]
    ]
    step["sum"], step["word"] = _exact(step["sum"]), step["word"] and int(step["word"], 16)
    step["rounding_error"] = float(step["rounding_error"])
    return Step(**step)


def _rule(rule: dict[str, Any]) -> NearbyRule:
    target, path = rule["target"], rule["datapath"]
    return NearbyRule(rule["description"], target and Target(**target), path and Datapath(**path))


def _as_word(got: Any, d_type: str) -> int:
    dtype = DTYPES[d_type]
    if isinstance(got, np.generic) and got.dtype == dtype:
        return int(got.view(f"u{dtype.itemsize}"))
    if isinstance(got, int | np.integer) and -(2**31) <= got < 2**32:
        return int(got) % 2**32
    raise TypeError(f"got must be a raw word or a numpy.{dtype}, not {got!r}")


@dataclasses.dataclass(kw_only=True)
class _ExplainCall(CoreCall):
    row: int = 0
    column: int = 0
    got: int | np.generic | None = None
    max_steps: int = 8


@with_arguments_of(_ExplainCall)
def explain(call: _ExplainCall) -> Explanation:
    """The steps behind one word of what `mma` returns for these arguments.

    With `got`, a raw word or an element of D's dtype, it finds the nearby rules that give that.
    `max_steps` limits only the drawing.
    """
    product = call.product()
    product.require_single("explain")
    text, data, warnings = _core.explain(
        *product.arguments(()),
        row=integer("row", call.row),
        column=integer("column", call.column),
        got=None if call.got is None else _as_word(call.got, product.operation.d_type),
        max_steps=integer("max_steps", call.max_steps),
        **product.options,
    )
    warn(warnings)
    found = json.loads(data)
    return Explanation(
        product.operation,
        found["arithmetic"],
        int(found["word"], 16),
        float(found["exact"]),
        int(found["exact_word"], 16),
        found["ulps"],
        {Target(**each["target"]): int(each["word"], 16) for each in found["targets"]},
        [_rule(rule) for rule in found["rules"]],
        [
            DroppedBits(x["operand"], x["k"], int(x["word"], 16), int(x["used"], 16))
            for x in found["dropped"]
        ],
        [_step(step) for step in found["steps"]],
        text,
    )
