"""Times the forward pass of accuracy.py in NVFP4 against PyTorch's own bf16, in turn."""

import argparse
import copy
import time
from statistics import median
from typing import Any

import torch
from accuracy import MODEL, TEXT, WINDOW, emulate, load

ROUNDS = 5
GOAL = 5


def seconds(model: Any, tokens: torch.Tensor) -> float:
    """Times a second pass, since the first quantises the weights and warms the caches."""
    model(tokens[None], use_cache=False)
    start = time.perf_counter()
    model(tokens[None], use_cache=False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, or a folder")
    parser.add_argument("--tokens", type=int, nargs="+", default=[128, WINDOW], help="in a pass")
    arguments = parser.parse_args()
    if min(arguments.tokens) < 2:
        parser.error("--tokens must be at least 2")
    try:
        model, tokens = load(arguments.model, TEXT, max(arguments.tokens))
    except (OSError, ValueError) as cause:
        parser.error(str(cause))
    native = copy.deepcopy(model).bfloat16()
    torch.set_grad_enabled(False)

    print(f"Tokens  bf16, s  NVFP4, s  Ratio   (threads: {torch.get_num_threads()})")
    for count in arguments.tokens:
        bf16, nvfp4 = [], []
        for _ in range(ROUNDS):
            bf16.append(seconds(native, tokens[:count]))
            with emulate(model, "nvfp4"):
                nvfp4.append(seconds(model, tokens[:count]))
        ratio = median(ours / theirs for ours, theirs in zip(nvfp4, bf16, strict=True))
        verdict = "" if ratio <= GOAL else f"   misses {GOAL}"
        print(f"{count:6}{median(bf16):9.2f}{median(nvfp4):10.2f}{ratio:7.1f}{verdict}")


if __name__ == "__main__":
    main()
