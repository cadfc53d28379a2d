import numpy as np
import pytest

from unit_tests.support import convert, normal, run_onnxruntime


@pytest.mark.parametrize(
    "body",
    [
        "other, a = Split<axis=0, num_outputs=2>(x)  c = Conv(a, w)  y = Reshape(c, rows)",
        "a = Transpose<perm=[0,3,1,2]>(x)  y = Conv<strides=[2,2]>(a, w)",
        "a = Transpose<perm=[0,2,1,3]>(x)  y = Conv(a, w)",
    ],
    ids=["second output of a split", "strides", "another order"],
)
def test_a_compressed_convolution_beside_a_view(body):
    ir = convert(
        f"g (float[2,32,32,32] x) => (y) {{ {body} }}",
        options={"compress_weights": "int8"},
        w=normal(520, 32, 1, 1),
        rows=[0, 520, -1],
    )
    assert "Subtract" in ir.compute_ops
    feeds = ir.sample_feeds()
    (found,), (expected,) = ir.run(feeds), run_onnxruntime(ir.source, feeds)
    np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())


def test_packed_filters_may_have_a_zero_point_that_varies():
    text = """g (float[2,4,3,3] x, int8[4] zeros) => (y) {
        q = QuantizeLinear(x, step)  d = DequantizeLinear(q, step)
        w = DequantizeLinear<axis=0>(codes, steps, zeros)  y = Conv(d, w) }"""
    ir = convert(
        text, step=np.float32(0.03), codes=np.int8(normal(4, 4, 1, 1) * 30), steps=np.full(4, 0.01, np.float32)
    )
    ir.assert_matches_reference({"x": normal(2, 4, 3, 3), "zeros": np.int8([3, 0, -2, 1])})


def test_a_compressed_convolution_ends_a_branch():
    text = """g (float[N,32,4,4] x, bool c) => (y) {
        y = If<then_branch = t () => (a) { a = Conv(x, w) }, else_branch = e () => (b) { b = Conv(x, v) }>(c) }"""
    ir = convert(text, options={"compress_weights": "int8"}, w=normal(520, 32, 1, 1), v=normal(520, 32, 1, 1, seed=1))
    feeds = ir.sample_feeds()
    (found,), (expected,) = ir.run(feeds), run_onnxruntime(ir.source, feeds)
    np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())
