"""The arguments of `mma`, `gemm` and `explain`, each written once, and their checks."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal

from ._arguments import choice, integer, optional_number, optional_text, text
from ._arrays import Array, Input, as_array, format_name, optional_array
from ._batch import Product
from ._operands import Operand, OperationArguments
from ._operations import DatapathLike, to_datapath, to_target


@dataclasses.dataclass
class _Arrays:
    a: Input
    b: Input
    c: Input | None = None
    _: dataclasses.KW_ONLY
    scale_a: Input | None = None
    scale_b: Input | None = None
    scale_layout: Literal["row_major", "interleaved"] = "row_major"
    metadata: Input | None = None
    packed: bool = False
    b_transposed: bool = False


@dataclasses.dataclass(kw_only=True)
class _Call(_Arrays, OperationArguments):
    """What all of them take."""

    arch: str | None = None
    instruction: str | None = None
    datapath: DatapathLike | None = None

    def options(self) -> dict[str, Any]:
        layout = choice("scale_layout", self.scale_layout, ("row_major", "interleaved"))
        return {
            "target": to_target(self.arch, self.instruction),
            "datapath": to_datapath(self.datapath),
            "interleaved": layout == "interleaved",
        }

    def arrays(self) -> tuple[Operand, Operand, Array | None, Array | None]:
        """A, B, C and the metadata."""
        a, b = as_array("a", self.a), as_array("b", self.b)
        # A plain 0 is the same as a word and as a value.
        no_c = isinstance(self.c, int) and self.c == 0
        return (
            Operand("a", a, optional_array("scale_a", self.scale_a), self.packed),
            Operand(
                "b", b, optional_array("scale_b", self.scale_b), self.packed, self.b_transposed
            ),
            None if no_c else optional_array("c", self.c),
            optional_array("metadata", self.metadata),
        )


@dataclasses.dataclass(kw_only=True)
class CoreCall(_Call):
    """The tensor core alone."""

    instruction_k: int = 0
    c_shift: int = 0
    recipe: Literal["cast"] | None = None

    def product(self, out: Any = None, **host_options: Any) -> Product:
        options = self.options() | host_options
        options["instruction_k"] = integer("instruction_k", self.instruction_k)
        options["c_shift"] = integer("c_shift", self.c_shift)
        options["recipe"] = optional_text("recipe", self.recipe)
        if options["recipe"] not in (None, "cast"):
            raise ValueError(f"recipe is {self.recipe!r}, but only gemm scales its operands")
        a, b, c, metadata = self.arrays()
        operation = self.operation(a, b, c, metadata is not None, options, c_is_accumulator=True)
        if operation.sparse and metadata is None:
            raise ValueError(
                f"metadata is missing for {operation}: `compress` makes it. "
                "Only gemm compresses by itself"
            )
        for operand in (a, b):
            if operation.scale_type and operand.scales is None:
                raise ValueError(
                    f"scale_{operand.name} is missing for {operation}: `quantise` makes it. "
                    "Only gemm quantises by itself"
                )
        return Product(operation, a, b, c, metadata, options, out)


@dataclasses.dataclass(kw_only=True)
class _Host:
    """Where D goes, and what computes it."""

    out: Any = None
    threads: int = 0
    engine: str | None = None

    def host_options(self) -> dict[str, Any]:
        engine = optional_text("engine", self.engine) or ""
        return {"threads": integer("threads", self.threads), "engine": engine}


@dataclasses.dataclass
class MmaCall(_Host, CoreCall):
    pass


@dataclasses.dataclass(kw_only=True)
class GemmCall(_Host, _Call):
    """With what a kernel does before and after the tensor core."""

    sparse: bool = False
    tensor_scale_a: Input | None = None
    tensor_scale_b: Input | None = None
    recipe: Literal["cast", "per_tensor"] | None = None
    tf32_rounding: Literal["toward_zero", "nearest_even"] = "toward_zero"
    restart_k: int | None = None
    alpha: float | None = None
    relu: bool = False
    out_type: str | None = None

    def product(self) -> Product:
        options = self.options() | self.host_options()
        options["recipe"] = optional_text("recipe", self.recipe)
        options["tf32_rounding"] = text("tf32_rounding", self.tf32_rounding)
        if self.restart_k is not None:
            options["restart_k"] = integer("restart_k", self.restart_k)
        options["alpha"] = optional_number("alpha", self.alpha)
        options["relu"] = bool(self.relu)
        if self.out_type is not None:
            options["out_type"] = format_name("out_type", self.out_type)
        a, b, c, metadata = self.arrays()
        a.tensor_scale = optional_number("tensor_scale_a", self.tensor_scale_a)
        b.tensor_scale = optional_number("tensor_scale_b", self.tensor_scale_b)
        sparse = self.sparse or metadata is not None
        operation = self.operation(a, b, c, sparse, options)
        return Product(operation, a, b, c, metadata, options, self.out)
