"""Dot products and matrix products of raw words."""

from collections.abc import Iterable
from typing import cast

from .formats import normalize_format
from .model import CoreModel, DotProduct, ScalarModel, core_model, input_format, make_model, one_of

__all__ = ["mma", "mma_dot", "sparse_active_indices"]

Words = Iterable[int]


def sparse_active_indices(
    format_name: str,
    k: int,
    metadata: int | Words,
    *,
    kind: str | None = None,
    nvfp4: bool = False,
) -> frozenset[int]:
    """The logical positions below `k` that the metadata selects.

    The pattern is 1:2 for tf32, 4:8 in pairs for `nvfp4` and the 4-bit kinds, and otherwise 2:4.
    """
    if kind is not None:
        kind = one_of("kind", kind, ("mxf8f6f4", "mxf4", "mxf4nvf4", "nvfp4"))
    if k < 0:
        raise ValueError(f"k is {k}, but must not be negative")
    in_pairs = nvfp4 or kind not in (None, "mxf8f6f4")
    if in_pairs and normalize_format(format_name) != "tf32":
        operation = "nvfp4"
    else:
        operation = input_format("format_name", format_name)
    return frozenset(at for at in core_model(operation).positions(k, metadata) if at < k)


def mma_dot(
    a: Words,
    b: Words,
    c: int = 0,
    *,
    model: ScalarModel | None = None,
    a_format: str = "tf32",
    b_format: str | None = None,
    d_type: str = "f32",
    saturate: bool = False,
    scaling: str | None = None,
    scale_vec: int | None = None,
    kind: str | None = None,
    scale_a: Words | None = None,
    scale_b: Words | None = None,
    sparse_metadata: int | Words | None = None,
) -> int:
    """One word of D, from a row of A and a column of B, both at their full K.

    `model` takes the place of the keywords that `make_model` has.
    """
    case = DotProduct(
        tuple(a),
        tuple(b),
        c,
        None if scale_a is None else tuple(scale_a),
        None if scale_b is None else tuple(scale_b),
    )
    if model is None:
        model = make_model(
            a_format,
            b_format,
            d_type=d_type,
            saturate=saturate,
            scaling=scaling,
            scale_vec=scale_vec,
            kind=kind,
        )
    if sparse_metadata is None:
        return model.eval(case)
    if isinstance(model, CoreModel):
        return model.dot(case, sparse_metadata)

    # A caller's own model knows nothing of metadata. It gets what a sparse `make_model` takes.
    k = len(case.a)
    nvfp4 = scaling is not None and scaling.lower() == "ue4m3"
    selected = sparse_active_indices(a_format, k, sparse_metadata, kind=kind, nvfp4=nvfp4)
    kept = range(k) if scaling is None else sorted(selected)
    row, column = (tuple(x[at] if at in selected else 0 for at in kept) for x in (case.a, case.b))
    return model.eval(DotProduct(row, column, c, case.scale_a, case.scale_b))


def mma(
    a: Iterable[Words],
    b: Iterable[Words],
    c: Iterable[Words] | None = None,
    *,
    a_format: str = "tf32",
    b_format: str | None = None,
    d_type: str = "f32",
    saturate: bool = False,
    scaling: str | None = None,
    scale_vec: int | None = None,
    kind: str | None = None,
    scale_a: Iterable[Words] | None = None,
    scale_b: Iterable[Words] | None = None,
    sparse_metadata: int | Words | None = None,
) -> tuple[tuple[int, ...], ...]:
    """D = A x B + C, where A is M x K, even if sparse, and B is K x N.

    `scale_a` has M rows and `scale_b` has N. The one `sparse_metadata` serves every row of A.
    """
    model = make_model(
        a_format,
        b_format,
        d_type=d_type,
        saturate=saturate,
        scaling=scaling,
        scale_vec=scale_vec,
        kind=kind,
    )
    b_rows = tuple(b)
    d = model.core.mma(a, b_rows, c, scale_a, scale_b, sparse_metadata)
    model.warn_if_chained(len(b_rows), sparse=sparse_metadata is not None)
    return cast(tuple[tuple[int, ...], ...], d)
