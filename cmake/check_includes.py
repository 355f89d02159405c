#!/usr/bin/env python3
"""Checks that includes point down the layers of docs/architecture.md.

Usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

# From the bottom up. A part includes itself and lower layers, but no other part of its own layer.
# A name that starts with < stands for a public header; any other is a folder.
LAYERS: list[dict[str, str]] = [
    {"support": "<error <version src/support"},
    {
        "arithmetic": "<format <operation <target <datapath <view <request <explanation "
        "src/arithmetic"
    },
    {"kernels": "src/kernels"},
    {
        "mma": "<mma <array <matrix <sparse <test_vector src/mma",
        "timing": "<timing <gemm_timing <timeline <detail/pipeline src/timing",
    },
    {"machine": "<config <statistics <executor <detail/tally src/machine"},
    {
        "gemm": "<gemm <quantise <scale_layout src/gemm",
        "explain": "<explain src/explain",
        "device": "<device/* src/device",
        "tcgen05": "<isa/descriptors <isa/memories <isa/tcgen05_mma <isa/lay_out <isa/transfers "
        "<isa/issue <isa/detail/* src/isa/tcgen05",
        "warp": "<isa/warp src/isa/warp",
    },
    {
        "generate": "<generate <coverage src/generate",
        "checker": "<checker src/verification",
        "ptx": "<isa/ptx src/isa/ptx",
        "lowering": "<isa/lowering src/isa/lowering",
    },
    {"pto": "<isa/pto src/isa/pto", "tosa": "<isa/tosa src/isa/tosa", "umbrella": "<tcgen05"},
    {"io": "<io/* src/io", "c": "<c src/c_api", "models": "models"},
    {"apps": "apps", "python": "python/bindings"},
    {"hardware": "hardware_validation"},
]

# Headers that only some parts may include. The first two rows keep a front end from doing
# tensor-core arithmetic of its own.
RESERVED: dict[str, str] = {
    r"src/kernels/": "kernels mma",
    r"src/arithmetic/(reference|fused_sum)\.h": "arithmetic kernels mma explain",
    r"hwy/": "kernels",
    r"systemc|tlm": "models apps",
    r"nlohmann/": "io",
    r"CLI/|fmt/": "apps hardware",
    r"nanobind/": "python",
    r"cuda": "hardware",
}

INSTALLED = ("include/", "models/")
SOURCE_FOLDERS = ("include", "models", "src", "apps", "python/bindings", "hardware_validation")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')


def place_of(file: str) -> tuple[int, str] | None:
    for height, layer in enumerate(LAYERS):
        for part, names in layer.items():
            for name in names.split():
                pattern = f"include/tcgen05/{name[1:]}.h" if name[0] == "<" else f"{name}/*"
                if fnmatch(file, pattern):
                    return height, part
    return None


def resolve(root: Path, file: Path, header: str) -> str | None:
    """The project's own file that an include means, if it is one."""
    for folder in (file.parent, *(root / name for name in SOURCE_FOLDERS)):
        if (folder / header).is_file():
            return (folder / header).resolve().relative_to(root).as_posix()
    return None


def objection(file: str, place: tuple[int, str], header: str, own: str | None) -> str | None:
    height, part = place
    for pattern, parts in RESERVED.items():
        if re.match(pattern, own or header):
            if part not in parts.split():
                return f"it is reserved for {', '.join(parts.split())}"
            if own is None and file.startswith("include/"):
                return "a public header has no third-party types"
    if own is None:
        return None
    if file.startswith(INSTALLED) and not own.startswith(INSTALLED):
        return "it is not installed"
    other = place_of(own)
    if other is not None and other != place and other[0] >= height:
        return f"{other[1]} is not below {part}"
    return None


def faults(root: Path) -> Iterator[str]:
    files = (file for folder in SOURCE_FOLDERS for file in sorted((root / folder).rglob("*")))
    for file in files:
        if file.suffix not in (".h", ".c", ".cpp", ".cu", ".cuh"):
            continue
        name = file.relative_to(root).as_posix()
        place = place_of(name)
        if place is None:
            yield f"{name}: it is in no layer: add it to LAYERS in cmake/check_includes.py"
            continue
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            if not (found := INCLUDE.match(line)):
                continue
            if reason := objection(name, place, found[1], resolve(root, file, found[1])):
                yield f"{name}:{number}: may not include {found[1]}: {reason}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    found = list(faults(root.resolve()))
    print("\n".join(found) or "All includes point down.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
