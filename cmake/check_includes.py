#!/usr/bin/env python3
"""Checks that a folder of src/ includes only itself and the folders below it.

Usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up, each with a pattern for its public headers. The others are the core's.
LAYERS = {
    "core": "$^",
    "machine": r"(config|executor|gemm_timing|presets|statistics|timeline|timing)\.h|detail/",
    "gemm": r"(gemm|quantise|scale_layout)\.h",
    "gpu": r"gpu/|isa/(?!lowering|pto|tosa)",
    "device": "device/",
    "io": "io/(?!coverage|mlir)",
    "verify": r"(checker|(io/)?coverage|diagnose|explain|generate|generate_stream|judge|rtl)\.h",
    "frontends": r"(isa/(lowering|pto|tosa)|io/mlir)\.h",
    "c_api": r"(c|c_lockstep|tcgen05)\.h",
}
# No front end does tensor-core arithmetic of its own.
ARITHMETIC = re.compile(r"core/(kernels/|arithmetic/(reference|adder|sums)\.h)")


def layer_of(path: str) -> str:
    if not path.startswith("tcgen05/"):
        return path.split("/")[0]
    owners = (name for name, headers in LAYERS.items() if re.match(f"tcgen05/({headers})", path))
    return next(owners, "core")


def faults(folder: Path) -> Iterator[str]:
    order = list(LAYERS)
    for file in sorted((*folder.rglob("*.h"), *folder.rglob("*.cpp"))):
        layer = layer_of(file.relative_to(folder).as_posix())
        if layer not in order:
            yield f"{file}: {layer} is no layer"
            continue
        ours = r'^#include (?:"|<(?=tcgen05/|systemc|tlm))(.+?)[">]'
        for header in re.findall(ours, file.read_text("utf-8"), re.MULTILINE):
            if layer_of(header) not in order[: order.index(layer) + 1]:
                yield f"{file}: {header} is not in or below {layer}"
            elif ARITHMETIC.match(header) and layer not in ("core", "verify"):
                yield f"{file}: {header} is private to the arithmetic"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    found = [*faults(root / "include"), *faults(root / "src")]
    print("\n".join(found) or "All includes point down.")
    sys.exit(bool(found))
