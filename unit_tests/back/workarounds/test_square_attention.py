"""Attention with as many tokens as heads, whose shapes do not tell whether they are transposed."""

import pytest

from unit_tests.support import convert, normal

SWAP = "Transpose<perm=[0,2,1,3]>"


@pytest.mark.parametrize("fuses", [False, True])
@pytest.mark.parametrize("after", ["Identity(a)", f"{SWAP}(a)", f"{SWAP}(t)"])
@pytest.mark.parametrize("before", ["Identity(e)", f"{SWAP}(e)", "Tanh(u)"])
def test_either_side_may_be_transposed(before, after, fuses):
    text = f"""g (float[2,6,6,8] x) => (y) {{ e = MatMul(x, w)  u = {SWAP}(e)  q = {before}
        n = Sin(x)  k = Transpose<perm=[0,2,3,1]>(n)  c = Cos(x)  v = {SWAP}(c)
        s = MatMul(q, k)  p = Softmax(s)  a = MatMul(p, v)  t = Tanh(a)  o = {after}  y = MatMul(o, w) }}"""
    convert(text, options={"disable_fusing": not fuses}, w=normal(8, 8) / 3).assert_matches_reference(atol=1e-4)
