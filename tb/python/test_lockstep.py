"""Lockstep, on descriptors written out from the PTX ISA's tables, against NumPy's products."""

import json

import ml_dtypes
import numpy as np
import pytest

import tcgen05

B_START = 16384
# Bits 4-5 are D's type, 7-9 A's and 10-12 B's.
BF16 = 1 << 4 | 1 << 7 | 1 << 10
HEADER = {"format": "tcgen05-stream", "version": 1, "origin": "model"}


def idesc(types, m, n):
    return types | n >> 3 << 17 | m >> 4 << 24


def descriptor(start):
    """K-major without a swizzle: an LBO of 128, an SBO of 512, and version 1."""
    return start >> 4 | 8 << 16 | 32 << 32 | 1 << 46


def load_rows(model, start, matrix, sm=0):
    """Byte x of a row goes to start + 512 (row / 8) + 128 (x / 16) + 16 (row % 8) + x % 16."""
    rows = np.ascontiguousarray(matrix).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, 64 - rows.shape[1])))
    model.load_smem(start, rows.reshape(-1, 8, 4, 16).transpose(0, 2, 1, 3), sm=sm)


def cells(words, column=0):
    """Row r is in lane r % 128 of SM r / 128."""
    words = np.ascontiguousarray(words).view(np.uint32)
    return [(r // 128, r % 128, column + c, int(word)) for (r, c), word in np.ndenumerate(words)]


def small(rows, columns):
    """Whole numbers, whose sums are exact in every datapath."""
    return np.random.default_rng([rows, columns]).integers(-4, 5, (rows, columns))


def product(model, dtype=ml_dtypes.bfloat16, types=BF16, k=16, n=8, **fields):
    a, b = small(128, k), small(n, k)
    load_rows(model, 0, a.astype(dtype))
    load_rows(model, B_START, b.astype(dtype))
    operands = {"a_desc": descriptor(0), "b_desc": descriptor(B_START)} | fields
    return model.step("mma", idesc=idesc(types, 128, n), **operands), a @ b.T


def assert_writes(outcome, d, column=0):
    assert outcome.legal, outcome.reason
    assert list(map(tuple, outcome.writes.tolist())) == cells(d, column)


def write_stream(path, *records, header=HEADER):
    path.write_text("".join(json.dumps(record) + "\n" for record in (header, *records)))
    return path


@pytest.mark.parametrize(
    ("kind", "dtype", "types", "k", "d_dtype"),
    [
        ("tf32", np.float32, 1 << 4 | 2 << 7 | 2 << 10, 8, np.float32),
        ("f16", ml_dtypes.bfloat16, BF16, 16, np.float32),
        ("f8f6f4", ml_dtypes.float8_e5m2, 1 << 4 | 1 << 7 | 1 << 10, 32, np.float32),
        ("i8", np.int8, 2 << 4 | 1 << 7 | 1 << 10, 32, np.int32),
    ],
)
def test_an_mma_adds_its_product_to_d(kind, dtype, types, k, d_dtype):
    model = tcgen05.Lockstep()
    c = 3 * small(128, 8)
    model.load_tmem(cells(c.astype(d_dtype), 64))
    outcome, ab = product(model, dtype, types, k, kind=kind, d=64)
    assert_writes(outcome, (ab + c).astype(d_dtype), 64)
    assert (model.read_tmem().view(d_dtype)[:, 64:72] == ab + c).all()
    assert outcome.d_type == ("s32" if kind == "i8" else "f32")


def test_the_cycles_follow_the_configuration():
    # 32 cycles to read A, 2 to read B and 4 to multiply.
    outcome, _ = product(tcgen05.Lockstep())
    assert (outcome.interval, outcome.latency) == (32 + 2, 104 + 32 + 4)
    outcome, _ = product(tcgen05.Lockstep(config={"timing.base_latency": 50}))
    assert outcome.latency == 50 + 32 + 4


def test_ws_and_a_lane_mask():
    outcome, ab = product(tcgen05.Lockstep(), n=64, ws=np.True_)
    assert_writes(outcome, ab.astype(np.float32))
    outcome, _ = product(tcgen05.Lockstep(), disable_output_lane1=1 << 5)
    assert set(range(128)) - set(outcome.writes[:, 1]) == {37}


def test_a_sparse_a_in_tensor_memory():
    model = tcgen05.Lockstep()
    a, b = small(128, 16), small(8, 32)
    model.load_tmem(cells(a.astype(ml_dtypes.bfloat16), 300))
    model.load_tmem(cells(np.full((128, 2), 0xDDDDDDDD, np.uint32), 320))  # Elements 1 and 3 of 4.
    load_rows(model, B_START, b.astype(ml_dtypes.bfloat16))
    fields = {"a_from": "tmem", "a_tmem": 300, "metadata": 320, "b_desc": descriptor(B_START)}
    outcome = model.step("mma", sparse=True, idesc=idesc(BF16 | 1 << 2, 128, 8), **fields)
    assert_writes(outcome, (a @ b[:, 1::2].T).astype(np.float32))


def test_block_scales():
    model = tcgen05.Lockstep()
    model.load_tmem(cells(np.full((128, 4), 128, np.uint32), 340))  # 2
    model.load_tmem(cells(np.full((128, 4), 129, np.uint32), 360))  # 4
    fields = {"kind": "mxf8f6f4", "scale_a": 340, "scale_b": 360}
    # Bit 23 is ue8m0, and e4m3 is 0.
    outcome, ab = product(model, ml_dtypes.float8_e4m3fn, 1 << 23, 32, **fields)
    assert_writes(outcome, (8 * ab).astype(np.float32))


def test_a_pair():
    model = tcgen05.Lockstep(sms=2)
    a, b = small(256, 16), small(16, 16)
    for sm in range(2):
        load_rows(model, 0, np.split(a, 2)[sm].astype(ml_dtypes.bfloat16), sm)
        load_rows(model, B_START, np.split(b, 2)[sm].astype(ml_dtypes.bfloat16), sm)
    operands = {"a_desc": descriptor(0), "b_desc": descriptor(B_START)}
    outcome = model.step("mma", sm=1, cta_group=2, idesc=idesc(BF16, 256, 16), **operands)
    assert_writes(outcome, (a @ b.T).astype(np.float32))
    assert (model.read_tmem(sm=1).view(np.float32)[:, :16] == a[128:] @ b.T).all()
    model.step("commit", barrier=0x8000, multicast=True)
    model.step("commit", barrier=0x8000, sm=1)
    assert [model.arrivals(0x8000, sm=sm) for sm in range(2)] == [1, 2]


def test_cp_shift_ld_and_st():
    model = tcgen05.Lockstep()
    words = np.arange(128 * 8, dtype=np.uint32).reshape(128, 8)
    load_rows(model, 0, words)
    assert model.read_smem()[16:20].tobytes() == words[1, 0].tobytes()
    assert_writes(
        model.step("cp", shape="128x256b", smem_desc=descriptor(0), address=16), words, 16
    )
    assert model.step("shift", address=16).warnings
    load = model.step("ld", shape="32x32b", repeat=8, warp=1, address=32 << 16 | 16)
    assert (load.registers == words[[*range(33, 64), 63]]).all()
    store = model.step("st", repeat=8, address=100, registers=load.registers)
    assert_writes(store, load.registers, 100)


def test_check_passes_only_the_same_outcome():
    model = tcgen05.Lockstep()
    outcome, ab = product(model)
    writes = cells(ab.astype(np.float32))
    outcome.check(writes[::-1], interval=34, latency=140)
    for arguments, message in [
        ({}, "1024 of 1024 writes missing"),
        ({"writes": [*writes, (0, 7, 3, 1)]}, "lane 7, column 3 is 0x00000001"),
        ({"writes": [*writes, (0, 7, 8, 0)]}, "extra"),
        ({"writes": writes, "registers": [0]}, "registers"),
        ({"writes": writes, "latency": 141}, "latency is 141"),
        ({"writes": writes, "legal": False}, "refused"),
    ]:
        with pytest.raises(AssertionError, match=message):
            outcome.check(**arguments)
    for verdict in ("0", "X", 2):
        with pytest.raises((TypeError, ValueError), match="legal"):
            outcome.check(writes, legal=verdict)

    refused = model.step("mma", idesc=idesc(BF16, 112, 8))
    assert not refused.legal
    assert "112" in refused.reason
    refused.check(legal=False)
    with pytest.raises(AssertionError, match="accepted"):
        refused.check()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.step("mmma"), ValueError, "mmma"),
        (lambda m: m.step("mma", idsec=1), ValueError, "idsec"),
        (lambda m: m.step("mma", idesc=2**32), ValueError, "at most"),
        (lambda m: m.step("mma", a_desc=2**64), ValueError, "at most"),
        (lambda m: m.step("mma", ws=2), ValueError, "at most"),
        (lambda m: m.step("mma", d=-1), ValueError, "at least"),
        (lambda m: m.step("mma", d=1.5), TypeError, "integer"),
        (lambda m: m.step("mma", kind="f17"), ValueError, "f17"),
        (lambda m: m.step("shift", sm=1), ValueError, "sm is 1"),
        (lambda m: m.step("ld", registers=[1] * 32), ValueError, "only st"),
        (lambda m: m.step("st", registers=[2**32] * 32), ValueError, "at most"),
        (lambda m: m.step("st", registers=np.ones(32)), TypeError, "raw words"),
        (lambda m: m.step("st", repeat=2, registers=[[1] * 32] * 2), ValueError, "each of 32"),
        (lambda m: m.load_tmem([(0, 0, 0, 1), (0, 0, 0, -1)]), ValueError, "at least"),
        (lambda m: m.load_tmem([(0, 0, 0, 1), (0, 128, 0, 1)]), ValueError, "128"),
        (lambda m: m.load_tmem([(0, 0, 1)] * 4), ValueError, "shape"),
        (lambda m: m.load_smem(0, np.ones(2, np.uint16)), TypeError, "uint8"),
        (lambda m: m.load_smem(228 * 1024 - 1, b"ab"), ValueError, "shared memory"),
        (lambda m: m.read_tmem().fill(1), ValueError, "read-only"),
        (lambda m: m.start_generator(0), ValueError, "count"),
        (lambda m: m.open_stream("none.jsonl"), ValueError, "none.jsonl"),
    ],
)
def test_bad_input_is_an_error_that_changes_nothing(call, error, message):
    model = tcgen05.Lockstep()
    with pytest.raises(error, match=message):
        call(model)
    assert not model.read_tmem().any()
    assert not model.read_smem().any()


