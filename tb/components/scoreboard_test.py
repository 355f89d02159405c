"""cocotb tests of tcgen05.cocotb. They play the design themselves, and only use its clock."""

import contextlib
import logging
import random

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles
from cocotb.types import LogicArray

import tcgen05
from tcgen05.cocotb import Request, Scoreboard, pack, stimulus

ONE, TWO, THREE, FOUR, NAN = 0x3C00, 0x4000, 0x4200, 0x4400, 0x7E00
F32_FOUR, F32_ELEVEN = 0x40800000, 0x41300000
ELEVEN = Request("f16", [ONE, TWO], [THREE, FOUR])
SQUARE = Request("f16", [TWO], [TWO])
ILLEGAL = Request("f16", [ONE, TWO], [ONE])


def fails(scoreboard, pattern):
    with pytest.raises(AssertionError, match=pattern):
        scoreboard.finish()


def after_one_right_word(**options):
    scoreboard = Scoreboard(**options)
    scoreboard.expect(ELEVEN)
    scoreboard.observe(F32_ELEVEN)
    return scoreboard


@contextlib.contextmanager
def logged(scoreboard):
    messages = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    scoreboard.log.addHandler(handler)
    yield messages
    scoreboard.log.removeHandler(handler)


@cocotb.test()
async def passes_without_finish(dut):
    after_one_right_word()


# cocotb turns what a task raises at the end of a test into a RuntimeError.
@cocotb.test(expect_error=RuntimeError)
@cocotb.parametrize(waits=[False, True], fault=["nothing", "wrong", "missing", "late"])
async def fails_without_finish(dut, waits, fault):
    scoreboard = Scoreboard() if fault == "nothing" else after_one_right_word()
    if fault == "late":
        scoreboard.finish()
    if fault in ("wrong", "missing"):
        scoreboard.expect(ELEVEN)
    if fault in ("wrong", "late"):
        scoreboard.observe(0)
    if waits:
        Clock(dut.clk, 2).start()
        await ClockCycles(dut.clk, 2)


kept = []


@cocotb.test()
async def leaves_a_scoreboard_behind(dut):
    kept.append(after_one_right_word())


@cocotb.test()
async def refuses_an_earlier_tests_scoreboard(dut):
    with pytest.raises(RuntimeError, match="make one in each test"):
        kept[0].observe(0)


@cocotb.test()
async def matches_by_tag_and_else_in_order(dut):
    scoreboard = Scoreboard()
    scoreboard.expect(ELEVEN, 2**64 - 1)
    scoreboard.expect(SQUARE, LogicArray("101"))
    scoreboard.observe(F32_FOUR, 5)
    scoreboard.observe(LogicArray.from_unsigned(F32_ELEVEN, 32), 2**64 - 1)
    scoreboard.finish()
    scoreboard.expect(ELEVEN)
    scoreboard.expect(SQUARE)
    scoreboard.observe(F32_FOUR)
    scoreboard.observe(F32_ELEVEN)
    fails(scoreboard, "4 words checked, 2 mismatches")


@cocotb.test()
@cocotb.parametrize(digit=["X", "Z", "U", "W", "-"])
async def takes_an_unknown_bit_for_a_mismatch(dut, digit):
    scoreboard = Scoreboard(ulps=100, any_nan=True)
    scoreboard.expect(ELEVEN)
    with logged(scoreboard) as messages:
        scoreboard.observe(LogicArray(f"{F32_ELEVEN:032b}"[:-1] + digit))
    assert "with X or Z in 0x1\n" in messages[0]
    assert scoreboard.causes == {"not_a_word": 1}
    fails(scoreboard, "1 mismatch")


@cocotb.test()
async def applies_the_policy(dut):
    scoreboard = Scoreboard(ulps=1, any_nan=True)
    scoreboard.expect(ELEVEN)
    scoreboard.observe(F32_ELEVEN + 1)
    scoreboard.expect(Request("f16", [NAN], [ONE]))
    scoreboard.observe(0x7FC00000)
    assert scoreboard.counts.let_through == tcgen05.LetThrough(any_nan=1, ulps=1)
    scoreboard.finish()
    scoreboard.expect(ELEVEN)
    scoreboard.observe(F32_ELEVEN + 2)
    fails(scoreboard, "3 words checked, 1 mismatch")


