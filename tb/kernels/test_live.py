"""tcgen05.triton with the real Triton and PyTorch. live_test.sh runs these."""

import inspect
import json
import math
import subprocess
import sys
from pathlib import Path

import kernels
import make_ptx
import pytest
import stored_kernels
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import blackwell
from triton.experimental.gluon.nvidia import hopper
from triton.runtime import _allocation
from triton.testing import do_bench as imported_do_bench
from triton.tools.tensor_descriptor import TensorDescriptor

import tcgen05


@pytest.fixture(autouse=True)
def session():
    torch.manual_seed(18)
    with tcgen05.triton.activate() as active:
        yield active


def operands(m, n, k, dtype=torch.bfloat16):
    return torch.randn(m, k).to(dtype), torch.randn(n, k).to(dtype), torch.empty(m, n)


def run_tma_gemm(a, b, d, tile=(128, 64, 64), **options):
    (m, n), k, (bm, bn, bk) = d.shape, a.shape[1], tile
    maps = map(TensorDescriptor.from_tensor, (a, b, d), ([bm, bk], [bn, bk], [bm, bn]))
    grid = triton.cdiv(m, bm), triton.cdiv(n, bn)
    kernels.gemm_tma[grid](*maps, m, n, k, *tile, **options)


def assert_is_mma(d, a, b, **options):
    assert d.numpy().tobytes() == tcgen05.mma(a, b, b_transposed=True, **options).tobytes()


@triton.jit
def double(x, y, size, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, i < size), i < size)


def test_the_stored_kernels_still_compile_and_agree(tmp_path):
    make_ptx.main(tmp_path)
    for name in stored_kernels.LAUNCHES:
        kernel = stored_kernels.ragged(name, tmp_path)
        kernel.launch()
        kernel.check()
        assert str(Path(kernels.__file__).parent) not in kernel.path.read_text()


def test_importing_the_module_imports_neither_triton_nor_pytorch():
    code = "import sys, tcgen05; tcgen05.triton; assert not {'triton', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("dtype", "tile", "ctas"),
    [(torch.float8_e5m2, (128, 64, 128), 1), (torch.bfloat16, (256, 128, 64), 2)],
)
def test_host_descriptors(session, dtype, tile, ctas):
    a, b, d = operands(300, 200, 400, dtype)
    run_tma_gemm(a, b, d, tile, num_ctas=ctas)
    assert_is_mma(d, a, b)
    [report] = session.reports
    assert report.ctas == math.ceil(300 / tile[0]) * math.ceil(200 / tile[1]) * ctas


def test_padded_fp4_descriptors():
    gemm = stored_kernels.ragged("gemm_mxfp8_mxfp4")
    types = {"a": torch.float8_e4m3fn, "d": torch.float32}
    scales = [1, 1, 2, 256]
    boxes = {"a": [128, 128], "b": [128, 64], "d": [128, 128], "scale_a": scales, "scale_b": scales}
    args = dict(gemm.values)
    for name, box in boxes.items():
        tensor = torch.from_numpy(args[name].view("u1")).view(types.get(name, torch.uint8))
        args[name] = TensorDescriptor.from_tensor(tensor, box)
    kernels.gemm_scaled[gemm.grid](**args, **gemm.constants)
    gemm.check()


def test_device_descriptors_need_an_allocator():
    a, b, d = operands(200, 80, 144, torch.float16)
    launch = kernels.gemm_device_descriptors[2, 2]
    with pytest.raises(RuntimeError, match="set_allocator"):
        launch(a, b, d, 200, 80, 144, 128, 64, 64)
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8))
    launch(a, b, d, 200, 80, 144, 128, 64, 64)
    triton.set_allocator(_allocation.NullAllocator())
    assert_is_mma(d, a, b)


