"""Views, parts and copies that the runtime merges, moves or drops, and arithmetic on sizes."""

import numpy as np

from unit_tests.lookalikes.formula import END, formula


@formula(op=["ReduceMax", "ReduceMin"])
def extreme_of_two(f, op):
    parts = (f.Unsqueeze(f.input(3, 4), [1]) for _ in range(2))
    return getattr(f, op)(f.Concat(*parts, axis=1), [1], keepdims=0)


@formula
def arithmetic_between_views(f):
    return f.Squeeze(f.Unsqueeze(f.input(3, 4), [1]) * f.Reshape(f.input(3, 4), [0, 1, -1]) + f.weight(3, 1, 1), [1])


@formula
def stacked_parts(f):
    parts = f.Split(f.input(2, 3, 4), axis=1, num_outputs=3)
    return f.Concat(*(f.Unsqueeze(f.Squeeze(part, [1]), [2]) for part in parts), axis=2)


@formula
def repeated(f):
    x = f.input(2, 1, 4)
    return f.Concat(x, x, x, axis=1), f.Tile(x, [2, 3, 1]), f.Expand(x, [2, 3, 4]) * f.input(3, 4)


@formula
def parts_of_joined(f):
    joined = f.Concat(f.input(2, 3, 4), f.input(2, 5, 4), f.input(2, 3, 4), axis=1)
    return [f.Relu(f.part(joined, *ends, 1)) for ends in ((0, 3), (3, 8), (8, 11))]


@formula
def parts_joined_again(f):
    x = f.input(3, 6, 4)
    a, b, c = f.Split(x, [1, 2, 3], axis=1, outputs=3)
    return f.Concat(f.input(3, 2, 4), f.Concat(a, b, axis=1), c, axis=1), f.Concat(a, b, c, axis=1) + x


@formula
def sibling_slices(f):
    x = f.input(3, 6, 6)
    return f.part(x, 0, 2, 1) + f.part(x, 2, 4, 1), f.part(x, 4, END, 1), f.part(f.part(x, 1, 5, 2), -2, END, 1)


@formula
def frames(f):
    x = f.input(2, 12)
    return f.Concat(*(f.Reshape(f.part(x, start, start + 6, 1), [2, 1, 6]) for start in (0, 3, 6)), axis=1)


@formula
def shuffled_channels(f):
    x = f.input(2, 6, 4, 5)
    return f.Reshape(f.permuted(f.Reshape(x, [0, 2, 3, 4, 5]), 0, 2, 1, 3, 4), [0, 6, 4, 5])


@formula
def shuffled_pixels(f):
    x = f.input(1, 8, 3, 5)
    return f.Reshape(f.permuted(f.Reshape(x, [1, 2, 2, 2, 3, 5]), 0, 1, 4, 2, 5, 3), [1, 2, 6, 10])


@formula
def enlarged_by_product(f):
    return f.Reshape(
        f.Reshape(f.input(1, 3, 4, 5), [1, 3, 1, 4, 1, 5]) * np.ones((1, 1, 2, 1, 2, 1), "f"), [1, 6, 8, 5]
    )


@formula
def reductions_between_views(f):
    x = f.ReduceSum(f.Reshape(f.permuted(f.input(2, 3, 4, 5), 0, 2, 3, 1), [0, 0, 1, 5, 3]), [3], keepdims=0)
    return f.Reshape(f.ReduceSum(x, [1], keepdims=0), [0, 1, 1, 3])


@formula
def gathers(f):
    x = f.permuted(f.Gather(f.input(1, 3, 4, 5), 0, axis=0), 1, 2, 0)
    return f.Concat(*(f.Gather(x, [n], axis=1) for n in (0, 2)), axis=1), f.Gather(x, [0, 1, 2], axis=2)


@formula
def table(f):
    rows = f.Gather(f.weight(7, 4), f.fed(f.numbers.integers(-7, 7, (2, 3))), axis=0)
    return f.ReduceSum(rows * f.input(2, 3, 1), [1], keepdims=0)


@formula
def scatters(f):
    x, places = f.input(4, 3), f.Expand(f.fed([[2], [0]]), [2, 3])
    y = f.ScatterElements(x, places, f.input(2, 3), axis=0, reduction="none")
    return y, f.ScatterND(x, [[0], [1], [2], [3]], f.input(4, 3), reduction="none")


@formula
def selections(f):
    x = f.input(3, 4)
    places = f.permuted(f.NonZero(f.Greater(x, 0.25)), 1, 0)
    return f.GatherND(x, places, batch_dims=0), f.Where(np.ones((3, 4), bool), x, f.input(3, 4))


@formula
def greatest(f):
    x = f.permuted(f.input(2, 5, 3), 0, 2, 1)
    values, places = f.TopK(x, [2], axis=2, largest=1, outputs=2)
    return values, f.GatherElements(x, places, axis=2), f.ArgMax(x, axis=1, keepdims=0), f.CumSum(x, 1, reverse=0)


@formula
def greatest_sizes(f):
    a, b = f.Shape(x := f.input(3, 1)), f.Shape(f.input(1, 4))
    both = f.Max(a, b)
    return f.Expand(x, f.Max(both, f.Shape(f.input(3, 4)))), f.Max(both, a)


@formula
def sizes_taken_apart(f):
    x, y = f.input(2, 3, 4), f.input(2, 5, 4)
    joined = f.Concat(x, y, axis=1)
    rest = f.size(joined, 1) - f.size(x, 1)
    return (
        f.part(joined, 0, rest, 1),
        f.shaped(joined, f.size(y, 0), -1, f.size(x, 2) / [2]),
        f.Shape(x + f.input(3, 4)),
    )


@formula
def expanded_as_torch_does(f):
    x, y = f.input(1, 3, 1), f.input(2, 3, 4)
    target = f.Concat(f.size(y, 0), [-1], f.size(y, 2), axis=0)
    return f.Expand(x, f.Where(f.Equal(target, [-1, -1, -1]), [1, 1, 1], target)) + y


@formula
def products_of_views(f):
    a, b = f.permuted(f.input(2, 4, 3), 0, 2, 1), f.Expand(f.input(1, 4, 4), [2, 4, 4])
    return f.permuted(a @ b, 0, 2, 1), f.Einsum(a, f.input(5, 4, 3), equation="bij,kjl->bikl")
