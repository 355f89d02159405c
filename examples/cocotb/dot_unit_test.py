"""A cocotb test of the reference unit on every operation. run.py builds and runs it."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

import tcgen05
from tcgen05.cocotb import Request, Scoreboard, pack, stimulus

# In the order of their numbers on the unit's ports. Each kind has the width of its elements.
KINDS = {"tf32": 32, "f16": 16, "f8f6f4": 8, "i8": 8, "mxf8f6f4": 8, "mxf4": 4, "mxf4nvf4": 4}
FORMATS = [
    *("f32", "tf32", "bf16", "f16", "e5m2", "e4m3", "e3m2", "e2m3", "e2m1"),
    *("ue4m3", "ue8m0", "u8", "s8", "u4", "s4", "s32"),
]


def drive(dut: Any, request: Request) -> None:
    op = request.operation
    dut.in_kind.value = list(KINDS).index(op.kind)
    dut.in_a_type.value = FORMATS.index(op.a_type)
    dut.in_b_type.value = FORMATS.index(op.b_type)
    dut.in_d_type.value = FORMATS.index(op.d_type)
    dut.in_scale_type.value = FORMATS.index(op.scale_type) if op.scale_type else 0
    dut.in_scale_vec.value = op.scale_vec
    dut.in_sparse.value = op.sparse
    dut.in_saturate.value = op.saturate
    dut.in_c_shift.value = request.c_shift
    dut.in_a.value = pack(request.a, KINDS[op.kind])
    dut.in_b.value = pack(request.b, KINDS[op.kind])
    dut.in_metadata.value = pack(request.metadata, 32)
    dut.in_scale_a.value = pack(request.scale_a, 8)
    dut.in_scale_b.value = pack(request.scale_b, 8)
    dut.in_c.value = pack(request.c, 32)


async def monitor(dut: Any, scoreboard: Scoreboard) -> None:
    while True:
        await RisingEdge(dut.clk)
        if dut.out_valid.value:
            scoreboard.observe(dut.out_d.value)


@cocotb.test()
async def every_operation(dut: Any) -> None:
    Clock(dut.clk, 2).start()
    dut.bug.value = int(cocotb.plusargs.get("bug", 0))
    dut.in_valid.value = 0
    dut.reset.value = 1
    await ClockCycles(dut.clk, 2)
    dut.reset.value = 0

    scoreboard = Scoreboard()
    cocotb.start_soon(monitor(dut, scoreboard))
    dut.in_valid.value = 1
    for request in stimulus(tcgen05.operations(), int(cocotb.plusargs.get("count", 10))):
        drive(dut, request)
        await RisingEdge(dut.clk)
        scoreboard.expect(request)
    dut.in_valid.value = 0

    await scoreboard.drain(dut.clk)
    await ClockCycles(dut.clk, 10)  # An answer too many would come now.
    scoreboard.coverage.save("coverage.json")
    scoreboard.finish()
