"""A short form of examples/language_model, which downloads the model from Hugging Face."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

EXAMPLE = Path(__file__).parents[2] / "examples/language_model"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 64


def run(script, *arguments, status=0):
    command = [sys.executable, EXAMPLE / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def column(results, name):
    with results.open(newline="") as file:
        return {row["point"]: float(row[name]) for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "results.csv"
    printed = run("accuracy.py", path, "--tokens", TOKENS)
    assert "Layers emulated: 210\n" in printed  # Seven in each of 30 blocks.
    assert "30 (fused attention)" in printed
    return path


def test_the_native_perplexity_is_that_of_transformers_own_loss(results):
    text = (EXAMPLE / "text.txt").read_text(encoding="utf-8")
    tokens = AutoTokenizer.from_pretrained(MODEL)(text, return_tensors="pt").input_ids[:, :TOKENS]
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    with torch.no_grad():
        expected = model(tokens, labels=tokens).loss.exp().item()
    assert column(results, "perplexity")["native"] == pytest.approx(expected, rel=1e-4)


def test_fewer_bits_diverge_more(results):
    kl = column(results, "kl")
    assert len(set(kl.values())) == 16  # Every setting reached the arithmetic.
    assert kl["native"] == 0
    for fp8 in ("per_tensor", "per_row", "per_block", "mxfp8_down", "mxfp8_up", "13_bits"):
        assert 0 < kl[fp8] < kl["nvfp4"] / 2
    assert kl["nvfp4"] < kl["mxfp4"]
    assert kl["13_bits"] < kl["7_bits_restart"] < kl["7_bits"]


def test_the_results_are_drawn(results, tmp_path):
    run("draw.py", results, tmp_path / "picture.svg")
    picture = (tmp_path / "picture.svg").read_text()
    assert "mxfp8_up" in picture
    assert "7_bits" not in picture  # Widths are curves, not recipes.


def test_earlier_results_are_kept(results):
    before = results.read_text()
    assert "exists" in run("accuracy.py", results, "--tokens", 2, status=2)
    assert results.read_text() == before


def test_too_short_a_text_is_refused(tmp_path):
    assert "--tokens must be" in run("accuracy.py", tmp_path / "a.csv", "--tokens", 9999, status=2)
    assert not list(tmp_path.iterdir())


def test_the_benchmark_runs():
    assert "Ratio" in run("speed.py", "--tokens", 4)
