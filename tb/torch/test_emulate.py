"""tcgen05.torch, against direct calls of gemm and sums done by hand. It needs PyTorch."""

import contextlib
import csv
import math
import os
import signal
import subprocess
import threading
import warnings
import weakref

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention.flex_attention import flex_attention

import tcgen05
from tcgen05 import _torch_products
from tcgen05.torch import emulate

GRAD_MODES = [contextlib.nullcontext, torch.no_grad, torch.inference_mode]
E4M3 = torch.float8_e4m3fn


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(1)


@pytest.fixture
def quantised(monkeypatch):
    """The shapes of the matrices that were quantised for the cache."""
    shapes = []

    def counting(op, values, **keywords):
        shapes.append(tuple(values.shape))
        return tcgen05.quantise(op, values, **keywords)

    monkeypatch.setattr(_torch_products, "quantise", counting)
    return shapes


def direct(a, b, c=None, op="nvfp4", **keywords):
    """Call it outside `emulate`."""
    if c is not None:
        keywords.setdefault("alpha", 1)
    return torch.from_numpy(tcgen05.gemm(a, b, c, op=op, **keywords))


def through(layer, x, **keywords):
    return direct(x, layer.weight.T, layer.bias, **keywords)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(64, 64), nn.ReLU()) for _ in range(2))
        self.head = nn.Linear(64, 16, bias=False)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(x)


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
    with grad_mode(), emulate("nvfp4") as run:
        pairs = [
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


@pytest.mark.parametrize("call", ["__call__", "forward"])
def test_layers_are_chosen_by_name(call):
    net, x = Net(), torch.randn(4, 64)
    own = {"blocks.1": "mxfp8"}
    with emulate("e4m3", recipe="per_block", exclude="head", layers=own) as run:
        d = getattr(net, call)(x)
    x = through(net.blocks[0][0], x, op="e4m3", recipe="per_block").relu()
    assert torch.equal(d, net.head(through(net.blocks[1][0], x, op="mxfp8").relu()))
    assert [row.name for row in run.layers] == ["blocks.0.0", "blocks.1.0"]
    assert run.skipped == [tcgen05.torch.Skipped("head", "mm", ((4, 64), (64, 16)), "excluded", 1)]


def test_include_and_settings_of_one_layer():
    net = Net()
    with emulate("e4m3", include=["*.1.0"], layers={"head": {"recipe": "per_tensor"}}) as run:
        net(torch.randn(4, 64))
    found = [(row.name, row.recipe) for row in run.layers]
    assert found == [("blocks.1.0", "per_row"), ("head", "per_tensor")]
    assert [(row.name, row.reason) for row in run.skipped] == [("blocks.0.0", "not included")]


def test_names_follow_the_given_model_and_tell_models_apart():
    first, second, x = Net(), Net(), torch.randn(4, 64)
    with emulate(model=first) as run:
        first.blocks[1](x)
        second.forward(x)
        x @ x.T
    others = [f"{name} (model 2)" for name in ("blocks.0.0", "blocks.1.0", "head")]
    assert [row.name for row in run.layers] == ["blocks.1.0", *others, "(no module)"]


def test_a_name_that_matches_nothing_is_not_silent():
    net, x = Net(), torch.randn(4, 64)
    with pytest.raises(ValueError, match="'haed', which names no module: did you mean 'head'"):
        emulate(model=net, exclude=["haed"])
    with pytest.raises(ValueError, match="layers has 'tail'"), emulate(layers={"tail": "f16"}):
        net(x)
    with pytest.warns(RuntimeWarning, match="applied to no"), emulate(exclude="blocks.0.1"):
        net(x)
    hidden = {"blocks": "f16", "blocks.1": "tf32"}
    with pytest.warns(RuntimeWarning, match=r"'blocks\.1'"), emulate(layers=hidden):
        net(x)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"op": "nvfp5"}, "nvfp5"),
        ({"op": "bf16.sp"}, "does not prune"),
        ({"op": "nvfp4", "preset": "h100"}, "sm_90"),
        ({"op": "e4m3", "arch": "sm_90"}, "wgmma"),
        ({"op": "e4m3", "recipe": "per_moon"}, "per_moon"),
        ({"layers": {"head": {"recipy": "cast"}}}, r"layers\['head'\]: 'recipy'"),
        ({"exclude": [nn.ReLU()]}, "exclude must hold names"),
        ({"model": "net"}, "model must be"),
    ],
)
def test_bad_settings_are_refused_at_once(keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        emulate(**keywords)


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


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
@pytest.mark.parametrize(
    ("product", "reason"),
    [
        (
            lambda x: functional.scaled_dot_product_attention(*[x[None, None]] * 3),
            "fused attention",
        ),
        (lambda x: functional.conv1d(x, x[..., None]), "a convolution"),
        (lambda x: torch.lstm(x[None], [x[None]] * 2, [x.repeat(4, 1)] * 2, *LSTM)[0], "recurrent"),
        (lambda x: x @ x[0], "a vector"),
        (lambda x: x[0] @ x[0], "a vector"),
        (lambda x: x[:, :1] @ x[:1], "K is 1"),
        (lambda x: x.double() @ x.double(), "float64"),
        (lambda x: x.long() @ x.long(), "int64"),
        (lambda x: torch._int_mm(x.char(), x.char()), "quantised by PyTorch"),
        (lambda x: torch.mm(x.to_sparse(), x), "not a dense"),
        (lambda x: torch.addbmm(x, x[None], x[None]), "not a product that"),
        (lambda x: functional.bilinear(x, x, x.expand(2, 32, 32)), "not a product that"),
        (lambda x: torch.cdist(x, x), "not a product that"),
        (torch.linalg.inv, "linear algebra"),
    ],
)
def test_what_is_left_runs_natively_and_is_listed(grad_mode, product, reason):
    x = torch.randn(32, 32)
    with grad_mode():
        native = product(x)
        with emulate("nvfp4") as run:
            assert torch.equal(product(x), native)
    (row,) = run.skipped
    assert reason in row.reason
    assert row.reason in str(run)
    assert not run.layers


LSTM = False, 1, 0.0, False, False, False  # No biases, one layer, and nothing special.


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_an_operator_with_a_body_is_listed():
    x = torch.randn(1, 1, 4, 16)
    with torch.no_grad(), emulate() as run:
        flex_attention(x, x, x)
    assert [row.function for row in run.skipped] == ["flex_attention"]


def test_other_operators_are_not_listed():
    x = torch.rand(1, 2, 4, 4)
    with emulate() as run:
        functional.interpolate(x, scale_factor=2, mode="bilinear")
        functional.interpolate(x[0], scale_factor=2, mode="linear")
        x.lgamma(), x.cummax(0), x.norm(), torch.hamming_window(4)
        assert (torch.ones(2, 0) @ torch.ones(0, 2)).tolist() == [[0, 0]] * 2
    assert str(run) == "Matrix products: 0 on the model, 0 native"


def test_a_wrong_call_gets_pytorchs_own_error():
    x = torch.ones(2, 3)
    with emulate(measure_error=False):
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            x @ x
        with pytest.raises(RuntimeError, match="dtype"):
            x @ x.T.half()


def test_the_layers_of_a_transformer_are_not_fused_away():
    block = nn.TransformerEncoderLayer(32, 2, 64, batch_first=True).eval()
    with torch.no_grad(), emulate("mxfp8") as run:
        block(torch.randn(2, 5, 32))
    names = ["self_attn", "self_attn.out_proj", "linear1", "linear2"]
    assert [row.name for row in run.layers] == names
    assert [(row.name, row.reason) for row in run.skipped] == [("self_attn", "fused attention")]
    assert torch.backends.mha.get_fastpath_enabled()


def test_layers_on_another_thread_are_listed():
    thread = threading.Thread(target=Net(), args=[torch.randn(4, 64)])
    with emulate() as run:
        thread.start()
        thread.join()
    assert [row.name for row in run.skipped] == ["blocks.0.0", "blocks.1.0", "head"]
    assert {row.reason for row in run.skipped} == {"on another thread"}


def test_a_backward_pass_is_refused():
    net, x = Net(), torch.randn(4, 64)
    earlier = net(x).sum()
    with emulate():
        inside, later = net(x).sum(), net(x).sum()
        for loss in (earlier, inside):
            with pytest.raises(RuntimeError, match="inference only"):
                loss.backward()
    with pytest.raises(RuntimeError, match="inference only"):
        later.backward()
    net(x).sum().backward()
    assert net.head.weight.grad.any()


def test_it_does_not_nest_and_ctrl_c_ends_it():
    x = torch.tensor([[1 + 2**-9, 1]])
    native = x @ x.T

    def forever():
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        while True:
            x @ x.T

    with emulate(), pytest.raises(RuntimeError, match="already in force"), emulate():
        pass
    with pytest.raises(KeyboardInterrupt), emulate(exclude="never seen"):
        forever()
    assert torch.equal(x @ x.T, native)


@pytest.mark.parametrize(
    ("machine", "label"),
    [
        ({}, "B200"),
        ({"preset": "h100"}, "H100"),
        ({"arch": "sm_90", "instruction": "wgmma"}, "H100"),
        ({"config": {"timing.array_scale": 2}}, "what-if (not a B200)"),
    ],
)
def test_times_are_the_forecasts_of_the_named_machine(machine, label):
    layer, x = nn.Linear(64, 32), torch.randn(4, 64)
    with emulate("e4m3", measure_error=False, **machine) as run:
        layer(x), layer(x)
    once = tcgen05.gemm_timing("e4m3", 4, 32, 64, out_type="f32", quantise_a=True, **machine)
    (row,) = run.layers
    assert (row.seconds, row.timing, row.error) == (2 * once.seconds, label, None)
    assert run.seconds == row.seconds
    assert label in str(run)


def test_a_target_without_times_gets_none():
    with emulate("bf16", arch="sm_89") as run:
        Net()(torch.randn(4, 64))
    assert run.seconds is None
    assert "No forecast" in str(run)
    assert "blocks.*.0 (2)" in str(run)


@pytest.mark.skipif("TCGEN05_PROGRAM" not in os.environ, reason="the command is not built")
@pytest.mark.parametrize("operations", [True, False])
def test_a_sweep_reads_the_workloads(tmp_path, operations):
    net = nn.Sequential(nn.Linear(64, 32))
    net.add_module('=a,"b"', nn.Linear(32, 16))
    with emulate("nvfp4", layers={"0": "bf16"}) as run:
        for _ in range(3):
            net(torch.randn(4, 64))
        torch.randn(5, 4, 32) @ torch.randn(5, 32, 8)
    run.write_workloads(tmp_path / "model.csv", operations=operations)
    assert '''\n"'=a,""b""",4,16,32,1,3,''' in (tmp_path / "model.csv").read_text()
    sweep = '{"format": "tcgen05-sweep", "version": 2, "vary": {"operation": "e4m3"}}'
    (tmp_path / "sweep.json").write_text(sweep)
    command = ["sweep", "sweep.json", "--workloads", "model.csv", "--out", "times.csv"]
    subprocess.run([os.environ["TCGEN05_PROGRAM"], *command], cwd=tmp_path, check=True)
    rows = list(csv.DictReader((tmp_path / "times.csv").read_text().splitlines()))
    assert [row["workload"] for row in rows] == ["'0", '\'=a,"b"', "(no module)"]
    if operations:
        times = [float(row["total_seconds"]) for row in rows]
        assert times == pytest.approx([layer.seconds for layer in run.layers], rel=1e-4)
    else:
        assert {row["operation"] for row in rows} == {"e4m3"}


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(8)])
def test_training_mode_draws_one_warning(layer):
    net = nn.Sequential(nn.Linear(32, 8), layer, layer)
    with pytest.warns(RuntimeWarning, match="training mode") as caught, emulate():
        net.train()(torch.randn(4, 32))
    assert len(caught) == 1
    with warnings.catch_warnings(), emulate():
        warnings.simplefilter("error")
        net.eval()(torch.randn(4, 32))
