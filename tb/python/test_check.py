"""The comparison policy. The words are worked by hand."""

import numpy as np
import pytest

import tcgen05
from tcgen05 import LetThrough

# 1 x B + C is NaN, 0, 1, the smallest subnormal, and 2.
A = np.float16([[1]])
B = np.float16([[np.nan, 1, 1, 0, 2]])
C = np.float32([[0, -1, 0, 2.0**-149, 0]])
DESIGN = np.uint32([[0x7FC00000, 0x80000000, 0x3F800002, 0x00800000, 0x40000000]])


def test_check_is_bit_exact_by_default():
    result = tcgen05.check(A, B, C, actual=DESIGN)
    assert not result
    assert (result.words, result.mismatches, result.let_through.total) == (5, 4, 0)
    assert result.causes == {"nan_word": 1, "zero_sign": 1, "other": 1, "subnormal_c": 1}
    assert "1 of 1 with a subnormal C" in str(result)
    assert tcgen05.check(A, B, C, actual=tcgen05.mma(A, B, C))
    assert tcgen05.check(A[0], B[:, 4], actual=np.float32(2))


def test_check_counts_what_it_lets_through():
    policy = {"any_nan": True, "either_zero": True, "ulps": 2}
    for waive in ("subnormal_c", ["overflow", "subnormal_c"]):
        result = tcgen05.check(A, B, C, actual=DESIGN.view(np.float32), **policy, waive=waive)
        assert result
        assert result.let_through == LetThrough(1, 1, 1, 1)
        assert "0 mismatches, 4 let through" in str(result)


def test_compare_takes_the_policy_without_waivers():
    found = tcgen05.compare(tcgen05.mma(A, B, C), DESIGN, any_nan=True, either_zero=True, ulps=2)
    assert (found.mismatches, found.position) == (1, (0, 3))
    assert found.let_through == LetThrough(1, 1, 1, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"waive": "tiny"}, ValueError, "subnormal_c"),
        ({"ulps": -1}, ValueError, "ulps is -1"),
        ({"any_nan": "no"}, TypeError, "any_nan must be"),
        ({"actual": DESIGN.T}, ValueError, r"actual has shape \(5, 1\)"),
        ({"actual": DESIGN.astype(np.float64)}, TypeError, "actual has dtype float64"),
    ],
)
def test_check_refuses(options, error, message):
    with pytest.raises(error, match=message):
        tcgen05.check(A, B, C, **{"actual": DESIGN} | options)