def test_a_gluon_kernel_on_a_pair_of_sms(session):
    @gluon.jit
    def pair(a, b, d, K):
        x = gl.allocate_shared_memory(a.dtype, a.block_shape, a.layout)
        y = gl.allocate_shared_memory(b.dtype, b.block_shape, b.layout)
        layout: gl.constexpr = blackwell.TensorMemoryLayout((128, 128), 1, [(1, 0)], two_ctas=True)
        total = blackwell.allocate_tensor_memory(gl.float32, d.block_shape, layout)
        full = blackwell.mbarrier.allocate_mbarrier(two_ctas=True)
        empty = blackwell.mbarrier.allocate_mbarrier()
        blackwell.mbarrier.init(full, count=1)
        blackwell.mbarrier.init(empty, count=1)
        for step in range(gl.cdiv(K, 64)):
            blackwell.mbarrier.expect(full, a.nbytes_per_cta + b.nbytes_per_cta)
            blackwell.tma.async_load(a, [0, 64 * step], full, x)
            blackwell.tma.async_load(b, [64 * step, 0], full, y)
            blackwell.mbarrier.wait(full, step % 2)
            blackwell.tcgen05_mma(x, y, total, use_acc=step > 0, mbarriers=[empty])
            blackwell.mbarrier.wait(empty, step % 2)
        staged = gl.allocate_shared_memory(d.dtype, d.block_shape, d.layout, total.load())
        blackwell.fence_async_shared()
        blackwell.tma.async_store(d, [0, 0], staged)
        blackwell.tma.store_wait(0)

    def describe(tensor, box, dtype, split):
        layout = gl.NVMMASharedLayout.get_default_for(box, dtype, cga_layout=[split])
        return hopper.TensorDescriptor.from_tensor(tensor, box, layout)

    a, b, d = operands(250, 120, 200)
    compiled = pair[(1,)](
        describe(a, [256, 64], gl.bfloat16, (1, 0)),
        describe(b.T.contiguous(), [64, 128], gl.bfloat16, (0, 1)),
        describe(d, [256, 128], gl.float32, (1, 0)),
        200,
        num_ctas=2,
    )
    assert "tcgen05.mma.cta_group::2" in compiled.asm["ptx"]
    assert_is_mma(d, a, b)


def test_every_kind_of_argument():
    @triton.jit
    def gather(out, nested, big, flag, half: tl.float16, exact: tl.float64, nothing, bits, one):
        tl.static_assert(nothing is None)
        source, numbers = nested
        values = tl.load(source), numbers[0], numbers[1], big, flag, half, exact, tl.load(bits), one
        for i in tl.static_range(len(values)):
            tl.store(out + i, values[i])

    out = torch.zeros(9, dtype=torch.float64)
    source = torch.arange(9.0, requires_grad=True)[5:]
    bits = triton.reinterpret(torch.tensor([0x4200], dtype=torch.int16), tl.float16)
    gather[(1,)](out, (source, (-7, 0.25)), 2**40 + 1, True, 1.5, 0.1, None, bits, 1)
    assert out.tolist() == [5, -7, 0.25, 2**40 + 1, 1, 1.5, 0.1, 3, 1]


def test_a_table_of_pointers_leads_to_its_tensors():
    @triton.jit
    def add_one(table):
        at = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32)) + tl.arange(0, 4)
        tl.store(at, tl.load(at) + 1)

    tensors = [torch.zeros(4), torch.ones(8)[4:]]
    add_one[(2,)](torch.tensor([each.data_ptr() for each in tensors]))
    assert [each.tolist() for each in tensors] == [[1] * 4, [2] * 4]
    with pytest.raises(tcgen05.KernelError):
        add_one[(1,)](torch.tensor([4096]))


def test_a_view_reaches_its_storage_and_no_further():
    x, y = torch.arange(8.0), torch.zeros(8)
    double[(1,)](x[1:2], y[1:2], 7, 128)
    assert torch.equal(y, 2 * x)
    with pytest.raises(tcgen05.KernelError):
        double[(1,)](x[1:2], y, 8, 128)


