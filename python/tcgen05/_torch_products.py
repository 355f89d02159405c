"""PyTorch's matrix products as calls of `gemm`."""

from __future__ import annotations

import weakref
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from ._arrays import Array
from ._operations import parse_operation
from ._products import gemm
from ._quantise import Quantised, quantise
from ._torch_plans import Plan

FLOATS = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}
_FP8 = {torch.float8_e4m3fn: "e4m3", torch.float8_e5m2: "e5m2"}
TYPES = FLOATS | _FP8
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32}
_BLOCK = 128  # Of the recipe "per_block".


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
    scales: tuple[Any, Any] | None = None  #: Of `_scaled_mm`.

    def why_not(self) -> str | None:
        """What keeps it from the model. If the call is wrong, PyTorch then says so."""
        a, b = self.a, self.b
        for tensor in (a, b) if self.c is None else (a, b, self.c):
            if not tensor.is_cpu:
                return f"on {tensor.device.type}"
            if tensor.layout != torch.strided or tensor.is_nested:
                return "not a dense tensor"
        if a.shape[:-2] != b.shape[:-2] or a.shape[-1] != b.shape[-2]:
            return "shapes that do not match"
        if self.scales:
            return None if self.dtype in TYPES and self.scaling() else "these types and scales"
        if a.dtype not in FLOATS:
            return f"{str(a.dtype).removeprefix('torch.')} operands"
        if a.dtype != b.dtype or (self.c is not None and self.c.dtype != a.dtype):
            return "mixed types"
        # Rotary embeddings multiply positions by frequencies so, and no library quantises those.
        return "an outer product (K is 1)" if a.shape[-1] == 1 else None

    def scaling(self) -> dict[str, Any] | None:
        """The keywords of `gemm` for `_scaled_mm`'s operands, whose types and scales decide."""
        assert self.scales
        (scale_a, scale_b), (m, k), n = self.scales, self.a.shape, self.b.shape[1]
        given = {"scale_a": scale_a, "scale_b": scale_b}
        blocked = given | {"scale_layout": "interleaved"}
        if self.a.dtype == self.b.dtype == torch.float4_e2m1fn_x2:
            names = {torch.float8_e8m0fnu: "mxfp4", torch.float8_e4m3fn: "nvfp4"}
            op = names.get(scale_a.dtype)
            return blocked | {"op": parse_operation(op)} if op else None
        if self.a.dtype not in _FP8 or self.b.dtype not in _FP8:
            return None
        types = f"{_FP8[self.a.dtype]}.{_FP8[self.b.dtype]}.f32"
        if scale_a.dtype == scale_b.dtype == torch.float8_e8m0fnu:
            return blocked | {"op": parse_operation(f"mxf8f6f4.{types}.ue8m0.1x")}
        if not scale_a.dtype == scale_b.dtype == torch.float32:
            return None
        plain: dict[str, Any] = {"op": parse_operation(f"f8f6f4.{types}")}
        if scale_a.numel() == scale_b.numel() == 1:
            scalars = {"tensor_scale_a": scale_a, "tensor_scale_b": scale_b}
            return plain | scalars | {"recipe": "per_tensor"}
        blocks = -(-k // _BLOCK)
        recipe = {
            ((m, blocks), (blocks, n)): "per_block",
            ((m, blocks), (blocks, -(-n // _BLOCK))): "per_block",
            ((m, 1), (1, n)): "per_row",
        }.get((tuple(scale_a.shape), tuple(scale_b.shape)))
        return plain | given | {"recipe": recipe, "scale_b": scale_b.T} if recipe else None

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
        keywords |= plan.hardware | (self.scaling() or {}) if self.scales else plan.keywords
        c = None
        if self.c is not None and self.beta != 0:
            c = self.c.float() * self.beta
        if c is not None or self.alpha != 1:  # With a factor, C is added last, as libraries do.
            keywords["alpha"] = self.alpha

        # A lone B may be a weight that no module owns. If not, it soon leaves the cache.
        keeps_b = not self.scales and (weights == "b" or (weights is None and self.b.ndim == 2))
        keeps_a = not self.scales and weights == "a"

        def one(a: Any, b: Any, c: Any) -> Array:
            kept_a = cache.get(a, "a", plan) if keeps_a else None
            kept_b = cache.get(b.T, "b", plan) if keeps_b else None
            a, b = a if kept_a is None else kept_a, b if kept_b is None else kept_b
            return gemm(a, b, c, **keywords)

        if self.a.ndim == 2:
            return _as_tensor(one(self.a, self.b, c), self.dtype)
        shape = *self.a.shape[:2], self.b.shape[2]
        addends = [None] * shape[0] if c is None else c.expand(shape)
        return _as_tensor(np.stack(list(map(one, self.a, self.b, addends))), self.dtype)


def read_product(function: str, args: Any, kwargs: Any) -> Product | None:
    """The product, if this is one of the calls that the model takes."""
    if function == "_scaled_mm":
        padded: Any = (*args, None, None, None)  # Trailing defaults are left out.
        a, b, scale_a, scale_b, bias, scale_result, dtype = padded[:7]
        if scale_result is not None and dtype not in FLOATS:
            return None
        product = Product(a, b, bias, dtype or a.dtype, scales=(scale_a, scale_b))
    elif function in ("mm", "bmm") and len(args) == 2:
        product = Product(args[0], args[1], None, args[0].dtype)
    elif function in ("addmm", "addmm_", "baddbmm", "baddbmm_") and len(args) == 3:
        c, a, b = args
        product = Product(a, b, c, a.dtype, kwargs.get("alpha", 1), kwargs.get("beta", 1))
    else:
        return None
    rank = 3 if function.startswith("b") else 2
    return product if product.a.ndim == product.b.ndim == rank else None


def difference(d: Any, native: Any) -> tuple[float, float, float]:
    """The norms of the error and of the native result, and the largest error."""
    d, native = d.double(), native.double()
    error = d - native
    if not error.sum().isfinite():  # A mask's infinities are no error where both have them.
        error[(d == native) | (d.isnan() & native.isnan())] = 0
        native = native.nan_to_num(0, 0, 0)
    return error.norm().item(), native.norm().item(), error.abs_().max().item()
