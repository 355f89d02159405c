"""Encoding, quantisation, sparsity and comparison, with ml_dtypes and NumPy as the oracles."""

from dataclasses import astuple

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tcgen05

FLOATS = {
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "ue4m3": ml_dtypes.float8_e4m3fn,
    "ue8m0": ml_dtypes.float8_e8m0fnu,
}


def every_code(name):
    dtype = np.dtype(FLOATS[name])
    bits = 7 if name == "ue4m3" else ml_dtypes.finfo(dtype).bits
    return np.arange(2**bits, dtype=f"u{dtype.itemsize}")


def as_f64(array):
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)


def assert_same_values(actual, expected):
    """Any NaN equals any other, but the two zeros differ."""
    actual, expected = as_f64(actual), as_f64(expected)
    assert_array_equal(actual, expected, strict=True)
    numbers = ~np.isnan(expected)
    assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


@pytest.mark.parametrize("name", FLOATS)
def test_every_code_decodes_as_in_ml_dtypes(name):
    words = every_code(name)
    typed = words.view(FLOATS[name])
    assert_same_values(tcgen05.decode(name, words), typed)
    assert_same_values(tcgen05.decode(name, typed), typed)


@pytest.mark.parametrize("name", FLOATS)
def test_every_code_and_tie_and_their_neighbours_encode_as_in_ml_dtypes(name):
    if name == "ue8m0" and np.lib.NumpyVersion(ml_dtypes.__version__) < "0.7.0":
        pytest.skip("ml_dtypes 0.5 rounds ties and float32's subnormals otherwise than 0.7")
    values = as_f64(every_code(name).view(FLOATS[name]))
    values = np.unique(values[np.isfinite(values)])
    beyond = 2 * values[-1] - values[-2]
    steps = np.append(values, beyond)
    ties = (steps[:-1] + steps[1:]) / 2
    with np.errstate(over="ignore"):
        # In float32, which holds the ties, because ml_dtypes 0.5 rounds a float64 twice.
        points = np.concatenate([steps, ties, [np.inf]]).astype(np.float32)
        points = np.concatenate([points, np.nextafter(points, 0), np.nextafter(points, np.inf)])
        if not name.startswith("u"):
            points = np.concatenate([points, -points])
        expected = points.astype(FLOATS[name])
    for source in (points, points.astype(np.float64)):
        encoded = tcgen05.encode(name, source)
        assert encoded.dtype == FLOATS[name]
        assert_same_values(encoded, expected)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("u4", ml_dtypes.uint4), ("s4", ml_dtypes.int4), ("u8", np.uint8), ("s8", np.int8)],
)
def test_every_integer_goes_there_and_back(name, dtype):
    values = np.arange(ml_dtypes.iinfo(dtype).min, ml_dtypes.iinfo(dtype).max + 1)
    encoded = tcgen05.encode(name, values)
    assert encoded.dtype == dtype
    assert_array_equal(encoded.astype(int), values)
    assert_array_equal(tcgen05.decode(name, values.astype(dtype)), values)


def test_encode_rounds_once_and_saturates_on_request():
    assert tcgen05.encode("bf16", 1 + 2**-8 + 2**-40) == 1 + 2**-7
    assert tcgen05.encode("tf32", [1 + 2**-11, 1 + 3 * 2**-11]).tolist() == [1, 1 + 2**-9]
    assert tcgen05.encode("e4m3", [1e9, -np.inf], overflow="saturate").tolist() == [448, -448]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3), (2, 3, 4)])
def test_encode_and_decode_keep_any_shape(shape):
    values = np.full(shape, 1.5)
    assert_array_equal(tcgen05.decode("e2m1", tcgen05.encode("e2m1", values)), values, strict=True)


