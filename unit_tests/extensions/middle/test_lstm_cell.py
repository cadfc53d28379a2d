import pytest

from unit_tests.middle.structure import layers
from unit_tests.support import normal


def cell(gates, candidate="Tanh", state="float[N,4]"):
    body = f"""a = Gemm<transB=1>(h, r, rb)  b = Gemm(x, w, wb)  all = Add(a, b)
        {gates} = Split<axis=1, num_outputs=4>(all)
        si = Sigmoid(i)  sf = Sigmoid(f)  tg = {candidate}(g)  so = Sigmoid(o)
        kept = Mul(sf, c)  added = Mul(si, tg)  c2 = Add(kept, added)  t = Tanh(c2)  h2 = Mul(so, t)"""
    weights = {"w": normal(3, 16), "r": normal(16, 4), "wb": normal(16), "rb": normal(16, seed=1)}
    return layers(f"float[N,3] x, float[N,4] h, {state} c", body, outputs="h2, c2", **weights)


@pytest.mark.parametrize("gates", ["i, f, g, o", "i, o, f, g"])
def test_gates_in_any_order_are_one_cell(gates):
    assert cell(gates) == ["LSTMCell"]


@pytest.mark.parametrize("change", [{"candidate": "Relu"}, {"state": "float[1,4]"}, {"state": "float[N,1]"}])
def test_other_activations_and_broadcast_states_are_not_fused(change):
    assert "LSTMCell" not in cell("i, f, g, o", **change)
