"""Attention, gated layers, adapters, experts and norms."""

import numpy as np

from unit_tests.lookalikes.formula import END, formula


def _attended(f, query, key, value, mask, *order):
    return f.Softmax(query @ f.permuted(key, *order) * 0.5 + mask, axis=-1) @ value


@formula(stack=[(), (3,), (2, 3), (2, 3, 2)])
def attention(f, stack):
    operands = f.input(*stack, 5, 4), f.input(*stack, 6, 4), f.input(*stack, 6, 4), f.input(5, 6)
    return _attended(f, *operands, *range(len(stack)), len(stack) + 1, len(stack))


@formula
def attention_of_heads(f):
    query, value = (f.permuted(f.input(2, 5, 3, 4), 0, 2, 1, 3) for _ in range(2))
    return f.permuted(_attended(f, query, f.input(2, 5, 3, 4), value, f.input(2, 1, 1, 5), 0, 2, 3, 1), 0, 2, 1, 3)


@formula
def attention_between_views(f):
    query, key, value = (f.Reshape(f.input(2, 3, 5, 4), [6, 5, 4]) for _ in range(3))
    scores = f.Reshape(query @ f.permuted(key, 0, 2, 1), [2, 3, 5, 5]) + f.input(2, 1, 5, 5)
    return f.Reshape(f.Softmax(f.Reshape(scores, [6, 5, 5]), axis=-1) @ value, [2, 3, 5, 4])


@formula
def attention_with_select(f):
    scores = f.Where(f.fed(f.normal(2, 1, 5, 6) > 0), f.input(2, 3, 5, 4) @ f.input(2, 3, 4, 6) / 2.0, -9.0)
    return f.Softmax(scores, axis=3) @ f.input(2, 3, 6, 4)


@formula
def attention_with_relative_bias(f):
    scores = f.Reshape(f.input(3, 8, 5) @ f.input(3, 5, 8), [3, 2, 4, 2, 4])
    scores = scores + f.input(3, 2, 4, 2, 1) + f.input(3, 2, 4, 1, 4)
    return f.Softmax(f.Reshape(scores, [3, 8, 8]), axis=-1) @ f.input(3, 8, 5)


@formula
def attention_with_sink(f):
    scores = f.input(2, 3, 5, 4) @ f.permuted(f.input(2, 3, 6, 4), 0, 1, 3, 2) * 0.5 + f.input(1, 1, 5, 6)
    scores = f.Concat(scores, f.Expand(f.weight(1, 3, 1, 1), [2, 3, 5, 1]), axis=-1)
    weights = f.Softmax(scores - f.ReduceMax(scores, [-1], keepdims=1), axis=-1)
    return f.part(weights, 0, -1) @ f.input(2, 3, 6, 4)


@formula
def attention_in_two_parts(f):
    query = f.input(1, 3, 5, 4)
    scores = f.Concat(*(query @ f.permuted(f.input(1, 3, n, 4), 0, 1, 3, 2) for n in (6, 5)), axis=-1)
    weights = f.Softmax(scores + f.input(1, 1, 5, 11), axis=-1)
    return f.part(weights, 0, 6) @ f.input(1, 3, 6, 4) + f.part(weights, 6, 11) @ f.input(1, 3, 5, 4)


@formula(stack=[(), (1,), (2,), (1, 1), (2, 3)])
def sum_of_attentions(f, stack):
    mask = f.input(5, 6)

    def head():
        scores = f.input(*stack, 5, 4) @ f.weight(*stack, 4, 6) * 0.5 + mask
        return f.Softmax(scores, axis=-1) @ f.input(*stack, 6, 4) @ f.weight(4, 7)

    return head() + head()


@formula
def grouped_attention(f):
    def repeated():
        cache = f.Concat(f.input(1, 2, 6, 8), f.input(1, 2, 5, 8), axis=2)
        return f.Reshape(f.Expand(f.Unsqueeze(cache, [2]), [1, 1, 2, 1, 1]), [0, 4, -1, 8])

    return _attended(f, f.input(1, 4, 5, 8), repeated(), repeated(), f.input(1, 1, 5, 11), 0, 1, 3, 2)


@formula(is_causal=[0, 1])
def attention_operator(f, is_causal):
    f.opsets[""] = 23
    operands = f.input(2, 4, 5, 8), f.input(2, 2, 6, 8), f.input(2, 2, 6, 8), f.input(5, 6)
    return f.Attention(*operands, is_causal=is_causal, scale=0.5)


def _swish(f, x):
    return x * f.Sigmoid(x)


@formula
def gated_halves(f):
    gate, x = f.Split(f.input(2, 3, 4) @ f.weight(4, 16), [8, 8], axis=-1, outputs=2)
    return _swish(f, gate) * x @ f.weight(8, 4)


