"""`explain` against Python's exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

import tcgen05


@pytest.mark.parametrize(
    ("op", "arch"), [("bf16", None), ("tf32", "sm_80"), ("e5m2", "sm_90"), ("f16", "sm_70")]
)
def test_the_steps_add_up(op, arch):
    rng = np.random.default_rng(1)
    for _ in range(20):
        a, b = tcgen05.encode(op, rng.standard_normal((2, 70)) * 2.0 ** rng.integers(-12, 12, 70))
        c = np.float32(rng.standard_normal())
        why = tcgen05.explain(a, b, c, op=op, arch=arch, instruction=arch and "mma")
        products = [Fraction(float(x)) * Fraction(float(y)) for x, y in zip(a, b, strict=True)]
        exact = sum(products) + Fraction(float(c))
        assert why.exact == float(exact)
        assert why.exact_word == np.float32(float(exact)).view(np.uint32)
        assert why.word == tcgen05.mma(a, b, c, op=op, arch=arch, instruction=arch and "mma").view(
            np.uint32
        )

        terms = [term for step in why.steps for term in step.terms]
        found = {term.k: term.value for term in terms if term.source == "product"}
        assert found == {k: product for k, product in enumerate(products) if product}
        for step in why.steps:
            assert step.sum == sum(term.kept for term in step.terms)
            if step.role == "final_addition":
                assert [t.kept for t in step.terms] == [t.value for t in step.terms]
                continue
            unit = Fraction(2) ** (step.e - step.fraction_bits)
            assert step.e == max(term.exponent for term in step.terms)
            assert [t.kept for t in step.terms] == [int(t.value / unit) * unit for t in step.terms]
            assert [t.lost for t in step.terms] == [t.value - t.kept for t in step.terms]


def test_a_rule_can_be_run():
    a, b = tcgen05.encode("e4m3", [[448, 2**-6], [1, 1]])
    why = tcgen05.explain(a, b, got=np.float32(448))
    assert "D is the exact sum" in str(why)
    assert why.targets["sm_90", "wgmma"] == 0x43E00000
    path = next(rule.datapath for rule in why.rules if rule.datapath)
    assert tcgen05.mma(a, b, datapath=path) == 448
    with pytest.raises(TypeError, match="got"):
        tcgen05.explain(a, b, got=448.0)
    with pytest.raises(ValueError, match="row"):
        tcgen05.explain(a, b, row=1)
