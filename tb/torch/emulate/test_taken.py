"""The products that tcgen05.torch takes, against direct calls of gemm and sums done by hand."""

import math
import weakref

import numpy as np
import pytest
import torch
from networks import GRAD_MODES, Net, direct, through
from torch import nn
from torch.nn import functional

import tcgen05
from tcgen05 import _torch_products
from tcgen05.torch import emulate

E4M3 = torch.float8_e4m3fn


@pytest.fixture
def quantised(monkeypatch):
    """The shapes of the matrices that were quantised for the cache."""
    shapes = []

    def counting(op, values, **keywords):
        shapes.append(tuple(values.shape))
        return tcgen05.quantise(op, values, **keywords)

    monkeypatch.setattr(_torch_products, "quantise", counting)
    return shapes


def test_sums_done_by_hand():
    # bf16 rounds 1 + 2^-9 to 1, so the sum is 2 where PyTorch has 2 + 2^-9.
    a, b = torch.tensor([[1 + 2**-9, 1]]), torch.ones(2, 1)
    with emulate("bf16") as run:
        assert (a @ b).item() == 2
        assert torch.addmm(torch.tensor([3.0]), a, b, alpha=5, beta=7).item() == 31
        assert torch.addmm(torch.tensor([math.nan]), a, b, beta=0).item() == 2
    assert run.layers[0].largest_error == 2**-9
    assert run.layers[0].error == pytest.approx(1 / 1025)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, 1 + 2**-16),
        ({"datapath": {"fraction_bits": 13}}, 1),
        ({"config": {"datapath.fraction_bits": 13}}, 1),
        ({"preset": "h100"}, 1),
        ({"arch": "sm_90", "instruction": "wgmma"}, 1),
    ],
)
def test_a_13_bit_accumulator_drops_a_small_product(keywords, expected):
    a = torch.tensor([[1, 2**-8]])
    with emulate("e5m2", recipe="cast", **keywords):
        assert (a @ a.T).item() == expected


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
@pytest.mark.parametrize(
    "keywords",
    [
        {"op": "bf16"},
        {"op": "tf32", "tf32_rounding": "nearest_away"},
        {"op": "e4m3", "recipe": "per_tensor", "restart_k": 128},
        {"op": "e4m3", "recipe": "per_row"},
        {"op": "e4m3", "recipe": "per_block"},
        {"op": "mxfp8", "scale_rounding": "up"},
        {"op": "nvfp4"},
    ],
)
def test_a_linear_layer_equals_gemm(grad_mode, keywords):
    layer, x = nn.Linear(300, 130), torch.randn(2, 3, 300)
    with grad_mode(), emulate(**keywords) as run:
        d = layer(x)
    assert torch.equal(d, through(layer, x.flatten(0, 1), **keywords).view(2, 3, 130))
    (row,) = run.layers
    assert (row.name, row.m, row.n, row.k, row.batch, row.calls) == ("Linear", 6, 130, 300, 1, 1)
    assert row.operation == tcgen05.parse_operation(keywords["op"]).name
    assert (row.recipe, row.weights) == (keywords.get("recipe"), "b")
    assert row.scale_rounding == keywords.get("scale_rounding")
    native = layer(x)
    assert row.error == pytest.approx(((d - native).norm() / native.norm()).item(), rel=1e-3)
    assert not run.skipped


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
def test_every_spelling_of_a_product(grad_mode):
    a, b, c = torch.randn(3, 4, 32), torch.randn(3, 32, 5), torch.randn(3, 4, 5)
    strided = torch.randn(4, 3, 32).transpose(0, 1)
    plain = torch.stack([direct(*each) for each in zip(a, b, strict=True)])
    added = torch.stack([direct(*each) for each in zip(a, b, c, strict=True)])
    shared = direct(strided.flatten(0, 1), b[0]).view(3, 4, 5)
    summed = direct(torch.cat(list(a), 1), torch.cat(list(b)), c[0])
    with grad_mode(), emulate("nvfp4") as run:
        pairs = [
            (torch.addbmm(c[0], a, b), summed),
            (c[0].clone().addbmm_(a, b), summed),
            (functional.grouped_mm(a, b.mT.contiguous().mT), plain),
            (a @ b, plain),
            (torch.einsum("bik,bkj->bij", a, b), plain),
            (torch.tensordot(a[0], b[0], 1), plain[0]),
            (torch.baddbmm(c, a, b), added),
            (c.clone().baddbmm_(a, b), added),
            (c[0].clone().addmm_(a[0], b[0]), added[0]),
            (torch.mm(a[0], b[0], out=torch.empty(0)), plain[0]),
            (torch.matmul(a, b, out=torch.empty(0)), plain),
            (functional.linear(a[0], b[0].T, out=torch.empty(0)), plain[0]),
            (functional.linear(strided, b[0].T), shared),
        ]
    assert [torch.equal(*pair) for pair in pairs] == [True] * len(pairs)
    assert sum(row.calls for row in run.layers) == len(pairs)
    assert all(0.02 < row.error < 0.3 for row in run.layers)
    assert not run.skipped


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_the_result_has_the_models_dtype(dtype):
    layer, x = nn.Linear(64, 8).to(dtype), torch.randn(4, 64).to(dtype)
    with emulate("mxfp8"):
        d = layer(x)
    assert d.dtype == dtype
    assert torch.equal(d, direct(x, layer.weight.T, layer.bias.float(), op="mxfp8").to(dtype))


