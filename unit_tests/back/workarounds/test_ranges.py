import numpy as np
import pytest

from unit_tests.support import Converted, convert, one_node


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("constant", [(), (0,), (2,), (0, 2)])
@pytest.mark.parametrize("step", [3, -3])
def test_a_range_that_runs_the_wrong_way_is_empty(dtype, constant, step):
    ir = Converted(one_node("Range", np.array([2, 0, step], dtype), constant=constant)[0])
    for limit in (-8, 2, 9):
        feeds = {f"x{place}": np.array(n, dtype) for place, n in enumerate([2, limit, step]) if place not in constant}
        ir.assert_matches_reference(feeds)


@pytest.mark.parametrize("constant", [(), (0, 2)])
@pytest.mark.parametrize("step", [0.1, -0.7, 1 / 3, 7])
def test_a_limit_beside_a_whole_number_of_steps(constant, step):
    ir = Converted(one_node("Range", np.float32([0, 1, step]), constant=constant)[0])
    for steps in (1, 3, 7, 10, 333, 5001, 70_001):
        near = np.float32(steps * step)
        for limit in (np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)):
            operands = enumerate(np.float32([0, limit, step]))
            (y,) = ir.run({f"x{place}": n for place, n in operands if place not in constant})
            assert len(y) == np.ceil(float(limit) / float(np.float32(step)))


@pytest.mark.parametrize(("step", "is_unsure"), [("Identity(n)", False), ("Neg(n)", False), ("Sub(n, four)", True)])
def test_a_step_that_is_a_size_is_clamped_only_as_its_sign_requires(step, is_unsure):
    text = f"""g (float[B,N] x) => (y) {{
        s = Shape(x)  n = Gather(s, one)  all = Size(x)  step = {step}  y = Range(zero, all, step)
    }}"""
    ir = convert(text, zero=0, one=1, four=4).assert_matches_reference(B=2, N=3).assert_matches_reference(B=3, N=5)
    assert ("Select" in ir.compute_ops) == is_unsure


@pytest.mark.parametrize(("start", "step"), [(0.1, 0.5), (-1e-8, 1), (0.3, 0.1)])
def test_a_start_whose_last_digits_the_difference_loses(start, step):
    ir = Converted(one_node("Range", np.float32([start, 1, step]), constant=[2])[0])
    for steps in (1, 3, 10, 333):
        start, limit = np.float32([start, start + steps * step])
        (y,) = ir.run({"x0": start, "x1": limit})
        assert len(y) == np.ceil((float(limit) - float(start)) / float(np.float32(step)))
