"""Seeded stimulus, aimed at the corners of the arithmetic."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from . import _core
from ._arguments import integer
from ._arrays import Array
from ._operations import DatapathLike, OperationLike, parse_operation, to_datapath, to_target


@dataclasses.dataclass(frozen=True, eq=False)
class Vector:
    """One MMA as raw words, in the shapes that `mma` takes."""

    a: Array
    b: Array
    c: Array
    d: Array  #: The expected result.
    scale_a: Array | None
    scale_b: Array | None
    metadata: Array | None


def generate(
    op: OperationLike,
    count: int = 2000,
    *,
    seed: int = 1,
    first: int = 0,
    m: int = 1,
    n: int = 1,
    k: int | None = None,
    uniform: bool = False,
    arch: str | None = None,
    instruction: str | None = None,
    datapath: DatapathLike | None = None,
) -> Iterator[Vector]:
    """The vectors that `tcgen05 generate` writes for the same options, one at a time."""
    generator = _core.generator(
        parse_operation(op).name,
        to_target(arch, instruction),
        to_datapath(datapath),
        integer("seed", seed, highest=2**64 - 1),
        integer("m", m, 1),
        integer("n", n, 1),
        0 if k is None else integer("k", k, 1),
        bool(uniform),
    )
    start = integer("first", first, highest=2**63)
    found: Iterator[Any] = map(generator.at, range(start, start + integer("count", count)))
    return itertools.starmap(Vector, found)