def test_plain_fp8_is_scaled_and_a_refusal_names_its_layer():
    net, x = Net(), 1e6 * torch.randn(4, 64)
    with emulate("e4m3") as run:
        assert net(x).isfinite().all()
    assert all(row.recipe == "per_row" and row.error < 0.1 for row in run.layers)
    assert "per_row" in str(run)
    with pytest.raises(ValueError, match=r"addmm in blocks\.0\.0: "), emulate("f16"):
        net(x)


def test_a_mask_is_no_error_but_a_new_nan_is():
    a, mask = torch.ones(1, 2, 2), torch.tensor([0, -math.inf])
    with emulate("e4m3", recipe="cast") as run:
        torch.baddbmm(mask, a, a)
        with pytest.warns(RuntimeWarning, match=r"mm in \(no module\): A: .* became NaN"):
            torch.mm(1000 * a[0], a[0])
        torch.mm(1000 * a[0], a[0])  # Once is enough.
    assert run.layers[0].error == 0
    assert math.isnan(run.layers[1].error)
    assert math.isnan(run.layers[1].largest_error)


def test_scaled_mm_keeps_its_own_types_and_scales():
    a, b = torch.ones(2, 256).to(E4M3), torch.ones(3, 256).to(E4M3).T
    two, bias = torch.tensor(2.0), torch.tensor([1.0, 2, 3])
    rows, columns = torch.tensor([[1.0], [2]]), torch.tensor([[1.0, 3, 5]])
    blocks = torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[1.0], [10]])
    fours = torch.full((1024,), 129, dtype=torch.uint8).view(torch.float8_e8m0fnu)
    threes = torch.full((3, 32), 0x55, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    halves = torch.full((512,), 0.5).to(E4M3)
    with emulate("bf16") as run:
        results = [
            torch._scaled_mm(*arguments, out_dtype=torch.float32).tolist()
            for arguments in [
                (a, b, two, two, bias),
                (a, b, rows, columns),
                (a, b, *blocks),
                (a, b, fours, fours),
                (threes[:2], threes.T, halves, halves),
            ]
        ]
        with pytest.warns(RuntimeWarning, match="clipped"):
            assert torch._scaled_mm(a, b, two, two).float().tolist() == [[448] * 3] * 2
    assert results == [
        [[1025, 1026, 1027]] * 2,
        [[256, 768, 1280], [512, 1536, 2560]],
        [[128 * 21] * 3, [128 * 43] * 3],
        [[256 * 16] * 3] * 2,
        [[64 * 9 / 4] * 3] * 2,
    ]
    assert [row.recipe for row in run.layers[:5]] == [
        "per_tensor",
        "per_row",
        "per_block",
        None,
        None,
    ]
    assert (run.layers[4].operation, run.layers[4].k) == (tcgen05.parse_operation("nvfp4").name, 64)
    assert run.layers[0].error == 0


def test_functional_scaled_mm_has_the_recipe_that_it_names():
    kinds, tiles = functional.ScalingType, functional.SwizzleType.SWIZZLE_32_4_4
    fp8 = torch.ones(2, 256).to(E4M3), torch.ones(2, 256).to(E4M3).T
    threes = torch.full((2, 32), 0x55, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    two, rows = torch.tensor([2.0]), torch.tensor([[1.0], [2]])
    blocks, padded = torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[1.0], [10], [99], [99]])
    fours = torch.full((1024,), 129, dtype=torch.uint8).view(torch.float8_e8m0fnu)
    levels = [torch.full((512,), 0.5).to(E4M3), two], [kinds.BlockWise1x16, kinds.TensorWise]
    by_block, mx = (blocks, kinds.BlockWise1x128), (fours, kinds.BlockWise1x32)
    cases = [
        ((*fp8, two, kinds.TensorWise, two, kinds.TensorWise), [[1024] * 2] * 2),
        ((*fp8, rows, kinds.RowWise, 3 * rows.T, kinds.RowWise), [[768, 1536], [1536, 3072]]),
        ((*fp8, *by_block, *by_block), [[128 * 5, 128 * 11], [128 * 11, 128 * 25]]),
        ((*fp8, *by_block, padded, kinds.BlockWise128x128), [[128 * 21] * 2, [128 * 43] * 2]),
        ((*fp8, *mx, *mx, tiles, tiles), [[256 * 16] * 2] * 2),
        ((threes, threes.T, *levels, *levels, tiles, tiles), [[64 * 9] * 2] * 2),
    ]
    for arguments, expected in cases:
        with emulate() as run:
            assert functional.scaled_mm(*arguments, output_dtype=torch.float32).tolist() == expected
        (row,) = run.layers
        assert not row.error


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
def test_experts_are_one_launch_with_a_product_for_each(grad_mode, quantised):
    x, experts = torch.randn(12, 64), nn.Parameter(torch.randn(3, 16, 64))
    ends = torch.tensor([3, 3, 10], dtype=torch.int32)  # One has no rows, and two rows are spare.
    with grad_mode(), emulate("nvfp4") as run:
        for _ in range(2):
            d = functional.grouped_mm(x, experts.mT, offs=ends)
    assert torch.equal(d[:3], direct(x[:3], experts[0].T))
    assert torch.equal(d[3:10], direct(x[3:10], experts[2].T))
    (row,) = run.layers
    assert (row.m, row.n, row.k, row.batch, row.calls) == (5, 16, 64, 2, 2)
    assert 0.02 < row.error < 0.3
    assert quantised == [(16, 64)] * 2


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
def test_weights_are_quantised_once(grad_mode, quantised):
    with grad_mode():
        first, tied = nn.Linear(64, 32, bias=False), nn.Linear(64, 32, bias=False)
        tied.weight, x = first.weight, torch.randn(4, 64)
        views = [first.weight[:16], first.weight[16:], first.weight[::2]]
        with emulate("nvfp4"):
            for _ in range(3):
                results = [first(x), tied(x), *(x @ view.T for view in views)]
    assert quantised == [(32, 64)] + [(16, 64)] * 3
    for d, weight in zip(results, [first.weight] * 2 + views, strict=True):
        assert torch.equal(d, direct(x, weight.T))


