"""Conversions that are refused by default, the ways on, and batches against one B."""

import numpy as np
import pytest
from ml_dtypes import float8_e4m3fn
from numpy.testing import assert_array_equal

import tcgen05
import tcgen05_model

RNG = np.random.default_rng(0)
X, W = np.float32(RNG.standard_normal((32, 256))), np.float32(RNG.standard_normal((256, 24)))


@pytest.mark.parametrize("function", [tcgen05.gemm, tcgen05.mma, tcgen05.explain])
@pytest.mark.parametrize(("factor", "cause"), [(1e-4, "B underflows"), (500, "B overflows")])
def test_every_entry_point_refuses_a_lossy_cast(function, factor, cause):
    with pytest.raises(ValueError, match=f'{cause} e4m3.*"per_tensor".*"cast"'):
        function(X, W * factor, op="e4m3")


def test_compress_refuses_it_too():
    with pytest.raises(ValueError, match="a underflows e4m3"):
        tcgen05.compress("e4m3", tcgen05.prune("e4m3", X * 1e-4))


def test_per_tensor_equals_scaling_in_numpy():
    x, w = X * 500, W * 1e-4
    scale_x, scale_w = (np.abs(each).max() / np.float32(448) for each in (x, w))
    sums = tcgen05.mma((x / scale_x).astype(float8_e4m3fn), (w / scale_w).astype(float8_e4m3fn))
    d = tcgen05.gemm(x, w, op="e4m3", recipe="per_tensor")
    assert_array_equal(d, sums * (scale_x * scale_w))
    assert tcgen05.gemm(x, w, np.float32(0.5), op="s8", recipe="per_tensor").dtype == np.float32


def test_the_report_gives_the_loss_that_gemm_refuses():
    with pytest.warns(RuntimeWarning, match="B underflows"):
        error = tcgen05.gemm_report(X, W * 1e-4, op="e4m3").error
    exact = np.abs(np.float64(X) @ np.float64(W * 1e-4))
    assert error.total.largest == pytest.approx(exact.max())
    assert error.total.mean == pytest.approx(exact.mean())
    assert error.b.flushed == W.size


def test_an_output_that_is_clipped_is_counted():
    with pytest.warns(RuntimeWarning, match="D: 1 of its 1 values"):
        report = tcgen05.gemm_report([[400.0, 400]], [[400.0], [1]], op="e4m3", out_type="e4m3")
    assert (report.d, report.error.d.clipped) == (448, 1)


@pytest.mark.parametrize("options", [{"op": "nvfp4"}, {"op": "e4m3", "recipe": "per_tensor"}])
@pytest.mark.parametrize("b", [W, W[None], np.broadcast_to(W, (2, 256, 24)), W[:, 0]])
@pytest.mark.parametrize("c_shape", [(), (24,), (8, 1), (2, 1, 1, 24)])
def test_a_batch_against_one_b_is_one_product(options, b, c_shape):
    c = np.float32(RNG.standard_normal(c_shape))
    whole_c = np.broadcast_to(c, (2, 2, 8, 24))
    expected = tcgen05.gemm(
        X,
        W if b.ndim > 1 else W[:, :1],
        whole_c.reshape(32, 24)[:, : 24 if b.ndim > 1 else 1],
        **options,
    )
    d = tcgen05.gemm(X.reshape(2, 2, 8, 256), b, c if b.ndim > 1 else whole_c[..., 0], **options)
    assert d.shape == (X.reshape(2, 2, 8, 256) @ b).shape
    assert_array_equal(d.reshape(expected.shape), expected)


def test_a_batch_against_one_b_has_one_report():
    report = tcgen05.gemm_report(X.reshape(4, 8, 256), W, op="nvfp4", restart_k=None)
    assert report.tensor_scale_a == np.abs(X).max() / np.float32(6 * 448)
    assert report.d.shape == (4, 8, 24)


def test_fp8_on_sm_90_names_its_instruction():
    calls = [
        lambda: tcgen05.gemm(X, W, op="e4m3", arch="sm_90"),
        lambda: tcgen05.datapath("e4m3", "sm_90"),
        lambda: next(iter(tcgen05.generate("e5m2", 1, arch="sm_90"))),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"wgmma.* or mma"):
            call()
    assert tcgen05.gemm(X, W, op="bf16", arch="sm_90").shape == (32, 24)


def test_the_drop_in_keeps_the_phrases_that_programs_test_for():
    with pytest.raises(ValueError, match="illegal sparse selector 0x7"):
        tcgen05_model.sparse_active_indices("e4m3", 32, 0x77777777)
    with pytest.raises(ValueError, match="scale_vec::4X"):
        tcgen05_model.make_model("e2m1", scaling="ue4m3", scale_vec=2)


def test_only_gemm_minds_an_overflow_of_the_accumulator():
    one, top = np.int8([[1]]), np.int32(2**31 - 1)
    assert tcgen05.mma(one, one, top) == -(2**31)
    with pytest.raises(ValueError, match="wrapped around"):
        tcgen05.gemm(one, one, top)
    large = np.float16([[256]])
    assert tcgen05.mma(large, large, d_type="f16") == np.inf
    with pytest.warns(RuntimeWarning, match="f16 accumulator overflowed"):
        tcgen05.gemm(large, large, d_type="f16")
