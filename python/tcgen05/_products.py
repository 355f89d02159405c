"""`mma` and `gemm`."""

from __future__ import annotations

import dataclasses

from . import _core
from ._arguments import with_arguments_of
from ._arrays import Array
from ._calls import GemmCall, MmaCall
from ._operations import Operation


@dataclasses.dataclass(frozen=True)
class GemmError:
    """D's absolute error, against an fp64 product of the operands as the tensor core got them."""

    largest: float
    row: int
    column: int
    mean: float
    mean_magnitude: float  #: Of the fp64 result, to set the errors against.
    not_finite: int  #: Elements left out, because either result is not finite.


@dataclasses.dataclass(frozen=True, eq=False)
class GemmResult:
    """What `gemm_report` returns."""

    d: Array
    operation: Operation
    arithmetic: str  #: The target, or "own datapath, not Blackwell".
    error: GemmError
    tensor_scale_a: float | None
    tensor_scale_b: float | None
    factor: float | None  #: Alpha times the tensor scales, if there is any of them.
    engine: str


@with_arguments_of(MmaCall)
def mma(call: MmaCall) -> Array:
    """D = A x B + C, bit for bit as the tensor core returns it.

    A is M x K and B is K x N, with vectors and batches as in numpy.matmul. C is anything that
    broadcasts to D. Scales are M x blocks and N x blocks. Beside `metadata`, A is M x K/2.

    The dtypes give the operation, unless `op` or its parts name it. Unsigned integers are the raw
    words of a named format, and signed ones are numbers of an integer format. Floats are rounded to
    it; only float32 goes to tf32 as it is, to be cut.

    `packed` says that 4-bit words lie two to a byte along K, and `b_transposed` that B is N x K.
    `arch`, `instruction` and `datapath` say whose arithmetic: the B200's tcgen05 by default.
    Neither `threads` (0 for one per core) nor `engine` changes a bit.
    """
    d: Array = call.product(call.out, **call.host_options()).run()
    return d


@with_arguments_of(GemmCall)
def gemm(call: GemmCall) -> Array:
    """D = A x B + C, with what a kernel does before and after the tensor core.

    It takes arrays as `mma` does. Before, it rounds floats to the named format, quantises an
    operand that lacks its scales, and with `sparse` compresses a pruned A. After, it adds the
    pieces of depth `restart_k` in f32, multiplies by `alpha` and the tensor scales, and rounds to
    `out_type`.
    """
    d: Array = call.product().run()
    return d


@with_arguments_of(GemmCall)
def gemm_report(call: GemmCall) -> GemmResult:
    """As `gemm` for one product. With D it returns its error against fp64, and what ran."""
    product = call.product()
    product.require_single("gemm_report")
    words, warnings, factors, error, engine = product.compute((), measure_error=True)
    d = product.finish(words, warnings)
    scale_a, scale_b, factor = factors
    name, options = product.operation.name, product.options
    label = _core.arithmetic_label(options["datapath"], name, options["target"])
    return GemmResult(
        d, product.operation, label, GemmError(*error), scale_a, scale_b, factor, engine
    )
