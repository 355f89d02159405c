"""Builds the reference unit with Verilator and runs a cocotb test on it."""

import argparse
import sys
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

RTL = Path(__file__).resolve().parent.parent / "rtl"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="for the build and the results")
    parser.add_argument("plusargs", nargs="*", help="+bug=N plants one, +count=N sets the vectors")
    parser.add_argument("--module", default="dot_unit_test", help="the Python module of the tests")
    options = parser.parse_args()

    runner = get_runner("verilator")
    runner.build(
        sources=[RTL / "dot_pkg.sv", RTL / "dot_unit.sv"],
        hdl_toplevel="dot_unit",
        parameters={"PLANT_BUGS": "1'b1"},
        build_args=["-y", str(RTL)],
        build_dir=options.folder,
    )
    results = runner.test(options.module, "dot_unit", plusargs=options.plusargs)
    tests, failures = get_results(results)
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