def test_a_file_is_played_record_by_record(tmp_path):
    path = write_stream(
        tmp_path / "s.jsonl",
        {"op": "load_smem", "sm": 1, "address": 16, "bytes": "01ff"},
        {"op": "load_tmem", "cells": "@00850020 3f800000"},
        {"op": "ld", "sm": 1, "address": "0x20", "legal": False},
        {"op": "end", "instructions": 1},
        header=HEADER | {"sms": 2, "config": {"sm": {"ld": {"latency": 1000}}}},
    )
    model = tcgen05.Lockstep()
    model.load_smem(0, b"old")
    smem, tmem, load = model.open_stream(path)
    assert (smem.op, smem.sm, smem.address, smem.bytes) == ("load_smem", 1, 16, b"\x01\xff")
    assert tmem.cells.tolist() == [[1, 5, 32, 0x3F800000]]
    assert load.fields.items() >= {"shape": "32x32b", "address": 32, "packed": False}.items()
    assert load.outcome.registers[5, 0] == 0x3F800000
    assert "refused" in load.differences
    assert model.sms == 2
    assert not model.read_smem().any()
    # 128 bytes take a cycle. A configuration of one's own outranks the file's.
    assert load.outcome.latency == 1001
    assert list(tcgen05.Lockstep(config={}).open_stream(path))[-1].outcome.latency == 33


