"""One SM or a pair, one instruction at a time, and the streams that drive them."""

from __future__ import annotations

import builtins
import dataclasses
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _core
from ._arguments import integer, text
from ._arrays import Array, Input, as_array, holds_words
from ._config import ConfigLike, as_json
from ._operations import OperationLike, parse_operation

_THREADS = 32
_LARGEST_WORD = 2**32 - 1
_LARGEST_FIELD = 2**64 - 1


def _words(name: str, value: Input) -> Array:
    array = as_array(name, value)
    if array.size and not holds_words(array):
        raise TypeError(f"{name} has dtype {array.dtype}, but must hold integers: the raw words")
    if array.size:
        for extreme in (array.min(), array.max()):
            integer(f"a word of {name}", extreme, highest=_LARGEST_WORD)
    return np.ascontiguousarray(array, np.uint32)


def _cells(name: str, value: Input) -> Array:
    rows = _words(name, value)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 4):
        raise ValueError(
            f"{name} has shape {rows.shape}, but must have rows of SM, lane, column and word"
        )
    return rows.reshape(-1, 4)


def _registers(value: Input) -> Array:
    words = _words("registers", value)
    if words.size and words.shape[:-1] not in ((), (_THREADS,)):
        raise ValueError(
            f"registers has shape {words.shape}, but must be flat, or have a row for each of "
            f"{_THREADS} threads"
        )
    return words.reshape(-1)


def _number(name: str, value: object, highest: int = _LARGEST_FIELD) -> int:
    return integer(name, bool(value) if isinstance(value, np.bool_) else value, highest=highest)


def _field(name: str, value: object) -> int | str:
    return value if isinstance(value, str) else _number(name, value)


def _with_arrays(members: dict[str, Any]) -> dict[str, Any]:
    """Puts read-only arrays over the library's bytes."""
    shapes = {"writes": (-1, 4), "cells": (-1, 4), "registers": (_THREADS, -1)}
    for name in shapes.keys() & members.keys():
        words = np.frombuffer(members[name], np.uint32)
        # The registers of an illegal st need not divide among the threads.
        is_ragged = name == "registers" and words.size % _THREADS != 0
        members[name] = words if is_ragged else words.reshape(shapes[name])
    return members


def _outcome(members: dict[str, Any]) -> Outcome:
    members["warnings"] = tuple(members["warnings"])
    return Outcome(**_with_arrays(members))


@dataclasses.dataclass(frozen=True, eq=False)
class Outcome:
    """What an instruction did. A refused one has no writes, no registers and no cycles."""

    name: str  #: Such as "cp.32x128b.warpx4".
    description: str  #: The instruction with its fields, for people.
    legal: bool
    reason: str  #: Why it is not.
    warnings: tuple[str, ...]  #: The rules in use that no device has confirmed.
    writes: Array  #: A row of SM, lane, column and word for each cell, in that order.
    registers: Array  #: What an ld read, with a row for each thread.
    d_type: str | None  #: The format of an mma's writes.
    interval: int  #: In cycles, on an idle SM.
    latency: int
    timing_measured: bool

    def check(
        self,
        writes: Input = (),
        *,
        registers: Input = (),
        legal: bool = True,
        interval: int = 0,
        latency: int = 0,
    ) -> None:
        """Raises AssertionError, with the differences, unless a design did the same.

        Writes may come in any order, and the last to a cell counts. Cycles of 0 are not compared.
        """
        model = self.legal, self.writes, self.registers.reshape(-1), self.interval, self.latency
        design = (
            bool(_number("legal", legal, highest=1)),
            _cells("writes", writes),
            _registers(registers),
            _number("interval", interval),
            _number("latency", latency),
        )
        found = _core.outcome_differences(
            self.reason, self.d_type, self.timing_measured, model, design
        )
        if found:
            raise AssertionError(f"{self.description}\n{found}")


