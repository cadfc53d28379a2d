"""Masks of one row, which the attention kernel misreads on processors with bf16."""

import numpy as np
import pytest

from unit_tests.devices import Failure, cpu
from unit_tests.support import convert, normal, run_onnxruntime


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
    ir.ir.save(tmp_path / "model.xml")
    found = open_device(cpu, "current", "bf16").run(tmp_path / "model.xml", feeds)
    assert not isinstance(found, Failure), found
    np.testing.assert_allclose(found["y"], run_onnxruntime(ir.source, feeds)[0], atol=0.05)
