"""Which layers tcgen05.torch takes, what it leaves or refuses, and its report."""

import csv
import os
import signal
import subprocess
import threading
import warnings

import pytest
import torch
from networks import GRAD_MODES, Net, through
from torch import nn
from torch.nn import functional
from torch.nn.attention.flex_attention import flex_attention

import tcgen05
from tcgen05.torch import emulate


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
        (lambda x: torch.linalg.vecdot(x, x), "a vector"),
        (lambda x: x[:, :1] @ x[:1], "K is 1"),
        (lambda x: x.double() @ x.double(), "float64"),
        (lambda x: x.long() @ x.long(), "int64"),
        (lambda x: torch._int_mm(x.char(), x.char()), "quantised by PyTorch"),
        (lambda x: torch.mm(x.to_sparse(), x), "not a dense"),
        (lambda x: functional.grouped_mm(x, x, offs=torch.tensor([32]).int()), "not a product"),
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
        torch.ones(2, 2) @ torch.ones(2, 2)
        thread.start()
        thread.join()
    assert [row.name for row in run.skipped] == ["blocks.0.0", "blocks.1.0", "head"]
    assert {row.reason for row in run.skipped} == {"on another thread"}


@pytest.mark.parametrize(("to", "reason"), [(torch.float64, "float64"), ("meta", "on meta")])
def test_a_model_that_ran_wholly_natively_is_refused(to, reason):
    net, x = Net().to(to), torch.randn(4, 64).to(to)
    with pytest.raises(ValueError, match=f"took none .* {reason}"), emulate("nvfp4"):
        net(x)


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
