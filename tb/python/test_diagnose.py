"""`diagnose`, on designs that NumPy computes."""

import numpy as np
import pytest

import tcgen05


def chain(v):
    """f32 additions in order. A product of two f16 is exact in f32."""
    a, b = (each.view(np.float16).astype(np.float32).ravel() for each in (v.a, v.b))
    total = v.c.view(np.float32)[0, 0]
    with np.errstate(invalid="ignore"):
        for product in a * b:
            total += product
    return np.float32("nan") if np.isnan(total) else total


def test_it_finds_a_chain_of_additions():
    vectors = list(tcgen05.generate("f16", 500))
    found = tcgen05.diagnose("f16", vectors, map(chain, vectors))
    assert (found.fits, found.unexplained, found.datapath.rounding) == (True, 0, "nearest_even")
    assert "NaN is 7fc00000" in str(found)
    assert tcgen05.read_config(found.config)
    for v in [*tcgen05.generate("f16", 200, seed=2), *found.deciding_vectors]:
        d = tcgen05.mma(v.a, v.b, v.c, op="f16", datapath=found.datapath)
        assert d.tobytes() == chain(v).tobytes()


def test_no_rule_fits_results_in_another_order():
    vectors = list(tcgen05.generate("mxfp8.sp", 30))
    assert tcgen05.diagnose("mxfp8.sp", vectors, [v.d for v in vectors]).mismatches == 0
    found = tcgen05.diagnose("mxfp8.sp", vectors, [v.d for v in reversed(vectors)])
    assert (found.fits, found.datapath, found.config) == (False, None, None)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([0], "2 vectors, but 1 results"),
        ([0, 0.5], r"results\[1\] must be raw words or f32"),
        ([0, -1], "without a sign"),
        ([0, [0, 0]], "has the shape"),
    ],
)
def test_it_refuses_unusable_results(results, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tcgen05.diagnose("f16", tcgen05.generate("f16", 2), results)
