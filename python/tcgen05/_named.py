"""Other people's matrix units, and the evidence for each target."""

from __future__ import annotations

from typing import NamedTuple

from . import _core
from ._operations import to_target


class NamedDatapath(NamedTuple):
    """A matrix unit that `datapath={"like": name}` selects."""

    name: str
    unit: str
    standing: str  #: "measured", "simulated" or "from another model".
    source: str
    inputs: tuple[str, ...]  #: A and B have the same one of these types, and D is f32.


class Standing(NamedTuple):
    """What a target's arithmetic was compared with."""

    gpus: str
    standing: str  #: "measured", "from another model" or "assumed".
    source: str


def named_datapaths() -> list[NamedDatapath]:
    """The matrix units other than NVIDIA's whose arithmetic is known."""
    return [
        NamedDatapath(name, unit, known, source, tuple(inputs))
        for name, unit, known, source, inputs in _core.named_datapaths()
    ]


def standing(arch: str | None = None, instruction: str | None = None) -> Standing:
    """The evidence for a target."""
    return Standing(*_core.standing(to_target(arch, instruction)))
