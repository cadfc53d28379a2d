import numpy as np
import pytest

from unit_tests.support import convert, normal


def test_an_infinite_extreme_that_the_runtime_folds_stays_infinite():
    text = """g (float[2] x) => (y) {
        n = Shape(x)  mask = Expand(hidden, n)  top = ReduceMax(mask)  none = Equal(top, hidden)
        y = Where(none, x, zero)
    }"""
    convert(text, hidden=np.float32([-np.inf]), zero=np.float32(0)).assert_matches_reference()


@pytest.mark.parametrize("length", [3, 0])
def test_the_maximum_of_a_masked_row_is_infinite_in_the_next_layer(length):
    text = """g (float[2,N,4] x, bool[2,N,1] kept) => (y) {
        masked = Where(kept, x, hidden)  top = ReduceMax<keepdims=0>(masked, axes)  y = MatMul(top, w)
    }"""
    ir = convert(text, hidden=np.float32(-np.inf), axes=[1], w=np.full((4, 2), 0.01, "f4"))
    (y,) = ir.run({"x": normal(2, length, 4), "kept": np.zeros((2, length, 1), bool)})
    assert np.isneginf(y).all()


def test_a_pool_between_layers_with_weights_passes_an_overflow_on():
    text = "g (float[1,1,2,2] x) => (y) { c = Conv(x, w)  p = MaxPool<kernel_shape=[2,2]>(c)  y = Conv(p, small) }"
    ir = convert(text, w=np.full((1, 1, 1, 1), -1e30, "f4"), small=np.full((1, 1, 1, 1), 0.01, "f4"))
    assert np.isneginf(ir.run({"x": np.full((1, 1, 2, 2), 1e30, "f4")})).all()


@pytest.mark.parametrize("activation", ["Relu", "HardSwish", "Gelu"])
def test_a_pool_after_an_activation_with_a_floor_pays_nothing(activation):
    text = f"g (float[1,1,2,2] x) => (y) {{ a = {activation}(x)  y = MaxPool<kernel_shape=[2,2]>(a) }}"
    assert len(convert(text, 20).compute_ops) == 2
