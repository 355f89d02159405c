"""A bit-exact model of NVIDIA's Blackwell tensor core, on NumPy arrays and DLPack tensors.

`mma` is the tensor core alone, and `gemm` adds what a kernel does before and after it.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _core
from ._core import engines

__version__ = _core.version

__all__ = [
    "BlockFormat",
    "CheckResult",
    "Comparison",
    "Coverage",
    "CoverageReport",
    "Datapath",
    "Diagnosis",
    "DroppedBits",
    "ErrorStatistics",
    "Explanation",
    "GemmError",
    "GemmResult",
    "GemmTile",
    "GemmTiming",
    "KernelError",
    "KernelReport",
    "LetThrough",
    "Lockstep",
    "Losses",
    "NamedDatapath",
    "NearbyRule",
    "Operation",
    "OperationCoverage",
    "Outcome",
    "Quantised",
    "SmStatistics",
    "SparseMatrix",
    "Standing",
    "Step",
    "StreamRecord",
    "Target",
    "TensorMap",
    "Term",
    "Timing",
    "Vector",
    "check",
    "compare",
    "compress",
    "corner_bins",
    "datapath",
    "decode",
    "deinterleave_scales",
    "dequantise",
    "diagnose",
    "encode",
    "engines",
    "expand",
    "explain",
    "gemm",
    "gemm_report",
    "gemm_timing",
    "generate",
    "instruction_timing",
    "interleave_scales",
    "launch",
    "mma",
    "named_datapaths",
    "operations",
    "pack",
    "parse_operation",
    "prune",
    "quantise",
    "read_config",
    "standing",
    "targets",
    "unpack",
]

_SUBMODULES = ("cocotb", "pto", "torch", "tosa", "triton")
_PARTS = (
    "operations config timing layouts numbers products sparse explain generate diagnose launch "
    "named check quantise coverage lockstep"
)

if _TYPE_CHECKING:
    from . import cocotb as cocotb
    from . import pto as pto
    from . import torch as torch
    from . import tosa as tosa
    from . import triton as triton
    from ._check import CheckResult, check
    from ._config import read_config
    from ._coverage import Coverage, CoverageReport, OperationCoverage, corner_bins
    from ._diagnose import Diagnosis, diagnose
    from ._explain import DroppedBits, Explanation, NearbyRule, Step, Term, explain
    from ._generate import Vector, generate
    from ._launch import KernelError, KernelReport, SmStatistics, TensorMap, launch
    from ._layouts import deinterleave_scales, interleave_scales, pack, unpack
    from ._lockstep import Lockstep, Outcome, StreamRecord
    from ._named import NamedDatapath, Standing, named_datapaths, standing
    from ._numbers import Comparison, LetThrough, compare, decode, encode
    from ._operations import (
        Datapath,
        Operation,
        Target,
        datapath,
        operations,
        parse_operation,
        targets,
    )
    from ._products import ErrorStatistics, GemmError, GemmResult, Losses, gemm, gemm_report, mma
    from ._quantise import BlockFormat, Quantised, dequantise, quantise
    from ._sparse import SparseMatrix, compress, expand, prune
    from ._timing import GemmTile, GemmTiming, Timing, gemm_timing, instruction_timing
else:
    # The names load on first use, because tcgen05_model imports this package and needs no NumPy.
    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _import_module(f".{name}", __name__)
        if name in __all__:
            for part in _PARTS.split():
                module = _import_module(f"._{part}", __name__)
                if hasattr(module, name):
                    return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, *_SUBMODULES, "__version__"]
