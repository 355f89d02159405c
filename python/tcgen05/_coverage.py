"""Which corners of the arithmetic your own stimulus reaches."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _core
from ._arguments import integer, text, warn, with_arguments_of
from ._calls import CoreCall
from ._operations import Operation, OperationLike, Target, parse_operation

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class OperationCoverage:
    """The bins of one operation, on one target, with one datapath."""

    operation: Operation
    arithmetic: str
    vectors: int
    words: int
    measured_words: int  #: Fewer than `words` if tiles were sampled.
    largest_k: int
    bins: dict[str, int]  #: The words in each bin that can occur.
    missed: list[str]
    waived: list[str]


@dataclasses.dataclass(frozen=True)
class CoverageReport:
    """True if something was measured, no bin was missed, and no required operation is missing."""

    passed: bool
    operations: list[OperationCoverage]
    unexercised: dict[Target, list[str]] = dataclasses.field(repr=False)
    _text: str = dataclasses.field(repr=False)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text


def _with_request(call: CoreCall, name: str, use: Callable[[_core.Request], _Result]) -> _Result:
    product = call.product()
    product.require_single(name)
    arguments = product.arguments(())  # The request points into these.
    return use(_core.request(*arguments, **product.options))


@dataclasses.dataclass(kw_only=True)
class _BinsCall(CoreCall):
    row: int = 0
    column: int = 0


@with_arguments_of(_BinsCall)
def corner_bins(call: _BinsCall) -> list[str]:
    """The names of the bins that one word of `mma`'s result reaches."""
    word = integer("row", call.row), integer("column", call.column)
    names, warnings = _with_request(call, "corner_bins", lambda x: _core.corner_bins(x, *word))
    warn(warnings)
    return names


def _adding(
    record: Callable[_Arguments, CoreCall],
) -> Callable[Concatenate[Coverage, _Arguments], None]:
    """Makes the method `add`, whose arguments are the fields of `record`."""

    def add(self: Coverage, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        """Measures the product that `mma` would compute for these arguments."""
        warn(_with_request(record(*args, **kwargs), "add", self._counted.add))

    return add


def _operation_coverage(found: dict[str, Any]) -> OperationCoverage:
    found["operation"] = parse_operation(found["operation"])
    return OperationCoverage(*(found[x.name] for x in dataclasses.fields(OperationCoverage)))


class Coverage:
    """Counts the corner bins of any products. Operations, targets and datapaths stay apart.

    Up to `words_per_tile` words of each D are measured, or all of them with None.
    """

    def __init__(self, words_per_tile: int | None = _core.default_words_per_tile) -> None:
        most = 0 if words_per_tile is None else integer("words_per_tile", words_per_tile, 1)
        self._counted = _core.Coverage(most)

    add = _adding(CoreCall)

    def merge(self, other: Coverage) -> None:
        if not isinstance(other, Coverage):
            raise TypeError(f"other must be a Coverage, not {type(other).__name__}")
        self._counted.merge(other._counted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a saved run, which `load` and `tcgen05 coverage` read."""
        self._counted.save(os.fspath(path))

    def load(self, path: str | os.PathLike[str]) -> None:
        """Adds a saved run, or the vectors of a vector file."""
        warn(self._counted.load(os.fspath(path)))

    def report(
        self, waive: str | Sequence[str] = (), require: str | Sequence[OperationLike] = ()
    ) -> CoverageReport:
        """`waive` names bins that may be missed, and `require` operations that must be there."""
        bins = [waive] if isinstance(waive, str) else waive
        needed = [require] if isinstance(require, str) else require
        report, data = self._counted.report(
            ",".join(text("waive", each) for each in bins),
            ",".join(x if isinstance(x, str) else parse_operation(x).name for x in needed),
        )
        found = json.loads(data)
        return CoverageReport(
            found["passed"],
            [_operation_coverage(each) for each in found["operations"]],
            {Target(x["arch"], x["instruction"]): x["unexercised"] for x in found["targets"]},
            report,
        )
