"""Times tcgen05.mma against MMA-Sim, another bit-exact model, on one 128 x 256 instruction.

Both run from Python on one thread, in turn, and must give the same words.
"""

import statistics
import sys
import time

import numpy as np
import torch
from mmasim import nv_ptx

import tcgen05

M, N = 128, 256
ROUNDS = 5


def timed(function, *operands, **options):
    function(*operands, **options)
    start = time.perf_counter()
    result = function(*operands, **options)
    return result, time.perf_counter() - start


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{'':8}{'tcgen05':>10}{'mmasim':>10}{'ratio':>8}   (billion MAC/s)")
    for name in ("tf32", "bf16", "e4m3"):
        op = tcgen05.parse_operation(name)
        k = op.instruction_k
        peer = nv_ptx.TCGen05MMA("Blackwell", f"m{M}n{N}k{k}.kind::{op.kind}.f32.{name}.{name}")
        a, b = torch.randn(M, k).to(peer.a_type), torch.randn(k, N).to(peer.b_type)
        c = torch.randn(M, N)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            d, seconds = timed(tcgen05.mma, a, b, c, op=op, threads=1)
            ours.append(seconds)
            expected, seconds = timed(peer, a, b, c)
            theirs.append(seconds)
        if tcgen05.compare(expected, np.asarray(d)).mismatches:
            sys.exit(f"{name}: the two results differ")
        rates = [M * N * k / statistics.median(seconds) / 1e9 for seconds in (ours, theirs)]
        print(f"{name:8}{rates[0]:10.2f}{rates[1]:10.4f}{rates[0] / rates[1]:8.0f}")


if __name__ == "__main__":
    main()
