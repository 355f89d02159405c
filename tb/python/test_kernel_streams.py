"""Real kernels' runs, saved as instruction streams and replayed by the command line."""

import json
import os
import subprocess

import numpy as np
import pytest
from stored_kernels import ragged

import tcgen05

PROGRAM = os.environ.get("TCGEN05_PROGRAM", "")
needs_program = pytest.mark.skipif(not PROGRAM, reason="TCGEN05_PROGRAM is not set")


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


def validate(path):
    command = [PROGRAM, "validate", str(path), "--self-check"]
    return subprocess.run(command, capture_output=True, text=True)


@needs_program
@pytest.mark.parametrize(
    ("name", "opcodes"),
    [
        ("gemm_tma", set()),
        ("gemm_nvfp4", {"cp"}),
        ("gemm_mxfp8_mxfp4", {"cp"}),
        ("gemm_warp_specialised", set()),
        ("gemm_cluster", set()),
        ("attention", {"st"}),
    ],
)
def test_a_stored_kernel_replays(name, opcodes, tmp_path):
    kernel, path = ragged(name), tmp_path / "s.jsonl"
    cycles = kernel.launch().cycles
    assert kernel.launch(stream=path, stream_cta=1).cycles == cycles
    kernel.check()
    replay = validate(path)
    assert replay.returncode == 0, replay.stdout + replay.stderr
    saved = records(path)
    assert {each["op"] for each in saved} >= {"load_smem", "mma", "commit", "ld", *opcodes}
    # A load may hold what tcgen05.alloc left, but must not pass a result on to the replay.
    cells = " ".join(each["cells"] for each in saved if each["op"] == "load_tmem")
    assert {word for word in cells.split() if word[0] != "@"} <= {"ffffffff"}


def test_the_stream_holds_the_chosen_ctas_results_and_each_operand_once(tmp_path):
    kernel, path = ragged("gemm_tma"), tmp_path / "s.jsonl"
    kernel.launch(stream=path, stream_cta=(0, 1))
    rows, columns, step = (kernel.constants[size] for size in ("BM", "BN", "BK"))
    saved = records(path)
    words = " ".join(each["registers"] for each in saved if each["op"] == "ld").split()
    tile = kernel.expected()[:rows, columns : 2 * columns].view(np.uint32)
    assert sorted(int(word, 16) for word in words) == sorted(tile.ravel().tolist())
    loaded = sum(len(each["bytes"]) // 2 for each in saved if each["op"] == "load_smem")
    assert loaded <= 2 * (rows + columns) * (kernel.values["K"] + step)


@needs_program
def test_a_run_with_other_arithmetic_fails_its_replay(tmp_path):
    kernel, own, usual = ragged("gemm_tma"), tmp_path / "own.jsonl", tmp_path / "usual.jsonl"
    kernel.launch(stream=usual)
    kernel.launch(stream=own, config={"datapath.fraction_bits": 12})
    assert validate(own).returncode == 0
    header = usual.read_text().splitlines(True)[0]
    own.write_text(header + "".join(own.read_text().splitlines(True)[1:]))
    assert validate(own).returncode == 1


def test_an_error_leaves_the_old_file(tmp_path):
    kernel, path = ragged("gemm_tma"), tmp_path / "s.jsonl"
    path.write_text("old")
    with pytest.raises(ValueError, match=r"CTA is \(2, 0, 0\), but .* to \(1, 2, 0\)"):
        kernel.launch(stream=path, stream_cta=2)
    with pytest.raises(ValueError, match="has no tcgen05 instruction"):
        ragged("gemm_mma_sync").launch(stream=path)
    with pytest.raises(tcgen05.KernelError):
        kernel.launch(stream=path, config={"gpu.max_instructions": 1000})
    with pytest.raises(ValueError, match="stream_cta needs a stream"):
        kernel.launch(stream_cta=1)
    with pytest.raises(TypeError, match="stream must be a path"):
        kernel.launch(stream=True)
    with pytest.raises(ValueError, match=r"cannot write .*missing"):
        kernel.launch(stream=tmp_path / "missing" / "s.jsonl")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
