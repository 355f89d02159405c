"""The sweeps and PTO jobs that release 0.1.0 stored. The C++ tests open the other formats."""

import json
import re
from pathlib import Path

import numpy as np
import pytest


def change(file, key, value=None):
    """Sets a key such as "a/type", or without a value leaves it out."""
    whole = inner = json.loads(Path(file).read_text())
    *outer, last = key.split("/")
    for name in outer:
        inner = inner[name]
    del inner[last]
    if value is not None:
        inner[last] = value
    Path(file).write_text(json.dumps(whole))


@pytest.mark.parametrize(
    ("key", "column"),
    [
        ("config", "waves"),
        ("error", "relative_error"),
        ("error_sample", "sample_m"),
        ("vary/out_type", "dram_traffic_bytes"),
        ("vary/timing", "core_cycles"),
        ("vary/tile", "l2_traffic_bytes"),
        ("vary/datapath.fraction_bits", "relative_error"),
        ("vary/arch", "relative_error"),
        ("vary/restart_k", "chain_k"),
        ("vary/distribution", "data"),
        ("vary/seed", "relative_error"),
    ],
)
def test_each_key_of_a_sweep_has_its_effect(tcgen05, key, column):
    before = tcgen05.rows("sweep sweep.json")[0]
    change("sweep.json", key)
    assert tcgen05.rows("sweep sweep.json")[0].get(column) != before[column]


def test_a_version_1_sweep_keeps_its_machine_and_its_columns(tcgen05):
    Path("workloads.csv").write_text("Operation,M,N,K,Weights,Groups\nup,256,512,128,65536,4\n")
    change("sweep.json", "config")
    change("sweep.json", "vary/timing")
    row = tcgen05.rows("sweep sweep.json")[0]
    assert [row[key] for key in ("workload", "batch", "weights")] == ["up", "1", ""]
    assert (row["arch"], row["timing"]) == ("sm_89", "B200")
    assert float(row["seconds"]) > 0


def test_a_sweep_with_arrays_opens(tcgen05):
    rows = tcgen05.rows("sweep sweep-arrays.json")
    assert [" ".join(row[key] for key in ("workload", "m", "n", "k")) for row in rows] == [
        "sizes 16 32 64",
        "arrays 1 3 2",
        "weights 2 2 3",
    ]
    assert float(rows[0]["seconds"]) == pytest.approx(int(rows[0]["cycles"]) / 1e9)


@pytest.mark.parametrize(
    ("job", "d"),
    [
        ("pto-mx.json", np.float32([[27, 122, 6]])),
        ("pto-requantise.json", np.int8([[6, -3, 127]])),
        ("pto-shift.json", np.int16([[-21], [-31]])),
        ("pto-parameters.json", np.float16([[26, 32, 6]])),
    ],
)
def test_a_pto_job_runs(tcgen05, job, d):
    tcgen05.run(f"pto {job}")
    np.testing.assert_array_equal(np.load("d.npy"), d, strict=True)


@pytest.mark.parametrize(
    ("key", "illegal"),
    [
        ("a_type", "e5m2"),
        ("b_type", "s8"),
        ("a/type", "e5m2"),
        ("a/layout", "cube_n8"),
        ("a/location", "vector"),
        ("a/capacity", 200),
        ("a/storage_rows", 3),
        ("a/storage_columns", 3),
        ("a/defined", False),
        ("d/rows", 2),
        ("d/columns", 2),
    ],
)
def test_each_key_of_a_pto_tile_has_its_effect(tcgen05, key, illegal):
    change("pto-mx.json", key, illegal)
    assert not tcgen05.json("pto pto-mx.json", status=1)["legal"]


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("validate", "vectors-tile.jsonl"),
        ("config --config", "config.json"),
        ("sweep --out results.csv", "sweep.json"),
        ("pto", "pto-mx.json"),
        ("validate", "0.2.0/stream.jsonl"),
        ("coverage", "0.2.0/coverage.json"),
    ],
)
def test_a_file_from_a_later_release_is_refused(tcgen05, command, file):
    """Its version counts before any key that came with it. No release reaches 1000."""
    later = '"a key to come": 1, "version": 1000'
    Path(file).write_text(re.sub(r'"version": ?1', later, Path(file).read_text()))
    done = tcgen05.run(f"{command} {file}", status=2)
    assert "newer tcgen05" in done.stderr
    assert not done.stdout
