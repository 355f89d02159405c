"""The cycles of instructions and whole GEMMs."""

from __future__ import annotations

import dataclasses
import json
from typing import Literal, NamedTuple, TypeAlias

from . import _core
from ._arguments import integer, optional_text
from ._arrays import TypeLike, format_name
from ._config import ConfigLike, as_machine
from ._operations import OperationLike, parse_operation

Limit: TypeAlias = Literal[
    "array",
    "smem",
    "issue",
    "latency",
    "l2",
    "dram",
    "launch",
    "fill",
    "stages",
    "epilogue",
    "power",
    "quantise",
]


@dataclasses.dataclass(frozen=True)
class Timing:
    """The cycles of one instruction."""

    interval: int
    latency: int
    smem_stall: int
    issue_stall: int
    limit: Limit
    measured: bool  #: Fitted to B200 measurements of such instructions, and not extrapolated.


class GemmTile(NamedTuple):
    """The part of D that one SM or pair holds, and among how many its K is shared."""

    m: int
    n: int
    cta_group: int = 1
    split_k: int = 1
    stages: int = 0  #: In shared memory. With 0, as many as fit.
    transposed: bool = False  #: The kernel computes D transposed, so `m` runs along N.


@dataclasses.dataclass(frozen=True)
class GemmTiming:
    """A GEMM on the whole chip: the forecast, where its time goes, and the bound."""

    tile: GemmTile
    tiles: int
    waves: int
    l2_traffic_bytes: int
    dram_traffic_bytes: int
    fits_dram: bool
    core_cycles: int
    l2_cycles: int
    dram_cycles: int
    cycles: int
    limit: Limit  #: "power" is inferred, and `timing.gemm.power_scale` raises it.
    seconds: float
    tflops: float
    utilisation: float
    #: Seconds by cause, which sum to `seconds`.
    breakdown: dict[str, float] = dataclasses.field(hash=False)
    bound_cycles: int
    bound_seconds: float
    bound_limit: Limit


def instruction_timing(
    op: OperationLike,
    m: int | None = None,
    n: int | None = None,
    *,
    cta_group: int | None = None,
    a_from: Literal["smem", "tmem"] | None = None,
    ws: bool = False,
    preset: str | None = None,
    config: ConfigLike = None,
) -> Timing:
    """The interval, latency and limit of one tcgen05.mma, by default the configuration's."""
    machine, operation = as_machine(config, preset), parse_operation(op).name
    machine.require_accumulator(operation)
    found = _core.instruction_timing(
        operation,
        None if m is None else integer("m", m),
        None if n is None else integer("n", n),
        None if cta_group is None else integer("cta_group", cta_group),
        optional_text("a_from", a_from),
        bool(ws),
        machine,
    )
    return Timing(**json.loads(found))


def _checked_tile(tile: object) -> GemmTile:
    if not isinstance(tile, tuple | list) or not 2 <= len(tile) <= len(GemmTile._fields):
        raise TypeError("tile must be a GemmTile, or a pair of its M and N")
    *counts, transposed = GemmTile(*tile)
    return GemmTile._make([*(integer("a part of tile", n) for n in counts), bool(transposed)])


def gemm_timing(
    op: OperationLike,
    m: int,
    n: int,
    k: int,
    *,
    tile: GemmTile | tuple[int, ...] | None = None,
    out_type: TypeLike | None = None,
    batch: int = 1,
    weights: Literal["a", "b"] | None = None,
    quantise_a: bool = False,
    arch: str | None = None,
    instruction: str | None = None,
    preset: str | None = None,
    config: ConfigLike = None,
) -> GemmTiming:
    """The forecast for a GEMM on the whole chip, with the given tile or a library's fastest.

    A `batch` shares one launch, and the result is for all of it. A sparse operation prunes the
    `weights`. `quantise_a` adds the kernel that quantises the activations.
    """
    sizes = integer("m", m), integer("n", n), integer("k", k)
    stored = None if out_type is None else format_name("out_type", out_type)
    machine, operation = as_machine(config, preset), parse_operation(op).name
    machine.require_accumulator(operation)
    found = json.loads(
        _core.gemm_timing(
            operation,
            *sizes,
            stored,
            None if tile is None else _checked_tile(tile),
            integer("batch", batch),
            optional_text("weights", weights),
            bool(quantise_a),
            optional_text("arch", arch) or "",
            optional_text("instruction", instruction) or "",
            machine,
        )
    )
    return GemmTiming(**found | {"tile": GemmTile(**found["tile"])})
