"""In release 0.1.0 a step ended with the instruction, so a bf16 step_length of 32 acted as 16."""

import json
from pathlib import Path

import pytest

LONG = {"step_length": 32}
#: 1 + 2^-24, and 2^-24 again at k = 16. Two steps cut both halves of an ULP, and one keeps them.
A = " ".join(["3f80", "3380", *["0000"] * 14, "3380"])
RECORD = {"kind": "f16", "a_type": "bf16", "b_type": "bf16", "d_type": "f32", "a": A}
WORDS = [(1, "3f800000"), (2, "3f800001")]


def write_vector(word, **header):
    header = {"format": "tcgen05-vectors", "version": 1, "origin": "simulation", **header}
    record = {**RECORD, "b": " ".join(["3f80"] * 17), "d": word}
    Path("long.jsonl").write_text(f"{json.dumps(header)}\n{json.dumps(record)}\n")


@pytest.mark.parametrize(("version", "word"), WORDS)
def test_a_vector_file(tcgen05, version, word):
    write_vector(word, version=version, datapath=LONG)
    assert tcgen05.json("validate long.jsonl")["mismatches"] == 0


@pytest.mark.parametrize(("version", "word"), [*WORDS, (None, "3f800000")])
def test_a_configuration(tcgen05, version, word):
    write_vector(word)
    Path("long.json").write_text(json.dumps({"version": version, "datapath": LONG}))
    assert tcgen05.json("validate long.jsonl --config long.json")["mismatches"] == 0


def test_a_setting_has_the_new_meaning(tcgen05):
    write_vector("3f800001")
    assert tcgen05.json("validate long.jsonl --set datapath.step_length=32")["mismatches"] == 0


def write_sweep(version, vary, **more):
    workloads = [{"m": 8, "n": 8, "k": 256}]
    vary = {"operation": "bf16", "datapath.fraction_bits": 10, **vary}
    sweep = {"version": version, "error": True, "workloads": workloads, "vary": vary, **more}
    Path("long.json").write_text(json.dumps(sweep))


@pytest.mark.parametrize("version", [1, 2])
def test_a_sweep(tcgen05, version):
    def errors(vary, **more):
        write_sweep(version, vary, **more)
        return [float(row["relative_error"]) for row in tcgen05.rows("sweep long.json")]

    short, long = errors({"datapath.step_length": [16, 32]})
    assert (short == long) == (version == 1)
    assert errors({}, config={"datapath": LONG}) == [long]


def test_a_sweep_that_mixes_the_versions_is_refused_before_it_starts(tcgen05):
    write_sweep(1, {"datapath.step_length": [8, 32], "datapath.sticky": [False, True]})
    done = tcgen05.run("sweep long.json --out long.csv", status=2)
    assert '"version": 2' in done.stderr
    assert not list(Path().glob("long.csv*"))