def test_tritons_interpreter_cannot_pass_for_the_model(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    with pytest.raises(RuntimeError, match="TRITON_INTERPRET"):
        tcgen05.triton.activate()


def test_an_empty_grid_launches_nothing(session):
    double[(0,)](torch.empty(0), torch.empty(0), 0, 128)
    assert session.reports == []


def test_a_compiled_kernel_has_its_registers_and_can_be_launched():
    x, y = torch.arange(128.0), torch.empty(128)
    compiled = double.warmup(x, y, 128, 128, grid=(1,))
    compiled[1, 1, 1](x, y, 128, 128)
    assert torch.equal(y, 2 * x)
    assert 0 < compiled.n_regs <= 32


def test_a_fault_names_the_python_line():
    with pytest.raises(tcgen05.KernelError) as caught:
        double[(1,)](torch.zeros(100), torch.zeros(99), 100, 128)
    lines, first = inspect.getsourcelines(double.fn)
    assert caught.value.source == f"{__file__}:{first + len(lines) - 1}"
    assert (caught.value.fault, caught.value.thread) == ("out_of_bounds", (99, 0, 0))


def test_printing_and_asserting(capsys):
    @triton.jit(debug=True)
    def speak(x):
        value = tl.load(x + tl.arange(0, 2))
        tl.device_print("value", value)
        tl.device_assert(value < 5, "too large")

    speak[(1,)](torch.tensor([1.5, -2]), num_warps=1)
    assert "pid (0, 0, 0) idx (1) value: -2.000000\n" in capsys.readouterr().out
    with pytest.raises(tcgen05.KernelError, match="too large") as caught:
        speak[(1,)](torch.tensor([1.5, 7]), num_warps=1)
    assert caught.value.fault == "trap"


def test_a_configuration_acts_until_it_is_undone(session):
    a, b, d = operands(128, 64, 256)
    datapath = {"fraction_bits": 13}
    with tcgen05.triton.activate({"datapath": datapath, "timing.sm_count": 4}) as inner:
        run_tma_gemm(a, b, d)
        assert_is_mma(d, a, b, datapath=datapath)
        properties = triton.runtime.driver.active.utils.get_device_properties(0)
        assert properties["multiprocessor_count"] == 4
    run_tma_gemm(a, b, d)
    assert_is_mma(d, a, b)
    assert len(inner.reports) == len(session.reports) == 1
    tcgen05.triton.deactivate()
    assert triton.runtime.driver._active is None
    assert triton.testing.do_bench is imported_do_bench


def test_benchmarks_give_the_modelled_time(session):
    x = torch.zeros(1000)

    def twice():
        for _ in range(2):
            double[(8,)](x, x, 1000, 128)

    times = triton.testing.do_bench(twice, quantiles=[0.5, 0.2])
    first, second = session.reports
    assert times == pytest.approx([1000 * (first.seconds + second.seconds)] * 2)
    assert imported_do_bench(twice) == pytest.approx(times[0])
    assert len(session.reports) < 20
    with pytest.warns(RuntimeWarning, match="no Triton kernel"):
        assert math.isnan(triton.testing.do_bench(x.sum))


def test_modelled_choices_stay_out_of_tritons_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
    tuned = triton.autotune(configs, key=[], cache_results=True)(triton.jit(double.fn))
    x = torch.ones(128)
    tuned[(1,)](x, torch.empty(128), 128, 128)
    assert len(tuned.configs_timings) == 2
    assert list(tmp_path.rglob("*.ptx"))
    assert not list(tmp_path.rglob("*.autotune.json"))
    tcgen05.triton.deactivate()
    assert type(tuned).check_disk_cache.__module__ == "triton.runtime.autotuner"


def test_saves_the_stream_of_the_next_launch_that_is_no_trial(session, tmp_path):
    configs = [triton.Config({"BN": width}) for width in (32, 64)]
    tuned = triton.autotune(configs, key=[])(kernels.gemm_pointer)
    a, b, d = operands(128, 64, 128)
    path = tmp_path / "s.jsonl"
    session.save_stream(path, cta=(0, 0))
    launch = tuned[lambda meta: (1, 64 // meta["BN"])]
    launch(a, b.T.contiguous(), d, 128, 64, 128, BM=128, BK=64)
    saved = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    words = sum(len(each["registers"].split()) for each in saved if each["op"] == "ld")
    assert words == 128 * tuned.best_config.kwargs["BN"]
    path.unlink()
    launch(a, b.T.contiguous(), d, 128, 64, 128, BM=128, BK=64)
    assert not path.exists()


def test_a_stream_that_no_launch_follows_is_an_error(tmp_path):
    with pytest.raises(RuntimeError, match="no launch followed"), tcgen05.triton.activate() as late:
        late.save_stream(tmp_path / "s.jsonl")


def test_the_autotuner_picks_the_fastest_that_fits(session):
    configs = [triton.Config({}, num_stages=stages) for stages in (1, 4, 16)]
    tuned = triton.autotune(configs, key=[])(kernels.gemm_pointer)
    a, b, d = operands(128, 64, 1024)
    args = a, b.T.contiguous(), d, 128, 64, 1024, 128, 64, 64
    tuned[1, 1](*args)
    assert_is_mma(d, a, b)
    [report] = session.reports
    unpipelined, pipelined, too_large = (tuned.configs_timings[each][0] for each in configs)
    assert 1000 * report.seconds == pipelined < unpipelined < too_large == math.inf
    with pytest.raises(triton.OutOfResources, match="shared memory"):
        kernels.gemm_pointer[1, 1](*args, num_stages=16)
    with tcgen05.triton.activate({"timing.smem_bytes": 64 * 1024}):
        tuned[1, 1](*args)
        assert tuned.best_config.num_stages == 1
