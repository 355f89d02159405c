"""Runs the matrix products of an unmodified PyTorch CPU model on the model.

Only `emulate` imports PyTorch.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._config import ConfigLike, as_machine
from ._operations import DatapathLike, OperationLike
from ._torch_plans import Plans
from ._torch_report import Layer, Records, Skipped

if TYPE_CHECKING:
    from ._torch_mode import Mode

__all__ = ["Layer", "Run", "Skipped", "emulate"]


class Run:
    """What `emulate` returns. It takes products inside `with`, and prints as a report."""

    def __init__(self, mode: Mode, records: Records) -> None:
        self._mode, self._records = mode, records
        self._exits = contextlib.ExitStack()

    def __enter__(self) -> Run:
        self._exits.enter_context(self._mode.installed())
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exits.__exit__(*exception)

    @property
    def layers(self) -> list[Layer]:
        """The products that ran on the model: one for each layer and shape, in order."""
        return self._records.layers()

    @property
    def skipped(self) -> list[Skipped]:
        """The products that PyTorch computed itself."""
        return self._records.skipped()

    @property
    def seconds(self) -> float | None:
        """The forecast for all of `layers`, one launch after another. None if one has none."""
        return self._records.seconds()

    def write_workloads(self, path: str | os.PathLike[str], *, operations: bool = True) -> None:
        """Writes `layers` as a CSV file for `tcgen05 sweep --workloads`.

        Without `operations`, the sweep chooses them.
        """
        self._records.write_workloads(path, operations)

    def __str__(self) -> str:
        return self._records.text()

    def __repr__(self) -> str:
        return f"<tcgen05.torch.Run: {self._records.summary()}>"


def emulate(
    op: OperationLike = "bf16",
    *,
    config: ConfigLike = None,
    preset: str | None = None,
    recipe: str | None = None,
    scale_rounding: str | None = None,
    tf32_rounding: str | None = None,
    restart_k: int | None = None,
    datapath: DatapathLike | None = None,
    arch: str | None = None,
    instruction: str | None = None,
    model: Any = None,
    include: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    layers: Mapping[str, OperationLike | Mapping[str, Any]] | None = None,
    measure_error: bool = True,
) -> Run:
    """Inside `with`, this thread's linear layers and other matrix products go to `gemm`.

    `config` and `preset` give the arithmetic and the times. The keywords from `recipe` to
    `instruction` are `gemm`'s, but unscaled types of 8 bits or fewer default to "per_row".

    `include`, `exclude` and the keys of `layers` are names from `named_modules()`, with shell
    wildcards, and cover all that is inside those modules. A value of `layers` is an operation, or
    a dict of `op` and `gemm`'s keywords above. A name that matches no module is an error: at once
    if you pass the `model`, and otherwise at the end of the block.

    A bias is added in f32 after the product, but PyTorch adds it separately for a batch that is not
    contiguous. Dropout or batch norm in training mode draws a warning.

    `measure_error` also computes each product natively, to compare. A backward pass is an error.
    """
    try:
        from ._torch_mode import Mode
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"tcgen05.torch needs PyTorch: {error}", name=error.name
        ) from None
    settings = {
        "op": op,
        "recipe": recipe,
        "scale_rounding": scale_rounding,
        "tf32_rounding": tf32_rounding,
        "restart_k": restart_k,
        "datapath": datapath,
        "arch": arch,
        "instruction": instruction,
    }
    plans = Plans(as_machine(config, preset), settings, include, exclude, layers)
    records = Records()
    return Run(Mode(plans, records, model, bool(measure_error)), records)
