"""Nodes that depend on no input. The runtime fails to compute some of them, or crashes."""

import numpy as np
import pytest

from unit_tests.support import check_node, convert, normal, positive

FOLDED = {
    "the maximum of nothing": ("ReduceMax", [normal(2, 0, 3), [1]], {}),
    "the minimum of no integers": ("ReduceMin", [np.zeros((2, 0), np.int32), [1]], {}),
    "the sum of nothing": ("ReduceSum", [normal(2, 0), [1]], {}),
    "an empty batch": ("Gemm", [normal(0, 3), normal(3, 4), normal(4)], {}),
    "no logits": ("LogSoftmax", [normal(0, 3)], {}),
    "distinct rows": ("Unique", [np.float32([[3, 1], [1, 2], [3, 1]])], {"axis": 0, "outputs": 4}),
    "boxes": ("NonMaxSuppression", [positive(2, 30, 4), normal(2, 3, 30), [5], np.float32([0.2])], {}),
    "no boxes": ("NonMaxSuppression", [positive(1, 3, 4), normal(1, 1, 3)], {}),
}
LEFT_TO_THE_RUNTIME = {
    "many boxes": ("NonMaxSuppression", [positive(1, 2000, 4), normal(1, 1, 2000), [5], np.float32([0.2])], {}),
    "many numbers": ("Unique", [np.round(normal(5000))], {"sorted": 0, "outputs": 4}),
    "the norm of nothing": ("ReduceL2", [normal(2, 0), [1]], {}),
}


@pytest.mark.parametrize("name", FOLDED | LEFT_TO_THE_RUNTIME)
def test_a_node_of_constants(name):
    op, inputs, attributes = (FOLDED | LEFT_TO_THE_RUNTIME)[name]
    ir = check_node(op, inputs, constant=range(len(inputs)), **attributes)
    assert not ir.compute_ops or name not in FOLDED


@pytest.mark.parametrize("trips", [5, 100])
def test_a_loop_of_constants(trips):
    ir = convert(
        """g () => (float[?] y, float[?,?] rows) {
            y, rows = Loop(trips, yes, start) <
                body = b (int64 i, bool c, float[1] s) => (bool d, float[] t, float[] r) {
                d = Identity(c)  first = Unsqueeze(i, zero)  last = Add(first, one)
                part = Slice(x, first, last)  t = Add(s, part)  r = Neg(t) }>
        }""",
        trips=trips,
        yes=True,
        start=normal(1),
        x=normal(100),
        zero=[0],
        one=[1],
    ).assert_matches_reference()
    assert ("Loop" in ir.compute_ops) == (trips == 100)
