"""Finds the layer that a product belongs to, from the modules on Python's stack.

Hooks would miss a direct call of `forward`, and lose their place after Ctrl-C.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.utils.weak import WeakIdKeyDictionary

NO_MODULE = "(no module)"


class Place(NamedTuple):
    label: str  #: For the report.
    names: tuple[str, ...]  #: For patterns. A shared module has several.
    weights: str | None = None  #: Which operand is a parameter.


def _running_modules() -> list[Any]:
    """The innermost first."""
    modules: list[Any] = []
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_varnames[:1] == ("self",):
            owner = frame.f_locals.get("self")
            is_module = issubclass(type(owner), torch.nn.Module) and "_modules" in vars(owner)
            if is_module and not (modules and modules[-1] is owner):
                modules.append(owner)
    return modules


def is_training() -> bool:
    """Whether the innermost running module is in training mode."""
    return any(module.training for module in _running_modules()[:1])


def _owner(module: Any, tensor: Any) -> Any:
    """The module, or one inside it, that has the tensor's memory as a parameter."""
    address = tensor.data_ptr()
    for each in module.modules():
        for weight in each._parameters.values():
            is_plain = type(weight) is torch.nn.Parameter and weight.layout == torch.strided
            if is_plain and 0 <= address - weight.data_ptr() < weight.nbytes:
                return each
    return None


class Names:
    """A layer's name is relative to the given model, or else to the outermost running module."""

    def __init__(self, model: Any) -> None:
        if model is not None and not isinstance(model, torch.nn.Module):
            raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
        self._model = model
        self._tables = WeakIdKeyDictionary()  # For each root, the names of each module.
        self._numbers = WeakIdKeyDictionary()
        self._roots = 0
        self.known: set[str] = set()
        if model is not None:
            self._read(model)

    def _read(self, root: Any) -> Any:
        table = self._tables[root] = WeakIdKeyDictionary()
        for name, module in root.named_modules(remove_duplicate=False):
            table[module] = (*table.get(module, ()), name or type(root).__name__)
            self.known.update(table[module])
        if root not in self._numbers:
            self._roots += 1
            self._numbers[root] = self._roots
        return table

    def place(self, operands: Iterable[tuple[str, Any]] = ()) -> Place:
        """Of the product that is being dispatched, which has these dense operands."""
        modules = _running_modules()
        weights = None
        for role, tensor in operands:
            # The owner may be a layer that never runs, as MultiheadAttention's out_proj.
            owner = _owner(modules[0], tensor) if modules else None
            if owner is not None:
                modules = [owner, *modules]
            base = tensor if tensor._base is None else tensor._base
            if owner is not None or isinstance(base, torch.nn.Parameter):
                weights = role
                break
        if not modules:
            return Place(NO_MODULE, (), weights)
        in_model = self._model is not None and any(m in self._tables[self._model] for m in modules)
        root = self._model if in_model else modules[-1]
        table = self._tables.get(root, ())
        if modules[0] not in table:
            table = self._read(root)
        names = next(table[module] for module in modules if module in table)
        number = self._numbers[root]
        return Place(names[0] + f" (model {number})" * (number > 1), names, weights)
