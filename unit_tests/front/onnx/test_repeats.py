"""Nodes that differ only in their names share their attributes, and some their results."""

import numpy as np

from unit_tests.support import convert


def test_twins_with_other_inputs_give_other_results():
    sizes = " ".join(f"s{n} = Shape(x) g{n} = Gather(s{n}, i{n % 2}) u{n} = Unsqueeze(g{n}, axes)" for n in range(6))
    joined = ", ".join(f"u{n}" for n in range(6))
    ir = convert(f"g (float[A,B] x) => (y) {{ {sizes} y = Concat<axis=0>({joined}) }}", i0=0, i1=1, axes=[0])
    assert ir.run(ir.sample_feeds(A=2, B=5))[0].tolist() == [2, 5] * 3


def test_twins_that_draw_at_random_stay_apart():
    draws = " ".join(f"{name} = Bernoulli<dtype=7>(p)" for name in "abcd")
    ir = convert(f"g (float[1] x) => (a, b, c, d) {{ {draws} }}", p=np.full(64, 0.5, np.float32))
    assert len({draw.tobytes() for draw in ir.run(ir.sample_feeds())}) == 4
