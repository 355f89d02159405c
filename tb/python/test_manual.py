"""Runs what the Markdown pages show. `ctest -R Manual` sets the variables that this needs.

A page's blocks run in order, in one scratch folder that starts with the page's INPUTS. Then so do
the `tcgen05` commands in its prose. `make` only has to know its targets.

    python    Runs. A page's blocks share their names.
    sh        Runs under `bash -e`.
    console   Each line that starts with `$ ` runs, and must print what follows it. A line of `...`
              stands for any lines.
    cmake     Is configured, in a project that has the program `my_platform`.

The languages in COMPILED are other tests' work. Any other block fails, unless a comment above it,
such as `<!-- file: job.json -->` or `<!-- slow; status: 1 -->`, says what to do:

    file: NAME     Save it. A block or command that runs later must name it.
    synopsis       Each command's help must have the options.
    not run: WHY   Leave it alone.
    slow           Run it only in the test SlowManual.
    needs: PATH    Run it only if that optional program is built.
    status: N      A shell block's exit status.
    varies: REGEX  What matches this may differ from the transcript.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import tcgen05

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TCGEN05_BUILD", ""))
SLOW = "TCGEN05_SLOW" in os.environ

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "golden/*.md", "examples/**/*.md", "hardware_*/*.md")
    for path in ROOT.glob(pattern)
)

# tb/docs/extract_blocks.py compiles these languages, in the README and docs/.
COMPILED = {"cpp", "c", "systemverilog"}
MARKS = {"file", "synopsis", "not run", "slow", "needs", "status", "varies"}

FENCE = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```\n", re.S | re.M)
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(mine CXX)
add_executable(my_platform ../platform.cpp)
"""


@dataclass
class Block:
    place: str
    marks: dict[str, str]
    language: str
    code: str


def blocks(page):
    text = (ROOT / page).read_text()
    for found in FENCE.finditer(text):
        line = text.count("\n", 0, found.start(3))
        marks = [mark.partition(": ") for mark in found[1].split("; ")] if found[1] else []
        yield Block(f"{page}:{line}", {key: value for key, _, value in marks}, found[2], found[3])


def prose(page):
    return FENCE.sub("", (ROOT / page).read_text())


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def shell(code, statuses=(0,)):
    """Returns both streams as a terminal would show them."""
    command = ["bash", "-e", "-o", "pipefail", "-c", f"make() {{ :; }}; exec 2>&1\n{code}"]
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert finished.returncode in statuses, f"{code}\n{finished.stdout}"
    return finished.stdout


def save_arrays(**shapes):
    for name, shape in shapes.items():
        np.save(name, np.random.default_rng(0).standard_normal(shape, np.float32))


def save_checkpoint():
    save_arrays(x=(4, 128), w=(128, 8))
    elements, scales, _ = tcgen05.quantise("nvfp4", np.load("w.npy").T)
    np.save("weight", tcgen05.pack(elements))
    np.save("weight_scale", scales.view(np.uint8))


def save_results():
    """Plays a sound bf16 design, and an MXFP8 one that takes the scale 00 for zero."""
    sound = [v.d.item() for v in tcgen05.generate("bf16", 2000)]
    flawed = []
    for v in tcgen05.generate("mxfp8", 2000):
        d = v.d
        if not (v.scale_a.all() and v.scale_b.all()):
            a = v.a * (v.a & 0x7F == 0x7F)  # Only a NaN outlasts a scale of zero.
            d = tcgen05.mma(a, v.b, v.c, op="mxfp8", scale_a=v.scale_a, scale_b=v.scale_b)
        flawed.append(d.view(np.uint32).item())
    for name, words in (("results.hex", sound), ("mx-results.hex", flawed)):
        Path(name).write_text("".join(f"{word:08x}\n" for word in words))
    shell("tcgen05 generate --op s8 --m 4 --n 8 --count 20 --out run.jsonl")  # For `explain`.


def install():
    """Stands for `make install`."""
    shell("cmake --install build --prefix ~/tcgen05; cp examples/first_mma.cpp platform.cpp")


INPUTS = {
    "README.md": lambda: save_arrays(A=(4, 64), B=(64, 8)),
    "docs/gemm.md": save_checkpoint,
    "docs/install.md": install,
    "examples/exploration/README.md": lambda: shell("cp examples/exploration/* ."),
    "docs/verification.md": save_results,
}


