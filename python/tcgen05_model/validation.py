"""Replays the golden data that comes with the package, and compares every word."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tcgen05 import _core

__all__ = ["ValidationFailure", "ValidationReport", "validate"]

_GOLDEN = Path(__file__).parent / "golden"
_FAILURES_SHOWN = 20


@dataclass(frozen=True)
class ValidationFailure:
    """A word that differs. `name` holds the file, the line and the position in D."""

    name: str
    expected: int
    actual: int


@dataclass(frozen=True)
class ValidationReport:
    """`checked` counts words of D."""

    checked: int
    failures: tuple[ValidationFailure, ...]

    @property
    def passed(self) -> bool:
        return len(self.failures) == 0


def validate() -> ValidationReport:
    """Raises ValueError if the data is missing or cannot be read."""
    words, failures = _core.replay_folder(os.fsencode(_GOLDEN))
    return ValidationReport(words, tuple(ValidationFailure(*each) for each in failures))


def main(argv: Sequence[str] | None = None) -> int:
    argparse.ArgumentParser(prog="tcgen05-validate", description=__doc__).parse_args(argv)
    try:
        report = validate()
    except ValueError as error:
        print(f"FAIL: {error}", file=sys.stderr)
        return 1
    for each in report.failures[:_FAILURES_SHOWN]:
        print(f"{each.name} is {each.actual:#010x}, but should be {each.expected:#010x}")
    verdict = "PASS" if report.passed else "FAIL"
    print(f"{verdict}: {len(report.failures)} of {report.checked} golden words differ")
    print(f"Where they come from, and which a B200 measured: {_GOLDEN / 'README.md'}")
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
