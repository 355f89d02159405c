"""PyTorch's matrix products as calls of `gemm`."""

from __future__ import annotations

import weakref
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from ._arrays import Array
from ._products import gemm
from ._quantise import Quantised, quantise
from ._torch_plans import Plan
from ._torch_scaled import FP8, inferred_scaling, named_scaling

FLOATS = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}
TYPES = FLOATS | FP8
SCALED = ("_scaled_mm", "_scaled_mm_v2")
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32}


def _as_tensor(d: Array, dtype: Any) -> Any:
    return torch.from_numpy(d.view(f"i{d.itemsize}")).view(dtype)


def _checksums(matrix: Any) -> bytes:
    """A sum for each row in memory, at the speed of reading it."""
    words = matrix.detach().view(_INTEGERS[matrix.element_size()]).numpy()
    if words.strides[0] < words.strides[1]:
        words = words.T
    if words.strides[1] == words.itemsize and words[0].nbytes % 8 == 0:
        words = words.view(np.int64)
    return bytes(words.sum(axis=1).tobytes())


class Weights:
    """Quantised matrices, which last as long as the memory that they were made from.

    A tensor's version misses writes through `.data`, and inference tensors have none. So the mode
    reports every write that PyTorch dispatches, and checksums notice the others, such as NumPy's.
    """

    def __init__(self) -> None:
        self._storages: weakref.WeakKeyDictionary[Any, dict[Any, tuple[bytes, Quantised]]]
        self._storages = weakref.WeakKeyDictionary()

    def get(self, rows: Any, operand: Literal["a", "b"], plan: Plan) -> Any:
        """A matrix whose last axis is K, quantised. None if it needs no conversion."""
        operation = plan.operation
        format = operation.a_type if operand == "a" else operation.b_type
        if format in ("tf32", FLOATS[rows.dtype]):  # There is nothing to save.
            return None
        views = self._storages.setdefault(rows.untyped_storage(), {})
        key = rows.storage_offset(), rows.shape, rows.stride(), rows.dtype, operand, plan
        checksums = _checksums(rows)
        if key not in views or views[key][0] != checksums:
            threads = torch.get_num_threads()
            made = quantise(operation, rows, operand=operand, threads=threads, **plan.scaling)
            views[key] = checksums, made
        return views[key][1]

    def forget(self, tensor: Any) -> None:
        if isinstance(tensor, torch.Tensor) and torch._C._has_storage(tensor):
            self._storages.pop(tensor.untyped_storage(), None)

    def clear(self) -> None:
        self._storages.clear()


