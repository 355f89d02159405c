"""A design's words against the model's."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence

from . import _core
from ._arguments import text, warn, with_arguments_of
from ._arrays import Input, to_items
from ._calls import CoreCall
from ._numbers import LetThrough, as_words, to_policy


@dataclasses.dataclass(frozen=True)
class CheckResult:
    """What `check` found. It is true if it compared words, and none is a mismatch."""

    words: int
    mismatches: int
    let_through: LetThrough
    causes: dict[str, int]  #: The mismatches by cause, the most frequent first.
    _text: str = dataclasses.field(repr=False)

    def __bool__(self) -> bool:
        return self.words > 0 and self.mismatches == 0

    def __str__(self) -> str:
        return self._text


@dataclasses.dataclass(kw_only=True)
class _CheckCall(CoreCall):
    actual: Input
    any_nan: bool = False
    either_zero: bool = False
    ulps: int = 0
    waive: str | Sequence[str] = ()


@with_arguments_of(_CheckCall)
def check(call: _CheckCall) -> CheckResult:
    """Compares `actual`, a design's D, with what `mma` returns for the other arguments.

    It is bit for bit, unless `any_nan`, `either_zero`, `ulps` or `waive` let more through.
    """
    product = call.product()
    product.require_single("check")
    actual = as_words("actual", call.actual, product.operation.d_type)
    if actual.shape != product.shape:
        raise ValueError(f"actual has shape {actual.shape}, but D has {product.shape}")
    causes = [call.waive] if isinstance(call.waive, str) else call.waive
    report, data, warnings = _core.check(
        *product.arguments(()),
        actual=to_items(actual.reshape(*product.a.lines or (1,), *product.b.lines or (1,))),
        policy=to_policy(call.any_nan, call.either_zero, call.ulps),
        waive=",".join(text("waive", cause) for cause in causes),
        **product.options,
    )
    warn(warnings)
    found = json.loads(data)
    del found["let_through"]["total"]
    return CheckResult(
        found["words"],
        found["mismatches"],
        LetThrough(**found["let_through"]),
        {cause["name"]: cause["mismatches"] for cause in found["causes"]},
        report,
    )
