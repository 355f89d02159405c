"""How `launch` takes its arguments, on kernels of a few lines."""

import io
import os
import signal
import struct
import sys
import threading

import dlpack_tensor
import ml_dtypes
import numpy as np
import pytest

import tcgen05
from tcgen05 import _launch

HEADER = ".version 8.7\n.target sm_100a\n.address_size 64\n"


def entry(parameters, body, name="kernel"):
    declared = ", ".join(f".param {each}" for each in parameters)
    registers = ".reg .b64 %a<4>; .reg .b32 %r<8>; .reg .b8 %b;"
    return f".visible .entry {name}({declared})\n{{\n{registers}\n{body}\nret;\n}}\n"


def run(parameters, body, *args, grid=1, block=1, **options):
    return tcgen05.launch(HEADER + entry(parameters, body), grid, block, args, **options)


def received(declaration, size, value):
    """The bytes that a kernel finds in its parameter `x`."""
    out = np.zeros(size, np.uint8)
    copies = "".join(f"ld.param.b8 %b, [x+{i}]; st.global.b8 [%a0+{i}], %b;" for i in range(size))
    run([declaration, ".u64 out"], f"ld.param.u64 %a0, [out]; {copies}", value, out)
    return out.tobytes()


def copy_byte(source, to, source_offset=0, to_offset=0):
    body = f"""ld.param.u64 %a0, [x]; ld.param.u64 %a1, [y];
               ld.global.b8 %b, [%a0+{source_offset}]; st.global.b8 [%a1+{to_offset}], %b;"""
    run([".u64 x", ".u64 y"], body, source, to)


@pytest.mark.parametrize(
    ("declaration", "value", "expected"),
    [
        (".u32 x", 7, struct.pack("<I", 7)),
        (".u32 x", -2, struct.pack("<i", -2)),
        (".u32 x", np.uint64(2**32 - 1), b"\xff" * 4),
        (".s16 x", -(2**15), b"\x00\x80"),
        (".u8 x", True, b"\x01"),
        (".u64 x", 2**64 - 1, b"\xff" * 8),
        (".u64 x", None, bytes(8)),
        (".f32 x", 0.1, struct.pack("<f", 0.1)),
        (".f32 x", 3, struct.pack("<f", 3)),
        (".f32 x", -np.inf, struct.pack("<f", -np.inf)),
        (".f64 x", np.float32(1.5), struct.pack("<d", 1.5)),
        (".align 2 .b8 x[2]", ml_dtypes.bfloat16(1), b"\x80\x3f"),
        (".align 4 .b8 x[12]", bytes(range(12)), bytes(range(12))),
    ],
)
def test_a_number_takes_its_parameters_type(declaration, value, expected):
    assert received(declaration, len(expected), value) == expected


@pytest.mark.parametrize(
    ("declaration", "value", "error", "message"),
    [
        (".u32 x", 2**32, ValueError, "at most 4294967295"),
        (".u32 x", -(2**31) - 1, ValueError, "at least -2147483648"),
        (".s32 x", 2**31, ValueError, "at most 2147483647"),
        (".f32 x", 1e39, ValueError, "too large for a .f32"),
        (".u32 x", 2.0, TypeError, "float, but x is a .u32"),
        (".u32 x", np.float32(2), TypeError, "but x is a .u32"),
        (".f32 x", "1", TypeError, "str, but x is a .f32"),
        (".u32 x", np.zeros(1), TypeError, "ndarray, but x is a .u32"),
        (".f64 x", None, TypeError, "None, but x is a .f64"),
        (".u64 x", [1, 2], TypeError, "list"),
        (".u64 .ptr .global .align 1 x", 4096, TypeError, "pass an array, or None"),
        (".u64 x", np.array([None]), TypeError, "dtype object"),
        (".u64 x", np.zeros(1, ">u4"), TypeError, "dtype >u4"),
        (".u64 x", dlpack_tensor.Tensor(np.zeros(1), device=2), ValueError, "CPU's memory"),
        (".align 4 .b8 x[12]", bytes(8), ValueError, "8 bytes, but x takes 12"),
        (".align 64 .b8 x[128]", np.zeros(128, np.uint8), TypeError, "struct of 128 bytes"),
    ],
)
def test_an_unfit_argument_is_refused(declaration, value, error, message):
    with pytest.raises(error, match=rf"args\[0\].*{message}"):
        run([declaration], "", value)


