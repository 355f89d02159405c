"""What NVIDIA's units do not have: steps longer than an instruction, and a bf16 accumulator."""

import json
import os
import subprocess

import ml_dtypes
import numpy as np
import pytest
from stored_kernels import Gemm

import tcgen05
from tcgen05 import tosa

INTO_BF16 = "f16.bf16.bf16.bf16"
EXACT = {"summation": "exact", "rounding": "nearest_even"}


def long_steps(length, count):
    """Each step is 2^30, ones, and -2^30. Only a whole exact step keeps its ones."""
    step = np.array([2.0**15, *[1] * (length - 2), 2.0**15], np.float16)
    a, b = np.tile(step, (1, count)), np.tile(step, (1, count)).T.copy()
    b[length - 1 :: length] *= -1
    return a, b, EXACT | {"step_length": length}, (length - 2) * count


def test_gemm_restarts_only_between_steps():
    a, b, path, total = long_steps(48, 6)
    for restart_k in (0, 48, 96):
        assert tcgen05.gemm(a, b, datapath=path, restart_k=restart_k) == total
    with pytest.raises(ValueError, match="restart_k is 64, but must be a multiple of 48"):
        tcgen05.gemm(a, b, datapath=path, restart_k=64)


def test_tosa_restarts_only_between_steps():
    a, b, path, total = long_steps(48, 6)
    a, b, config = a[None], b.T[None], {"datapath": path}
    assert tosa.matmul_t(a, b, config=config, restart_k=96).output == total
    with pytest.raises(ValueError, match="restart_k is 128, but must be a multiple of 48"):
        tosa.matmul_t(a, b, config=config)


@pytest.mark.parametrize("name", ["gemm_tma", "gemm_mma_sync"])
def test_a_kernels_instructions_cannot_hold_a_long_step(name):
    gemm = Gemm(name, 64, 64, 64)
    with pytest.raises(
        (ValueError, tcgen05.KernelError), match="ends a step with NVIDIA's instruction"
    ):
        gemm.launch(config={"datapath": {"step_length": 32}})
    gemm.launch(config={"datapath": {"step_length": 32, "within_instruction": True}})
    gemm.check()


def test_a_bf16_accumulator_rounds_after_each_step():
    rng = np.random.default_rng(1)
    a, b, c = rng.integers(-20, 20, (3, 40, 40)).astype(ml_dtypes.bfloat16)
    expected = c
    for k in range(0, 40, 16):  # These sums are exact in f32.
        step = a[:, k : k + 16].astype(np.float32) @ b[k : k + 16].astype(np.float32)
        expected = (step + expected.astype(np.float32)).astype(ml_dtypes.bfloat16)
    for product in (tcgen05.mma, tcgen05.gemm):
        d = product(a, b, c, d_type="bf16", datapath=EXACT)
        assert d.dtype == expected.dtype
        np.testing.assert_array_equal(d, expected)
    why = tcgen05.explain(a[0], b[:, 0], c[0, 0], op=INTO_BF16, datapath=EXACT)
    assert why.word == expected.view(np.uint16)[0, 0]
    for v in tcgen05.generate(INTO_BF16, 50, datapath=EXACT):
        assert tcgen05.mma(v.a, v.b, v.c, op=INTO_BF16, datapath=EXACT).tobytes() == v.d.tobytes()


def test_a_bf16_accumulator_needs_a_datapath():
    ones = np.ones(4, ml_dtypes.bfloat16)
    for function in (tcgen05.mma, tcgen05.gemm, tcgen05.explain):
        with pytest.raises(ValueError, match="needs a datapath of your own"):
            function(ones, ones, op=INTO_BF16)
    with pytest.raises(ValueError, match="needs a datapath of your own"):
        tcgen05.generate(INTO_BF16)


@pytest.mark.skipif("TCGEN05_PROGRAM" not in os.environ, reason="needs the command line")
def test_the_command_line_takes_both_through_a_vector_file(tmp_path):
    def run(arguments, status=0):
        command = [os.environ["TCGEN05_PROGRAM"], *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    own = "--set datapath.step_length=32"
    assert "a datapath of your own" in run(f"generate --op {INTO_BF16} --out v.jsonl", 2)
    assert "a datapath of your own" in run(f"timing --op {INTO_BF16}", 2)
    run(f"timing --op {INTO_BF16} {own}")
    run(f"generate --op {INTO_BF16} {own} --k 64 --count 50 --out v.jsonl")
    run("validate v.jsonl --self-check")
    run("validate v.jsonl --self-check --set datapath.step_length=16", 1)
    assert len(json.loads(run("explain v.jsonl --line 2 --json"))["steps"]) == 2
    # 256 + 1 + 2 is a tie between 258 and 260.
    assert "4382" in run(f"explain --op {INTO_BF16} {own} --a 256,1,2 --b 1,1,1")
