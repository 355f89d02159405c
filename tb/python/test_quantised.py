"""The scaling recipes, a `Quantised` as an operand, and dtypes as types."""

import copy
import pickle

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from numpy.testing import assert_array_equal

import tcgen05
from tcgen05 import BlockFormat, gemm, quantise

RNG = np.random.default_rng(0)
#: W is N x K. Neither N nor K is a whole number of 128 x 128 blocks.
X, W = RNG.standard_normal((6, 320), np.float32), RNG.standard_normal((130, 320), np.float32)
SETTINGS = [
    ("bf16", {}),
    ("tf32", {}),
    ("e4m3", {"recipe": "cast"}),
    ("e4m3", {"recipe": "per_tensor"}),
    ("e4m3", {"recipe": "per_row"}),
    ("s8", {"recipe": "per_row"}),
    ("f8f6f4.e5m2.e4m3.f32", {"recipe": "per_block"}),
    ("mxfp8", {}),
    ("mxfp4", {"scale_rounding": "up"}),
    ("mxf8f6f4.e4m3.e2m1.f32.ue8m0.1x", {}),
    ("nvfp4", {}),
]


def torch_dtype(name):
    """Enough of a torch.dtype, for tests that run without PyTorch."""
    return type("dtype", (), {"__module__": "torch", "__repr__": lambda _: f"torch.{name}"})()


def spread(scales, block_shape, shape):
    rows, depth = block_shape
    return np.float64(scales).repeat(rows, 0).repeat(depth, 1)[: shape[0], : shape[1]]


@pytest.mark.parametrize(("op", "options"), SETTINGS)
def test_a_quantised_brings_all_that_the_call_would_say(op, options):
    x, w = quantise(op, X, **options), quantise(op, W, operand="b", **options)
    expected = gemm(X, W.T, op=op, **options)
    for a, b in ((X, w), (x, W.T), (x, w), (x, pickle.loads(pickle.dumps(w)))):
        assert_array_equal(gemm(a, b), expected, strict=True)
    assert_array_equal(gemm(X, w, op=op, b_transposed=True, **options), expected)
    report = tcgen05.gemm_report(X, w)
    assert report.operation == w.operation == tcgen05.parse_operation(op)
    assert (report.recipe, report.scale_rounding) == (options.get("recipe"), w.scale_rounding)


@pytest.mark.parametrize(("op", "options"), SETTINGS)
def test_dequantise_multiplies_the_three_items(op, options):
    q = quantise(op, W, operand="b", **options)
    elements, scales, tensor_scale = q
    expected = tcgen05.decode(q.element_type, elements) * (tensor_scale or 1)
    if scales is not None:
        expected *= spread(scales, q.block_shape, W.shape)
    assert_array_equal(tcgen05.dequantise(q), np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("recipe", "operand", "block"),
    [("per_row", "a", (1, 320)), ("per_block", "a", (1, 128)), ("per_block", "b", (128, 128))],
)
def test_f32_scales_are_amax_over_448(recipe, operand, block):
    q = quantise("e4m3", W, recipe=recipe, operand=operand)
    rows, depth = block
    amax = [
        [abs(W[i : i + rows, k : k + depth]).max() for k in range(0, 320, depth)]
        for i in range(0, 130, rows)
    ]
    assert (q.recipe, q.scale_type, q.block_shape, q.tensor_scale) == (recipe, "f32", block, None)
    assert_array_equal(q.scales, np.float32(amax) / np.float32(448), strict=True)
    expected = (W / np.float32(spread(q.scales, block, W.shape))).astype(float8_e4m3fn)
    assert_array_equal(q.elements, expected, strict=True)