@pytest.fixture
def _scratch(tmp_path, monkeypatch):
    """Looks enough like a checkout for the pages' commands, and is also the home folder."""
    (tmp_path / "build").symlink_to(BUILD)
    for folder in ("examples", "tb"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    folders = [str(BUILD / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


def compare_transcript(block):
    before, *parts = re.split(r"^\$ (.*)\n", block.code, flags=re.M)
    assert parts
    assert not before
    varying = re.compile(block.marks.get("varies", "(?!)"))
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        lines = varying.sub("", shown).rstrip("\n").splitlines()
        pattern = "".join(r"(.*\n)+" if line == "..." else re.escape(line) + "\n" for line in lines)
        printed = shell(command, statuses=(0, 1, 2))
        if not re.fullmatch(pattern, varying.sub("", printed)):
            pytest.fail(f"{block.place}: {command} prints\n{printed}")


def check_synopsis(block):
    for line in block.code.splitlines():
        command = " ".join(line.split()[:2])
        options = re.compile(r"--[a-z-]+")
        assert set(options.findall(line)) <= set(options.findall(shell(f"{command} --help"))), line


def configure(block):
    project = Path(Path(tempfile.mkdtemp(dir=".")).name)
    (project / "tcgen05").symlink_to(ROOT)
    (project / "CMakeLists.txt").write_text(PROJECT + block.code)
    settings = {
        "CMAKE_PREFIX_PATH": "$HOME/tcgen05",
        "FETCHCONTENT_SOURCE_DIR_TCGEN05": f"$PWD/{project}/tcgen05",  # In place of a download.
        "tcgen05_url": "unused",
        "tcgen05_commit": "unused",
    }
    options = " ".join(f'-D{name}="{value}"' for name, value in settings.items())
    shell(f"cmake -S {project} -B {project}/build {options}")


def run(block, names):
    if block.language == "python":
        exec(compile(block.code, block.place, "exec"), names)
    elif block.language == "sh":
        shell(block.code, statuses=[int(block.marks.get("status", 0))])
    elif block.language == "console":
        compare_transcript(block)
    elif block.language == "cmake":
        configure(block)
    else:
        pytest.fail(f"{block.place}: nothing checks this block")


@pytest.mark.usefixtures("_scratch")
@pytest.mark.parametrize("page", PAGES)
def test_the_code_runs(page):
    INPUTS.get(page, lambda: None)()
    names, unread = {}, set()
    for block in blocks(page):
        marks = block.marks
        if block.language in COMPILED and page.startswith(("README.md", "docs/")):
            continue
        assert set(marks) <= MARKS, block.place
        if marks.get("not run") or ("slow" in marks and not SLOW):
            continue
        if "needs" in marks and not Path(marks["needs"]).exists():
            continue
        if "file" in marks:
            Path(marks["file"]).write_text(block.code)
            unread.add(marks["file"])
        elif "synopsis" in marks:
            check_synopsis(block)
        else:
            run(block, names)
            unread -= set(block.code.split())
    for span in spans(page):
        if re.match(r"(build/bin/)?tcgen05 \S", span):
            shell(f"{span} --help" if len(span.split()) == 2 else span)
            unread -= set(span.split())
    assert not unread


@pytest.mark.parametrize("page", PAGES)
def test_all_code_is_fenced_at_the_margin(page):
    assert re.findall(r"\n\n {4}.*|```.*", prose(page)) == []


@pytest.mark.parametrize("page", PAGES)
def test_the_make_targets_and_source_files_exist(page):
    targets = set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.M))
    for line in spans(page) + [line for block in blocks(page) for line in block.code.splitlines()]:
        if found := re.match(r"make((?: [a-z-]+)+)", line):
            assert set(found[1].split()) <= targets, line
    for span in spans(page):
        if re.fullmatch(r"(apps|cmake|examples|include|models|python|src|tb)/[a-z0-9_./*]*", span):
            assert list(ROOT.glob(span.rstrip("/"))), span


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))  # A C++ lambda looks like a link.
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", without_code):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"]({page}" not in prose("README.md")] == ["README.md"]
