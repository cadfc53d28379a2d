import operator
import random

import pytest

from mo.core import dim as dims

OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (operator.floordiv, operator.floordiv),
    (operator.mod, operator.mod),
    (dims.minimum, min),
    (dims.maximum, max),
]


def random_expression(rng, leaves, depth):
    """The same expression over symbols, and over each of several sets of numbers."""
    if depth == 0 or rng.random() < 0.2:
        number = rng.randint(-4, 6)
        return rng.choice([*leaves, (number, [number] * len(leaves[0][1]))])
    (a, xs), (b, ys) = (random_expression(rng, leaves, depth - 1) for _ in range(2))
    symbolic, exact = rng.choice(OPERATIONS[:3] if 0 in ys else OPERATIONS)
    return symbolic(a, b), list(map(exact, xs, ys))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("nominal", [False, True])
def test_what_is_proven_holds_for_all_numbers(seed, nominal):
    rng = random.Random(seed)
    samples = [[rng.randint(0, 9) for _ in range(12)] for _ in range(2)]
    leaves = [(dims.nominal(numbers[0]) if nominal else dims.unknown(), numbers) for numbers in samples]
    seen = {}
    for _ in range(300):
        dim, numbers = random_expression(rng, leaves, 3)
        lower, upper = dims.bounds(dim)
        assert all(lower <= number <= upper for number in numbers), dim
        assert seen.setdefault(dims.formula(dim), numbers) == numbers, dim
        assert not nominal or dim == numbers[0]


def test_equal_sizes_are_spelled_alike():
    n, m = dims.unknown("n"), dims.unknown("m")
    assert (n * m * 768) // (n * 64) == 12 * m
    assert ((n + 1) * (m + 2)) // (m + 2) == n + 1
    assert (n // 2) // 4 == n // 8
    assert (2 * n + 3) // 2 == n + 1
    assert (4 * n) % 2 == 0
    assert dims.minimum(n, n + 1) == n
    assert dims.broadcast(dims.broadcast(n, m), n) == dims.broadcast(m, n)
    assert n != m


def test_a_nominal_size_is_a_number_that_remembers_its_formula():
    height = dims.nominal(224)
    half = (height + 1) // 2
    assert isinstance(half, int) and half == 112
    assert not dims.is_plain(half) and not dims.same(half, 112)
    assert dims.same(height * 3 // height, 3)


def test_expressions_stay_bounded():
    total = 0
    for _ in range(500):
        total = dims.maximum(total + dims.unknown(), dims.unknown())
    assert len(repr(total)) < 1000
