"""cmake/check_includes.py objects to each kind of wrong include."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "cmake/check_includes.py"
HEADERS = ["include/tcgen05/mma.h", "src/mma/check.h", "src/arithmetic/reference.h"]


@pytest.mark.parametrize(
    ("file", "header", "message"),
    [
        ("src/gemm/a.cpp", "mma/check.h", "All includes point down"),
        ("src/arithmetic/a.cpp", "tcgen05/mma.h", "mma is not below arithmetic"),
        ("src/timing/a.cpp", "../mma/check.h", "mma is not below timing"),
        ("src/isa/pto/a.cpp", "arithmetic/reference.h", "it is reserved for"),
        ("src/device/a.cpp", "systemc", "it is reserved for models"),
        ("include/tcgen05/gemm.h", "mma/check.h", "it is not installed"),
        ("include/tcgen05/io/a.h", "nlohmann/json.hpp", "no third-party types"),
        ("src/new/a.cpp", "vector", "it is in no layer"),
    ],
)
def test_an_include(tmp_path, file, header, message):
    for name in [*HEADERS, file]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n' if name == file else "")
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert message in result.stdout
    assert result.returncode == (0 if message.startswith("All") else 1)
