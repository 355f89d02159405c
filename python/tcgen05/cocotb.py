"""A stimulus source and a scoreboard for cocotb 2 testbenches. See docs/signoff.md."""

from __future__ import annotations

import asyncio
import collections
import dataclasses
import logging
import random
import types
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import Event, RisingEdge
from cocotb.types import Logic, LogicArray

from . import _core
from ._arguments import integer, text
from ._arrays import Array
from ._coverage import Coverage
from ._generate import generate
from ._numbers import LetThrough, to_policy
from ._operations import (
    DatapathLike,
    Operation,
    OperationLike,
    parse_operation,
    to_datapath,
    to_target,
)

__all__ = ["Counts", "Request", "Scoreboard", "pack", "stimulus"]

_OPERANDS = ("a", "b", "c", "scale_a", "scale_b", "metadata")
_ONES = str.maketrans("01LHUXZW-", "010100000")
_UNKNOWNS = str.maketrans("01LHUXZW-", "000011111")


@dataclasses.dataclass(eq=False)
class Request:
    """One MMA as raw words, in the shapes that `mma` takes. For one word of D, lists will do."""

    op: OperationLike
    a: Any
    b: Any
    c: Any = None
    _: dataclasses.KW_ONLY
    scale_a: Any = None
    scale_b: Any = None
    metadata: Any = None
    c_shift: int = 0

    @property
    def operation(self) -> Operation:
        return parse_operation(self.op)


@dataclasses.dataclass(frozen=True)
class Counts:
    """What a scoreboard has seen so far."""

    requests: int
    words: int  #: Compared with the model's.
    mismatches: int
    refusals: int  #: Requests that both the design and the model refused.
    failures: int  #: Answers that were wrong, or that no request waited for.
    unanswered: int
    flushed: int
    let_through: LetThrough


def stimulus(
    ops: OperationLike | Iterable[OperationLike],
    count: int = 2000,
    *,
    seed: int | None = None,
    **options: Any,
) -> Iterator[Request]:
    """`count` vectors of each operation, which take turns. The options are those of `generate`.

    Without a seed it draws one from `random`, which cocotb seeds, and logs it.
    """
    operations = list(ops) if isinstance(ops, Iterable) and not isinstance(ops, str) else [ops]
    if seed is None:
        seed = random.getrandbits(32)
        logging.getLogger("cocotb.tcgen05").info("The stimulus has seed %d", seed)
    streams = [generate(op, count, seed=seed, **options) for op in operations]
    return (
        Request(op, **{name: getattr(vector, name) for name in _OPERANDS})
        for vectors in zip(*streams, strict=True)
        for op, vector in zip(operations, vectors, strict=True)
    )


def pack(words: Any, bits: int) -> int:
    """The value of a bus with a word in every `bits` bits, the first lowest. None gives 0."""
    bits = integer("bits", bits, 1)
    return sum(
        integer("a word", word, highest=2**bits - 1) << bits * i
        for i, word in enumerate(_as_matrix("words", words).ravel().tolist())
    )


def _as_matrix(name: str, words: Any) -> Array:
    """A copy, in which a list is a row, or for B a column."""
    array = np.asarray([] if words is None else words)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} has dtype {array.dtype}, but must hold raw words as integers")
    if array.size and not 0 <= array.min() <= array.max() < 2**32:
        raise ValueError(f"{name} must hold raw words, from 0 to 2**32 - 1")
    if array.ndim > 2:
        raise ValueError(f"{name} has {array.ndim} axes, but must be a matrix or a list")
    if array.ndim < 2:
        array = array.reshape((array.size, 1) if name == "b" else (1, array.size))
    return np.array(array, np.uint32, order="C")


def _read_bits(name: str, value: Any, width: int) -> tuple[int, int]:
    """The bits that are 1, and those that are unknown."""
    highest = 2**width - 1
    if not isinstance(value, LogicArray | Logic):
        return integer(name, value, highest=highest), 0
    if len(digits := str(value)) > width:
        raise ValueError(f"{name} has {len(digits)} bits, but must have at most {width}")
    return int(digits.translate(_ONES), 2), int(digits.translate(_UNKNOWNS), 2)


def _read_tag(tag: Any) -> int:
    number, unknown = _read_bits("tag", tag, 64)
    if unknown:
        raise ValueError(f"tag is {tag}, which has X or Z bits")
    return number


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _read_words(d: Any) -> tuple[Array, Array]:
    """The ones and the unknown bits of a word, a row or a list of rows, as matrices."""
    if isinstance(d, np.ndarray):
        d = d.tolist()
    if not _is_list(d):
        d = [d]
    rows = d if d and all(map(_is_list, d)) else [d]
    pairs = [[_read_bits("a word of d", word, 32) for word in row] for row in rows]
    if len({len(row) for row in pairs}) > 1:
        raise ValueError("the rows of d differ in length")
    both = np.array(pairs, np.uint32).reshape(len(pairs), len(pairs[0]), 2)
    return both[..., 0].copy(), both[..., 1].copy()


@types.coroutine
def _pause() -> Generator[None, None, None]:
    yield


