"""mma and gemm. Small integers sum exactly on a tensor core, so NumPy gives what to expect."""

import dataclasses

import ml_dtypes
import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn, float8_e8m0fnu
from numpy.testing import assert_allclose, assert_array_equal

import tcgen05


def small(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(np.float32)


A, B = small(3, 64), small(64, 5)


def scales(blocks, dtype):
    return {"scale_a": np.full((3, blocks), 2, dtype), "scale_b": np.full((5, blocks), 4, dtype)}


@pytest.mark.parametrize(
    ("a_dtype", "b_dtype", "options", "name"),
    [
        (np.float16, np.float16, {}, "f16.f16.f16.f32"),
        (bfloat16, bfloat16, {}, "f16.bf16.bf16.f32"),
        (ml_dtypes.float8_e5m2, ml_dtypes.float6_e2m3fn, {}, "f8f6f4.e5m2.e2m3.f32"),
        (ml_dtypes.float6_e3m2fn, float4_e2m1fn, {"d_type": "f16"}, "f8f6f4.e3m2.e2m1.f16"),
        (np.int8, np.int8, {"saturate": True}, "i8.s8.s8.s32.sat"),
        (ml_dtypes.int4, ml_dtypes.int4, {"arch": "sm_80"}, "i4.s4.s4.s32"),
        (np.float32, np.float64, {"kind": "tf32"}, "tf32.tf32.tf32.f32"),
        (np.float64, np.float32, {"a_type": "e4m3"}, "f8f6f4.e4m3.e4m3.f32"),
        (bfloat16, bfloat16, {"a_type": "e4m3"}, "f8f6f4.e4m3.e4m3.f32"),
        (np.float32, float4_e2m1fn, {"a_type": "e4m3"}, "f8f6f4.e4m3.e2m1.f32"),
        (float8_e4m3fn, float8_e4m3fn, scales(2, float8_e8m0fnu), "mxfp8"),
        (float4_e2m1fn, float4_e2m1fn, scales(4, float8_e4m3fn), "nvfp4"),
        (
            float4_e2m1fn,
            float4_e2m1fn,
            scales(4, float8_e8m0fnu),
            "mxf4nvf4.e2m1.e2m1.f32.ue8m0.4x",
        ),
        (float4_e2m1fn, float4_e2m1fn, scales(2, float8_e8m0fnu) | {"kind": "mxf4"}, "mxfp4"),
    ],
)
def test_the_arrays_give_the_operation(a_dtype, b_dtype, options, name):
    a, b = A.astype(a_dtype), B.astype(b_dtype)
    expected = A @ B * (8 if "scale_a" in options else 1)
    assert_array_equal(tcgen05.mma(a, b, **options), expected)
    assert tcgen05.gemm_report(a, b, **options).operation == tcgen05.parse_operation(name)


def test_a_float16_c_makes_mma_but_not_gemm_accumulate_in_f16():
    a, b, c = (np.array(x, np.float16) for x in ([1], [1], 2048))
    assert_array_equal(tcgen05.mma(a, b, c), np.float16(2048), strict=True)
    assert_array_equal(tcgen05.gemm(a, b, c), np.float32(2049), strict=True)


@pytest.mark.parametrize("c", [0, 1.5, -np.inf])
def test_c_may_be_a_number_that_needs_no_rounding(c):
    assert_array_equal(tcgen05.mma(A.astype(bfloat16), B.astype(bfloat16), c), A @ B + c)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_cut_to_tf32_unless_rounding_is_asked_for(dtype):
    a, b = dtype([1 + 3 * 2**-12]), dtype([1])
    assert tcgen05.mma(a, b, op="tf32") == tcgen05.gemm(a, b, op="tf32") == 1
    assert tcgen05.gemm(a, b, op="tf32", tf32_rounding="nearest_even") == 1 + 2**-10


def test_raw_words_take_a_named_format():
    a, b = np.uint8([0x38, 0x40]), np.uint8([0x40, 0x44])  # 1, 2 and 2, 3 in e4m3.
    assert tcgen05.mma(a, b, op="e4m3") == tcgen05.mma(a, b, a_type="e4m3") == 8
    assert tcgen05.mma(a, b) == 0x38 * 0x40 + 0x40 * 0x44


def test_targets_and_datapaths():
    a, b = np.array([448, 2**-6], float8_e4m3fn), np.ones(2, float8_e4m3fn)
    hopper = {"arch": "sm_90", "instruction": "wgmma"}
    wider = {"fraction_bits": 14, "result_bits": 14}
    path = tcgen05.datapath("e4m3", **hopper)
    assert tcgen05.mma(a, b) == 448 + 2**-6
    assert tcgen05.mma(a, b, **hopper) == tcgen05.mma(a, b, datapath=path) == 448
    assert tcgen05.mma(a, b, **hopper, datapath=wider) == 448 + 2**-6
    assert tcgen05.gemm(a, b, datapath=dataclasses.replace(path, **wider)) == 448 + 2**-6
    assert tcgen05.mma(a, b, **hopper, datapath={"alignment": "up"}) == 448 + 2**-5
    assert tcgen05.mma(a, b, datapath={"min_exponent": 40}) == 0
    assert tcgen05.mma(a, b, datapath={"min_exponent": None}) == 448 + 2**-6


def test_instruction_k_and_c_shift():
    ones = np.ones(16, np.float16)
    halves = {"instruction_k": 8, "c_shift": 1}
    with pytest.warns(RuntimeWarning, match="no device has confirmed c_shift") as caught:
        assert tcgen05.mma(ones, ones, np.float32(64), **halves, datapath={}) == 28
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="instruction_k is 8"):
        tcgen05.mma(ones, ones, **halves)