@formula
def gated_layers(f):
    x = f.input(2, 3, 32)
    return (_swish(f, x @ f.weight(32, 64)) * (x @ f.weight(32, 64))) @ f.weight(64, 32, scale=0.1)


@formula
def layers_in_a_row(f):
    x = f.input(3, 4)
    for _ in range(3):
        x = f.Relu(x @ f.weight(4, 4) + f.weight(4))
    return x


@formula
def adapter(f):
    x = f.input(2, 3, 8)
    low = x @ f.permuted(f.input(4, 8), 1, 0) * f.input(1, 4)
    return x @ f.weight(8, 6) + low @ f.permuted(f.input(6, 4), 1, 0)


@formula(is_biased=[False, True])
def experts(f, is_biased):
    def layer(x, outputs, inputs):
        codes = f.numbers.integers(-60, 60, (4, outputs, inputs), np.int8)
        y = x @ f.permuted(f.DequantizeLinear(codes, 0.01), 0, 2, 1)
        return y + f.weight(4, 1, outputs) if is_biased else y

    tokens = f.Reshape(f.input(2, 3, 8), [-1, 8])
    scores = f.Softmax(tokens @ f.weight(8, 4), axis=1)
    shares, chosen = f.TopK(scores, [2], axis=1, outputs=2)
    routes = f.ScatterElements(f.Expand(0.0, f.Shape(scores)), chosen, shares, axis=1, reduction="none")
    copies = f.Reshape(f.Tile(tokens, [4, 1]), [4, -1, 8])
    if is_biased:
        both = layer(copies, 32, 8)
        gate = f.Min(f.part(both, 0, END, 2, 2), 7.0)
        hidden = (f.Clip(f.part(both, 1, END, 2, 2), -7.0, 7.0) + 1.0) * (gate * f.Sigmoid(gate * 1.702))
    else:
        hidden = _swish(f, layer(copies, 16, 8)) * layer(copies, 16, 8)
    routes = f.Unsqueeze(f.Reshape(f.permuted(routes, 1, 0), [4, 2, -1]), [-1])
    return f.ReduceSum(f.Reshape(layer(hidden, 8, 16), [4, 2, -1, 8]) * routes, [0], keepdims=0)


@formula
def feature_interaction(f):
    dense = f.input(3, 4)
    features = f.Reshape(f.Concat(dense, *(f.input(3, 4) for _ in range(26)), axis=1), [3, 27, 4])
    products = f.Reshape(f.permuted(features @ f.permuted(features, 0, 2, 1), 1, 2, 0), [729, 3])
    below = f.Gather(products, np.flatnonzero(np.tri(27, k=-1)), axis=0)
    return f.Concat(dense, f.Reshape(f.permuted(below, 1, 0), [3, -1]), axis=1)


@formula
def rms_norm(f):
    x = f.input(2, 3, 16)
    return f.weight(16) * (x * (1.0 / f.Sqrt(f.ReduceMean(f.Pow(x, 2.0), [-1], keepdims=1) + 0.01)))


@formula
def group_norm(f):
    x = f.input(2, 6, 4, 6)
    y = f.InstanceNormalization(f.Reshape(x, [0, 3, -1]), f.weight(3), f.weight(3))
    return f.Reshape(y, f.Shape(x)) * f.weight(6, 1, 1) + f.weight(6, 1, 1)


@formula
def product_between_views(f):
    a, b = f.input(2, 3, 5, 4), f.input(2, 3, 4, 6)
    stack = f.size(a, 0) * f.size(a, 1)
    y = f.shaped(a, stack, f.size(a, 2), 4) * 0.5 @ f.shaped(b, stack, 4, f.size(b, 3)) + f.input(6, 5, 6)
    return f.shaped(y, f.size(a, 0), f.size(a, 1), f.size(a, 2), f.size(b, 3))


@formula
def layer_between_views(f):
    x = f.input(2, 3, 4)
    return f.shaped(f.Gemm(f.Reshape(x, [-1, 4]), f.weight(4, 4), transA=0, transB=0), f.size(x, 0), f.size(x, 1), 4)


@formula
def causal_mask(f):
    x, padding = f.input(2, 5, 4), f.fed(f.numbers.integers(0, 2, (2, 5)))
    places = f.Range(0, f.Gather(f.Shape(x), 1), 1)
    mask = f.Where(f.Less(places, f.Unsqueeze(places + 1, [1])), 0.0, -99.0)
    mask = f.Expand(f.Unsqueeze(mask, [0, 1]), f.Concat(f.size(x, 0), [1, 1, 1], axis=0))
    return f.Where(f.Equal(f.Unsqueeze(padding, [1, 2]), 0), -99.0, mask)
