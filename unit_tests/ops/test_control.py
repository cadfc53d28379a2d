import numpy as np

from mo import ops
from mo.front.onnx.extractor import extractor, onnx_op_extractors, with_handlers
from unit_tests.support import convert, normal


def test_a_branch_captures_outer_values():
    ir = convert(
        """g (float[N,3] x, bool c) => (float[N,3] y) {
            r = Relu(x)
            y = If(c) <then_branch = t () => (float[N,3] a) { a = Mul(r, w) },
                       else_branch = e () => (float[N,3] b) { b = Neg(x) }>
        }""",
        w=normal(3),
    )
    for truth in (True, False):
        ir.assert_matches_reference({"c": np.array(truth)}, N=2)


def test_a_loop_widens_a_size_that_grows(monkeypatch):
    @extractor("Grow", domain="test")
    def grow(x):
        return ops.loop(3, True, [x], lambda i, xs: (True, [ops.concat(xs[0], x, axis=0)], [i * 2]))

    monkeypatch.setitem(onnx_op_extractors, "test.grow", with_handlers({}, grow.handlers)["test.grow"])
    ir = convert("g (float[2,3] x) => (float[?,3] y, int64[3] i) { y, i = test.Grow(x) }")
    grown, counts = ir.run({"x": normal(2, 3)})
    assert [port.shape for port in ir.ir.outputs] == [(None, 3), (3,)]
    np.testing.assert_array_equal(grown, np.tile(normal(2, 3), (4, 1)))
    assert counts.tolist() == [0, 2, 4]