def test_sparse_products():
    a = tcgen05.prune("bf16", A)
    values, metadata = tcgen05.compress("bf16", a)
    assert_array_equal(tcgen05.mma(values, B.astype(bfloat16), metadata=metadata), a @ B)
    assert_array_equal(tcgen05.gemm(a, B, op="bf16", sparse=True), a @ B)


def test_the_steps_after_the_tensor_core():
    bias = small(5)
    d = tcgen05.gemm(A, B, bias, op="e4m3", alpha=0.3, out_type="bf16")
    assert_array_equal(d, (np.float32(0.3) * (A @ B) + bias).astype(bfloat16), strict=True)
    d = tcgen05.gemm(A.astype(np.int8), B.astype(np.int8), alpha=0.5)
    assert_array_equal(d, A @ B / 2, strict=True)
    assert_array_equal(tcgen05.gemm(A, B, bias, op="e4m3", relu=True), np.maximum(A @ B + bias, 0))


def test_the_report_shows_what_restarts_win_back():
    a, b = np.zeros(64), np.ones(64)
    a[0], a[32] = 448, 2**-6
    hopper = {"op": "e4m3", "arch": "sm_90", "instruction": "wgmma"}
    error = tcgen05.gemm_report(a, b, **hopper).error
    own, nothing = (2**-6, 0, 0, 2**-6, 448 + 2**-6, 0), (0, 0, 0)
    assert dataclasses.astuple(error) == (*own, own, *[nothing] * 4)
    report = tcgen05.gemm_report(a, b, **hopper, restart_k=32, engine="reference")
    assert (report.d, report.error.largest, report.engine) == (448 + 2**-6, 0, "reference")