@dataclasses.dataclass(frozen=True, eq=False)
class StreamRecord:
    """A load of either memory, or an instruction. What it is not is None or empty."""

    op: str  #: "load_smem", "load_tmem", or the instruction's.
    sm: int = 0  #: Of the bytes, or the issuer.
    address: int = 0  #: Of the bytes.
    bytes: builtins.bytes = dataclasses.field(default=b"", repr=False)
    cells: Array | None = None  #: Rows of SM, lane, column and word.
    fields: dict[str, int | str] = dataclasses.field(default_factory=dict)  #: As `step` takes them.
    registers: Array | None = None  #: Empty, except for an st.
    outcome: Outcome | None = None  #: The model's.
    differences: str = ""  #: Where the stream states another outcome.


class Lockstep:
    """One SM, or with `sms=2` a pair, whose memories start as zeros. `sm` is 0, or 1 for the odd.

    An error changes nothing.
    """

    def __init__(self, sms: int = 1, *, config: ConfigLike = None) -> None:
        settings = None if config is None else as_json(config, launch=True)
        self._model = _core.Lockstep(settings, integer("sms", sms))

    @property
    def sms(self) -> int:
        return self._model.sms()

    def load_smem(self, address: int, data: bytes | bytearray | Input, *, sm: int = 0) -> None:
        """`data` is bytes or a uint8 array. For another array, pass its `tobytes()`."""
        array = as_array("data", bytearray(data) if isinstance(data, bytes) else data)
        if array.dtype != np.uint8:
            raise TypeError(f"data has dtype {array.dtype}, but must be bytes or a uint8 array")
        self._model.load_smem(integer("address", address), array.ravel(), integer("sm", sm))

    def load_tmem(self, cells: Input) -> None:
        """`cells` has rows of SM, lane, column and word."""
        self._model.load_tmem(_cells("cells", cells))

    def read_smem(self, *, sm: int = 0) -> Array:
        """A read-only copy of the bytes."""
        return np.frombuffer(self._model.smem(integer("sm", sm)), np.uint8)

    def read_tmem(self, *, sm: int = 0) -> Array:
        """A read-only copy of the words, by lane and column."""
        words, lanes = self._model.tmem(integer("sm", sm))
        return np.frombuffer(words, np.uint32).reshape(lanes, -1)

    def arrivals(self, barrier: int, *, sm: int = 0) -> int:
        """How many commits have arrived at this address."""
        address = integer("barrier", barrier, highest=_LARGEST_WORD)
        return self._model.arrivals(address, integer("sm", sm))

    def step(self, op: str, *, sm: int = 0, registers: Input = (), **fields: int | str) -> Outcome:
        """Runs an "mma", "cp", "shift", "ld", "st" or "commit" to completion.

        A field that is left out has its default. A refusal is not an error: see `legal`.
        """
        values = {name: _field(name, value) for name, value in fields.items()}
        members = self._model.step(text("op", op), values, _registers(registers), integer("sm", sm))
        return _outcome(members)

    def open_stream(self, path: str | os.PathLike[str]) -> Iterator[StreamRecord]:
        """Starts again from zeros, and runs each record of the file as it yields it.

        The model takes the file's number of SMs, and its configuration unless you gave one.
        """
        self._model.open_stream(os.fspath(path))
        return self._records()

    def start_generator(
        self,
        count: int,
        *,
        seed: int = 1,
        illegal_percent: int = 0,
        op: OperationLike | None = None,
    ) -> Iterator[StreamRecord]:
        """The same for `count` generated instructions and their loads. `op` is every MMA's."""
        self._model.start_generator(
            integer("seed", seed, highest=_LARGEST_FIELD),
            integer("count", count, highest=_LARGEST_FIELD),
            integer("illegal_percent", illegal_percent),
            "" if op is None else parse_operation(op).name,
        )
        return self._records()

    def _records(self) -> Iterator[StreamRecord]:
        stream = self._stream = object()

        def next_record() -> StreamRecord | None:
            if self._stream is not stream:
                raise RuntimeError("this Lockstep has started another stream")
            if (members := self._model.next_record()) is None:
                return None
            if "outcome" in members:
                members["outcome"] = _outcome(members["outcome"])
            return StreamRecord(**_with_arrays(members))

        return iter(next_record, None)
