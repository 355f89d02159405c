"""`Coverage` and `corner_bins`, on operands whose bins follow from the arithmetic's rules."""

import ml_dtypes
import numpy as np
import pytest

import tcgen05

# 1 - 1 + 2^-25: F = 25 just keeps the last term, and F = 24 just loses it.
A = np.array([[1, -1, 2**-25], [1, 1, 0]], ml_dtypes.bfloat16)
B = np.ones((3, 1), ml_dtypes.bfloat16)


def near_the_limit(k):
    """Two words: one meets the limit of s32, and one passes it."""
    c = np.int32([[2**31 - 1 - k, 2**31 - k]])
    return np.ones((1, k), np.uint8), np.ones((k, 2), np.uint8), c


def test_the_bins_of_a_word():
    assert tcgen05.corner_bins(A, B) == ["edge_kept", "nearly_cancelled"]
    assert tcgen05.corner_bins(A, B, row=1) == ["carry"]
    assert tcgen05.corner_bins(A, B, arch="sm_80") == ["edge_lost", "cancelled"]


def test_datapaths_stay_apart():
    coverage = tcgen05.Coverage()
    coverage.add(A, B)
    coverage.add(A, B, datapath={"fraction_bits": 24})
    report = coverage.report()
    reached = {x.arithmetic: {k for k, v in x.bins.items() if v} for x in report.operations}
    assert reached == {
        "sm_100 tcgen05": {"edge_kept", "nearly_cancelled", "carry"},
        "sm_100 tcgen05, own datapath fraction_bits=24": {"edge_lost", "cancelled", "carry"},
    }
    assert report.operations[0].operation == tcgen05.parse_operation("bf16")
    assert len(report.unexercised["sm_100", "tcgen05"]) == 181


def test_runs_merge_into_one_verdict(tmp_path):
    shallow, deep = tcgen05.Coverage(), tcgen05.Coverage(words_per_tile=1)
    assert not shallow.report()
    shallow.add(*near_the_limit(2))
    assert not shallow.report()
    assert shallow.report().operations[0].missed == ["full_depth"]
    assert shallow.report(waive="full_depth")
    shallow.save(tmp_path / "run.json")

    deep.add(*near_the_limit(32))
    assert "a sample of 1 of their 2 words" in str(deep.report())
    assert not deep.report()
    deep.load(tmp_path / "run.json")
    assert deep.report(require=[tcgen05.parse_operation("u8")])
    assert not deep.report(require="all")
    shallow.merge(deep)
    assert shallow.report().operations[0].vectors == 3


@pytest.mark.parametrize("op", ["nvfp4.sp", "s8.sat"])
def test_generated_vectors_go_in_as_they_are(op):
    coverage = tcgen05.Coverage()
    for v in tcgen05.generate(op):
        coverage.add(
            v.a, v.b, v.c, op=op, scale_a=v.scale_a, scale_b=v.scale_b, metadata=v.metadata
        )
    assert coverage.report(), coverage.report()


def test_bad_arguments_count_nothing(tmp_path):
    coverage = tcgen05.Coverage()
    with pytest.raises(ValueError, match="not a batch"):
        coverage.add(np.stack([A, A]), np.stack([B, B]))
    with pytest.raises(ValueError, match="cannot read"):
        coverage.load(tmp_path / "absent.json")
    with pytest.raises(ValueError, match="unknown bin 'tye'"):
        coverage.report(waive=["tye"])
    with pytest.raises(TypeError, match="must be a Coverage"):
        coverage.merge("run.json")
    with pytest.raises(ValueError, match="words_per_tile is 0"):
        tcgen05.Coverage(0)
    assert coverage.report().operations == []