def test_ready_fp8_goes_in_with_its_f32_scales():
    """Small integers and powers of two, so that every step is exact."""
    a, w = (RNG.integers(-4, 5, x.shape).astype(float8_e4m3fn) for x in (X, W))

    def powers(*shape):
        return np.float32(2.0 ** RNG.integers(-2, 3, shape))

    of_a, of_w = powers(6, 1), powers(1, 130)
    expected = np.float64(a) @ np.float64(w).T * of_a * of_w
    for scale_b in (of_w, of_w.T):
        assert_array_equal(gemm(a, w.T, scale_a=of_a, scale_b=scale_b, recipe="per_row"), expected)
    with pytest.raises(TypeError, match="per_row"):
        gemm(a, w.T, scale_a=of_a, scale_b=of_w)

    of_a, of_w = powers(6, 3), powers(2, 3)  # As DeepSeek's weight_scale_inv.
    left = np.float64(a) * spread(of_a, (1, 128), X.shape)
    right = np.float64(w) * spread(of_w, (128, 128), W.shape)
    d = gemm(a, w, b_transposed=True, scale_a=of_a, scale_b=of_w, recipe="per_block")
    assert_array_equal(d, left @ right.T)


def test_scales_for_128_rows_stay_with_their_matrix_in_a_batch():
    a = np.ones((2, 100, 128), float8_e4m3fn)
    scales = {"scale_a": np.float32([[[1]], [[2]]]), "scale_b": np.float32([[1]])}
    d = gemm(a, a[0].T, recipe="per_block", **scales)
    assert [set(each.flat) for each in d] == [{128}, {256}]


def test_rounding_up_clips_nothing():
    down, up = (quantise("mxfp8", [500.0], scale_rounding=rule) for rule in (None, "up"))
    assert (down.scale_rounding, tcgen05.dequantise(down)) == ("down", 448)
    assert (up.scale_rounding, tcgen05.dequantise(up)) == ("up", 512)


@pytest.mark.parametrize(
    ("rounding", "steps"),
    [("toward_zero", [0, 1]), ("nearest_even", [0, 2]), ("nearest_away", [1, 2])],
)
def test_tf32_ties(rounding, steps):
    ties = np.float32([[1 + 2**-11], [1 + 3 * 2**-11]])
    report = tcgen05.gemm_report(ties, [1.0], op="tf32", tf32_rounding=rounding)
    assert ((report.d - 1) * 2**10).tolist() == steps
    assert (report.tf32_rounding, report.restart_k) == (rounding, 0)


@pytest.mark.parametrize(
    ("op", "options"), [("mxfp8", {}), ("bf16", {}), ("e4m3", {"recipe": "per_block"})]
)
def test_batches_and_vectors(op, options):
    x, w = X.reshape(2, 3, 320), RNG.standard_normal((2, 128, 320), np.float32)
    every = slice(None)
    for of_x, of_w in ((every, every), (every, 0), (0, every), ((0, 0), 1), (1, (0, 0))):
        a, b = x[of_x], w[of_w]
        expected = gemm(a, b.swapaxes(-1, -2) if b.ndim > 1 else b, op=op, **options)
        d = gemm(quantise(op, a, **options), quantise(op, b, operand="b", **options))
        assert_array_equal(d, expected, strict=True)
    # C alone gives the batch its first axis.
    c, b = np.zeros((2, 1, 1, 1), np.float32), quantise(op, W, operand="b", **options)
    assert_array_equal(gemm(quantise(op, x, **options), b, c), gemm(x, b, c), strict=True)
    assert gemm(quantise(op, x[:0], **options), b).shape == (0, 3, 130)


def test_the_other_operand_keeps_a_format_that_fits():
    w = quantise("e4m3", W, recipe="per_tensor")
    for x, a_type in ((X.astype(bfloat16), "e4m3"), (X.astype(float8_e5m2), "e5m2")):
        assert tcgen05.gemm_report(x, w, tensor_scale_a=1).operation.a_type == a_type
    mixed = tcgen05.gemm_report(quantise("mxfp8", X), quantise("mxfp4", W)).operation
    assert mixed.name == "mxf8f6f4.e4m3.e2m1.f32.ue8m0.1x"
    in_blocks = quantise(BlockFormat("e2m1", "ue4m3", 16), W)
    assert_array_equal(gemm(X, in_blocks), gemm(X, W.T, op="nvfp4"))