def test_mx_quantisation_follows_the_ocp_rule():
    x = np.random.default_rng(1).standard_normal((2, 3, 64), np.float32)
    elements, scales, tensor_scale = tcgen05.quantise(tcgen05.BlockFormat("e2m3"), x)
    blocks = x.reshape(2, 3, 2, 32)
    expected = 2 ** (np.floor(np.log2(abs(blocks).max(-1))) - 2)
    assert_same_values(scales, expected)
    assert_same_values(
        elements, (blocks / expected[..., None]).astype(FLOATS["e2m3"]).reshape(x.shape)
    )
    assert (elements.dtype, scales.dtype, tensor_scale) == (FLOATS["e2m3"], FLOATS["ue8m0"], None)


def test_nvfp4_quantisation_has_two_levels():
    elements, scales, tensor_scale = tcgen05.quantise("nvfp4", [1344] * 16 + [-3, 1.5])
    assert tensor_scale == 0.5
    assert scales.tolist() == [448, 1]
    assert elements.tolist() == [6] * 16 + [-6, 3]
    assert tcgen05.quantise("nvfp4", [12], tensor_scale=2).scales.tolist() == [1]


def test_pack_puts_the_first_element_in_the_low_nibble():
    elements = np.array([[0.5, -6, 1, 2]], FLOATS["e2m1"])
    assert tcgen05.pack(elements).tolist() == [[0xF1, 0x42]]
    assert_array_equal(tcgen05.unpack("e2m1", tcgen05.pack(elements)), elements, strict=True)
    assert tcgen05.unpack("s4", tcgen05.pack([15, 7])).tolist() == [-1, 7]


@pytest.mark.parametrize("batch", [(), (2,), (0,)])
def test_interleaved_scales_are_tiles_of_128_by_4(batch):
    scales = np.random.default_rng(2).integers(1, 127, (*batch, 130, 5), np.uint8)
    padded = np.zeros((*batch, 256, 8), np.uint8)
    padded[..., :130, :5] = scales
    tiles = np.einsum("...tqrcb->...tcrqb", padded.reshape(*batch, 2, 4, 32, 2, 4))
    stored = tcgen05.interleave_scales(scales.view(FLOATS["e4m3"]))
    assert stored.dtype == FLOATS["e4m3"]
    assert_array_equal(stored.view(np.uint8), tiles.reshape(padded.shape), strict=True)
    assert_array_equal(tcgen05.deinterleave_scales(stored, 130, 5).view(np.uint8), scales)


@pytest.mark.parametrize(
    ("op", "dtype", "pruned"),
    [
        ("bf16", np.float32, [0, -4, 0, 3, 6, 0, 0, -2]),
        ("s8", np.int8, [0, -4, 0, 3, 6, 0, 0, -2]),
        ("s4", ml_dtypes.int4, [1, -4, 0, 0, 6, 1, 0, 0]),
        ("tf32", np.float64, [0, -4, 0, 3, 6, 0, 0, -2]),
        ("mxfp4", FLOATS["e2m1"], [1, -4, 0, 0, 6, 1, 0, 0]),
    ],
)
def test_prune_compress_and_expand(op, dtype, pruned):
    a = tcgen05.prune(op, np.array([[[1, -4, 1, 3, 6, 1, 0, -2]]] * 2).astype(dtype))
    assert a.dtype == dtype
    assert a.tolist() == [[pruned]] * 2
    values, metadata = tcgen05.compress(op, a)
    assert values.tolist() == [[[x for x in pruned if x]]] * 2
    assert tcgen05.expand(op, values, metadata, arch="sm_120").tolist() == [[pruned]] * 2


