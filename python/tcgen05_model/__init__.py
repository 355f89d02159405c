"""The interface of the package tcgen05-model, on this project's C++ core. It needs no NumPy.

Operands are 32-bit words. bf16 is in the high half, other formats start at bit 0, and other bits
are ignored. A sparse A has its full K. Illegal input raises ValueError. `mma` is much faster than a
loop of `mma_dot`.

The keywords, with the default first:

    a_format, b_format  tf32, f16, bf16, e4m3, e5m2, e2m3, e3m2, e2m1, u8, s8. B defaults to A's.
    d_type, saturate    f32, f16. Integers need s32, and may saturate.
    scaling             None, ue8m0, ue4m3.
    kind                With ue8m0: mxf8f6f4, mxf4, mxf4nvf4, and no default for e2m1 x e2m1.
                        With ue4m3: mxf4nvf4 or nvfp4.
    scale_vec           By default 1 for mxf8f6f4, 4 for ue4m3, and otherwise 2.
    scale_a, scale_b    All 1.0, or bytes: M and N rows in `mma`. Not for `make_model`.
    sparse_metadata     Dense, or 32-bit words, or one integer for all of them. All rows share it.
                        Not for `make_model`.
"""

from .formats import bits_to_f32, f32_to_bits, normalize_format
from .model import DotProduct, ScalarModel, make_model
from .simulator import mma, mma_dot, sparse_active_indices

__all__ = [
    "DotProduct",
    "ScalarModel",
    "bits_to_f32",
    "f32_to_bits",
    "make_model",
    "mma",
    "mma_dot",
    "normalize_format",
    "sparse_active_indices",
]
