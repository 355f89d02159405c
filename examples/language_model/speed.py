"""Times the forward pass of accuracy.py in NVFP4 against PyTorch's own bf16, in turn."""

import argparse
import copy
import statistics
import time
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
    parser.add_argument("--tokens", type=int, default=WINDOW)
    arguments = parser.parse_args()
    try:
        model, tokens = load(arguments.model, TEXT, arguments.tokens)
    except (OSError, ValueError) as cause:
        parser.error(str(cause))
    native = copy.deepcopy(model).bfloat16()

    bf16, nvfp4 = [], []
    with torch.no_grad():
        for _ in range(ROUNDS):
            bf16.append(seconds(native, tokens))
            with emulate(model, "nvfp4"):
                nvfp4.append(seconds(model, tokens))
    ratio = statistics.median(ours / theirs for ours, theirs in zip(nvfp4, bf16, strict=True))
    print(f"{len(tokens)} tokens, threads: {torch.get_num_threads()}")
    print(f"PyTorch's bf16 {statistics.median(bf16):.2f} s, NVFP4 {statistics.median(nvfp4):.2f} s")
    print(f"Ratio {ratio:.1f}, which {'meets' if ratio <= GOAL else 'misses'} the goal of {GOAL}")


if __name__ == "__main__":
    main()
