"""Rotary position embeddings, as each family of models spells them."""

import numpy as np

from unit_tests.lookalikes.formula import END, formula


def _halves(f, x, how):
    if how == "split":
        return f.Split(x, [4, 4], axis=3, outputs=2)
    return f.part(x, 0, 4, 3), f.part(x, 4, END, 3)


def _rotated(f, x, cos, sin, how="slice"):
    first, second = _halves(f, x, how)
    return x * cos + f.Concat(-second, first, axis=-1) * sin


@formula(how=["slice", "split"])
def rotated_halves(f, how):
    return _rotated(f, f.permuted(f.input(2, 5, 3, 8), 0, 2, 1, 3), f.input(1, 1, 5, 8), f.input(1, 1, 5, 8), how)


@formula
def rotated_in_part(f):
    x = f.input(2, 3, 5, 12)
    turned = _rotated(f, f.part(x, 0, 8, 3), f.input(2, 1, 5, 8), f.input(2, 1, 5, 8))
    return f.Concat(turned, f.part(x, 8, END, 3), axis=-1)


@formula
def rotated_from_joint_projection(f):
    x = f.permuted(f.part(f.input(2, 5, 3, 24), 8, 16, 3), 0, 2, 1, 3)
    return _rotated(f, x, f.input(1, 1, 5, 8), f.input(1, 1, 5, 8))


@formula(rows=[1, 2])
def angles_from_tables(f, rows):
    x, length, places = f.input(2, 3, 5, 8), f.fed([7]), f.fed(f.numbers.integers(-2, 7, (rows, 5)))
    return _rotated(f, x, *(f.Unsqueeze(f.Gather(f.part(f.weight(9, 8), 0, length, 0), places), [1]) for _ in "cs"))


@formula
def angles_by_element(f):
    x, rows, places = f.input(2, 3, 5, 8), f.fed([1]), f.fed(f.numbers.integers(0, 7, (1, 1, 5, 8)))
    return _rotated(f, x, *(f.GatherElements(f.part(f.weight(1, 1, 9, 8), 0, rows, 0), places, axis=2) for _ in "cs"))


@formula(how=["slice", "split"])
def halves_rotated_apart(f, how):
    (first, second), cos, sin = _halves(f, f.input(2, 3, 5, 8), how), f.input(1, 1, 5, 4), f.input(1, 1, 5, 4)
    return f.Concat(first * cos - second * sin, second * cos + first * sin, axis=-1)


@formula(shape=[(2, 3, 5), (2, 5)])
def rotated_pairs(f, shape):
    x, angles = f.input(*shape, 8), (*[1] * (len(shape) - 1), 5, 8)
    even, odd = f.Split(f.Reshape(x, [*[0] * len(shape), -1, 2]), axis=-1, num_outputs=2)
    turned = f.Reshape(f.Concat(odd * -1.0, even, axis=-1), [*[0] * len(shape), 8])
    return x * f.input(*angles) + turned * f.input(*angles)


def _neighbours(f, x):
    odd, even = f.part(x, 1, END, 3, 2), f.part(x, 0, END, 3, 2)
    return f.Reshape(f.Concat(f.Unsqueeze(-odd, [-1]), f.Unsqueeze(even, [-1]), axis=-1), [0, 0, 0, -1])


@formula
def rotated_neighbours(f):
    x = f.input(2, 3, 5, 8)
    return x * f.input(2, 1, 5, 8) + _neighbours(f, x) * f.input(2, 1, 5, 8)


@formula
def neighbours_with_joint_table(f):
    x, halves = f.input(2, 5, 3, 12), f.Split(f.input(2, 5, 8), [4, 4], axis=-1, outputs=2)
    sin, cos = (f.Gather(f.Unsqueeze(half, [2]), np.arange(8) // 2, axis=3) for half in halves)
    turning = f.part(x, 0, 8, 3)
    turned = turning * cos + _neighbours(f, turning) * sin
    return f.permuted(f.Concat(turned, f.part(x, 8, END, 3), axis=-1), 0, 2, 1, 3)


@formula
def pairs_with_joint_table(f):
    joint, length = f.input(5, 2, 108), f.fed([5])
    x = f.Reshape(f.Split(joint, [36, 36, 36], axis=-1, outputs=3)[0], [0, 0, 3, 12])
    pairs = f.shaped(f.part(x, 0, 8, 3), length, -1, 3, 4, 2)
    table = f.shaped(f.part(f.input(7, 2, 4, 2), 0, length, 0), length, -1, 1, 4, 2)
    even, odd, cos, sin = (f.Gather(y, place, axis=-1) for y in (pairs, table) for place in (0, 1))
    turned = [f.Unsqueeze(y, [-1]) for y in (even * cos - odd * sin, odd * cos + even * sin)]
    return f.Concat(f.Reshape(f.Concat(*turned, axis=-1), [0, 0, 0, 8]), f.part(x, 8, END, 3), axis=-1)


@formula
def halves_as_an_axis(f):
    joint = f.input(2, 5, 72)
    x = f.part(f.Reshape(f.Split(joint, [24, 24, 24], axis=2, outputs=3)[1], [0, 0, 3, 8]), 0, 8, 3)
    cos, sin = (f.part(f.input(1, 7, 1, 8), f.size(joint, 1) * [-1], END, 1) for _ in "cs")
    first, second = f.Split(f.Reshape(x, [0, 0, 0, 2, 4]), axis=-2, num_outputs=2)
    return x * cos + f.Concat(f.Squeeze(second * -1.0, [-2]), f.Squeeze(first, [-2]), axis=-1) * sin


@formula(interleaved=[0, 1])
def rotary_operator(f, interleaved):
    f.opsets[""] = 23
    operands = f.input(2, 3, 5, 12), f.weight(9, 4), f.weight(9, 4), f.fed(f.numbers.integers(0, 9, (2, 5)))
    return f.RotaryEmbedding(*operands, interleaved=interleaved, rotary_embedding_dim=8)
