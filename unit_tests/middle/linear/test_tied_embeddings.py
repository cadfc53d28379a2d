import pytest

from mo.middle.linear import tied_embeddings
from unit_tests.middle.structure import converted
from unit_tests.support import normal


@pytest.mark.parametrize("changed", [None, (0, 0), (3, 17), (7, 49)])
def test_a_transposed_table_is_stored_once_if_every_value_agrees(monkeypatch, changed):
    monkeypatch.setattr(tied_embeddings, "_BLOCK_BYTES", 300)
    table = normal(50, 8)
    weights = table.T.copy()
    if changed:
        weights[changed] += 1
    body = "e = Gather(table, ids)  t = Tanh(e)  y = MatMul(t, w)"
    ir = converted("int64[N,L] ids", body, table=table, w=weights)
    assert len(ir.ir.weights) // table.nbytes == (2 if changed else 1)
