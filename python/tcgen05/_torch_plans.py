"""Which layers `tcgen05.torch` takes, and with what arithmetic."""

from __future__ import annotations

import difflib
import fnmatch
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arguments import optional_text, warn
from ._arrays import DTYPES
from ._operations import Operation, parse_operation, to_target
from ._products import gemm_report


def _needs_scaling(operation: Operation) -> bool:
    return operation.scale_type is None and DTYPES[operation.a_type].itemsize == 1


class Plan:
    """One layer's arguments of `gemm`, checked, and the machine that times it."""

    def __init__(self, machine: _core.Machine, settings: Mapping[str, Any]) -> None:
        self.operation = operation = parse_operation(settings["op"])
        if operation.sparse:
            raise ValueError(f"op is {operation}, but emulate does not prune: name a dense one")
        self._machine = machine
        self._named_target = to_target(settings["arch"], settings["instruction"])
        self._times: dict[tuple[Any, ...], tuple[float | None, str]] = {}

        #: What also holds for operands that come quantised.
        self.hardware = {key: settings[key] for key in ("datapath", "restart_k")}
        self.hardware["arch"], self.hardware["instruction"] = machine.target(*self._named_target)
        if settings["datapath"] is None:
            self.hardware["datapath"] = json.loads(machine.json())["datapath"]

        default = "per_row" if _needs_scaling(operation) else None
        self.recipe = optional_text("recipe", settings["recipe"]) or default
        #: What `quantise` takes too.
        self.scaling = {"recipe": self.recipe, "scale_rounding": settings["scale_rounding"]}
        self.keywords = {"op": operation, **self.hardware, **self.scaling}
        if settings["tf32_rounding"] is not None:
            self.keywords["tf32_rounding"] = settings["tf32_rounding"]

        # A small product refuses bad settings now, and says which rules the library chose.
        ones = np.ones((2, 2), np.float32)
        report = gemm_report(ones, ones, **self.keywords)
        self.scale_rounding, self.arithmetic = report.scale_rounding, report.arithmetic

    def time(self, *workload: Any) -> tuple[float | None, str]:
        """One launch's seconds and whose they are, or None and why."""
        if workload not in self._times:
            operation, m, n, k, batch, out_type, weights, quantise_a = workload
            target, machine = self._named_target, self._machine
            try:
                found = _core.gemm_timing(
                    operation, m, n, k, out_type, None, batch, weights, quantise_a, *target, machine
                )
                label = machine.timing_label(operation, *target)
                self._times[workload] = json.loads(found)["seconds"], label
            except ValueError as error:
                self._times[workload] = None, str(error)
        return self._times[workload]


def _own_settings(settings: Mapping[str, Any], own: Any) -> dict[str, Any]:
    """A layer's settings. Of the rules for all layers, it keeps those that its operation has."""
    own = own if isinstance(own, Mapping) else {"op": own}
    if unknown := [key for key in own if key not in settings]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(settings)}")
    operation = parse_operation(own.get("op", settings["op"]))
    applies = {
        "recipe": _needs_scaling(operation) or settings["recipe"] == "cast",
        "scale_rounding": operation.scale_type == "ue8m0",
        "tf32_rounding": operation.a_type == "tf32",
    }
    return {key: value if applies.get(key, True) else None for key, value in settings.items()} | {
        **own
    }


def _patterns(argument: str, given: str | Iterable[str]) -> list[str]:
    patterns = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise TypeError(f"{argument} must hold names, not a {type(pattern).__name__}")
    return patterns


def _matches(pattern: str, names: Iterable[str]) -> bool:
    """Whether it names one of these modules, or a module around one."""
    return any(
        fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(name, f"{pattern}.*")
        for name in names
    )


class Plans:
    """`exclude` wins over `layers`, whose first match wins over `include`."""

    def __init__(
        self,
        machine: _core.Machine,
        settings: Mapping[str, Any],
        include: str | Iterable[str] | None,
        exclude: str | Iterable[str],
        layers: Mapping[str, Any] | None,
    ) -> None:
        usual = Plan(machine, settings)
        if not isinstance(layers, Mapping | None):
            raise TypeError(f"layers must be a dict, not {type(layers).__name__}")
        #: The argument, its pattern, and the plan or the reason to have none.
        self._rules: list[tuple[str, str, Plan | str]] = [
            ("exclude", pattern, "excluded") for pattern in _patterns("exclude", exclude)
        ]
        for pattern, own in (layers or {}).items():
            try:
                plan = Plan(machine, _own_settings(settings, own))
            except (TypeError, ValueError) as error:
                raise type(error)(f"layers[{pattern!r}]: {error}") from None
            self._rules += [("layers", each, plan) for each in _patterns("layers", [pattern])]
        if include is not None:
            self._rules += [("include", each, usual) for each in _patterns("include", include)]
        self._otherwise = usual if include is None else "not included"
        self._chosen: dict[tuple[str, ...], Plan | str] = {}
        self._used: set[tuple[str, str]] = set()

    def choose(self, names: tuple[str, ...]) -> Plan | str:
        """The plan for the layer with these names, or why it runs natively."""
        if names not in self._chosen:
            rules = [rule for rule in self._rules if _matches(rule[1], names)]
            self._chosen[names] = rules[0][2] if rules else self._otherwise
            # Only among `layers` can an earlier name hide what a later one asks for.
            self._used |= {rule[:2] for rule in rules if rule[0] != "layers" or rule is rules[0]}
        return self._chosen[names]

    def require_known(self, names: Collection[str]) -> None:
        for argument, pattern, _ in self._rules:
            if (argument, pattern) in self._used or _matches(pattern, names):
                continue
            inner = [f"*.{pattern}"] if _matches(f"*.{pattern}", names) else []
            near = inner or difflib.get_close_matches(pattern, names, n=1)
            advice = f": did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"{argument} has {pattern!r}, which names no module{advice}")

    def warn_of_unused(self) -> None:
        warn(
            f"{argument} has {pattern!r}, which applied to no matrix product"
            for argument, pattern, _ in self._rules
            if (argument, pattern) not in self._used
        )