def test_weights_on_the_left_are_kept_too(quantised):
    weight, x = nn.Parameter(torch.randn(32, 64)), torch.randn(64, 4)
    with emulate("e4m3", recipe="per_block") as run:
        d = [weight @ x, weight @ x][1]
    assert (quantised, run.layers[0].weights) == ([(32, 64)], "a")
    assert torch.equal(d, direct(weight, x, op="e4m3", recipe="per_block"))


@pytest.mark.parametrize("grad_mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "change",
    [
        lambda weight: weight.mul_(3),
        lambda weight: weight.data[3].copy_(weight[3].roll(2)),  # Its checksum stays.
        lambda weight: torch._foreach_neg_([weight]),
        lambda weight: np.copyto(weight.detach().numpy()[5], 1),
        lambda weight: setattr(weight, "data", torch.randn(32, 64)),
    ],
)
def test_a_changed_weight_is_quantised_again(grad_mode, change):
    with grad_mode():
        layer, x = nn.Linear(64, 32), torch.randn(4, 64)
        with emulate("nvfp4"):
            before = layer(x)
            change(layer.weight)
            after = layer(x)
    assert not torch.equal(before, after)
    assert torch.equal(after, through(layer, x))


def test_freed_weights_are_neither_kept_nor_mistaken():
    x, values = torch.randn(4, 64), torch.randn(32, 64)
    results = []
    with emulate("nvfp4"):
        for shift in range(0, 16, 2):  # The same checksums, and often the same address.
            weight = values.roll(shift, 1)
            results.append(x @ weight.T)
            memory = weakref.ref(weight.untyped_storage())
            del weight
            assert memory() is None
    for index, d in enumerate(results):
        assert torch.equal(d, direct(x, values.roll(2 * index, 1).T))
