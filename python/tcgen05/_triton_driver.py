"""A Triton driver whose device is the model."""

from __future__ import annotations

import functools
import gc
import itertools
import json
import math
import re
import subprocess
import tempfile
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import triton
import triton.testing
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, _allocation
from triton.runtime.cache import get_cache_manager

from . import _core
from ._arguments import warn
from ._arrays import DTYPES
from ._launch import KernelReport, StreamRequest, load, run
from ._parameters import ELEMENT_BITS, SWIZZLES, TensorMap, View, as_view

_FLOATS = {"bf16": DTYPES["bf16"]} | {
    f"fp{bits}": np.dtype(f"f{bits // 8}") for bits in (16, 32, 64)
}
#: Triton numbers element types as `tensormap.replace` does, which differs from the host in three.
_ELEMENTS = dict(enumerate(ELEMENT_BITS)) | {8: "f32_ftz", 9: "f64", 10: "bf16"}
#: What an active driver replaces in Triton.
_PATCHED = (
    (triton.testing, "do_bench"),
    (triton.testing, "do_bench_cudagraph"),
    (Autotuner, "check_disk_cache"),
)
_RESERVED_SHARED_BYTES = 1024  # What CUDA keeps of each CTA's shared memory.
#: Triton keeps kernels and limits by device, so each driver is another one, and none is a GPU's.
_device_numbers = itertools.count(1000)


def active_driver() -> Driver | None:
    driver = triton.runtime.driver._active  # `active` would look for a GPU.
    return driver if isinstance(driver, Driver) else None


def _live(kind: type) -> list[Any]:
    # isinstance would wake lazy objects, by asking them for their __class__.
    return [each for each in gc.get_objects() if issubclass(type(each), kind)]


def _forget_tuning() -> None:
    """The fastest choice for one machine need not be the fastest for the next."""
    for tuner in _live(Autotuner):
        tuner.cache.clear()
        vars(tuner).pop("do_bench", None)


def _tune_without_disk(
    tuner: object, key: object, configs: object, tune: Callable[[], None]
) -> bool:
    """Triton would file the model's choices under the same key as a real B200's."""
    tune()
    return False


def _find_tensor(held: list[object], address: int) -> tuple[int, int] | None:
    """The storage that a `data_ptr()` leads into. `held` keeps it alive."""
    for tensor in _live(torch.Tensor):
        if type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.is_cpu:
            try:
                storage = tensor.untyped_storage()
                start = storage.data_ptr()
            except RuntimeError:  # A sparse or a traced tensor has no storage.
                continue
            if start and 0 <= address - start < storage.nbytes():
                held.append(storage)
                return start, storage.nbytes()
    return None


@functools.lru_cache(maxsize=256)
def _program(digest: str, name: str) -> _core.Program:
    """A driver is given only the cubin, so the PTX comes from Triton's cache."""
    files = get_cache_manager(digest).get_group(f"{name[:150]}.json") or {}
    if (path := files.get(f"{name[:150]}.ptx")) is None:
        raise RuntimeError(f"Triton's cache has no PTX of {name}: unset TRITON_STORE_BINARY_ONLY")
    return load(Path(path))


