"""Masks of attention that the runtime misreads or rounds on processors with bf16."""

import numpy as np
import pytest

from unit_tests.back.workarounds.test_precision import assert_close_in_bf16
from unit_tests.devices import cpu
from unit_tests.support import convert, normal


@pytest.mark.parametrize("fuses", [False, True])
@pytest.mark.parametrize(
    ("queries", "keys", "mask"),
    [((2, 2, 8), 8, (1, 8)), ((1, 1, 8), 8, (1, 1, 1, 8)), ((1, 1, 1), 8, (1, 1, 1, 8)), ((2, 2, 1), 1, ())],
)
def test_a_mask_of_one_row(queries, keys, mask, fuses, open_device, tmp_path):
    feeds = {"x": normal(*queries, 4), "z": normal(*queries[:2], keys, 4, seed=1), "mask": normal(*mask)}
    inputs = ", ".join(f"float{list(x.shape) or ''} {name}" for name, x in feeds.items())
    text = f"""g ({inputs}) => (y) {{ q = Tanh(x)  v = Tanh(z)  k = Transpose<perm=[0,1,3,2]>(v)
        s = MatMul(q, k)  m = Add(s, mask)  p = Softmax(m)  a = MatMul(p, v)  y = MatMul(a, w) }}"""
    ir = convert(text, options={"disable_fusing": not fuses}, w=normal(4, 4) / 2).assert_matches_reference(feeds)
    assert_close_in_bf16(open_device(cpu, "current", "bf16"), ir, feeds, tmp_path)


def assert_two_layers_are_right(mask, hide, fill, open_device, folder):
    text = f"""g (float[2,4,8,4] x, int64[2,8] mask) => (y) {{
        v = Abs(x)  k = Transpose<perm=[0,1,3,2]>(v)  {mask}
        s = MatMul(x, k)  m = {hide.format("s")}  p = Softmax(m)  a = MatMul(p, v)  q = MatMul(a, w)
        t = MatMul(q, k)  n = {hide.format("t")}  r = Softmax(n)  c = MatMul(r, v)  y = MatMul(c, w) }}"""
    numbers = {"zero": np.float32(0), "one": np.float32(1), "fill": np.float32(fill)}
    feeds = {"x": normal(2, 4, 8, 4), "mask": np.int64([[1] * 5 + [0] * 3, [fill > -1e30] * 8])}
    ir = convert(text, w=normal(4, 4) / 2, axes=np.int64([1, 2]), **numbers).assert_matches_reference(feeds)
    assert_close_in_bf16(open_device(cpu, "current", "bf16"), ir, feeds, folder)


@pytest.mark.parametrize("fill", [-1e4, -1e9, np.finfo("f4").min])
@pytest.mark.parametrize(
    "steps", ["i = Sub(one, f)  b = Mul(i, fill)", "d = Neg(fill)  i = Mul(f, d)  b = Add(i, fill)"]
)
def test_a_computed_mask_that_layers_share(steps, fill, open_device, tmp_path):
    mask = f"u = Unsqueeze(mask, axes)  f = Cast<to=1>(u)  {steps}"
    assert_two_layers_are_right(mask, "Add({}, b)", fill, open_device, tmp_path)


@pytest.mark.parametrize("hide", ["Where(seen, {}, fill)", "Add({}, b)"])
def test_a_row_without_a_visible_key(hide, open_device, tmp_path):
    mask = "u = Unsqueeze(mask, axes)  seen = Cast<to=9>(u)  b = Where(seen, zero, fill)"
    assert_two_layers_are_right(mask, hide, np.finfo("f4").min, open_device, tmp_path)


def test_a_fill_stays_equal_to_one_that_is_fed():
    text = """g (bool[4] seen, float[4] fed) => (y) {
        own = Where(seen, zero, least)  both = Add(own, fed)  y = Softmax(both) }"""
    least = np.finfo("f4").min
    feeds = {"seen": np.array([True, True, False, False]), "fed": np.float32([least, least, 0, 0])}
    convert(text, zero=np.float32(0), least=least).assert_matches_reference(feeds)
