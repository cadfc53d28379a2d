"""A convolution's kernel takes in the sum after it, which is right only if nothing is broadcast."""

import pytest

from unit_tests.support import convert, normal


@pytest.mark.parametrize("formula", ["Add(c, z)", "Sub(c, z)", "Sub(z, c)"])
@pytest.mark.parametrize(("width", "padding"), [(1, 1), (3, 2)])
@pytest.mark.parametrize(("declared", "given"), [("?,4,?,?", (1, 4, 1, 1)), ("?,?,?,?", (2, 1, 6, 6))])
def test_the_other_term_may_turn_out_smaller(formula, width, padding, declared, given):
    text = f"g (float[?,4,?,?] x, float[{declared}] z) => (y) {{ c = Conv<pads={[padding] * 4}>(x, w)  y = {formula} }}"
    ir = convert(text, w=normal(4, 4, width, width))
    ir.assert_matches_reference({"x": normal(2, 4, 4, 4), "z": normal(*given)})


def test_a_residual_stays_in_the_kernel():
    ir = convert("g (float[N,4,H,W] x) => (y) { c = Conv<pads=[1,1,1,1]>(x, w)  y = Add(c, x) }", w=normal(4, 4, 3, 3))
    assert not ir.layers("Convert")
