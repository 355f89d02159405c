"""Format names, and floats as 32-bit words."""

import operator
import struct

__all__ = ["bits_to_f32", "f32_to_bits", "normalize_format"]

_NICKNAMES = {"fp8": "e4m3", "fp4": "e2m1"} | {
    name: name[3:] for name in ("fp8e4m3", "fp8e5m2", "fp6e2m3", "fp6e3m2", "fp4e2m1")
}
_SEPARATORS = str.maketrans("", "", "_-")


def f32_to_bits(value: float) -> int:
    """The word of the nearest f32. A finite value beyond its range raises OverflowError."""
    return int.from_bytes(struct.pack(">f", value), "big")


def bits_to_f32(bits: int) -> float:
    """The value of an f32 word. Bits above the 32nd are ignored."""
    value: float = struct.unpack(">f", (operator.index(bits) % 2**32).to_bytes(4, "big"))[0]
    return value


def normalize_format(name: str) -> str:
    """A format's short name: `FP8_E4M3` and `fp8` both give `e4m3`. It need not exist."""
    plain = name.translate(_SEPARATORS).lower()
    return _NICKNAMES.get(plain, plain)