@pytest.mark.parametrize(
    "dtype", [np.bool_, np.complex64, ml_dtypes.bfloat16, ml_dtypes.float4_e2m1fn, "u1,u2"]
)
def test_an_array_of_any_dtype_is_used_in_place(dtype):
    array = np.zeros(5, dtype)
    copy_byte(np.ones(1, np.uint8), array, to_offset=array.nbytes - 1)
    assert array.tobytes() == bytes(array.nbytes - 1) + b"\x01"


def test_a_dlpack_tensor_is_used_in_place():
    array = np.zeros(2, np.uint16)
    copy_byte(np.full(1, 9, np.uint8), dlpack_tensor.Tensor(array, dlpack_tensor.BFLOAT16), 0, 2)
    assert array.tolist() == [0, 9]


@pytest.mark.parametrize("array", [np.zeros(9, np.uint8)[3:], np.zeros(0)])
def test_an_address_is_a_multiple_of_256(array):
    address = int.from_bytes(received(".u64 x", 8, array), "little")
    assert address > 0 == address % 256


@pytest.mark.parametrize(
    ("index", "first", "last"), [(np.s_[1:3, 2:7:2], 0, 12), (np.s_[2:0:-1, 3], -8, 0)]
)
def test_a_views_buffer_is_its_own_extent(index, first, last):
    view, out = np.arange(32, dtype=np.uint8).reshape(4, 8)[index], np.zeros(1, np.uint8)
    for offset in first, last:
        copy_byte(view, out, offset)
        assert out[0] == view.flat[0] + np.int64(offset)
    for offset in first - 1, last + 1:
        with pytest.raises(tcgen05.KernelError) as caught:
            copy_byte(view, out, offset)
        assert caught.value.fault == "out_of_bounds"


def test_overlapping_views_alias():
    array = np.zeros(4, np.uint32)
    body = """ld.param.u64 %a0, [x]; ld.param.u64 %a1, [y]; st.global.u32 [%a0+8], 5;
              ld.global.u32 %r0, [%a1+4]; st.global.u32 [%a1+8], %r0;"""
    run([".u64 x", ".u64 y"], body, array[:3], array[1:])
    assert array.tolist() == [0, 0, 5, 5]


def test_a_read_only_array_is_read_but_not_written():
    fixed, out = np.frombuffer(b"\x03\x04", np.uint8), np.zeros(1, np.uint8)
    copy_byte(fixed, out)
    assert out[0] == 3
    with pytest.raises(tcgen05.KernelError, match="read-only"):
        copy_byte(out, fixed, to_offset=1)
    assert fixed[1] == 4


def test_a_tensor_map_can_be_passed_by_address():
    array, out = np.zeros((8, 64), np.float16), np.zeros(1, np.uint8)
    copy_byte(tcgen05.TensorMap(array, (8, 64)), out, 127)
    with pytest.raises(tcgen05.KernelError):
        copy_byte(tcgen05.TensorMap(array, (8, 64)), out, 128)


@pytest.mark.parametrize(
    ("index", "box", "options", "message"),
    [
        (np.s_[:], (8,), {}, "a size for each axis"),
        (np.s_[:, ::2], (8, 8), {}, "contiguous"),
        (np.s_[::-1], (8, 8), {}, "stride"),
        (np.s_[:], (8, 8), {"swizzle": 3}, "0, 32, 64 or 128"),
        (np.s_[:], (8, 128), {}, "swizzle"),
        (np.s_[:], (512, 8), {}, "256"),
        (np.s_[:], (8, 8), {"element": "f8"}, "must be one of u8"),
        (np.s_[:, :1], (8, 128), {"element": "u6_align16"}, "whole number"),
    ],
)
def test_an_illegal_tensor_map_is_refused(index, box, options, message):
    with pytest.raises(ValueError, match=message):
        tcgen05.TensorMap(np.zeros((16, 256), np.float16)[index], box, **options)