def test_compare_finds_the_worst_word():
    d = np.ones((2, 3, 4), np.float32)
    none = (0, 0, 0, 0)  # Nothing is let through.
    assert astuple(tcgen05.compare(d, d)) == (0, 0, 0, 0, None, none)
    got = d.copy()
    got[0, 0, 1] = np.nan
    got[0, 2, 0] += 2**-23
    got[1, 1, 3] += 5 * 2**-23
    assert tcgen05.compare(d, d)
    assert not tcgen05.compare(d, got)
    assert astuple(tcgen05.compare(d, got)) == (3, 1, 5, 6 / 23, (1, 1, 3), none)
    assert tcgen05.compare(d.view(np.uint32), got) == tcgen05.compare(d, got)
    found = tcgen05.compare([0, 0x3C00], [0x8000, 0x3C02], format="f16")
    assert astuple(found) == (2, 0, 2, 1, (1,), none)
    assert astuple(tcgen05.compare(np.int32(-2), np.uint32(3))) == (1, 0, 5, 5, (), none)


def test_decode_says_that_ue4m3_has_no_sign():
    for words in ([0xB8], tcgen05.encode("e4m3", [-1])):
        with pytest.warns(RuntimeWarning, match="ignores their sign"):
            assert tcgen05.decode("ue4m3", words) == 1


def test_prune_takes_signed_integers_as_numbers():
    assert tcgen05.prune("bf16", [1, -4, 2, 3]).tolist() == [0, -4, 0, 3]


F32 = np.ones(4, np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tcgen05.encode("fp8", 1), ValueError, "format is 'fp8'"),
        (lambda: tcgen05.encode("s8", [128]), ValueError, "values"),
        (lambda: tcgen05.encode("e2m1", [np.nan]), ValueError, "values"),
        (lambda: tcgen05.encode("f16", 1, overflow="clip"), ValueError, "overflow"),
        (lambda: tcgen05.decode("e2m1", [16]), ValueError, "words.*does not fit"),
        (lambda: tcgen05.decode("f16", [-1]), ValueError, "words.*does not fit"),
        (lambda: tcgen05.decode("f16", F32), TypeError, "words has dtype float32"),
        (lambda: tcgen05.quantise("bf16", F32, recipe="per_row"), ValueError, "range of f32"),
        (lambda: tcgen05.quantise(("e2m3", "ue8m0", 32), F32), TypeError, "format must be"),
        (lambda: tcgen05.encode("bf16", 2**60 + 2**52 + 1), ValueError, "values holds an integer"),
        (lambda: tcgen05.unpack("e2m1", [256]), ValueError, "packed holds a word outside"),
        (lambda: tcgen05.unpack("e2m1", F32.astype(FLOATS["e2m1"])), TypeError, "packed has dtype"),
        (lambda: tcgen05.compare([1.0], [1.0]), TypeError, "expected has dtype float64.*encode"),
        (lambda: tcgen05.pack([1, 2, 3]), ValueError, "elements has 3"),
        (lambda: tcgen05.pack([1, 16]), ValueError, "elements holds"),
        (lambda: tcgen05.interleave_scales(F32), TypeError, "scales has dtype"),
        (lambda: tcgen05.compress("bf16", F32), ValueError, "not sparse enough"),
        (lambda: tcgen05.compress("bf16", [0, 0, 1, 2]), ValueError, "a holds int64"),
        (lambda: tcgen05.compare(F32, F32[:3]), ValueError, "actual has"),
        (lambda: tcgen05.compare(F32, F32.astype(float)), TypeError, "actual has dtype float64"),
        (lambda: tcgen05.compare([1], [1]), TypeError, "pass format"),
    ],
)
def test_refusals_name_the_argument(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_lists_serve_as_bytes():
    assert tcgen05.unpack("u4", [0x21, 0xF0]).tolist() == [1, 2, 0, 15]
    assert tcgen05.pack([]).shape == tcgen05.unpack("e2m1", []).shape == (0,)
    stored = tcgen05.interleave_scales([[127, 200]])
    assert stored.dtype == np.uint8
    assert tcgen05.deinterleave_scales(stored.tolist(), 1, 2).tolist() == [[127, 200]]


def test_large_exact_integers_are_values():
    assert float(tcgen05.encode("bf16", 2**60 + 2**52 + 2**8)) == 2**60 + 2**53
