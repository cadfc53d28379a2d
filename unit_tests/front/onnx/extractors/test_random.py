"""Random operators keep their distribution, and are never folded or merged. The bounds are five standard errors."""

import numpy as np
import pytest

from unit_tests.support import Converted, convert, one_node

COUNT = 40_000
ERROR = 5 / COUNT**0.5
ZEROS = np.zeros(COUNT, np.float32)


def sample(op, inputs=(), **node):
    model, feeds = one_node(op, inputs, opset=22, **node)
    return Converted(model).run(feeds)


@pytest.mark.parametrize(
    ("op", "how"), [("RandomUniform", {"shape": [COUNT]}), ("RandomUniformLike", {"inputs": [ZEROS]})]
)
def test_uniform(op, how):
    (y,) = sample(op, low=-1.0, high=3.0, **how)
    assert -1 <= y.min() < y.max() < 3
    np.testing.assert_allclose(np.histogram(y, 8, (-1, 3))[0] / COUNT, 1 / 8, atol=ERROR / 2)


@pytest.mark.parametrize(
    ("op", "how"), [("RandomNormal", {"shape": [COUNT]}), ("RandomNormalLike", {"inputs": [ZEROS]})]
)
def test_normal(op, how):
    (y,) = sample(op, mean=2.0, scale=3.0, seed=1.0, **how)
    shares = [((y - 2) / 3 < deviations).mean() for deviations in (-2, -1, 0, 1, 2)]
    np.testing.assert_allclose(shares, [0.02275, 0.15866, 0.5, 0.84134, 0.97725], atol=ERROR / 2)


def test_bernoulli():
    chances = np.float32([0, 0.2, 0.9, 1])
    (y,) = sample("Bernoulli", [np.tile(chances, (COUNT, 1))], dtype=6)
    assert y.dtype == np.int32
    np.testing.assert_allclose(y.mean(0), chances, atol=ERROR / 2)
    assert not y[:, 0].any() and y[:, 3].all()


def test_multinomial():
    chances = np.float32([[0.1, 0.6, 0.3], [0.5, 1e-30, 0.5]])
    (y,) = sample("Multinomial", [np.log(chances) + 100], sample_size=COUNT)
    np.testing.assert_allclose([np.bincount(row) / COUNT for row in y], chances, atol=ERROR / 2)


def test_dropout_in_training():
    y, mask = sample("Dropout", [ZEROS + 1, np.float32(0.75), np.bool_(True)], outputs=2)
    np.testing.assert_allclose(y, mask * 4)
    assert abs(mask.mean() - 0.25) < ERROR / 2


@pytest.mark.parametrize("options", [{}, {"static_shape": True}])
@pytest.mark.parametrize("call", [f"RandomUniform<shape=[{COUNT}]>()", "RandomNormalLike(k)", "Bernoulli(k)"])
def test_equal_nodes_and_later_inferences_draw_anew(call, options):
    text = f"g (float[1] x) => (float[N] a, float[N] b) {{ r = {call}  s = {call}  a = Add(r, x)  b = Add(s, x) }}"
    ir = convert(text, options=options, k=ZEROS + 0.5)
    draws = [y for _ in range(2) for y in ir.run({"x": np.float32([0])})]
    np.testing.assert_allclose(np.corrcoef(draws), np.eye(4), atol=ERROR)


def test_a_seed_decides_the_numbers():
    first, again, other = (sample("RandomNormal", shape=[9], seed=seed)[0].tolist() for seed in (1.0, 1.0, 2.0))
    assert first == again != other
