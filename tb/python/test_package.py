"""The package's names, in its stub and in its docs."""

import ast
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path

import tcgen05
from tcgen05 import _core

ROOT = Path(__file__).parents[2]
PACKAGE = Path(tcgen05.__file__).parent


def test_importing_needs_no_numpy():
    code = "import sys; sys.modules['numpy'] = None; import tcgen05._core; dir(tcgen05)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_type_checkers_and_the_interpreter_see_the_same_names():
    imports = ast.walk(ast.parse((PACKAGE / "__init__.py").read_text()))
    typed = {
        n.name
        for x in imports
        if isinstance(x, ast.ImportFrom) and x.level and x.module
        for n in x.names
    }
    assert typed == set(tcgen05.__all__) <= set(dir(tcgen05))
    assert all(getattr(tcgen05, name).__doc__ for name in tcgen05.__all__)
    assert not hasattr(tcgen05, "np")
    assert (PACKAGE / "py.typed").exists()


def test_the_stub_matches_the_extension():
    stub = ast.parse((PACKAGE / "_core.pyi").read_text())
    declared = {x.name for x in stub.body if isinstance(x, ast.FunctionDef | ast.ClassDef)}
    assert declared == {name for name, value in vars(_core).items() if callable(value)}


def test_gemm_shows_its_keywords_and_can_go_to_another_process():
    assert "restart_k" in inspect.signature(tcgen05.gemm).parameters
    for each in (tcgen05.gemm, tcgen05.parse_operation("nvfp4"), tcgen05.datapath("bf16")):
        assert pickle.loads(pickle.dumps(each)) == each


def test_the_docs_name_everything():
    text = (ROOT / "docs/python.md").read_text()
    keywords = [
        *inspect.signature(tcgen05.mma).parameters,
        *inspect.signature(tcgen05.gemm).parameters,
    ]
    assert [name for name in tcgen05.__all__ + keywords if not re.search(rf"`{name}\b", text)] == []
