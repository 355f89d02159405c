"""The formats and versions that came with release 0.2.0. A C++ test has its job descriptor."""

import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _among_this_release(_among_the_stored_files, monkeypatch):
    monkeypatch.chdir("0.2.0")


def stored(file):
    return json.loads(Path(file).read_text())


def assert_contains(whole, part):
    """Later releases may add keys."""
    if not isinstance(part, dict):
        assert whole == part
        return
    for key, value in part.items():
        assert_contains(whole[key], value)


@pytest.mark.parametrize("file", ["config.json", "datapath.json"])
def test_a_configuration_keeps_every_setting(tcgen05, file):
    """No setting in config.json is a B200's. `diagnose` wrote datapath.json."""
    settings = stored(file)
    del settings["version"]
    assert_contains(tcgen05.json(f"config --config {file}"), settings)


def test_a_vector_file(tcgen05):
    done = tcgen05.run("validate vectors.jsonl --json")
    assert not done.stderr  # A key that was ignored would warn.
    expected = {"arch": "other", "device": "an exact adder", "words": 4, "mismatches": 0}
    assert_contains(json.loads(done.stdout)["sources"][0], expected)


def test_a_stream(tcgen05):
    assert_contains(
        tcgen05.json("validate stream.jsonl --partial"),  # Only the ld shows what the st wrote.
        {
            "checked": 8,
            "refused": 1,
            "mismatches": 0,
            "listed_cells": 8 + 4 * 8,
            "crc_cells": 128 * 8 + 124 * 8,
            "registers": 32,
        },
    )


def test_a_coverage_run_keeps_every_count(tcgen05):
    def by_operation(run):
        for part in run["operations"]:
            part["counts"] = dict(zip(run["bins"], part["counts"], strict=True))
        return {part["operation"]: part for part in run["operations"]}

    tcgen05.run("coverage coverage.json --out again.json", status=1)  # It has missed bins.
    assert_contains(by_operation(stored("again.json")), by_operation(stored("coverage.json")))


def test_a_sweep(tcgen05):
    rows = tcgen05.rows("sweep sweep.json")
    assert [row["preset"] for row in rows] == ["h100", "b200"] * 2
    experts = rows[1]
    assert_contains(experts, {"batch": "4", "count": "3", "own_operation": "f8f6f4.e4m3.e4m3.f32"})
    assert_contains(experts, {"weights": "b", "stages": "3", "transposed": "true"})
    assert float(experts["launch_seconds"]) == pytest.approx(0.001 / 4)
    assert float(experts["total_seconds"]) == pytest.approx(12 * float(experts["seconds"]), 1e-4)
    assert float(experts["quantising_seconds"]) > 0
    assert "own datapath" in experts["arithmetic"]
