"""How one word of D arises."""

import dataclasses
import json
import math
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from ._arguments import integer
from ._arrays import DTYPES, Input
from ._operations import Datapath, Operation, Rounding, Target
from ._products import prepare_mma

#: Exact. Only an infinity or a NaN is a float.
Exact = Fraction | float


class Term(NamedTuple):
    """A product, a group of FP4 products, C, or the result carried from an earlier step."""

    source: Literal["product", "group", "c", "carried"]
    k: int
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


class Step(NamedTuple):
    """One fused sum, or one integer instruction."""

    role: Literal["fused", "final_addition", "integer"]
    instruction: int
    terms: list[Term]
    e: int | None
    fraction_bits: int
    sum: Exact
    rounding: Rounding
    result_bits: int
    word: int
    rounding_error: float


class NearbyRule(NamedTuple):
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
    dropped: list[tuple[str, int, int, int]]  #: Of tf32: the operand, k, its word, the word used.
    steps: list[Step] = dataclasses.field(repr=False)
    text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self.text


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
    step["sum"], step["word"] = _exact(step["sum"]), int(step["word"], 16)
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


def explain(
    a: Input,
    b: Input,
    c: Input | None = None,
    *,
    row: int = 0,
    column: int = 0,
    got: int | np.generic | None = None,
    max_steps: int = 8,
    **keywords: Any,
) -> Explanation:
    """The steps behind one word of `mma(a, b, c, **keywords)`.

    With `got`, a raw word or an element of D's dtype, it finds the nearby rules that give that.
    `max_steps` limits only the drawing.
    """
    product = prepare_mma(a, b, c, **keywords)
    word = None if got is None else _as_word(got, product.operation.d_type)
    place = integer("row", row), integer("column", column)
    text, data = product.explain(*place, word, integer("max_steps", max_steps))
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
        [(x["operand"], x["k"], int(x["word"], 16), int(x["used"], 16)) for x in found["dropped"]],
        [_step(step) for step in found["steps"]],
        text,
    )