@pytest.mark.parametrize("layout", ["row_major", "interleaved"])
def test_an_nvfp4_checkpoint_layer_goes_in_as_it_is_stored(layout):
    rng = np.random.default_rng(3)
    n, k = 130, 96
    weight = rng.integers(0, 256, (n, k // 2), np.uint8)
    weight_scale = rng.uniform(1, 448, (n, k // 16)).astype(float8_e4m3fn)
    weight_scale_2 = np.array(1.3e-4, np.float32)
    x = small(2, 7, k)
    x[..., ::16] = 6  # Then quantisation loses nothing.

    codes = np.stack([weight & 15, weight >> 4], -1).reshape(n, k).view(float4_e2m1fn)
    w = codes.astype(float) * weight_scale.astype(float).repeat(16, 1) * weight_scale_2
    if layout == "interleaved":
        weight_scale = tcgen05.interleave_scales(weight_scale).ravel()
    d = tcgen05.gemm(
        x,
        weight,
        op="nvfp4",
        packed=True,
        b_transposed=True,
        scale_b=weight_scale,
        scale_layout=layout,
        tensor_scale_b=weight_scale_2,
    )
    assert_allclose(d, x @ w.T, rtol=1e-6)


def test_neither_threads_nor_engines_change_a_bit():
    a, b = np.random.default_rng(4).standard_normal((2, 200, 200)).astype(bfloat16)
    expected = tcgen05.mma(a, b, engine="reference", threads=1)
    for engine in tcgen05.engines():
        assert_array_equal(tcgen05.mma(a, b, engine=engine, threads=3), expected)


def test_named_datapaths_and_targets_have_a_standing():
    units = {unit.name: unit for unit in tcgen05.named_datapaths()}
    assert (units["x86"].standing, units["x86"].inputs) == ("measured", ("bf16",))
    assert units["cdna3"].standing == "from another model"
    assert tcgen05.standing().standing == "measured"
    assert tcgen05.standing("sm_103")[:2] == ("B300", "assumed")


def test_operations_and_their_sizes():
    assert len(set(tcgen05.operations())) == 182
    assert tcgen05.targets()[0] == ("sm_100", "tcgen05")
    op = tcgen05.parse_operation("NVFP4.sp")
    assert str(op) == "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp"
    assert (op.instruction_k, op.scale_block_k) == (128, 32)
    assert (op.stored_k(256), op.scale_blocks(256), op.metadata_words(256)) == (128, 8, 4)


FP4 = {"a": A.astype(float4_e2m1fn), "b": B.astype(float4_e2m1fn)}
WORDS = {"a": np.ones((3, 64), np.uint32), "b": np.ones((64, 5), np.uint32)}


@pytest.mark.parametrize("function", [tcgen05.mma, tcgen05.gemm])
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"a": A}, TypeError, "a holds float32 values.*name their format"),
        ({"b": B.tolist()}, TypeError, "b holds float64 values.*b_type"),
        ({"c": 0.1}, TypeError, "c holds float64 values.*d_type='f32'"),
        (WORDS, TypeError, "a holds uint32 raw words"),
        (WORDS | {"op": "f16", "b": WORDS["b"] << 16}, ValueError, "B, row 0, column 0: 0x10000"),
        ({"a": A.astype(int)}, TypeError, "a holds int64 numbers.*op='s8'"),
        ({"op": "int8"}, ValueError, "op is 'int8': write 's8'"),
        ({"a_type": np.float64}, ValueError, "a_type is float64, which is not a format"),
        ({"arch": "H100"}, ValueError, "write arch='sm_90', instruction='wgmma'"),
        ({"a": A[None], "op": "bf16", "arch": "sm_70"}, ValueError, "does not have.*[^)]$"),
        ({"scales": 1}, TypeError, r"^(mma|gemm)\(\) got an unexpected keyword"),
        (WORDS | {"op": "e2m1", "a": 16 * WORDS["a"]}, ValueError, "A, row 0, column 0: 0x10"),
        ({"a": [[1, 2], [3]]}, ValueError, "a is ragged"),
        ({"a": [2**70]}, ValueError, "a holds an integer that is too large"),
        ({"a": [-1, 2**63]}, ValueError, "a holds an integer that is too large"),
        ({"c": tcgen05.quantise("mxfp8", A)}, TypeError, "c is a Quantised: pass its parts"),
        ({"a": np.uint8([0x21]).view(ml_dtypes.float4_e2m1fn)}, ValueError, "a is float4.*packed"),
        ({"a": None}, TypeError, "a has dtype object"),
        ({"b": "text"}, TypeError, "b has dtype"),
        ({"b": B > 0}, TypeError, "b has dtype bool"),
        ({"b": B + 1j}, TypeError, "b has dtype complex"),
        ({"b": B.astype(ml_dtypes.float8_e4m3)}, TypeError, "b has dtype float8_e4m3,"),
        ({"b": np.ma.masked_less(B, 0)}, ValueError, "b has masked"),
        ({"a": np.float16(1)}, ValueError, "a is a scalar"),
        ({"b": B.astype(bfloat16).T}, ValueError, "K is 64 in A and 5 in B"),
        ({"b": B.astype(bfloat16)[:0]}, ValueError, "K is 64 in A and 0 in B"),
        ({"b": B.astype(np.float16)}, ValueError, "b_type"),
        ({"c": small(4)}, ValueError, "C is 1 x 4"),
        ({"a": small(2, 3, 64), "c": small(4, 3, 5), "op": "f16"}, ValueError, r"c has \(4,\)"),
        (FP4 | scales(2, float8_e8m0fnu), ValueError, "mxf8f6f4.* and mxf4.*: pass kind"),
        (FP4 | scales(3, float8_e4m3fn), ValueError, "scale_a is 3 x 3"),
        (FP4 | scales(4, np.uint8), TypeError, "scale_a holds uint8"),
        (scales(2, np.uint8), ValueError, "scale_a is given"),
        ({"packed": True}, ValueError, "packed is set"),
        ({"op": "bf17"}, ValueError, "unknown operation"),
        ({"op": 7}, TypeError, "op must be a string"),
        ({"op": "bf16", "d_type": "f16"}, TypeError, "op cannot be used together with d_type"),
        ({"kind": "fp4"}, ValueError, "unknown kind"),
        ({"arch": "sm_70"}, ValueError, "sm_70 mma does not have"),
        ({"arch": 90}, TypeError, "arch must be a string"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"threads": 1.5}, TypeError, "threads must be an integer"),
        ({"engine": "gpu"}, ValueError, "engine"),
        ({"scale_layout": "swizzled"}, ValueError, "scale_layout"),
        ({"datapath": {"bits": 3}}, ValueError, 'datapath: unknown key "bits"'),
        ({"datapath": {"fraction_bits": 99}}, ValueError, "fraction_bits"),
        ({"datapath": {"rounding": "even"}}, ValueError, "rounding"),
        ({"datapath": tcgen05.datapath("nvfp4")}, ValueError, "group_size"),
        ({"out": [0]}, TypeError, "out must be"),
        ({"out": np.empty((3, 5))}, TypeError, "out has dtype float64"),
        ({"out": small(5, 3)}, ValueError, "out has shape"),
        ({"out": np.broadcast_to(np.float32(0), (3, 5))}, ValueError, "out is read-only"),
    ],
)
def test_refusals_name_the_argument(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(**{"a": A.astype(bfloat16), "b": B.astype(bfloat16)} | arguments)


@pytest.mark.parametrize(("op", "missing"), [("nvfp4", "scale_a"), ("bf16.sp", "metadata")])
def test_mma_neither_quantises_nor_compresses(op, missing):
    with pytest.raises(ValueError, match=f"{missing} is missing"):
        tcgen05.mma(A, B, op=op)


def test_errors_in_the_data_of_a_batch_have_their_place():
    with pytest.raises(
        ValueError, match=r"^A is not sparse enough in row 0.*at \[0\] in the batch"
    ):
        tcgen05.gemm(np.ones((2, 1, 64)), B, op="bf16", sparse=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a", r"^A, row 2, column 5: 0x100 .*\(at \[1, 0\] in the batch\)$"),
        ("scale_a", r"^scale_a, row 2, column 1: 0x100 .*\(at \[1, 0\] in the batch\)$"),
        ("metadata", r"^metadata: the metadata nibble of row 2, chunk 8 .*\(at \[1, 0\] in the"),
        ("b", r"^B, row 2, column 1: 0x100 (?!.*batch)"),
    ],
)
def test_a_stacked_batch_reports_the_row_of_its_own_matrix(name, message):
    arrays = {
        "a": np.zeros((2, 2, 3, 64), np.uint16),
        "b": np.zeros((128, 5), np.uint16),
        "scale_a": np.zeros((2, 2, 3, 2), np.uint16),
        "scale_b": np.zeros((5, 2), np.uint16),
        "metadata": np.full((2, 2, 3, 4), 0x44444444, np.uint32),
    }
    arrays[name][{"a": (1, 0, 2, 5), "b": (2, 1)}.get(name, (1, 0, 2, 1))] = 0x100
    with pytest.raises(ValueError, match=message):
        tcgen05.mma(**arrays, op="mxfp8")