@pytest.mark.parametrize(
    ("grid", "block", "cluster", "expected"),
    [
        (3, np.int64(32), None, [3, 1, 1, 32, 1, 1, 1]),
        ((4, 2), [2, 3, 4], 2, [4, 2, 1, 2, 3, 4, 2]),
        (np.array([2, 1, 3]), (5,), (2, 1, 1), [2, 1, 3, 5, 1, 1, 2]),
    ],
)
def test_sizes_have_one_to_three_parts(grid, block, cluster, expected):
    names = [f"%{name}.{axis}" for name in ("nctaid", "ntid") for axis in "xyz"]
    body = "ld.param.u64 %a0, [out];" + "".join(
        f"mov.u32 %r0, {name}; st.global.u32 [%a0+{4 * i}], %r0;"
        for i, name in enumerate([*names, "%cluster_nctarank"])
    )
    out = np.zeros(7, np.uint32)
    run([".u64 out"], body, out, grid=grid, block=block, cluster=cluster)
    assert out.tolist() == expected


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"grid": 0}, ValueError, "grid is 0"),
        ({"grid": 2.0}, TypeError, "grid must be an integer"),
        ({"block": (1, 1, 1, 1)}, ValueError, "one to three"),
        ({"block": 2048}, ValueError, "1024"),
        ({"grid": 3, "cluster": 2}, ValueError, "cluster"),
        ({"shared_bytes": 2**20}, ValueError, "shared"),
        ({"entry": "other"}, ValueError, "other"),
        ({"args": [1]}, ValueError, "1 items, but kernel has 0"),
        ({"args": np.zeros(0)}, TypeError, "list or a tuple"),
        ({"config": {"gpu.latency": 1}}, ValueError, "latency"),
        ({"ptx": b""}, TypeError, "text or a path"),
        ({"ptx": "missing.ptx"}, FileNotFoundError, "missing.ptx"),
        ({"ptx": HEADER + "int main() {}"}, ValueError, "4"),
    ],
)
def test_a_bad_launch_is_refused(options, error, message):
    good = {"ptx": HEADER + entry([], ""), "grid": 1, "block": 1, "args": []}
    with pytest.raises(error, match=message):
        tcgen05.launch(**good | options)


def test_a_file_with_two_kernels_needs_an_entry(tmp_path):
    path = tmp_path / "two.ptx"
    path.write_text(HEADER + entry([], "", "first") + entry([], "trap;", "second"))
    assert tcgen05.launch(str(path), 1, 1, [], entry="first").kernel == "first"
    with pytest.raises(tcgen05.KernelError, match=r"two\.ptx") as caught:
        tcgen05.launch(path, 1, 1, [], entry="second")
    assert (caught.value.fault, caught.value.source) == ("trap", None)
    with pytest.raises(ValueError, match=r"first.*second"):
        tcgen05.launch(path, 1, 1, [])


def test_an_accelerators_setting_warns():
    with pytest.warns(UserWarning, match="accelerator"):
        run([], "", config={"accelerator.register_cycles": 3})


LOOP = "again: add.u32 %r0, %r0, 1; bra again;"


def test_an_endless_kernel_stops_at_the_limit():
    with pytest.raises(tcgen05.KernelError, match=r"gpu\.max_instructions") as caught:
        run([], LOOP, config={"gpu.max_instructions": 1000})
    assert caught.value.fault == "endless"


@pytest.mark.parametrize("on_terminal", [False, True])
def test_a_long_run_shows_progress_and_ctrl_c_stops_it(monkeypatch, on_terminal):
    asked = threading.Event()

    class Screen(io.StringIO):
        def isatty(self):
            asked.set()
            return on_terminal

    def interrupt():
        asked.wait()
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(sys, "stderr", Screen())
    monkeypatch.setattr(_launch, "_SECONDS_BEFORE_PROGRESS", 0)
    # A shell starts a background job with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.25, interrupt)  # It can run only if the GIL is released.
    timer.daemon = True
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            run([], LOOP, grid=3)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert ("0 of 3 CTAs" in sys.stderr.getvalue()) == on_terminal


def test_the_triton_module_imports_neither_triton_nor_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModuleNotFoundError, match="needs Triton and PyTorch"):
        tcgen05.triton.activate()


def test_the_torch_module_says_that_it_needs_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModuleNotFoundError, match="needs PyTorch"):
        tcgen05.torch.emulate()
