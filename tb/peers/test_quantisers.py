"""The quantisers against torchao and NVIDIA's Model Optimizer, word for word.

Where a peer differs, the test says in just which blocks, and what each side has there.
"""

import warnings

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import tcgen05

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # The peers warn of each other's versions and deprecations.
    from modelopt.torch.quantization import qtensor as modelopt
    from torchao.prototype.mx_formats import constants, mx_tensor, nvfp4_tensor
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.quantization import quant_primitives

# NumPy warns of the infinities and NaNs that the tests are about.
pytestmark = pytest.mark.filterwarnings("ignore:(invalid value|overflow) encountered")

#: Each element type in torchao and in ml_dtypes.
TYPES = {
    "e4m3": (torch.float8_e4m3fn, ml_dtypes.float8_e4m3fn),
    "e5m2": (torch.float8_e5m2, ml_dtypes.float8_e5m2),
    "e3m2": (constants.DTYPE_FP6_E3M2, ml_dtypes.float6_e3m2fn),
    "e2m3": (constants.DTYPE_FP6_E2M3, ml_dtypes.float6_e2m3fn),
    "e2m1": (torch.float4_e2m1fn_x2, ml_dtypes.float4_e2m1fn),
}
MODES = {"down": ScaleCalculationMode.FLOOR, "up": ScaleCalculationMode.RCEIL}
#: The recipe, the operand, and the rows and depth of a block.
BLOCKS = [("per_row", "a", 1, 512), ("per_block", "a", 1, 128), ("per_block", "b", 128, 128)]


@pytest.fixture(params=[torch.float32, torch.bfloat16], ids=str)
def source(request):
    return request.param


@pytest.fixture(params=["ordinary", "zero", "tiny", "huge", "not finite"])
def kind(request):
    return request.param


@pytest.fixture
def x(kind, source):
    """384 x 512 normal values. The first 128 rows are of the kind, and the others ordinary."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((384, 512)) * 2.0 ** rng.uniform(-3, 3, (384, 1))
    unit = rng.uniform(-1, 1, (128, 512))
    if kind == "zero":
        values[:128] = 0 * unit  # Both zeros.
    elif kind == "tiny":  # From below f32's subnormals to where every scale is in range.
        values[:128] = unit * 2.0 ** np.linspace(-152, -105, 128)[:, None]
    elif kind == "huge":
        values[:128] = unit * 2.0 ** np.linspace(100, 127.99, 128)[:, None]
    elif kind == "not finite":
        values[0, 5], values[1, 150], values[2, 300] = np.nan, np.inf, -np.inf
    return torch.from_numpy(np.float32(values)).to(source)


def words(array, element_type=None):
    """One byte for each element. The peers pack e2m1."""
    if isinstance(array, np.ndarray):
        return array.view(np.uint8)
    stored = array.view(torch.uint8).numpy()
    if element_type != "e2m1":
        return stored
    return np.stack([stored & 15, stored >> 4], -1).reshape(len(stored), -1)


def rounded(values, element_type):
    """To nearest even with saturation, by ml_dtypes."""
    dtype = TYPES[element_type][1]
    top = float(ml_dtypes.finfo(dtype).max)
    return words(np.float32(np.clip(values, -top, top)).astype(dtype))


def amax(values, rows, depth):
    return abs(values).reshape(len(values) // rows, rows, -1, depth).max((1, 3))


def spread(of_blocks, rows, depth):
    return of_blocks.repeat(rows, 0).repeat(depth, 1)


def assert_equal_at(where, ours, theirs):
    assert_array_equal(ours[where], np.broadcast_to(theirs, ours.shape)[where])


def finite_blocks(q, values, nan_word):
    """The blocks without NaN or infinity. The others must have our NaN scale, and zeros."""
    finite = np.isfinite(amax(values, *q.block_shape))
    assert_equal_at(~finite, words(q.scales), nan_word)
    assert_equal_at(spread(~finite, *q.block_shape), words(q.elements), 0)
    return finite


def missed_by_log2(values, element_type):
    """The MX blocks so little above a step that the peers' f32 logarithm stays on the step."""
    ratio = amax(values, 1, 32) / float(ml_dtypes.finfo(TYPES[element_type][1]).max)
    step = torch.tensor(ratio).float().log2().ceil().double().numpy()
    return (step >= -127) & (ratio > 2**step)