def test_the_tensor_core_alone_takes_one_without_f32_scales():
    x, w = quantise("mxfp8", X), quantise("mxfp8", W)
    d = tcgen05.mma(x.elements, w.elements.T, scale_a=x.scales, scale_b=w.scales)
    assert_array_equal(tcgen05.mma(x, w), d)
    assert tcgen05.explain(x, w, row=1, column=2).word == d.view(np.uint32)[1, 2]
    assert tcgen05.check(x, w, actual=d)
    for op, options in (("nvfp4", {}), ("e4m3", {"recipe": "per_row"})):
        with pytest.raises(ValueError, match="only gemm applies"):
            tcgen05.mma(quantise(op, X, **options), quantise(op, W, **options))


def test_it_is_a_tuple_whose_arrays_gemm_reads_in_place():
    q = quantise("nvfp4", W)
    assert isinstance(q, tuple)
    assert (len(q), q[2]) == (3, q.tensor_scale)
    twin = copy.deepcopy(q)
    q.elements[5] = 0
    assert not gemm(X, q)[:, 5].any()
    assert gemm(X, twin)[:, 5].all()
    assert (twin.operation, twin.block_shape) == (q.operation, (1, 16))
    with pytest.raises(AttributeError):
        q.recipe = "cast"
    scales, expected = q.scales, q.scales.copy()
    del q
    quantise("nvfp4", -2 * W[::-1])  # It would reuse memory that had been freed.
    assert_array_equal(scales, expected)


MX, ROWS = quantise("mxfp8", W, scale_rounding="up"), quantise("e4m3", W, recipe="per_row")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gemm(X, MX, op="nvfp4"), ValueError, "B was quantised to e4m3"),
        (lambda: gemm(X, MX, op="e4m3"), ValueError, "B was quantised with"),
        (lambda: gemm(X, MX, scale_rounding="down"), ValueError, "up.*down|down.*up"),
        (lambda: gemm(X, ROWS, recipe="per_block"), ValueError, "per_row"),
        (lambda: gemm(quantise("e4m3", X, recipe="per_tensor"), ROWS), ValueError, "per_row"),
        (lambda: gemm(quantise("e4m3", X), MX), ValueError, "was quantised"),
        (lambda: gemm(X, quantise("tf32", W), tf32_rounding="nearest_even"), ValueError, "is cut"),
        (lambda: gemm(X, MX, scale_b=MX.scales), TypeError, "scale_b cannot be given"),
        (lambda: gemm(X, MX, tensor_scale_b=2), TypeError, "tensor_scale_b cannot be given"),
        (lambda: gemm(X, MX._replace(tensor_scale=2)), TypeError, "quantise did not make"),
        (lambda: gemm(X, quantise(BlockFormat("e2m1"), W)), ValueError, "pass kind"),
        (lambda: gemm(X[:, :64], MX), ValueError, "K is 64 in A and 320 in B"),
        (lambda: tcgen05.dequantise(W), TypeError, "must be a Quantised"),
        (lambda: quantise("e4m3", W * 1e-4), ValueError, "underflows e4m3"),
        (lambda: quantise("nvfp4", W, recipe="per_row"), ValueError, "block scales of its own"),
        (lambda: quantise(BlockFormat(), W, recipe="per_row"), ValueError, "of its own"),
        (lambda: quantise("nvfp4", W, scale_rounding="up"), ValueError, "ue8m0"),
        (lambda: quantise("e4m3", W, scale_rounding="up"), ValueError, "ue8m0"),
        (lambda: quantise("e4m3", W, operand="c"), ValueError, "operand is 'c'"),
        (
            lambda: quantise("e4m3", W.reshape(2, 65, 320), recipe="per_block", operand="b"),
            ValueError,
            "span two of its matrices",
        ),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("dtype_of", [torch_dtype, np.dtype, lambda name: np.dtype(name).type])
