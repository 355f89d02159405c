"""Runs the program that TCGEN05_PROGRAM names, and notes which options the tests give it."""

import collections
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--every-option",
        action="store_true",
        help="fail at the end if --help lists a command or an option that no test has used",
    )


class Program:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.used = collections.defaultdict(set)

    def run(self, line, status=0):
        words = shlex.split(line)
        self.used[words[0]].update(words[1:])
        done = subprocess.run([self.path, *words], capture_output=True, text=True, check=False)
        assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
        return done

    def json(self, line, status=0):
        return json.loads(self.run(f"{line} --json", status).stdout)

    def rows(self, line):
        self.run(f"{line} --out results.csv")
        return list(csv.DictReader(Path("results.csv").read_text().splitlines()))

    def commands(self):
        return re.findall(r"^  ([a-z][\w-]*)  ", self.run("--help").stdout, re.MULTILINE)

    def options(self, command=""):
        """The long options in the first column of --help."""
        firsts = re.findall(r"^  (-\S+)", self.run(f"{command} --help").stdout, re.MULTILINE)
        return {name for first in firsts for name in first.split(",") if name.startswith("--")}


@pytest.fixture(scope="session")
def tcgen05(request):
    program = Program(os.environ["TCGEN05_PROGRAM"])
    yield program
    if request.config.getoption("--every-option"):
        listed = {command: program.options(command) for command in program.commands()}
        assert "--coverage" in listed["validate"], "--help has a form that is not understood"
        unused = [
            f"{command} {option}"
            for command, options in listed.items()
            for option in sorted(options - program.used[command])
        ]
        assert not unused


@pytest.fixture
def tcgen05_hw(tcgen05):
    program = Program(tcgen05.path.with_name("tcgen05-hw"))
    if not program.path.exists():
        pytest.skip("tcgen05-hw is not built")
    return program


@pytest.fixture(autouse=True)
def _among_the_stored_files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "files", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
