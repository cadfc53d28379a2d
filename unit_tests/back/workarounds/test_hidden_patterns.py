"""Layers that do nothing, and sizes that are fixed, hide a pattern from mo but not from the runtime."""

import numpy as np
import pytest

from unit_tests.support import convert, normal

CONSTANTS = {
    "order": [0, 1, 2, 3],
    "at": [0],
    "by": [1],
    "mid": [2],
    "end": [4],
    "first": 0,
    "yes": np.array(True),
    "nowhere": np.zeros((0, 1), np.int64),
    "nothing": np.zeros((0, 4, 4, 4), np.float32),
    "vector": normal(4),
    "batches": np.full((3, 1, 1, 1), 0.5, np.float32),
    "big": np.float32(4e6),
    "third": np.float32(1 / 3),
}
IDLE = {
    "gather": "h = Gather<axis=1>(m, order)",
    "only slice": "u = Unsqueeze(m, at)  h = Gather(u, first)",
    "choice": "h = Where(yes, m, x)",
    "parts": "a, b = Split<axis=1, num_outputs=2>(m)  h = Concat<axis=1>(a, b)",
    "slices": "a = Slice(m, at, mid, by)  b = Slice(m, mid, end, by)  h = Concat<axis=1>(a, b)",
    "scatter": "h = ScatterND(m, nowhere, nothing)",
}


@pytest.mark.parametrize("idle", IDLE)
def test_a_factor_that_stretches_the_batch_is_no_beta_of_swish(idle):
    text = f"g (float[1,4,4,4] x) => (y) {{ m = Mul(x, batches)  {IDLE[idle]}  s = Sigmoid(h)  y = Mul(x, s) }}"
    convert(text, **CONSTANTS).assert_matches_reference()


@pytest.mark.parametrize("idle", IDLE)
def test_a_large_offset_is_not_regrouped(idle):
    text = f"g (float[1,4,4,4] x) => (y) {{ m = Sub(x, big)  {IDLE[idle]}  y = Mul(h, third) }}"
    convert(text, **CONSTANTS).assert_matches_reference({"x": normal(1, 4, 4, 4) + 4e6})


def test_a_bias_behind_a_product_of_no_terms():
    text = (
        "g (float[4,K] a, float[K,4] b) => (y) { m = MatMul(a, b)  h = Gather<axis=1>(m, order)  y = Add(h, vector) }"
    )
    ir = convert(text, **CONSTANTS)
    for size in (3, 0):
        ir.assert_matches_reference({"a": normal(4, size), "b": normal(size, 4)})


def test_weights_that_a_size_scales_are_read_both_ways():
    text = """g (float[8,4] x) => (y) { s = Shape(x)  n = Gather(s, by)  f = Cast<to=1>(n)  v = Mul(f, w)
        p = MatMul(x, v)  y = Gemm<transB=1>(p, v) }"""
    convert(text, by=[1], w=normal(4, 4) / 4).assert_matches_reference(atol=1e-4)


def test_an_offset_from_a_size_is_not_regrouped():
    text = """g (float[4] x) => (y) { s = Shape(x)  f = Cast<to=1>(s)  big = Mul(f, million)
        d = Sub(x, big)  y = Mul(d, third) }"""
    ir = convert(text, million=np.float32(1e6), third=np.float32(1 / 3))
    ir.assert_matches_reference({"x": np.float32([0.25, 1, -1, 2]) + 4e6})


def test_a_size_that_is_picked_from_a_dynamic_shape_is_a_constant():
    text = """g (float[N,7] x) => (y) { s = Shape(x)  n = Gather(s, twice)  t = CumSum(n, first)
        c = Expand(vector, t)  r = ReduceSum(c)  y = Add(x, r) }"""
    convert(text, twice=[1, 1], first=0, vector=np.float32([1])).assert_matches_reference()


SELECTED = "s = NonMaxSuppression(boxes, scores, most)  k = Gather<axis=1>(s, column)"


@pytest.mark.parametrize(("outside", "inside"), [(SELECTED, ""), ("", SELECTED)])
def test_negative_indices_beside_selected_boxes_that_leave_a_branch(outside, inside):
    text = f"""g (float[1,5,4] boxes, float[1,1,5] scores, float[6,2] x, bool c) => (y) {{ {outside}
        i = If(c) <then_branch = a () => (int64[?] j) {{ {inside}  j = Concat<axis=0>(k, last) }},
                   else_branch = b () => (int64[?] o) {{ o = Identity(last) }}>
        y = Gather(x, i) }}"""
    boxes = np.float32([[[place, 0, place + 1, 1] for place in range(5)]])
    feeds = {"boxes": boxes, "scores": abs(normal(1, 1, 5)), "x": normal(6, 2), "c": np.array(True)}
    convert(text, most=[3], column=2, last=[-1]).assert_matches_reference(feeds)
