"""Run by install_test.sh in a new environment, with the version that CMake has."""

import sys
from importlib import import_module, metadata
from pathlib import Path

import tcgen05
import tcgen05_model

ROOT = Path(__file__).parents[2]

assert metadata.version("tcgen05") == tcgen05.__version__ == sys.argv[1]
assert Path(tcgen05.__file__).is_relative_to(sys.prefix)

installed = {
    str(file)
    for file in metadata.files("tcgen05")
    if file.suffix != ".pyc" and not file.parts[0].endswith(".dist-info")
    if not file.name.startswith("libhwy.")  # It is there if the system's is a shared library.
}
extension = Path(import_module("tcgen05._core").__file__).name
expected = {
    "../../../bin/tcgen05-validate",
    f"tcgen05/{extension}",
    "tcgen05/_core.pyi",
    "tcgen05/py.typed",
    "tcgen05_model/py.typed",
    *(str(file.relative_to(ROOT / "python")) for file in ROOT.glob("python/*/*.py")),
    *(f"tcgen05_model/{file.relative_to(ROOT)}" for file in ROOT.glob("golden/**/*.*")),
}
assert installed == expected, sorted(installed ^ expected)

for name in tcgen05.__all__:  # Some are loaded on first use, and need the dependencies.
    getattr(tcgen05, name)
assert tcgen05_model.mma_dot([0x3F800000] * 8, [0x3F800000] * 8) == 0x41000000
