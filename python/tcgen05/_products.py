"""`mma` and `gemm`."""

from __future__ import annotations

import dataclasses
from typing import Any

from . import _core
from ._arguments import with_arguments_of
from ._arrays import Array
from ._calls import GemmCall, MmaCall
from ._operations import Operation


@dataclasses.dataclass(frozen=True)
class ErrorStatistics:
    """D's absolute error against an fp64 product."""

    largest: float
    row: int
    column: int
    mean: float
    mean_magnitude: float  #: Of the fp64 result, to set the errors against.
    not_finite: int  #: Elements left out, because either result is not finite.


@dataclasses.dataclass(frozen=True)
class Losses:
    """The elements of a matrix that its format's range did not hold."""

    flushed: int  #: Nonzero values that became zero.
    clipped: int  #: Values beyond the largest, whatever they became.
    not_finite: int  #: NaNs and infinities after the conversion.


@dataclasses.dataclass(frozen=True)
class GemmError(ErrorStatistics):
    """Its own statistics are against the operands as the tensor core got them."""

    total: ErrorStatistics  #: Against the caller's own values, so with the conversions' error.
    a: Losses
    b: Losses
    c: Losses
    d: Losses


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
    recipe: str | None  #: What ran, whether the call or a Quantised said so.
    scale_rounding: str | None  #: None unless MX scales were worked out.
    tf32_rounding: str | None  #: None unless floats went to tf32.
    restart_k: int  #: 0 if the accumulator never restarts.
    single_level_a: bool  #: It came with NVFP4's block scales, but no tensor scale.
    single_level_b: bool


@with_arguments_of(MmaCall)
def mma(call: MmaCall) -> Array:
    """D = A x B + C, bit for bit as the tensor core returns it.

    A is M x K and B is K x N, with vectors and batches as in numpy.matmul. C is anything that
    broadcasts to D. Scales are M x blocks and N x blocks. Beside `metadata`, A is M x K/2.

    The dtypes give the operation, unless `op` or its parts name it. Unsigned integers are the raw
    words of a named format, and signed ones are numbers of an integer format. Floats are rounded to
    it, or cut to tf32. A conversion that overflows or loses much to underflow is refused, unless
    `recipe` is "cast".

    B takes a named `a_type` unless its own format goes with that. `d_type` is f32, s32 for
    integers, or f16 if C is float16. Several kinds fit e2m1 with ue8m0 scales, so name the `kind`.

    An operand in its format's dtype is copied only if it is unaligned, byte-swapped, int4 or uint4,
    or has negative strides. Empty arrays give empty results, and K = 0 gives C. Scales and metadata
    may have batch dimensions. Where B differs in a batch, the products run one after another.
    Ctrl-C takes effect between tiles of D.

    `packed` says that 4-bit words lie two to a byte along K, and `b_transposed` that B is N x K.
    `arch`, `instruction` and `datapath` say whose arithmetic: the B200's tcgen05 by default.
    Neither `threads` (0 for one per core) nor `engine` changes a bit.
    """
    d: Array = call.product(call.out, is_mma=True, **call.host_options()).run()
    return d


@with_arguments_of(GemmCall)
def gemm(call: GemmCall) -> Array:
    """D = A x B + C, with what a kernel does before and after the tensor core.

    It takes arrays as `mma` does. Before, it rounds floats to the named format, quantises an
    operand that lacks its scales, and with `sparse` compresses a pruned A. After, it adds the
    pieces of depth `restart_k` in f32, multiplies by `alpha` and the tensor scales, applies
    `relu`, and rounds to `out_type`.

    A conversion that overflows or loses much to underflow is refused. The recipes "per_tensor",
    "per_row" and "per_block" scale each operand to fit its format, and "cast" accepts the loss.
    Under "per_row" and "per_block", `scale_a` and `scale_b` take the f32 scales of ready elements.

    A or B may be a `Quantised`, whose K is always its last axis. It brings the operation, the
    recipe and `scale_rounding` where the call leaves them out.
    """
    d: Array = call.product().run()
    return d


@with_arguments_of(GemmCall)
def gemm_report(call: GemmCall) -> GemmResult:
    """As `gemm` for one product. With D it returns its error against fp64, and what ran.

    It exists to measure loss, so overflow and underflow that `gemm` refuses are reported instead.
    """
    product = call.product()
    product.require_single("gemm_report", may_be_stacked=True)
    words, warnings, factors, (own, total, losses), ran = product.compute((), measure_error=True)
    d = product.finish(words, warnings)
    scale_a, scale_b, factor = factors
    name, options = product.operation.name, product.options
    label = _core.arithmetic_label(options["datapath"], name, options["target"])
    fields: list[Any] = [*own, ErrorStatistics(*total), *(Losses(*counts) for counts in losses)]
    error = GemmError(*fields)
    return GemmResult(d, product.operation, label, error, scale_a, scale_b, factor, *ran)
