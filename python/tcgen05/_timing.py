"""Configurations, and the cycles of instructions and whole GEMMs."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._arguments import integer, optional_text, text
from ._operations import Datapath, OperationLike, parse_operation

#: A file, or its settings, nested or with dotted keys. None is the B200.
ConfigLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None
Limit: TypeAlias = Literal["array", "smem", "issue", "latency", "l2", "dram"]


class Timing(NamedTuple):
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


class GemmTiming(NamedTuple):
    """A GEMM on the whole chip, at best."""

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
    limit: Limit
    seconds: float
    tflops: float
    utilisation: float


def _plain(value: Any) -> Any:
    """For what `json` does not know: NumPy's scalars, a `Datapath`, or another kind of mapping."""
    if hasattr(value, "item"):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Datapath):
        return vars(value)
    raise TypeError(f"config cannot hold a {type(value).__name__}")


def _as_json(config: ConfigLike) -> str:
    if isinstance(config, str | os.PathLike):
        return _core.read_config(os.fspath(config))
    if config is not None and not isinstance(config, Mapping):
        raise TypeError(f"config must be a path or a dict, not {type(config).__name__}")
    return json.dumps(config or {}, default=_plain)


def read_config(config: ConfigLike = None) -> dict[str, Any]:
    """Every setting, checked and filled in. Its "datapath" goes into `mma` and `gemm`."""
    settings: dict[str, Any] = json.loads(_core.parse_config(_as_json(config)))
    return settings


def instruction_timing(
    op: OperationLike,
    m: int = 128,
    n: int = 256,
    *,
    cta_group: int = 1,
    a_from: Literal["smem", "tmem"] = "smem",
    ws: bool = False,
    config: ConfigLike = None,
) -> Timing:
    """The interval, latency and limit of one tcgen05.mma."""
    shape = integer("m", m), integer("n", n), integer("cta_group", cta_group)
    found = _core.instruction_timing(
        parse_operation(op).name, *shape, text("a_from", a_from), bool(ws), _as_json(config)
    )
    return Timing(**json.loads(found))


def gemm_timing(
    op: OperationLike,
    m: int,
    n: int,
    k: int,
    *,
    tile: GemmTile | tuple[int, ...] | None = None,
    out_type: str | None = None,
    config: ConfigLike = None,
) -> GemmTiming:
    """The least time of a GEMM on the whole chip, with the given tile or the fastest that fits."""
    if tile is not None:
        if not isinstance(tile, tuple | list) or not 2 <= len(tile) <= len(GemmTile._fields):
            raise TypeError("tile must be a GemmTile, or a pair of its M and N")
        tile = GemmTile(*(integer("a part of tile", part) for part in tile))
    sizes = integer("m", m), integer("n", n), integer("k", k)
    stored = optional_text("out_type", out_type)
    found = json.loads(
        _core.gemm_timing(parse_operation(op).name, *sizes, stored, tile, _as_json(config))
    )
    return GemmTiming(**found | {"tile": GemmTile(**found["tile"])})
