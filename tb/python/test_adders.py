"""Random datapaths against a second model, which follows the manual in exact fractions."""

import math
import random
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pytest

import tcgen05

FORMATS = {"f32": (8, 23), "bf16": (8, 7), "f16": (5, 10)}  # Bits of exponent and fraction.
ROUNDINGS = {
    "toward_zero": math.trunc,
    "nearest_even": round,
    "down": math.floor,
    "up": math.ceil,
    "odd": lambda x: x if x.denominator == 1 else math.floor(x) | 1,
    "nearest_away": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
}


class Term(NamedTuple):
    value: Any  # A Fraction, or a float that is not finite.
    negative: bool
    exponent: int | None  # What it is aligned by, if it has a say.


def power(exponent):
    return Fraction(2) ** exponent


def log2(x):
    guess = abs(x.numerator).bit_length() - x.denominator.bit_length()
    return guess if abs(x) >= power(guess) else guess - 1


def cut(x, exponent, rounding):
    return ROUNDINGS[rounding](x / power(exponent)) * power(exponent)


def decode(name, word, flush="none"):
    exponent_bits, bits = FORMATS[name]
    negative = word >> (exponent_bits + bits) == 1
    field, fraction = divmod(word % 2 ** (exponent_bits + bits), 2**bits)
    sign = -1 if negative else 1
    if field == 2**exponent_bits - 1:
        return Term(math.nan if fraction else sign * math.inf, negative, None)
    if field == 0 and (flush != "none" or fraction == 0):
        return Term(Fraction(0), negative and flush != "positive", None)
    exponent = max(field, 1) - (2 ** (exponent_bits - 1) - 1)
    value = (Fraction(fraction, 2**bits) + (field > 0)) * power(exponent)
    return Term(sign * value, negative, exponent)


class Adder:
    def __init__(self, path, input_type, d_type):
        self.path, self.input_type, self.d_type = path, input_type, d_type
        self.highest = 2 ** (FORMATS[d_type][0] - 1) - 1
        self.lowest = 1 - self.highest

    def word(self, term):
        path, (exponent_bits, bits) = self.path, FORMATS[self.d_type]
        sign, infinity = 2 ** (exponent_bits + bits), (2**exponent_bits - 1) << bits
        x, kept, rounding = term.value, path["result_bits"], path["rounding"]
        if isinstance(x, float) and math.isnan(x):
            nan = path["nan_word"]
            return (nan >> 31) * sign + infinity + max(nan % 2**23 >> (23 - bits), 1)
        sign *= term.negative
        if isinstance(x, float):
            return sign + infinity
        if x == 0:
            return sign * (path["zero_sign"] == "ieee")
        if path["guard_bits"] is not None:
            how = path["late_alignment" if path["c_entry"] == "own_window" else "alignment"]
            x = cut(x, max(log2(x), self.lowest) - kept - path["guard_bits"], how)
        result = x and abs(cut(x, max(log2(x), self.lowest) - kept, rounding))
        judged = {
            "gradual": 1,
            "flush_word": result,
            "flush_after_rounding": x and cut(x, log2(x) - kept, rounding),
            "flush_before_rounding": x,
        }[path["underflow"]]
        if result == 0 or abs(judged) < power(self.lowest):
            return sign * (path["zero_sign"] != "positive")
        if log2(result) > self.highest:
            inward = rounding in ("toward_zero", "odd", "up" if term.negative else "down")
            stops = path["overflow"] == "largest" or (path["overflow"] == "ieee" and inward)
            return sign + infinity - stops * 2 ** (bits - kept)
        exponent = max(log2(result), self.lowest)
        return sign + ((exponent - self.lowest) << bits) + int(result / power(exponent - bits))

    def rounded(self, term):
        return decode(self.d_type, self.word(term))

    def signed(self, total, terms, exponent):
        if total != 0:
            return Term(total, total < 0, exponent)
        signs = {term.negative if term.value == 0 else None for term in terms}
        down = self.path["rounding"] == "down"
        return Term(total, signs != {False} if down else signs == {True}, exponent)

    def exact(self, *terms):
        if specials := [term.value for term in terms if isinstance(term.value, float)]:
            return Term(sum(specials), sum(specials) < 0, None)
        total = sum(term.value for term in terms)
        return self.signed(total, terms, log2(total) if total else None)

    def window(self, terms, widths, alignment, floor=None, sticky=False, wrap=None):
        exponents = [term.exponent for term in terms if term.exponent is not None]
        if not exponents or any(isinstance(term.value, float) for term in terms):
            return self.exact(*terms)
        e = max(exponents + ([] if floor is None else [floor]))
        kept = [cut(t.value, e - bits, alignment) for t, bits in zip(terms, widths, strict=True)]
        total, unit = sum(kept), power(e - max(widths))
        if wrap is not None:
            half = unit * 2 ** (wrap - 1)
            total = (total + half) % (2 * half) - half
        if sticky and total != 0 and kept != [term.value for term in terms]:
            total *= 1 + power(-200)
        return self.signed(total, terms, e)

    def unrounded_sum(self, terms):
        path = self.path
        if path["summation"] == "window":
            keys = ("alignment", "min_exponent", "sticky", "accumulator_bits")
            return self.window(terms, [path["fraction_bits"]] * len(terms), *map(path.get, keys))
        while len(terms) > 2 and path["summation"] == "serial":
            terms = [self.rounded(self.exact(*terms[:2])), *terms[2:]]
        while len(terms) > 2 and path["summation"] == "tree":
            pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
            terms = [self.rounded(self.exact(*p)) if len(p) == 2 else p[0] for p in pairs]
        return self.exact(*terms)

    def product(self, a_word, b_word):
        a, b = (decode(self.input_type, w, self.path["flush_operands"]) for w in (a_word, b_word))
        value, negative = a.value * b.value, a.negative != b.negative
        if isinstance(value, float) or value == 0:
            return Term(value, negative, None)
        if self.path["products"] == "overflowing" and log2(value) > self.highest:
            return Term(-math.inf if negative else math.inf, negative, None)
        term = Term(value, negative, a.exponent + b.exponent)
        return self.rounded(term) if self.path["products"] == "rounded" else term

    def step(self, a, b, c_word):
        path = self.path
        terms = in_order(path["order"], list(map(self.product, a, b)))
        if (size := path["pre_add"]) > 1:
            groups = [terms[i : i + size] for i in range(0, len(terms), size)]
            bits = [path["pre_add_bits"]]
            terms = [self.window(group, bits * len(group), path["alignment"]) for group in groups]
        c = decode(self.d_type, c_word, path["flush_c"])
        if path["c_entry"] == "with_products" and path["summation"] != "tree":
            return self.word(self.unrounded_sum([c, *terms]))
        products = self.unrounded_sum(terms)
        if path["c_entry"] != "own_window":
            return self.word(self.exact(self.rounded(products), c))
        widths = [path["late_sum_bits"], path["late_c_bits"]]
        return self.word(self.window([products, c], widths, path["late_alignment"]))