def test_a_broken_or_replaced_stream_never_seems_to_end(tmp_path):
    model = tcgen05.Lockstep()
    records = model.open_stream(
        write_stream(tmp_path / "cut.jsonl", {"op": "shift", "legal": True})
    )
    for _ in range(2):
        with pytest.raises(ValueError, match=r"cut\.jsonl"):
            list(records)
    model.start_generator(1)
    with pytest.raises(RuntimeError, match="another stream"):
        next(records)


def drive(design, **options):
    outcomes = []
    for record in tcgen05.Lockstep(sms=2).start_generator(40, illegal_percent=25, **options):
        assert record.differences == ""
        if record.op == "load_smem":
            design.load_smem(record.address, record.bytes, sm=record.sm)
        elif record.op == "load_tmem":
            design.load_tmem(record.cells)
        else:
            got = design.step(record.op, sm=record.sm, registers=record.registers, **record.fields)
            record.outcome.check(got.writes, registers=got.registers, legal=got.legal)
            outcomes.append(got)
    return outcomes


def test_a_generated_stream_drives_a_design_and_finds_its_bug():
    first, second = (drive(tcgen05.Lockstep(sms=2), seed=seed) for seed in (5, 6))
    assert len(first) == 40
    assert 0 < sum(not outcome.legal for outcome in first) < 20
    assert [each.description for each in first] != [each.description for each in second]
    with pytest.raises(AssertionError, match="cells wrong"):
        drive(tcgen05.Lockstep(sms=2, config={"datapath.fraction_bits": 24}), op="bf16")
