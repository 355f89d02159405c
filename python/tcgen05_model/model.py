"""One word of D at a time, and how this interface's keywords name an operation."""

import functools
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from tcgen05 import _core

from .formats import normalize_format

__all__ = ["DotProduct", "ScalarModel", "make_model", "normalize_format"]

# The kind that takes each input format when there are no scales.
_PLAIN_KINDS = {
    "tf32": "tf32",
    **dict.fromkeys(("f16", "bf16"), "f16"),
    **dict.fromkeys(("e4m3", "e5m2", "e2m3", "e3m2", "e2m1"), "f8f6f4"),
    **dict.fromkeys(("u8", "s8"), "i8"),
}
# For each scale format, the kinds and their default scale_vec. The first kind is the default.
_SCALED_KINDS = {
    "ue8m0": {"mxf8f6f4": 1, "mxf4": 2, "mxf4nvf4": 2},
    "ue4m3": {"mxf4nvf4": 4, "nvfp4": 4},
}


@dataclass(frozen=True)
class DotProduct:
    """The words that make one word of D: a row of A, a column of B, C and their scales."""

    a: tuple[int, ...]
    b: tuple[int, ...]
    c: int = 0
    scale_a: tuple[int, ...] | None = None
    scale_b: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        for field in ("a", "b", "scale_a", "scale_b"):
            if (words := getattr(self, field)) is not None:
                object.__setattr__(self, field, tuple(words))
        _core.check_dot_product(self.a, self.b, self.c, self.scale_a, self.scale_b)


class ScalarModel(Protocol):
    """What `make_model` returns."""

    def eval(self, case: DotProduct) -> int:
        """The word of D."""

    def matches(self, case: DotProduct, observed: int) -> bool:
        """Whether the low 32 bits of `observed` are that word."""


@dataclass(frozen=True)
class CoreModel:
    """A `ScalarModel`. It holds only a name, so it can be pickled for another process."""

    operation: str
    takes_masked_a: bool

    @property
    def core(self) -> _core.SequenceModel:
        return core_model(self.operation)

    def eval(self, case: DotProduct) -> int:
        return self.dot(case, None)

    def matches(self, case: DotProduct, observed: int) -> bool:
        return self.eval(case) == observed % 2**32

    def dot(self, case: DotProduct, metadata: object) -> int:
        if metadata is None and self.takes_masked_a:
            metadata = self.core.covering_metadata(case.a, case.b)
        word = self.core.dot(case.a, case.b, case.c, case.scale_a, case.scale_b, metadata)
        self.warn_if_chained(len(case.a), sparse=metadata is not None)
        return word

    def warn_if_chained(self, k: int, *, sparse: bool) -> None:
        # Integers that wrap give the same sum in any order.
        if k > self.core.depth(sparse) and not self.operation.endswith(".s32"):
            # Python shows a warning once for each place and text, so both are fixed.
            warnings.warn(
                "K is longer than one instruction. The instructions are chained as on a B200, so "
                "results can differ from tcgen05-model's, which sums all of K at once.",
                RuntimeWarning,
                stacklevel=1,
            )


core_model = functools.cache(_core.SequenceModel)


def one_of(argument: str, given: object, choices: Collection[str]) -> str:
    if not isinstance(given, str) or given.lower() not in choices:
        raise ValueError(f"{argument} is {given!r}: use one of {', '.join(choices)}")
    return given.lower()


def input_format(argument: str, given: object) -> str:
    name = normalize_format(given) if isinstance(given, str) else given
    return one_of(argument, name, _PLAIN_KINDS)


def make_model(
    a_format: str,
    b_format: str | None = None,
    *,
    d_type: str = "f32",
    saturate: bool = False,
    scaling: str | None = None,
    scale_vec: int | None = None,
    sparse: bool = False,
    kind: str | None = None,
) -> CoreModel:
    """The arithmetic of one `tcgen05.mma` operation. An illegal one raises ValueError.

    A sparse model without scales takes A at its full K, with zeros where nothing is selected, and
    treats other rows as dense. With scales it takes the selected elements of A and B alone.
    """
    a = input_format("a_format", a_format)
    b = input_format("b_format", b_format or a)
    types = f"{a}.{b}.{one_of('d_type', d_type, ('f32', 'f16', 's32'))}"

    if scaling is None:
        if kind is not None or scale_vec is not None:
            raise ValueError("kind and scale_vec are given only with scaling")
        name = f"{_PLAIN_KINDS[a]}.{types}"
    else:
        if _PLAIN_KINDS[a] == "i8":
            raise ValueError(f"scaling is {scaling!r}, but {a} input does not use block scaling")
        scaling = one_of("scaling", scaling, _SCALED_KINDS)
        kinds = _SCALED_KINDS[scaling]
        if kind is None and scaling == "ue8m0" and a == b == "e2m1":
            raise ValueError(f"kind is needed for e2m1 with ue8m0: use one of {', '.join(kinds)}")
        kind = next(iter(kinds)) if kind is None else one_of("kind", kind, kinds)
        if scale_vec not in (None, 1, 2, 4):
            raise ValueError(f"scale_vec is {scale_vec!r}: use one of 1, 2, 4")
        vec = int(scale_vec or kinds[kind])
        if scaling == "ue4m3" and vec != 4:
            raise ValueError(f"ue4m3 scales need scale_vec::4X, not scale_vec {vec}")
        name = f"{'mxf4nvf4' if kind == 'nvfp4' else kind}.{types}.{scaling}.{vec}x"
    if saturate:
        name += ".sat"
    core_model(name)  # The core says whether the operation exists.
    return CoreModel(name, takes_masked_a=bool(sparse) and scaling is None)
