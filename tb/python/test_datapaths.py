"""Datapaths as dicts, names and `Datapath`s. Each expected word is worked out by hand."""

import dataclasses

import numpy as np
import pytest
from ml_dtypes import bfloat16

import tcgen05


def word(a, b=None, **options):
    b = np.ones(len(a)) if b is None else b
    d = tcgen05.mma(np.array(a, bfloat16), np.array(b, bfloat16), **options)
    return np.asarray(d).view(np.uint32).item()


def nan_of(datapath):
    return word([np.inf], [0], datapath=datapath)


def test_a_name_a_dict_and_a_whole_datapath_agree():
    x86 = tcgen05.datapath("bf16", like="x86")
    assert (x86.summation, x86.sticky, x86.guard_bits) == ("serial", False, None)
    for given in ("X86", {"like": "x86"}, x86, dataclasses.asdict(x86)):
        assert nan_of(given) == 0xFFC00000
    assert nan_of(dataclasses.replace(x86, nan_word=0x7FC00001)) == 0x7FC00001
    assert nan_of({"like": "x86", "nan_word": "0x7FC00002"}) == 0x7FC00002


def test_each_operation_may_have_its_own():
    listed = {"operations": {"bf16": tcgen05.datapath("bf16", like="x86"), "f16": "cvfpu"}}
    assert nan_of(listed) == 0xFFC00000
    assert nan_of(tcgen05.read_config({"datapath": listed})["datapath"]) == 0xFFC00000
    with pytest.raises(ValueError, match="does not list"):
        nan_of({"operations": {"f16": "cvfpu"}})


def test_a_step_may_outlast_the_instruction():
    halves = [1, 2**-24, *[0] * 14, 2**-24]
    long_step = {"datapath": {"step_length": np.int64(32)}}
    assert word(halves, **long_step) == 0x3F800001
    assert word(halves, datapath=tcgen05.read_config(long_step)["datapath"]) == 0x3F800001
    old = tcgen05.read_config({"version": 1, **long_step})["datapath"]
    assert word(halves, datapath=old) == 0x3F800000


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("z80", "cdna3"),
        ({"sticky": "perhaps"}, "true or false"),
        ({"nan_word": 0x7F800000}, "an f32 NaN"),
        ({"summation": 1}, "window, exact, serial or tree"),
    ],
)
def test_a_bad_value_is_refused_with_the_good_ones(given, message):
    with pytest.raises(ValueError, match=message):
        nan_of(given)
