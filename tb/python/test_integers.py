"""One rule for arrays of integers, wherever an operand goes in: signed ones are numbers, and
unsigned ones raw words."""

import os
import subprocess

import numpy as np
import pytest

import tcgen05
from tcgen05 import pto, tosa


def by_gemm(a, b, format):
    return tcgen05.gemm(a, b, op=format).item()


def by_pto(a, b, format):
    return pto.execute("tmatmul", a, b, a_type=format, b_type=format).d.item()


def by_tosa(a, b, format):
    type = {"s8": "i8", "e4m3": "fp8e4m3"}.get(format, format)
    return tosa.matmul_t(a[None], b[None], a_type=type, b_type=type).output.item()


def by_command(a, b, format):
    if "TCGEN05_PROGRAM" not in os.environ:
        pytest.skip("needs the command line")
    np.save("a", a)
    np.save("b", b)
    arguments = f"gemm --a a.npy --b b.npy --out d.npy --op {format}".split()
    run = subprocess.run(
        [os.environ["TCGEN05_PROGRAM"], *arguments], capture_output=True, text=True
    )
    if run.returncode:
        raise ValueError(run.stderr)
    return np.load("d.npy").item()


@pytest.fixture(params=[by_gemm, by_pto, by_tosa, by_command])
def read(request, tmp_path, monkeypatch):
    """The value that one item of A has, as its product with 1."""
    monkeypatch.chdir(tmp_path)
    return lambda item, format: request.param(np.reshape(item, (1, 1)), np.ones((1, 1)), format)


def test_signed_integers_are_numbers(read):
    for item in (np.int8(-128), np.int16(-56), np.int64(127)):
        assert read(item, "s8") == item
    for item in (np.int16(128), np.int64(200), np.int32(-129), np.int64(-(2**63))):
        with pytest.raises(ValueError, match=f"row 0, column 0: {item} is not a value of"):
            read(item, "s8")


def test_unsigned_integers_are_words(read):
    assert read(np.uint8(200), "s8") == read(np.uint64(200), "s8") == -56
    assert read(np.uint16(0x4000), "bf16") == read(np.uint32(0x40), "e4m3") == 2
    with pytest.raises(ValueError, match="does not fit"):
        read(np.uint16(256), "s8")


def test_a_float_type_refuses_signed_integers(read):
    for item, format in ((np.int64(2), "bf16"), (np.int16(2), "bf16"), (np.int8(2), "e4m3")):
        with pytest.raises(ValueError, match=f"holds {item.dtype}: give the values of"):
            read(item, format)


def test_the_rule_holds_for_c_scales_and_other_widths():
    ones = np.ones((1, 1))
    with pytest.raises(ValueError, match="C holds int32"):
        tcgen05.gemm(ones, ones, np.int32([1]), op="bf16")
    with pytest.raises(ValueError, match="scale_a holds int64"):
        tcgen05.gemm(ones, ones, op="mxfp8", scale_a=[[2]])
    with pytest.raises(ValueError, match="-1 is not a value of u8"):
        tcgen05.gemm(np.int8([[-1]]), ones, op="u8")
    assert (
        by_tosa(np.uint16([[0xFFFF]]), ones, "i16") == by_tosa(np.int8([[-1]]), ones, "i16") == -1
    )
    with pytest.raises(ValueError, match="does not fit a word of i16"):
        by_tosa(np.uint32([[0x10000]]), ones, "i16")


def test_metadata_and_packed_bytes_can_only_be_words():
    assert tcgen05.mma([2.0, 3], [1.0, 10, 100, 1000], op="bf16", metadata=[[0b1101]]) == 3020
    assert tcgen05.mma(np.uint8([0xA2]).view(np.int8), [1.0, 3], op="e2m1", packed=True) == -2


def test_lists_in_pto_follow_a_type():
    assert pto.execute("tmatmul", [[2]], [[-3]], a_type="s8").d == -6
