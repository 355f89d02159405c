"""Run by install_test.sh outside the checkout, with the path of gemm_pointer.ptx."""

import sys

import ml_dtypes
import numpy as np

import tcgen05

SIZE = 32
a, b = np.random.default_rng(0).integers(-8, 8, (2, SIZE, SIZE))
product = a @ b  # In integers, which bf16 and f32 hold exactly.

np.testing.assert_array_equal(tcgen05.gemm(np.float32(a), np.float32(b), op="bf16"), product)

d = np.full((SIZE, SIZE), np.nan, np.float32)
operands = [x.astype(ml_dtypes.bfloat16) for x in (a, b)]
tcgen05.launch(sys.argv[1], 1, 128, [*operands, d, *[SIZE] * 3, None, None], shared_bytes=73744)
np.testing.assert_array_equal(d, product)