class Product(NamedTuple):
    """D = alpha x A x B + beta x C, for matrices or for batches of them."""

    a: Any
    b: Any
    c: Any
    dtype: Any
    alpha: float = 1
    beta: float = 1
    scaling: dict[str, Any] | None = None  #: `gemm`'s keywords, if it comes with its scales.
    ends: list[int] | None = None  #: If A's rows are in groups, each with its own B.

    def why_not(self) -> str | None:
        """What keeps it from the model. If the call is wrong, PyTorch then says so."""
        a, b = self.a, self.b
        for tensor in (a, b) if self.c is None else (a, b, self.c):
            if not tensor.is_cpu:
                return f"on {tensor.device.type}"
            if tensor.layout != torch.strided or tensor.is_nested:
                return "not a dense tensor"
        batch = (len(self.ends),) if self.ends else a.shape[:-2]
        if batch != b.shape[:-2] or a.shape[-1] != b.shape[-2]:
            return "shapes that do not match"
        if self.scaling is not None:
            return None if self.dtype in TYPES and self.scaling else "these types and scales"
        if a.dtype not in FLOATS:
            return f"{str(a.dtype).removeprefix('torch.')} operands"
        if a.dtype != b.dtype or (self.c is not None and self.c.dtype != a.dtype):
            return "mixed types"
        # Rotary embeddings multiply positions by frequencies so, and no library quantises those.
        return "an outer product (K is 1)" if a.shape[-1] == 1 else None

    def groups(self) -> list[tuple[slice, Any]]:
        """Of a grouped product: the rows of A and the B of each group that has rows."""
        ends = self.ends or []
        bounds = zip([0, *ends], ends, self.b, strict=False)
        return [(slice(start, end), b) for start, end, b in bounds if end > start]

    def sizes(self) -> tuple[int, int, int, int]:
        """M, N, K and the batch. Groups count as a batch with their mean M."""
        *batch, m, k = self.a.shape
        if self.ends:
            batch = [len(self.groups())]
            m = -(-self.ends[-1] // batch[0])
        k *= 2 if self.a.dtype == torch.float4_e2m1fn_x2 else 1
        return m, self.b.shape[-1], k, batch[0] if batch else 1

    def folded(self) -> Product:
        """A batch against one B as one product, which matmul makes of only some linear layers."""
        a, b, c = self.a, self.b, self.c
        if a.ndim == 2 or (b.stride(0) != 0 and len(b) > 1):
            return self
        if c is not None:
            c = c.expand(*a.shape[:2], b.shape[2]).flatten(0, 1)
        return self._replace(a=a.flatten(0, 1), b=b[0], c=c)

    def compute(self, plan: Plan, cache: Weights, weights: str | None) -> Any:
        keywords = {"out_type": TYPES[self.dtype], "threads": torch.get_num_threads()}
        keywords |= plan.hardware | self.scaling if self.scaling else plan.keywords
        c = None
        if self.c is not None and self.beta != 0:
            c = self.c.float() * self.beta
        if c is not None or self.alpha != 1:  # With a factor, C is added last, as libraries do.
            keywords["alpha"] = self.alpha

        # A lone B, or an expert, may be a weight that no module owns.
        # If not, it soon leaves the cache.
        is_lone = self.b.ndim == 2 or bool(self.ends)
        keeps_b = not self.scaling and (weights == "b" or (weights is None and is_lone))
        keeps_a = not self.scaling and weights == "a"

        def one(a: Any, b: Any, c: Any) -> Array:
            kept_a = cache.get(a, "a", plan) if keeps_a else None
            kept_b = cache.get(b.T, "b", plan) if keeps_b else None
            a, b = a if kept_a is None else kept_a, b if kept_b is None else kept_b
            return gemm(a, b, c, **keywords)

        if self.ends:
            d = torch.zeros(len(self.a), self.b.shape[2], dtype=self.dtype, device="cpu")
            for rows, b in self.groups():
                d[rows] = _as_tensor(one(self.a[rows], b, None), self.dtype)
            return d
        if self.a.ndim == 2:
            return _as_tensor(one(self.a, self.b, c), self.dtype)
        shape = *self.a.shape[:2], self.b.shape[2]
        addends = [None] * shape[0] if c is None else c.expand(shape)
        return _as_tensor(np.stack(list(map(one, self.a, self.b, addends))), self.dtype)


def _padded(args: Any) -> Any:
    """PyTorch leaves out trailing defaults."""
    return *args, None, None, None


def _read_scaled(function: str, args: Any) -> Product | None:
    a, b, *rest = _padded(args)
    if not a.ndim == b.ndim == 2:
        return None
    if function == "_scaled_mm":
        bias, scale_result, dtype = rest[2:5]
        if scale_result is not None and dtype not in FLOATS:
            return None
        scaling = inferred_scaling(a, b, *rest[:2])
    else:
        bias, dtype, contraction = rest[6:9]
        if contraction and [axis % 2 for axis in contraction] != [1, 0]:
            return None
        scaling = named_scaling(a, b, rest[:3], rest[3:6])
    return Product(a, b, bias, dtype or a.dtype, scaling=scaling)


def _read_grouped(args: Any) -> Product | None:
    """The forms of a forward pass. The others compute gradients."""
    a, b, offsets, bias, dtype = _padded(args)[:5]
    if b.ndim != 3 or bias is not None or dtype not in (None, a.dtype):
        return None
    if offsets is None:
        return Product(a, b, None, a.dtype) if a.ndim == 3 else None
    if a.ndim != 2 or offsets.ndim != 1 or not offsets.is_cpu or offsets.dtype != torch.int32:
        return None
    ends = offsets.tolist()
    bounds = [0, *ends, len(a)]
    return (
        Product(a, b, None, a.dtype, ends=ends) if any(ends) and bounds == sorted(bounds) else None
    )


def read_product(function: str, args: Any, kwargs: Any) -> Product | None:
    """The product, if this is one of the calls that the model takes."""
    if function in SCALED:
        return _read_scaled(function, args)
    if function == "_grouped_mm":
        return _read_grouped(args)
    if function in ("mm", "bmm") and len(args) == 2:
        (a, b), c = args, None
    elif function.removesuffix("_") in ("addmm", "baddbmm", "addbmm") and len(args) == 3:
        c, a, b = args
    else:
        return None
    if not a.ndim == b.ndim == (3 if "bmm" in function else 2):
        return None
    if function.startswith("addbmm"):  # The sum over the batch is a longer K.
        if len(a) != len(b):
            return None
        a, b = a.transpose(0, 1).flatten(1), b.flatten(0, 1)
    return Product(a, b, c, a.dtype, kwargs.get("alpha", 1), kwargs.get("beta", 1))


def difference(d: Any, native: Any) -> tuple[float, float, float]:
    """The norms of the error and of the native result, and the largest error."""
    d, native = d.double(), native.double()
    error = d - native
    if not error.sum().isfinite():  # A mask's infinities are no error where both have them.
        error[(d == native) | (d.isnan() & native.isnan())] = 0
        native = native.nan_to_num(0, 0, 0)
    return error.norm().item(), native.norm().item(), error.abs_().max().item()