class Scoreboard:
    """Checks a design's answers against the model. Make it inside a test, which it can fail.

    An answer belongs to the oldest waiting request with its tag. The test fails when it ends if no
    word was checked, or an answer was wrong or is missing, whether or not it calls `finish`.
    """

    def __init__(
        self,
        name: str = "scoreboard",
        *,
        arch: str | None = None,
        instruction: str | None = None,
        datapath: DatapathLike | None = None,
        any_nan: bool = False,
        either_zero: bool = False,
        ulps: int = 0,
        waive: str | Sequence[str] = (),
        max_reports: int = 10,
        allow_refusals: bool = False,
        allow_flushes: bool = False,
    ) -> None:
        self.log = logging.getLogger(f"cocotb.tcgen05.{name}")
        #: The corners of the requests whose results have been checked.
        self.coverage = Coverage()
        self._arithmetic: dict[str, Any] = {
            "arch": arch,
            "instruction": instruction,
            "datapath": datapath,
        }
        self._target = to_target(arch, instruction)
        self._datapath = to_datapath(datapath)
        causes = [waive] if isinstance(waive, str) else waive
        self._checker = _core.checker(
            to_policy(any_nan, either_zero, ulps),
            ",".join(text("waive", cause) for cause in causes),
            integer("max_reports", max_reports),
            allow_refusals,
            allow_flushes,
        )
        # For the coverage: the arguments of the waiting requests, by tag.
        self._waiting: dict[int, collections.deque[dict[str, Any]]] = {}
        self._reported = False
        self._test_ended = False
        watcher = self._finish_with_the_test()
        # Enter its `try` now. The test may end before cocotb has started the task.
        watcher.send(None)
        cocotb.start_soon(watcher, name=f"the verdict of {name}")

    def expect(self, request: Request, tag: Any = 0) -> None:
        """The design has taken this request. If the model refuses it, so must the design."""
        self._note_activity()
        op, tag = request.operation.name, _read_tag(tag)
        c_shift = integer("c_shift", request.c_shift)
        operands = {name: _as_matrix(name, getattr(request, name)) for name in _OPERANDS}
        self._checker.expect(op, self._target, self._datapath, [*operands.values()], c_shift, tag)
        given = {name: words for name, words in operands.items() if words.size}
        arguments = {"op": op, "c_shift": c_shift, **given, **self._arithmetic}
        self._waiting.setdefault(tag, collections.deque()).append(arguments)

    def observe(self, d: Any, tag: Any = 0) -> None:
        """The design's answer: a signal's value or an integer, or M lists of N of them.

        A word with an X or Z bit is a mismatch under every policy.
        """
        self._note_activity()
        (words, unknown), tag = _read_words(d), _read_tag(tag)
        checked = self.counts.words
        self._report(self._checker.observe(words, tag, unknown))
        arguments = self._take(tag)
        if self.counts.words > checked:
            self.coverage.add(**arguments)

    def observe_refusal(self, reason: str = "no reason given", tag: Any = 0) -> None:
        """The design has refused a request. That fails unless the model refused it too."""
        self._note_activity()
        tag = _read_tag(tag)
        self._report(self._checker.observe_refusal(reason, tag))
        self._take(tag)

    def flush(self) -> None:
        """Forgets the waiting requests, for a reset. That fails without `allow_flushes`."""
        self._note_activity()
        self._checker.flush()
        self._waiting.clear()

    async def drain(self, clock: Any, cycles: int = 1000) -> None:
        """Waits until no request is waiting, or for so many rising edges without an answer."""
        idle = 0
        while (waiting := self.counts.unanswered) and idle < cycles:
            await RisingEdge(clock)
            idle = idle + 1 if self.counts.unanswered >= waiting else 0

    def finish(self) -> None:
        """Logs the verdict now, and raises AssertionError with it if the run has failed."""
        self._reported = True
        verdict = self._checker.summary()
        if not self._checker.passed():
            self.log.error("%s", verdict)
            raise AssertionError(verdict)
        self.log.info("%s", verdict)

    @property
    def counts(self) -> Counts:
        counts, let_through = self._checker.counts()
        return Counts(*counts, LetThrough(*let_through))

    @property
    def causes(self) -> dict[str, int]:
        """The mismatches by cause, the most frequent first."""
        return dict(self._checker.causes())

    def _note_activity(self) -> None:
        if self._test_ended:
            raise RuntimeError("this scoreboard's test has ended: make one in each test")
        self._reported = False

    def _report(self, failure: str | None) -> None:
        if failure is not None:
            self.log.error("%s", failure)

    def _take(self, tag: int) -> dict[str, Any]:
        if tag not in self._waiting:
            return {}
        arguments = self._waiting[tag].popleft()
        if not self._waiting[tag]:
            del self._waiting[tag]
        return arguments

    async def _finish_with_the_test(self) -> None:
        """cocotb cancels this task when the test ends, and fails the test if it raises then."""
        try:
            await _pause()
            await Event().wait()
        except asyncio.CancelledError:
            self._test_ended = True
            if not self._reported:
                self.finish()
            raise