@functools.lru_cache(maxsize=256)
def _registers_and_spills(cubin: bytes) -> tuple[int, int]:
    """Programs size their grids by these."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    registers, stack = max((int(r), int(s)) for r, s in re.findall(r"REG:(\d+) STACK:(\d+)", usage))
    return registers, stack // 4


def _in_storage(name: str, tensor: Any) -> View:
    """As on a GPU, a kernel may reach the rest of a view's storage. Some of PyTorch's own do."""
    view = as_view(name, tensor)
    if isinstance(tensor, torch.Tensor):
        storage = tensor.untyped_storage()
        extent = range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())
        # Triton compiles for whether the host's address is a multiple of 16.
        if extent.start % 16 == 0 and view.address in extent:
            return view._replace(extent=extent)
    return view


def _tensor_map(name: str, descriptor: Any, facts: dict[str, Any]) -> TensorMap:
    if facts.get("is_im2col"):
        raise ValueError(f"{name} is an im2col descriptor, which is not modelled")
    base = _in_storage(name, descriptor.base)
    strides = tuple(stride * base.itemsize for stride in descriptor.strides)
    rounds = getattr(descriptor, "round_f32_to_tf32", False)
    return TensorMap(
        base._replace(shape=tuple(descriptor.shape), strides=strides),
        facts["block_size"],
        SWIZZLES[facts["swizzle"]],
        element="tf32" if rounds else _ELEMENTS[facts["elem_type"]],
        fill_nan=descriptor.padding == "nan",
    )


def _flatten(name: str, kind: Any, value: Any, descriptors: Iterator[Any]) -> Iterator[object]:
    """The PTX parameters of one argument."""
    if isinstance(kind, tuple):
        for inner, item in zip(kind, value, strict=True):
            yield from _flatten(name, inner, item, descriptors)
    elif kind.startswith("tensordesc"):
        yield from (_tensor_map(name, value, next(descriptors)), *value.shape, *value.strides)
    elif kind.startswith("*") and value is not None:
        yield value.to_bytes(8, "little") if isinstance(value, int) else _in_storage(name, value)
    elif kind in _FLOATS:
        yield np.array(value, _FLOATS[kind]).tobytes()
    elif kind != "constexpr":
        yield value


class _Launcher:
    def __init__(self, driver: Driver, source: Any, metadata: Any) -> None:
        self._driver, self._source, self._metadata = driver, source, metadata

    def __call__(self, x: int, y: int, z: int, stream: int, *rest: Any) -> None:
        _, _, description, on_enter, on_exit, *args = rest
        if on_enter is not None:
            on_enter(description)
        if x * y * z > 0:
            self._launch((x * self._metadata.num_ctas, y, z), stream, args)
        if on_exit is not None:
            on_exit(description)

    def _launch(self, grid: tuple[int, int, int], stream: int, args: Sequence[object]) -> None:
        metadata = self._metadata
        descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())
        values: list[object] = []
        for (name, kind), value in zip(self._source.signature.items(), args, strict=True):
            values += _flatten(name, kind, value, descriptors)
        scratch = profile = None
        if size := math.prod(grid) * metadata.global_scratch_size:
            scratch = _allocation._allocator.get()(size, metadata.global_scratch_align, stream)
        if size := math.prod(grid) * metadata.profile_scratch_size:
            profile = np.zeros(size, np.uint8)
        cluster = metadata.num_ctas if metadata.num_ctas > 1 else None
        driver = active_driver() or self._driver  # The caller may have kept a compiled kernel.
        saved, driver.stream = driver.stream, None
        report = run(
            _program(metadata.hash, self._source.name),
            metadata.name,
            (grid, 32 * metadata.num_warps, cluster, metadata.shared),
            [*values, scratch, profile],
            driver.config,
            functools.partial(_find_tensor, []),
            saved,
        )
        driver.reports.append(report)
        driver.milliseconds += 1000 * report.seconds


class _Event:
    """As torch.cuda.Event, on the modelled clock."""

    def __init__(self, driver: Driver, **options: object) -> None:
        self._driver, self._time = driver, math.nan

    def record(self) -> None:
        self._time = self._driver.milliseconds

    def synchronize(self) -> None:
        """A launch has ended when it returns."""

    def elapsed_time(self, end: _Event) -> float:
        estimating, self._driver.estimating = self._driver.estimating, False
        return math.inf if estimating else end._time - self._time


class Driver:
    """Triton calls the methods that have no docstring."""

    def __init__(self, config: str) -> None:
        self.config = config
        self.reports: list[KernelReport] = []
        self.stream: StreamRequest | None = None  #: For the next launch.
        self.milliseconds = 0.0
        self.estimating = False
        self.utils = self
        self.launcher_cls = functools.partial(_Launcher, self)
        self._timing = json.loads(_core.parse_config(config))["timing"]
        self._device = next(_device_numbers)
        self._replaced: tuple[object, list[object]] | None = None

    def install(self) -> None:
        """Becomes Triton's driver and its benchmark."""
        if triton.knobs.runtime.interpret:
            raise RuntimeError(
                "TRITON_INTERPRET is set, so Triton would interpret the kernels and the model "
                "would check none: unset it"
            )
        self._replaced = triton.runtime.driver._active, [getattr(*each) for each in _PATCHED]
        self._switch(self, [self.benchmark, self.benchmark, _tune_without_disk])

    def uninstall(self) -> None:
        """Puts back what `install` found, after undoing any later driver."""
        while self._replaced and (last := active_driver()) and last._replaced:
            self._switch(*last._replaced)
            last._replaced = None

    @staticmethod
    def _switch(driver: object, functions: Sequence[object]) -> None:
        triton.runtime.driver.set_active(driver)
        for (owner, name), function in zip(_PATCHED, functions, strict=True):
            setattr(owner, name, function)
        _forget_tuning()

    def benchmark(
        self,
        fn: Callable[[], object],
        warmup: float = 0,
        rep: float = 0,
        grad_to_none: Iterable[Any] | None = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
    ) -> Any:
        """As triton.testing.do_bench. One call is enough, since modelled time does not vary."""
        for tensor in grad_to_none or ():
            tensor.grad = None
        first = len(self.reports)
        fn()
        milliseconds = 1000 * sum(report.seconds for report in self.reports[first:])
        if first == len(self.reports):
            warn(["the function launched no Triton kernel, so it has no modelled time"])
            milliseconds = math.nan
        return triton.testing._summarize_statistics([milliseconds], quantiles, return_mode)

    def _trial(self, fn: Callable[[], object], **options: Any) -> Any:
        """An autotuner's run, which leaves no report and takes no time on the clock."""
        first, time = len(self.reports), self.milliseconds
        stream, self.stream = self.stream, None
        try:
            return self.benchmark(fn, **options)
        finally:
            del self.reports[first:]
            self.milliseconds, self.stream = time, stream

    def get_benchmarker(self) -> Callable[..., Any]:
        return self._trial

    def get_device_interface(self) -> object:
        return types.SimpleNamespace(
            Event=functools.partial(_Event, self), synchronize=torch.cpu.synchronize
        )

    def get_empty_cache_for_benchmark(self) -> None:
        # This is Triton's own do_bench, imported before `install`. It is about to estimate how many
        # runs fill 100 ms. An endless estimate makes that one run, and not many thousands.
        self.estimating = True

    def clear_cache(self, cache: None) -> None:
        pass  # The model has no caches.

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", 100, 32)

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return 10, 0

    def get_current_device(self) -> int:
        return self._device

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return torch.device("cpu")

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        bus_bits = 7680  # With the clock below, it gives the configuration's bandwidth.
        clock_hz = self._timing["clock_hz"] * self._timing["gemm"]["clock_boost"]
        return {
            "max_shared_mem": self._timing["smem_bytes"] - _RESERVED_SHARED_BYTES,
            "max_num_regs": 65536,
            "multiprocessor_count": self._timing["sm_count"],
            "warpSize": 32,
            "sm_clock_rate": round(clock_hz / 1000),
            "mem_clock_rate": self._timing["dram_bytes_per_second"] * 4 // bus_bits // 1000,
            "mem_bus_width": bus_bits,
        }

    def load_binary(self, name: str, cubin: bytes, shared: int, device: int) -> tuple[object, ...]:
        # With no module, Triton will not ask a later driver to unload one.
        return None, name, *_registers_and_spills(cubin), 1024