@pytest.mark.parametrize("a_shape", [(0, 3, 64), (3, 64), (64,)])
def test_an_empty_batch_still_checks_its_arguments(a_shape):
    a, b = small(*a_shape), small(0, 64, 5)
    assert_array_equal(tcgen05.gemm(a, b, op="nvfp4"), a @ b, strict=True)
    with pytest.raises(ValueError, match="fraction_bits"):
        tcgen05.gemm(a, b, op="bf16", datapath={"fraction_bits": 99})
    with pytest.raises(ValueError, match="K is 64 in A and 32 in B"):
        tcgen05.gemm(a, b[:, :32], op="bf16")


def test_a_float_bias_needs_no_name_where_it_is_exact():
    a, b, bias = A.astype(np.int8), B.astype(np.int8), np.float32([0.25, 1, 2, 3, 4])
    assert_array_equal(tcgen05.gemm(a, b, bias, alpha=0.5), A @ B / 2 + bias, strict=True)
    assert np.isnan(tcgen05.mma(A.astype(bfloat16), B.astype(bfloat16), np.nan)).all()
    with pytest.raises(TypeError, match="c holds float64"):
        tcgen05.mma(a, b, 1e30)


def test_without_k_the_other_arguments_count_as_ever():
    a, b = A[:, :0], B[:0]
    d = tcgen05.gemm(a, b, 0.1, op="f16.f16.f16.f16", out_type="f32")
    assert_array_equal(d, np.full((3, 5), np.float16(0.1), np.float32), strict=True)
    for operation in tcgen05.operations():
        assert (tcgen05.gemm(a, b, 2.0, op=operation) == 2).all()
    with pytest.raises(ValueError, match="C holds int64"):
        tcgen05.mma(a, b, 1, op="bf16")
    with pytest.raises(ValueError, match="out_type is e2m1"):
        tcgen05.gemm(a, b, op="bf16", out_type="e2m1")
    with pytest.raises(ValueError, match="does not have"):
        tcgen05.mma(a, b, op="bf16", arch="sm_70")
    with pytest.raises(ValueError, match="K is 0"):
        tcgen05.gemm_report(a, b, op="bf16")
    with pytest.raises(ValueError, match="c_shift is set"):
        tcgen05.mma(a, b, 8.0, op="bf16", c_shift=1)


@pytest.mark.parametrize("no", [0, None, np.False_])
def test_packed_takes_any_false_value(no):
    assert_array_equal(tcgen05.mma(A, B, op="bf16", packed=no), A @ B)