@pytest.mark.parametrize("rule", MODES)
@pytest.mark.parametrize("element_type", TYPES)
def test_mx_against_torchao(x, kind, element_type, rule):
    values = x.double().numpy()
    q = tcgen05.quantise(tcgen05.BlockFormat(element_type), x, scale_rounding=rule)
    scales, elements = mx_tensor.to_mx(x, TYPES[element_type][0], 32, MODES[rule])
    scales, elements = words(scales), words(elements, element_type)
    finite = finite_blocks(q, values, 255)
    missed = missed_by_log2(values, element_type) & (rule == "up")
    assert_equal_at(finite, words(q.scales), scales + missed)
    least = finite & (words(q.scales) == 0)
    assert least.any() == (kind in ("zero", "tiny"))
    assert_equal_at(spread(finite & ~least & ~missed, 1, 32), words(q.elements), elements)

    # Under the scale 2^-127, torchao divides by 2^-126, or by 1 when it rounds up.
    least = spread(least, 1, 32)
    assert_equal_at(least, words(q.elements), rounded(values * 2.0**127, element_type))
    factor = 2.0**126 if rule == "down" else 1
    assert_equal_at(least, elements, rounded(values * factor, element_type))

    # It gives an infinity a finite scale.
    emax = ml_dtypes.finfo(TYPES[element_type][1]).maxexp - 1
    assert_equal_at(np.isinf(amax(values, 1, 32)), scales, 255 - emax if rule == "down" else 254)
    assert_equal_at(np.isnan(amax(values, 1, 32)), scales, 255)


def test_mxfp8_up_against_model_optimizer(x):
    values = x.double().numpy()
    q = tcgen05.quantise("mxfp8", x, scale_rounding="up")
    theirs, scales = modelopt.MXFP8QTensor.quantize(x)
    finite = finite_blocks(q, values, 255)
    missed = missed_by_log2(values, "e4m3")
    assert_equal_at(finite, words(q.scales), words(scales) + missed)
    same = spread(finite & ~missed, 1, 32)
    assert_equal_at(same, words(q.elements), words(theirs._quantized_data))
    assert_equal_at(np.isinf(amax(values, 1, 32)), words(scales), 254)
    assert_equal_at(np.isnan(amax(values, 1, 32)), words(scales), 0)


def test_mxfp4_up_against_model_optimizer(x):
    values = x.double().numpy()
    q = tcgen05.quantise("mxfp4", x, scale_rounding="up")
    theirs, scales = modelopt.MXFP4QTensor.quantize(x, 32)
    finite = finite_blocks(q, values, 255)
    assert_equal_at(finite, words(q.scales), words(scales).reshape(finite.shape))
    # Its ties go toward zero, which is odd at three of them, and it makes every zero -0.
    scaled = values / spread(np.float64(q.scales), 1, 32)
    expected = words(q.elements) - np.isin(abs(scaled), [0.75, 1.75, 3.5])
    expected[np.float32(scaled) == 0] = 8
    assert_equal_at(spread(finite, 1, 32), words(theirs._quantized_data, "e2m1"), expected)


def test_the_peers_logarithm_misses_an_amax_just_above_a_step():
    x = torch.full((1, 32), float(np.nextafter(np.float32(448 * 2**20), np.float32(np.inf))))
    assert words(tcgen05.quantise("mxfp8", x, scale_rounding="up").scales) == 127 + 21
    assert words(mx_tensor.to_mx(x, torch.float8_e4m3fn, 32, MODES["up"])[0]) == 127 + 20
    assert words(modelopt.MXFP8QTensor.quantize(x)[1]) == 127 + 20


def test_nvfp4_against_model_optimizer(x, kind):
    values = x.float().numpy()
    q = tcgen05.quantise("nvfp4", x)
    # One value that is not finite spoils its tensor scale. Ours leaves such values out.
    scale_of = modelopt.NVFP4QTensor.get_weights_scaling_factor_2
    assert scale_of(x).isfinite() == (kind != "not finite")
    tensor_scale = scale_of(x.nan_to_num(0, 0, 0))
    assert q.tensor_scale == tensor_scale
    theirs, scales, _ = modelopt.NVFP4QTensor.quantize(x, 16, None, tensor_scale)
    finite = finite_blocks(q, values, 0x7F)
    assert_equal_at(finite, words(q.scales), words(scales))
    assert_equal_at(np.isinf(amax(values, 1, 16)), scales.float().numpy(), 448)
    # It drops the sign of a quotient that is -0.
    scaled = values / spread(np.float32(q.scales) * np.float32(q.tensor_scale), 1, 16)
    expected = np.where(scaled == 0, 0, words(q.elements))
    assert_equal_at(spread(finite, 1, 16), words(theirs._quantized_data, "e2m1"), expected)


def test_nvfp4_of_nothing_but_zeros():
    x = torch.zeros(1, 16)
    q = tcgen05.quantise("nvfp4", x)
    assert (q.tensor_scale, q.scales, words(q.elements).any()) == (1, 1, False)
    _, scales, tensor_scale = modelopt.NVFP4QTensor.quantize(x, 16)
    assert (tensor_scale, scales.float().isnan()) == (0, True)


