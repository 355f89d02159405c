"""Usage: unknown_design.py VECTORS.hex [--mended] > RESULTS.hex

A stand-in for your simulator, for the walk in docs/verification.md. It shares no code with the
model: 16 f16 products go through a tree of f32 additions, four at a time. It has one bug.
"""

import math
import re
import struct
import sys
from pathlib import Path

K = 16
WORDS = 2 * K + 2  # A, B, C and the expected D, which a design ignores.


def value(word: int, code: str) -> float:
    return float(struct.unpack(f"<{code}", word.to_bytes(struct.calcsize(code), "little"))[0])


def word_of(number: float) -> int:
    """The nearest f32. No f16 product is large enough to make a finite C overflow."""
    return 0x7FC00000 if math.isnan(number) else int.from_bytes(struct.pack("<f", number), "little")


def add(left: float, right: float) -> float:
    return value(word_of(left + right), "f")


def dot(a: list[int], b: list[int], c: int, mended: bool) -> int:
    if not mended:  # The bug: a NaN operand is taken for an infinity.
        a, b = ([x & 0xFC00 if x & 0x7C00 == 0x7C00 else x for x in each] for each in (a, b))
    total = value(c, "f")
    for k in range(0, K, 4):
        p = [value(a[i], "e") * value(b[i], "e") for i in range(k, k + 4)]
        total = add(total, add(add(p[0], p[1]), add(p[2], p[3])))
    return word_of(total)


def main() -> None:
    text = re.sub(r"//.*", "", Path(sys.argv[1]).read_text("utf-8"))
    words = [int(each, 16) for each in text.split()]
    for first in range(0, len(words), WORDS):
        vector = words[first : first + WORDS]
        print(f"{dot(vector[:K], vector[K : 2 * K], vector[2 * K], '--mended' in sys.argv):08x}")


if __name__ == "__main__":
    main()
