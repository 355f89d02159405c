"""Runs unmodified Triton kernels on the model, with CPU tensors.

Triton compiles them for sm_100a as usual, and a driver of ours launches the PTX. Only `activate`
imports Triton.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ._config import ConfigLike, as_json
from ._launch import KernelReport, Sizes, stream_request

if TYPE_CHECKING:
    from ._triton_driver import Driver

__all__ = ["Session", "activate", "deactivate"]


class Session:
    """What `activate` returns. As a context manager, it deactivates at the end."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    @property
    def reports(self) -> list[KernelReport]:
        """One for each launch, in order, without the autotuner's trials. You may clear it."""
        return self._driver.reports

    def save_stream(self, path: str | os.PathLike[str], cta: Sizes = 0) -> None:
        """Saves that CTA of the next launch as an instruction stream. Tuning trials don't count."""
        self._driver.stream = stream_request(path, cta)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        self._driver.uninstall()
        unsaved, self._driver.stream = self._driver.stream, None
        if unsaved and error is None:
            raise RuntimeError(f"{unsaved[0]} was not written: no launch followed save_stream")


def activate(config: ConfigLike = None, *, preset: str | None = None) -> Session:
    """From now on Triton launches its kernels on the model, and benchmarks by modelled time.

    `config` is a configuration file or dict. A fault raises `tcgen05.KernelError`.
    """
    try:
        from ._triton_driver import Driver
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"tcgen05.triton needs Triton and PyTorch: {error}", name=error.name
        ) from None
    driver = Driver(as_json(config, preset, launch=True))
    driver.install()
    return Session(driver)


def deactivate() -> None:
    """Undoes the last `activate`, if it is still in force."""
    from ._triton_driver import active_driver

    if driver := active_driver():
        driver.uninstall()