@cocotb.test()
async def uses_the_designs_datapath_and_explains(dut):
    # 1 + 2^-12 loses its second term in a window of 10 bits.
    request = Request("f16", [ONE, 0x0C00], [ONE, ONE])
    own, b200 = Scoreboard("own", datapath={"fraction_bits": 10}), Scoreboard("b200")
    own.expect(request)
    own.observe(0x3F800000)
    own.finish()
    b200.expect(request)
    with logged(b200) as messages:
        b200.observe(0x3F800000)
    assert "expected 0x3f800800, got 0x3f800000" in messages[0]
    assert len(messages[0].splitlines()) > 5
    fails(b200, "1 mismatch")


@cocotb.test()
async def checks_a_tile_from_a_copy_of_its_operands(dut):
    scoreboard = Scoreboard()
    a = np.array([[1, 2], [3, 4]], np.uint32)
    scoreboard.expect(Request("u8", a, [[5, 6, 0], [7, 8, 1]]))
    a[:] = 0
    scoreboard.observe([[19, 22, 2], [43, 50, LogicArray("100")]])
    assert scoreboard.counts.words == 6
    scoreboard.finish()
    scoreboard.expect(ELEVEN)
    scoreboard.observe([F32_ELEVEN, F32_ELEVEN])
    fails(scoreboard, "failed answers: 1")


@cocotb.test()
@cocotb.parametrize(allowed=[False, True], event=["refusals", "flushes"])
async def needs_leave_for_refusals_and_flushes(dut, allowed, event):
    scoreboard = after_one_right_word(**{f"allow_{event}": allowed})
    scoreboard.expect(ILLEGAL)
    if event == "refusals":
        scoreboard.observe_refusal()
    else:
        scoreboard.flush()
    if not allowed:
        fails(scoreboard, f"Set allow_{event}")


@cocotb.test()
async def covers_only_what_it_checked(dut):
    scoreboard = Scoreboard(allow_flushes=True)
    scoreboard.expect(Request("bf16", [0], [0]))
    scoreboard.flush()
    scoreboard.expect(Request("f16", [NAN], [ONE]))
    scoreboard.observe(0x7FFFFFFF)
    (covered,) = scoreboard.coverage.report().operations
    assert "nan_operand" not in covered.missed
    assert "tie" in covered.missed


@cocotb.test()
async def drain_gives_up(dut):
    Clock(dut.clk, 2).start()
    await ClockCycles(dut.clk, 1)
    scoreboard = after_one_right_word()
    start = get_sim_time()
    await scoreboard.drain(dut.clk)
    scoreboard.expect(ELEVEN)
    await scoreboard.drain(dut.clk, 5)
    assert get_sim_time() - start == 10
    fails(scoreboard, "unanswered requests: 1")


@cocotb.test()
async def names_bad_arguments(dut):
    scoreboard = after_one_right_word()
    for call, message in [
        (lambda: scoreboard.expect(Request("f16", [1.0], [ONE])), "a has dtype float64"),
        (lambda: scoreboard.expect(Request("s8", [1], [-1])), "b must hold raw words"),
        (lambda: scoreboard.expect(Request("f17", [1], [1])), "f17"),
        (lambda: scoreboard.observe(LogicArray("0" * 33)), "has 33 bits"),
        (lambda: scoreboard.observe(-1), "must be at least 0"),
        (lambda: scoreboard.observe(dut.out_d), "must be an integer"),
        (lambda: scoreboard.observe([[1, 2], [3]]), "differ in length"),
        (lambda: scoreboard.observe(0, LogicArray("1X")), "X or Z"),
        (lambda: pack([16], 4), "at most 15"),
        (lambda: Scoreboard(waive="everything"), "everything"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@cocotb.test()
async def makes_the_generators_vectors_in_turn(dut):
    requests = list(stimulus(["bf16", "nvfp4.sp"], 3, seed=7))
    assert [request.op for request in requests] == ["bf16", "nvfp4.sp"] * 3
    for request, vector in zip(
        requests[1::2], tcgen05.generate("nvfp4.sp", 3, seed=7), strict=True
    ):
        for name in ("a", "b", "c", "scale_a", "scale_b", "metadata"):
            assert np.array_equal(getattr(request, name), getattr(vector, name))

    def words(cocotb_seed):
        random.seed(cocotb_seed)
        return [pack(request.a, 16) for request in stimulus("f16", 5)]

    assert words(1) == words(1) != words(2)
    assert pack([1, 2, 15], 4) == 0xF21