def in_order(order, terms):
    if order == "halves" and len(terms) > 1:
        return in_order(order, terms[::2]) + in_order(order, terms[1::2])
    return {"descending": terms[::-1], "even_then_odd": terms[::2] + terms[1::2]}.get(order, terms)


def random_datapath(rng, d_type):
    def sometimes(usual, *others):
        return rng.choice(others) if rng.random() < 0.4 else usual

    order = rng.choice(["ascending", "descending", "even_then_odd", "halves"])
    fraction_bits, d_bits = rng.randint(1, 48), FORMATS[d_type][1]
    return {
        "step_length": rng.choice([1, 2, 4, 8, 16, 32] + [17, 24] * (order != "halves")),
        "order": order,
        "summation": rng.choice(["window", "window", "exact", "serial", "tree"]),
        "products": sometimes("exact", "overflowing", "rounded"),
        "pre_add": sometimes(1, 2, 3, 8),
        "c_entry": sometimes("with_products", "after_rounding", "own_window"),
        "fraction_bits": fraction_bits,
        **{key: rng.randint(1, 48) for key in ("pre_add_bits", "late_sum_bits", "late_c_bits")},
        **{key: rng.choice([*ROUNDINGS]) for key in ("alignment", "late_alignment", "rounding")},
        "min_exponent": sometimes(None, -133, -20),
        "result_bits": sometimes(d_bits, rng.randint(1, d_bits)),
        "guard_bits": sometimes(None, 0, 1, 2, 8),
        "sticky": rng.random() < 0.4,
        "accumulator_bits": sometimes(None, fraction_bits + rng.randint(2, 5)),
        **{
            key: sometimes("none", "keep_sign", "positive") for key in ("flush_operands", "flush_c")
        },
        "underflow": sometimes(
            "gradual", "flush_word", "flush_after_rounding", "flush_before_rounding"
        ),
        "overflow": rng.choice(["infinity", "ieee", "largest"]),
        "zero_sign": rng.choice(["positive", "underflow", "ieee"]),
        "nan_word": rng.choice([0x7FFFFFFF, 0x7FC00000, 0x7F800001]),
    }


def random_words(rng, name, exponent, count):
    """Mostly near 2^exponent. Short fractions make ties and cancellations common."""
    exponent_bits, bits = FORMATS[name]
    top, spread, zeros = 2**exponent_bits - 1, rng.choice([0, 2, 8]), rng.choice([0, 0, 0.3, 1])
    words = []
    for _ in range(count):
        field = min(max(exponent + top // 2 + rng.randint(-spread, spread), 0), top - 1)
        fraction = rng.choice([rng.getrandbits(bits), rng.getrandbits(2) << (bits - 2)])
        if rng.random() < zeros * 0.9:
            field = fraction = 0
        if rng.random() < 0.003:
            field, fraction = top, rng.getrandbits(1)
        words.append(rng.getrandbits(1) << (exponent_bits + bits) | field << bits | fraction)
    return words


@pytest.mark.parametrize(
    ("input_type", "d_type"),
    [("bf16", "f32"), ("f16", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("f16", "bf16")],
)
def test_random_datapaths_give_the_words_of_the_second_model(input_type, d_type):
    rng = random.Random(f"{input_type} {d_type}")
    d_dtype = np.uint32 if d_type == "f32" else np.uint16
    for _ in range(300):
        path = random_datapath(rng, d_type)
        adder, length = Adder(path, input_type, d_type), path["step_length"]
        level = rng.choice([0, 0, adder.lowest - 6, adder.lowest, adder.highest - 2])
        tilt = rng.choice([0, 0, 8])
        a = random_words(rng, input_type, level // 2 - tilt, 2 * length)
        b = random_words(rng, input_type, level // 2 + tilt, 2 * length)
        (c,) = random_words(rng, d_type, level, 1)
        expected = adder.step(a[length:], b[length:], adder.step(a[:length], b[:length], c))
        d = tcgen05.mma(
            np.array(a, np.uint16),
            np.array(b, np.uint16),
            np.array(c, d_dtype),
            op=f"f16.{input_type}.{input_type}.{d_type}",
            datapath=path,
        )
        assert d.view(d_dtype) == expected, (path, a, b, c)
