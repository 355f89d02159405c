"""Configurations, which the library reads and checks once for each call."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

from . import _core
from ._arguments import text
from ._operations import as_plain

#: A file, or its settings, nested or with dotted keys. None is the B200.
ConfigLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None


def _parse(config: ConfigLike) -> _core.Machine:
    if config is None:
        return _core.Machine()
    if isinstance(config, str | os.PathLike):
        return _core.Machine.read(os.fspath(config))
    if not isinstance(config, Mapping):
        raise TypeError(f"config must be a path or a dict, not {type(config).__name__}")
    return _core.Machine.parse(json.dumps(config, default=as_plain))


def _read(config: ConfigLike, preset: str | None) -> _core.Machine:
    machine = _parse(config)
    if preset is not None:
        machine.set_preset(text("preset", preset))
    return machine


def _read_and_warn(config: ConfigLike, preset: str | None, launch: bool) -> _core.Machine:
    machine = _read(config, preset)
    if warning := machine.module_key_warning(launch):
        warnings.warn(warning, stacklevel=4)
    return machine


def as_machine(config: ConfigLike, preset: str | None = None) -> _core.Machine:
    """The library's `ModelConfig`. It warns of a setting that cannot change the result."""
    return _read_and_warn(config, preset, launch=False)


def as_json(config: ConfigLike, preset: str | None = None, *, launch: bool = False) -> str:
    """The same as the text of a file. Only a launch uses the keys under "sm" and "gpu"."""
    return _read_and_warn(config, preset, launch).json()


def read_config(config: ConfigLike = None, *, preset: str | None = None) -> dict[str, Any]:
    """Every setting, checked and filled in. Its "datapath" goes into `mma` and `gemm`."""
    settings: dict[str, Any] = json.loads(_read(config, preset).json())
    return settings
