"""Runs compiled kernels, given as PTX."""

from __future__ import annotations

import dataclasses
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arguments import integer, warn
from ._config import ConfigLike, as_json
from ._parameters import Arguments, Finder, Parameter
from ._parameters import TensorMap as TensorMap

Sizes: TypeAlias = int | Sequence[int]
Place: TypeAlias = tuple[int, int, int]
StreamRequest: TypeAlias = tuple[str, list[int]]  #: The file and the CTA.

_SECONDS_BEFORE_PROGRESS = 1


class KernelError(RuntimeError):
    """A kernel's fault. The arrays hold what it had written by then.

    `fault` is its kind, such as "race". `line` is in the PTX, and `source` is "file:line" if the
    PTX says. `cta` and `thread` are (x, y, z), or None for a fault found before the kernel started.
    """

    def __init__(
        self,
        message: str,
        fault: str = "",
        line: int = 0,
        source: str | None = None,
        cta: Place | None = None,
        thread: Place | None = None,
    ) -> None:
        super().__init__(message)
        self.fault, self.line, self.source, self.cta, self.thread = fault, line, source, cta, thread


KernelError.__module__ = "tcgen05"  # For tracebacks.


@dataclasses.dataclass(frozen=True)
class SmStatistics:
    """One SM's tensor core. Each of its cycles is busy, in one of the stalls, or idle."""

    name: str
    utilisation: float
    instructions: int
    macs: int
    busy: int
    smem_stall: int
    issue_stall: int
    copy_stall: int
    latency_stall: int
    idle: int


@dataclasses.dataclass(frozen=True)
class KernelReport:
    """The modelled time of a launch, and where it went. Printing it gives a summary."""

    kernel: str
    cycles: int
    seconds: float
    ctas: int
    instructions: int  #: PTX instructions, counted once for a warp.
    sms: tuple[SmStatistics, ...] = dataclasses.field(repr=False)  #: Those that got a CTA.
    approximate: tuple[str, ...]  #: Instructions that ran whose bits a GPU may give differently.
    warnings: tuple[str, ...]
    _text: str = dataclasses.field(repr=False)
    # It is no field, so that dataclasses.asdict and == leave it out.
    recording: dataclasses.InitVar[_core.Recording]

    def __post_init__(self, recording: _core.Recording) -> None:
        vars(self)["_recording"] = recording

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another process has the figures, but not the trace."""
        return vars(self) | {"_recording": None}

    def __str__(self) -> str:
        return self._text.rstrip("\n")

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes JSON that Perfetto opens. Past a million slices, it warns and omits the rest."""
        if (recording := vars(self)["_recording"]) is None:
            raise ValueError("a copied or pickled report has no trace")
        written, slices = recording.write(os.fspath(path))
        if written < slices:
            warn([f"the trace has only the first {written:,} of the run's {slices:,} slices"])


def _triple(name: str, value: Any, least: int = 1) -> list[int]:
    sizes = list(value) if np.ndim(value) else [value]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name} has {len(sizes)} sizes, but must have one to three")
    return [integer(name, size, least, 2**32 - 1) for size in sizes] + [least] * (3 - len(sizes))


def stream_request(path: str | os.PathLike[str], cta: Sizes) -> StreamRequest:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"stream must be a path, not {type(path).__name__}")
    return os.fspath(path), _triple("stream_cta", cta, least=0)


@contextmanager
def _progress_line(kernel: str) -> Iterator[Any]:
    started, width = time.monotonic(), 0

    def show(done: int, ctas: int, cycle: int) -> None:
        nonlocal width
        is_long = time.monotonic() - started >= _SECONDS_BEFORE_PROGRESS
        if is_long and sys.stderr is not None and sys.stderr.isatty():
            line = f"{kernel[:30]}: {done:,} of {ctas:,} CTAs done, cycle {cycle:,}"
            width = len(line)
            print(line, end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)


def load(ptx: str | os.PathLike[str]) -> _core.Program:
    if not isinstance(ptx, str | os.PathLike):
        raise TypeError(f"ptx must be text or a path, not {type(ptx).__name__}")
    if isinstance(ptx, str) and (not ptx or "\n" in ptx or ".version " in ptx):
        return _core.Program(ptx, "ptx")
    return _core.Program(Path(ptx).read_text("utf-8", "replace"), os.fspath(ptx))


def run(
    program: _core.Program,
    entry: str,
    sizes: tuple[Sizes, Sizes, Sizes | None, int],
    args: Sequence[object],
    config: str,
    find: Finder | None = None,
    stream: StreamRequest | None = None,
) -> KernelReport:
    """`sizes` are the grid, the block, the cluster and the shared bytes. `config` is JSON."""
    grid, block, cluster, shared_bytes = sizes
    checked = (
        _triple("grid", grid),
        _triple("block", block),
        None if cluster is None else _triple("cluster", cluster),
        integer("shared_bytes", shared_bytes),
    )
    kernel, rows = program.kernel(entry)
    if len(args) != len(rows):
        raise ValueError(f"args has {len(args)} items, but {kernel} has {len(rows)} parameters")
    arguments = Arguments(find)
    values = [arguments.convert(i, args[i], Parameter(*row)) for i, row in enumerate(rows)]
    with _progress_line(kernel) as show:
        fields, recording = _core.launch(
            program, entry, checked, values, arguments.memory, config, show, _print, stream
        )
    sms = tuple(SmStatistics(name, share, *counts) for name, share, counts in fields[5])
    warn(fields[7])
    return KernelReport(*fields[:5], sms, tuple(fields[6]), tuple(fields[7]), fields[8], recording)


def _print(text: str) -> None:
    print(text, end="")


def launch(
    ptx: str | os.PathLike[str],
    grid: Sizes,
    block: Sizes,
    args: Sequence[object],
    *,
    entry: str | None = None,
    cluster: Sizes | None = None,
    shared_bytes: int = 0,
    preset: str | None = None,
    config: ConfigLike = None,
    stream: str | os.PathLike[str] | None = None,
    stream_cta: Sizes | None = None,
) -> KernelReport:
    """Runs a kernel on the model. A fault raises `KernelError`.

    `ptx` is text or a path, and `entry` names the kernel if it has several. `grid` and `cluster`
    count CTAs and `block` threads, each as one to three sizes. `shared_bytes` is the dynamic shared
    memory.

    `args` has an item for each `.param`: an array or a CPU tensor, which is used in place, a
    number, None for a null pointer, a `TensorMap`, or the bytes of a struct. The kernel can reach
    an array from its lowest byte to its highest.

    `stream` names a file for the tcgen05 instructions of CTA `stream_cta`, by default the first, or
    of its pair. `tcgen05 validate` replays it. After an error the file is not written.
    """
    if not isinstance(args, list | tuple):
        raise TypeError(f"args must be a list or a tuple, not {type(args).__name__}")
    if not isinstance(entry, str | None):
        raise TypeError(f"entry must be a string, not {type(entry).__name__}")
    if stream is None and stream_cta is not None:
        raise ValueError("stream_cta needs a stream")
    cta = 0 if stream_cta is None else stream_cta
    saved = None if stream is None else stream_request(stream, cta)
    sizes = grid, block, cluster, shared_bytes
    machine = as_json(config, preset, launch=True)
    return run(load(ptx), entry or "", sizes, args, machine, stream=saved)