def test_dtypes_serve_as_types(dtype_of):
    fp8, fp4, half = map(dtype_of, ("float8_e4m3fn", "float4_e2m1fn", "bfloat16"))
    expected = gemm(X, W.T, op="e4m3", out_type="bf16")
    for named in ({"op": fp8}, {"a_type": fp8, "d_type": dtype_of("float32")}):
        assert_array_equal(gemm(X, W.T, **named, out_type=half), expected, strict=True)
    assert quantise(fp8, X, recipe="per_row").element_type == "e4m3"
    assert quantise(BlockFormat(fp4, fp8, 16), X).scale_type == "ue4m3"
    assert tcgen05.decode(half, tcgen05.encode(half, 1.5)) == 1.5
    assert tcgen05.unpack(fp4, [0x21]).tolist() == [0.5, 1]
    tiles = [tcgen05.TensorMap(X, (2, 32), element=x)._encode(256) for x in (half, "bf16")]
    assert tiles[0] == tiles[1]
    timings = [tcgen05.gemm_timing(x, 64, 64, 64, out_type=x) for x in (half, "bf16")]
    assert timings[0] == timings[1]
    assert tcgen05.pto.encode(half, 1.0) == 0x3F80
    a = np.ones((16, 16))
    assert tcgen05.pto.execute("tmatmul", a, a, a_type=half).d[0, 0] == 16
    assert tcgen05.tosa.matmul_t(a[None], a[None], a_type=half, b_type=half).output[0, 0, 0] == 16
    with pytest.raises(ValueError, match="float8_e4m3fnuz, which is not a format"):
        quantise(dtype_of("float8_e4m3fnuz"), X)


@pytest.mark.parametrize(("op", "recipe"), [("nvfp4", None), ("e4m3", "per_tensor")])
@pytest.mark.parametrize(("scale", "loss"), [(1e-9, "is clipped"), (1e9, "underflows")])
def test_quantise_refuses_a_tensor_scale_that_gemm_would(op, recipe, scale, loss):
    with pytest.raises(ValueError, match=f"{loss}.*give its reciprocal"):
        quantise(op, X, recipe=recipe, tensor_scale=scale)


def test_cast_accepts_a_tensor_scale_that_saturates():
    elements = quantise("nvfp4", X, recipe="cast", tensor_scale=1e-12).elements
    assert_array_equal(elements.astype(np.float32), 6 * np.sign(X))


@pytest.mark.parametrize("op", ["mxfp8", "nvfp4"])
def test_elements_without_their_block_scales_are_refused(op):
    with pytest.raises(ValueError, match=r"B holds ready .* needs their scales in scale_b"):
        gemm(X, quantise(op, W).elements.T, op=op)


def test_per_row_refuses_a_sum_that_overflows_between_its_scales():
    big, small = np.full((1, 32), 2.0**120, np.float32), np.full((32, 1), 2.0**-100, np.float32)
    with pytest.raises(ValueError, match="overflows f32 before B's scale"):
        gemm(big, small, op="e4m3", recipe="per_row")
    assert gemm(small.T, big.T, op="e4m3", recipe="per_row") == pytest.approx(2.0**25, rel=1e-6)


def test_a_forgotten_tensor_scale_is_refused_and_the_report_shows_it():
    elements, scales, _ = quantise("nvfp4", W)
    with pytest.raises(ValueError, match="Give that in tensor_scale_b"):
        gemm(X, elements.T, op="nvfp4", scale_b=scales)
    with pytest.raises(ValueError, match="Give that in tensor_scale_a"):
        gemm(elements, X.T, op="nvfp4", scale_a=scales)
    with pytest.warns(RuntimeWarning, match="tensor_scale_b"):
        report = tcgen05.gemm_report(X, elements.T, op="nvfp4", scale_b=scales)
    assert (report.single_level_a, report.single_level_b) == (False, True)
