"""What `tcgen05.torch` took and left, as records, as text and as a sweep's workloads."""

from __future__ import annotations

import collections
import dataclasses
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import _core
from ._torch_plans import Plan


@dataclasses.dataclass(frozen=True)
class Launch:
    """The fields of a `Layer` that tell it from others."""

    name: str
    function: str  #: As PyTorch dispatched it: a linear layer is "mm" or "addmm".
    m: int
    n: int
    k: int
    batch: int
    operation: str
    recipe: str | None
    scale_rounding: str | None
    out_type: str
    weights: str | None  #: "a" or "b", if that operand is a parameter.
    quantise_a: bool  #: Whether the time includes a kernel that quantises the activations.


@dataclasses.dataclass(frozen=True)
class Layer(Launch):
    """A layer's products of one shape, which ran on the model."""

    arithmetic: str  #: The target, or "own datapath, not Blackwell".
    calls: int
    #: The norm of the difference from PyTorch's results for the same inputs, over their norm.
    error: float | None
    largest_error: float | None  #: Absolute.
    seconds: float | None  #: The forecast for all its calls, on the whole GPU.
    timing: str  #: Which GPU that is, or why there is no forecast.


@dataclasses.dataclass(frozen=True)
class Skipped:
    """A layer's products of one shape, which PyTorch computed itself."""

    name: str
    function: str
    shapes: tuple[tuple[int, ...], ...]  #: Of the tensors among its arguments.
    reason: str
    calls: int


@dataclasses.dataclass
class Tally:
    plan: Plan
    calls: int = 0
    measured: bool = False
    error_norm: float = 0
    native_norm: float = 0
    largest_error: float = 0

    def add_error(self, error_norm: float, native_norm: float, largest: float) -> None:
        self.measured = True
        self.error_norm = math.hypot(self.error_norm, error_norm)
        self.native_norm = math.hypot(self.native_norm, native_norm)
        self.largest_error = _worst([self.largest_error, largest])

    def relative_error(self) -> float:
        if self.native_norm == 0:
            return self.error_norm and self.error_norm * math.inf
        return self.error_norm / self.native_norm


def _worst(errors: Iterable[float]) -> float:
    return max(errors, key=lambda error: (math.isnan(error), error))


def _layer(launch: Launch, tally: Tally) -> Layer:
    sizes = launch.m, launch.n, launch.k, launch.batch
    seconds, timing = tally.plan.time(
        launch.operation, *sizes, launch.out_type, launch.weights, launch.quantise_a
    )
    return Layer(
        **vars(launch),
        arithmetic=tally.plan.arithmetic,
        calls=tally.calls,
        error=tally.relative_error() if tally.measured else None,
        largest_error=tally.largest_error if tally.measured else None,
        seconds=None if seconds is None else seconds * tally.calls,
        timing=timing,
    )


def _total(layers: Sequence[Layer]) -> float | None:
    times = [layer.seconds for layer in layers if layer.seconds is not None]
    return math.fsum(times) if len(times) == len(layers) else None


def _microseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.1f}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], numbers: range) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if index in numbers else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (header, *rows)
    ]


def _family(name: str) -> str:
    """The name without the numbers of a model's repeated blocks, which then share a row."""
    return re.sub(r"(?<![^.])\d+(?=\.)", "*", name)


def _shared_name(members: Sequence[Layer | Skipped]) -> str:
    names = {member.name for member in members}
    return members[0].name if len(names) == 1 else f"{_family(members[0].name)} ({len(names)})"


def _layer_table(layers: Sequence[Layer]) -> list[str]:
    groups = collections.defaultdict(list)
    for layer in layers:
        shape = f"{layer.batch} of " * (layer.batch > 1) + f"{layer.m} x {layer.n} x {layer.k}"
        rounding = layer.scale_rounding and f"scales {layer.scale_rounding}"
        recipe = ", ".join(filter(None, (layer.recipe, rounding))) or "-"
        groups[_family(layer.name), shape, layer.operation, recipe].append(layer)
    rows = []
    for (_, *cells), members in groups.items():
        errors = [member.error for member in members if member.error is not None]
        error = f"{_worst(errors):.2e}" if errors else "-"
        calls = sum(member.calls for member in members)
        time = _microseconds(_total(members))
        rows.append([_shared_name(members), *cells, str(calls), error, time])
    header = "layer", "M x N x K", "operation", "recipe", "calls", "worst error", "time, us"
    return _table(header, rows, numbers=range(4, 7))


def _skipped_table(skipped: Sequence[Skipped]) -> list[str]:
    groups = collections.defaultdict(list)
    for each in skipped:
        groups[_family(each.name), each.function, each.reason].append(each)
    rows = [
        [_shared_name(members), function, str(sum(each.calls for each in members)), reason]
        for (_, function, reason), members in groups.items()
    ]
    return _table(("ran natively", "function", "calls", "why"), rows, numbers=range(2, 3))


class Records:
    def __init__(self) -> None:
        self.taken: dict[Launch, Tally] = {}
        #: Calls, by the other fields of `Skipped`.
        self.left: collections.Counter[tuple[str, str, tuple[tuple[int, ...], ...], str]]
        self.left = collections.Counter()

    def layers(self) -> list[Layer]:
        return [_layer(launch, tally) for launch, tally in self.taken.items()]

    def skipped(self) -> list[Skipped]:
        return [Skipped(*fields, calls) for fields, calls in list(self.left.items())]

    def seconds(self) -> float | None:
        return _total(self.layers())

    def summary(self) -> str:
        taken = sum(tally.calls for tally in self.taken.values())
        return f"{taken} on the model, {self.left.total()} native"

    def text(self) -> str:
        layers, skipped = self.layers(), self.skipped()
        lines = [f"Matrix products: {self.summary()}"]
        if layers:
            arithmetic = dict.fromkeys(layer.arithmetic for layer in layers)
            lines.append(f"Arithmetic: {'; '.join(arithmetic)}")
            if (seconds := _total(layers)) is None:
                reasons = dict.fromkeys(each.timing for each in layers if each.seconds is None)
                lines.append(f"No forecast: {'; '.join(reasons)}")
            else:
                gpus = " and ".join(dict.fromkeys(layer.timing for layer in layers))
                time = _microseconds(seconds)
                lines.append(f"Forecast, {gpus}: {time} us for the products on the model alone")
            lines += ["", *_layer_table(layers)]
        if skipped:
            lines += ["", *_skipped_table(skipped)]
        return "\n".join(lines)

    def write_workloads(self, path: str | os.PathLike[str], operations: bool) -> None:
        if not self.taken:
            raise ValueError("no product ran on the model, so there are no workloads to write")
        lines = ["name,m,n,k,batch,count,out_type,weights,quantise_a" + ",operation" * operations]
        for each, tally in self.taken.items():
            cells = [_core.csv_text(each.name), each.m, each.n, each.k, each.batch, tally.calls]
            cells += [each.out_type, (each.weights or "").upper(), str(each.quantise_a).lower()]
            lines.append(",".join(map(str, cells + [each.operation] * operations)))
        Path(path).write_bytes("\n".join([*lines, ""]).encode())
