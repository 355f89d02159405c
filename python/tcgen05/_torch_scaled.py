"""The keywords of `gemm` for PyTorch's scaled products, whose own types and scales decide.

They are empty where the model has no such product.
"""

from __future__ import annotations

from typing import Any

import torch

from ._operations import parse_operation

FP8 = {torch.float8_e4m3fn: "e4m3", torch.float8_e5m2: "e5m2"}
_BLOCK = 128  # Of the recipe "per_block".
# The numbers of functional.ScalingType and SwizzleType.
_TENSOR, _ROW, _1X16, _1X32, _1X128, _128X128 = range(6)
_INTERLEAVED = 1


def _with_block_scales(a: Any, b: Any, scale_a: Any, scale_b: Any) -> dict[str, Any]:
    op = None
    if a.dtype == b.dtype == torch.float4_e2m1fn_x2:
        op = {torch.float8_e8m0fnu: "mxfp4", torch.float8_e4m3fn: "nvfp4"}.get(scale_a.dtype)
    elif a.dtype in FP8 and b.dtype in FP8 and scale_a.dtype == torch.float8_e8m0fnu:
        op = f"mxf8f6f4.{FP8[a.dtype]}.{FP8[b.dtype]}.f32.ue8m0.1x"
    if op is None or scale_a.dtype != scale_b.dtype:
        return {}
    scales = {"scale_a": scale_a, "scale_b": scale_b, "scale_layout": "interleaved"}
    return {"op": parse_operation(op), **scales}


def _with_f32_scales(a: Any, b: Any, scale_a: Any, scale_b: Any, recipe: str) -> dict[str, Any]:
    if not (a.dtype in FP8 and b.dtype in FP8 and scale_a.dtype == scale_b.dtype == torch.float32):
        return {}
    op = parse_operation(f"f8f6f4.{FP8[a.dtype]}.{FP8[b.dtype]}.f32")
    key = "tensor_scale" if recipe == "per_tensor" else "scale"
    return {"op": op, "recipe": recipe, f"{key}_a": scale_a, f"{key}_b": scale_b}


def inferred_scaling(a: Any, b: Any, scale_a: Any, scale_b: Any) -> dict[str, Any]:
    """For `torch._scaled_mm`, where the scales' types and shapes give the recipe."""
    if scale_a.dtype != torch.float32:
        return _with_block_scales(a, b, scale_a, scale_b)
    if scale_a.numel() == scale_b.numel() == 1:
        return _with_f32_scales(a, b, scale_a, scale_b, "per_tensor")
    (m, k), n = a.shape, b.shape[1]
    blocks = -(-k // _BLOCK)
    recipe = {
        ((m, blocks), (blocks, n)): "per_block",
        ((m, blocks), (blocks, -(-n // _BLOCK))): "per_block",
        ((m, 1), (1, n)): "per_row",
    }.get((tuple(scale_a.shape), tuple(scale_b.shape)))
    return _with_f32_scales(a, b, scale_a, scale_b.T, recipe) if recipe else {}


def named_scaling(a: Any, b: Any, of_a: Any, of_b: Any) -> dict[str, Any]:
    """For `functional.scaled_mm`. Each operand has lists of scales, recipes and swizzles."""
    (scales_a, recipes_a, swizzles_a), (scales_b, recipes_b, swizzles_b) = of_a, of_b
    if not 0 < len(scales_a) == len(recipes_a) == len(scales_b) == len(recipes_b):
        return {}
    scale_a, scale_b = scales_a[0], scales_b[0]
    if swizzles_a[:1] == swizzles_b[:1] == [_INTERLEAVED]:
        keywords = _with_block_scales(a, b, scale_a, scale_b)
        block = _1X16 if scale_a.dtype == torch.float8_e4m3fn else _1X32
        if keywords and recipes_a == recipes_b == [_1X16, _TENSOR] and block == _1X16:
            return keywords | {"tensor_scale_a": scales_a[1], "tensor_scale_b": scales_b[1]}
        return keywords if recipes_a == recipes_b == [block] else {}
    if any(swizzles_a + swizzles_b) or len(scales_a) > 1:
        return {}
    recipes = recipes_a[0], recipes_b[0]
    if recipes in ((_TENSOR, _TENSOR), (_ROW, _ROW)):
        recipe = "per_tensor" if _TENSOR in recipes else "per_row"
        return _with_f32_scales(a, b, scale_a, scale_b, recipe)
    if not set(recipes) <= {_1X128, _128X128}:
        return {}
    # Scales of 128 x 128 have K first, padded to a multiple of four blocks.
    blocks = -(-a.shape[1] // _BLOCK)
    scale_a, scale_b = (
        scale[:blocks].T if recipe == _128X128 else scale
        for scale, recipe in zip((scale_a, scale_b), recipes, strict=True)
    )
    return _with_f32_scales(a, b, scale_a, scale_b, "per_block")
