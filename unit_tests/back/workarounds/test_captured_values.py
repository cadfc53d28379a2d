"""A kernel may write its result over its first operand, which a later iteration reads again."""

import numpy as np
import pytest

from unit_tests.support import convert


@pytest.mark.parametrize("disable_fusing", [False, True])
def test_attention_leaves_a_captured_query_whole(disable_fusing):
    text = """g (float[2,3,5,4] q, float[6,5,4] k, float[6,5,4] v) => (y) {
        y = Loop<body = b (int64 i, bool c) => (bool d, float[6,5,4] mixed) {
            d = Identity(c)  heads = Reshape(q, shape)  keys = Transpose<perm=[0,2,1]>(k)
            scores = MatMul(heads, keys)  weights = Softmax(scores)  mixed = MatMul(weights, v) }>(n, "") }"""
    ir = convert(text, options={"disable_fusing": disable_fusing}, n=np.array(2), shape=[6, 5, 4])
    ir.assert_matches_reference()