def test_nvfp4_against_torchao(x, kind, source):
    values = x.float().numpy()
    q = tcgen05.quantise("nvfp4", x)
    tensor_scale = nvfp4_tensor.per_tensor_amax_to_scale(x.nan_to_num(0, 0, 0).abs().max())
    assert q.tensor_scale == tensor_scale
    scales, elements = nvfp4_tensor.nvfp4_quantize(x, 16, tensor_scale)
    scales, elements = scales.float().numpy(), words(elements, "e2m1")
    finite, t = finite_blocks(q, values, 0x7F), np.float32(q.tensor_scale)

    # Its scales stop at 2^-6, even for zeros. It divides amax in two steps where we take one.
    largest, six = amax(values, 1, 16), np.float32(6)
    small = largest / six / t < 2**-6
    moved = rounded(largest / six / t, "e4m3") != rounded(largest / (six * t), "e4m3")
    assert small.any() == (kind in ("zero", "tiny", "huge"))
    assert_equal_at(small, scales, 2**-6)
    same = finite & ~small & ~moved
    assert_equal_at(same, np.float32(q.scales), scales)

    # It multiplies by a reciprocal where we divide, which moves ties. bf16 has many of those.
    same, block_scales = spread(same, 1, 16), spread(scales, 1, 16)
    assert_equal_at(same, elements, rounded(values * (1 / t / block_scales), "e2m1"))
    assert_equal_at(same, words(q.elements), rounded(values / (block_scales * t), "e2m1"))
    if kind == "ordinary":
        assert (words(q.elements) != elements).any() == (source == torch.bfloat16)


def scale_by_torchao(x, element_type, rows, depth):
    dtype = TYPES[element_type][0]
    scales = quant_primitives._choose_scale_float8(x, [rows, depth], dtype)
    return scales, quant_primitives._quantize_affine_float8(x, scales, dtype)


def scale_by_model_optimizer(x, _, rows, depth):
    theirs, scales = modelopt.FP8QTensor.quantize(x, block_sizes={-2: rows, -1: depth})
    return scales, theirs._quantized_data


@pytest.mark.parametrize(("recipe", "operand", "rows", "depth"), BLOCKS)
@pytest.mark.parametrize(
    ("peer", "element_type"),
    [(scale_by_torchao, "e4m3"), (scale_by_torchao, "e5m2"), (scale_by_model_optimizer, "e4m3")],
)
def test_f32_scales(x, kind, peer, element_type, recipe, operand, rows, depth):
    values = x.float().numpy()
    q = tcgen05.quantise(element_type, x, recipe=recipe, operand=operand)
    scales, elements = peer(x.float(), element_type, rows, depth)
    usable = (scales.isfinite() & (scales > 0)).numpy()
    assert usable[128 // rows :].all()
    assert usable.all() or kind in ("zero", "tiny", "not finite")
    assert_equal_at(usable, q.scales, scales.numpy())
    assert_equal_at(spread(usable, rows, depth), words(q.elements), words(elements))

    # A scale of 0, infinity or NaN spoils their whole block. We keep its finite values, with the
    # scale that they alone would have, or else 1.
    of_finite = peer(x.float().nan_to_num(0, 0, 0), element_type, rows, depth)[0].numpy()
    assert_array_equal(q.scales, np.where(of_finite == 0, 1, of_finite))
    finite = np.isfinite(values)
    expected = rounded(values / spread(q.scales, rows, depth), element_type)
    assert_equal_at(finite, words(q.elements), expected)
    assert not np.isfinite(np.float32(q.elements)[~finite]).any()

    # From bf16 both round the scale to bf16, and we keep f32.
    own = peer(x, element_type, rows, depth)[0].float().numpy()
    ordinary = slice(128 // rows, None)
    assert_array_equal(own[ordinary], torch.tensor(q.scales[ordinary]).to(x.dtype).float())


@pytest.mark.parametrize("out_type", [torch.float32, torch.bfloat16], ids=str)
def test_per_row_against_scaled_mm(out_type):
    """On a CPU it scales before it multiplies, so the scales here are powers of two."""
    torch.manual_seed(0)
    a, w = (torch.randint(-8, 9, (rows, 256)).to(torch.float8_e4m3fn) for rows in (48, 64))
    scale_a, scale_b = (2.0 ** torch.randint(-9, 9, shape) for shape in ((48, 1), (1, 64)))
    theirs = torch._scaled_mm(a, w.T, scale_a, scale_b, out_dtype=out_type)
    ours = tcgen05.gemm(
        a, w.T, scale_a=scale_a, scale_b=scale_b, recipe="per_row", out_type=out_type
    )
    assert tcgen05.compare(theirs, ours)
