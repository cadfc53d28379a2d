import numpy as np
import pytest

from unit_tests.middle.structure import converted
from unit_tests.support import normal

BLOCK = """
    n = LayerNormalization(x, gain, bias)
    h = MatMul(n, up)
    a = Relu(h)
    d = MatMul(a, down)
    r = Add(d, x)
    s = Add(r, other)
    squares = Mul(s, s)
    mean = ReduceMean(squares, last)
    z = Mul(s, mean)
"""
WEIGHTS = {"gain": normal(8), "bias": normal(8, seed=1), "up": normal(8, 16) / 3, "down": normal(16, 8) / 4}
INDICES = {"first": 0, "final": -1, "second": 1, "zero": [0], "one": [1], "last": [-1], "end": [2**63 - 1]}


def rows_of_products(pick, block=BLOCK, other="N,L,8", length="L", outputs="y"):
    """The sizes of axis 1 in the products' results."""
    indices = {name: np.int64(index) for name, index in INDICES.items()}
    ir = converted(f"float[N,{length},8] x, float[{other}] other", block + pick, outputs=outputs, **WEIGHTS, **indices)
    return {int(layer.findall("output/port/dim")[1].text) for layer in ir.layers("MatMul")}


@pytest.mark.parametrize("other", ["N,L,8", "N,1,8", "L,1", "8"])
@pytest.mark.parametrize("pick", ["Gather<axis=1>(z, first)", "Gather<axis=-2>(z, final)", "Gather<axis=1>(z, zero)"])
def test_the_layers_run_for_the_picked_token_alone(pick, other):
    assert rows_of_products(f"y = {pick}", other=other) == {1}


@pytest.mark.parametrize("bounds", ["zero, one", "last, end"])
def test_a_slice_of_one_token_is_a_pick(bounds):
    assert rows_of_products(f"y = Slice(z, {bounds}, one)", other="8", length=6) == {1}


def test_an_operand_may_be_broadcast_only_when_the_model_runs():
    body = "p = MatMul(x, w)  s = Add(p, b)  y = Gather<axis=1>(s, i)"
    ir = converted("float[N,L,8] x, float[N,L,8] b", body, w=normal(8, 8), i=np.int64(-1))
    assert ir.compute_ops.count("Gather") == 2
    ir.assert_matches_reference({"x": normal(2, 1, 8)}, N=2, L=5).assert_matches_reference(
        {"b": normal(2, 1, 8)}, N=2, L=5
    )


@pytest.mark.parametrize(
    ("pick", "outputs"),
    [
        ("y = Gather<axis=1>(z, second)", "y"),
        ("y = Gather<axis=2>(z, first)", "y"),
        ("y = Gather<axis=1>(z, first)", "y, z"),
        ("y = Gather<axis=1>(z, first)", "y, d"),
        ("m = ReduceMax(z, one)  c = Sub(z, m)  y = Gather<axis=1>(c, first)", "y"),
        ("c = Softmax<axis=1>(z)  y = Gather<axis=1>(c, first)", "y"),
        ("y = Slice(z, zero, last, one)", "y"),
    ],
)
def test_layers_whose_other_tokens_count_stay_whole(pick, outputs):
    assert rows_of_products(pick, other="8", length=6, outputs=outputs) == {6}
