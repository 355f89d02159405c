"""The arguments of `mma`, `gemm` and `explain`, each written once, and their checks."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal

from ._arguments import choice, integer, optional_number, optional_text, text
from ._arrays import Array, Input, TypeLike, as_array, format_name, optional_array
from ._batch import Product
from ._operands import Operand, OperationArguments
from ._operations import DatapathLike, to_datapath, to_target
from ._quantise import Quantised, Recipe, ScaleRounding, held_by


@dataclasses.dataclass
class _Arrays:
    a: Input | Quantised
    b: Input | Quantised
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

    def _operand(self, name: str, value: Any, scales: Input | None, transposed: bool) -> Operand:
        if not isinstance(value, Quantised):
            elements = as_array(name, value)
            given = optional_array(f"scale_{name}", scales)
            return Operand(name, elements, given, self.packed, transposed)
        held_by(name, value)
        for key in (f"scale_{name}", f"tensor_scale_{name}"):
            if getattr(self, key, None) is not None:
                raise TypeError(f"{key} cannot be given, since {name} is a Quantised")
        return Operand(
            name, value.elements, value.scales, self.packed, name == "b", quantised=value
        )

    def arrays(self) -> tuple[Operand, Operand, Array | None, Array | None]:
        """A, B, C and the metadata."""
        # A plain 0 is the same as a word and as a value.
        no_c = isinstance(self.c, int) and self.c == 0
        return (
            self._operand("a", self.a, self.scale_a, False),
            self._operand("b", self.b, self.scale_b, self.b_transposed),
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
        for operand in (a, b):
            whole = operand.quantised
            if whole and (whole.tensor_scale is not None or whole.scale_type == "f32"):
                raise ValueError(
                    f"{operand.name} has f32 scales, which only gemm applies. For the tensor core "
                    "alone, pass its elements and any block scales one by one"
                )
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
    recipe: Recipe | None = None
    scale_rounding: ScaleRounding | None = None
    tf32_rounding: Literal["toward_zero", "nearest_even", "nearest_away"] = "toward_zero"
    restart_k: int | None = None
    alpha: float | None = None
    relu: bool = False
    out_type: TypeLike | None = None

    def product(self) -> Product:
        options = self.options() | self.host_options()
        options["recipe"] = optional_text("recipe", self.recipe)
        options["scale_rounding"] = optional_text("scale_rounding", self.scale_rounding)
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
        for whole in (a.quantised, b.quantised):
            # D's dtype is needed before the library runs, and depends on the recipe.
            if whole and options["recipe"] is None:
                options["recipe"] = whole.recipe
        sparse = self.sparse or metadata is not None
        operation = self.operation(a, b, c, sparse, options)
        return Product(operation, a, b, c, metadata, options, self.out)
