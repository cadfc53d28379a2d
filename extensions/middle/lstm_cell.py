"""One step of an LSTM with its gates spelled out, as PyTorch exports `nn.LSTMCell`."""

from __future__ import annotations

from typing import NamedTuple

from mo.extend import Node, TensorType, Value, dtypes, op, ops, rule, shapes, target

_USUAL = {"activations": ("sigmoid", "tanh", "tanh"), "activations_alpha": (), "activations_beta": (), "clip": 0}
_MOST_TERMS = 4  # two products and two biases


@op("LSTMCell", opset=4, fixed=_USUAL)
def lstm_cell(x: Value, h: Value, c: Value, w: Value, r: Value, b: Value, *, hidden_size: int) -> list[TensorType]:
    """Gives the next `h` and `c`. The gates are in the order forget, input, cell, output."""
    return [TensorType(x.dtype, (x.shape[0], hidden_size))] * 2


class Step(NamedTuple):
    gates: list[Value]  # before their activations, in the cell's order
    old_cell: Value
    new_cell: Value


@rule(ops.multiply)
def fuse_lstm_cell(node: Node) -> Value | None:
    if node.output.rank != 2 or node.output.dtype is not dtypes.f32 or not (step := _step(node.output)):
        return None
    split = step.gates[0].node
    if (
        split.op not in (ops.split, ops.split_evenly)
        or set(step.gates) != set(split.outputs)
        or len(split.outputs) != 4
    ):
        return None
    hidden, terms = split.output.shape[1], _terms(split.inputs[0])
    products = sorted((term for term in terms if _is_dense(term)), key=lambda term: term.inputs[0].shape[1] == hidden)
    biases = [term for term in terms if term.is_constant and term.size == 4 * hidden]
    if not isinstance(hidden, int) or len(products) != 2 or len(terms) != 2 + len(biases):
        return None
    x, h = (product.inputs[0] for product in products)
    if not _fit_cell(x, [h, step.old_cell, *step.gates], products, hidden) or not target().has(lstm_cell):
        return None
    rows = [gate.port * int(hidden) + row for gate in step.gates for row in range(hidden)]
    bias = sum(map(ops.as_vector, biases), ops.const([0] * len(rows), x.dtype))
    weights = [ops.gather(part, rows, 0) for part in (*map(_by_rows, products), bias)]
    if node.graph is None or not all(part.is_constant for part in weights):
        return None
    new_h, new_c = lstm_cell(x, h, step.old_cell, *weights, hidden_size=int(hidden))
    node.graph.replace(step.new_cell, new_c)  # a rule's result stands for its own node only
    node.graph.erase_unused([step.new_cell.node], heir=new_c.node)
    return new_h


def _gated(product: Value) -> tuple[Value, Value] | None:
    """The `a` and `b` of sigmoid(a) * b."""
    if product.op is ops.multiply:
        for gate, other in (product.inputs, product.inputs[::-1]):
            if gate.op is ops.sigmoid and gate.sole_use and gate.inputs[0].sole_use:
                return gate.inputs[0], other
    return None


def _step(h: Value) -> Step | None:
    """h == sigmoid(o) * tanh(c), where c == sigmoid(f) * old + sigmoid(i) * tanh(g)."""
    if not (shown := _gated(h)) or shown[1].op is not ops.tanh or (c := shown[1].inputs[0]).op is not ops.add:
        return None
    if not all(term.sole_use for term in c.inputs):
        return None
    first, second = map(_gated, c.inputs)
    for kept, added in ((first, second), (second, first)):
        if kept and added and added[1].op is ops.tanh and added[1].inputs[0].node is added[0].node:
            return Step([kept[0], added[0], added[1].inputs[0], shown[0]], kept[1], c)
    return None


def _terms(total: Value) -> list[Value]:
    terms = [total]
    while len(terms) < _MOST_TERMS and (sums := [term for term in terms if term.op is ops.add and term.sole_use]):
        terms.remove(sums[0])
        terms += sums[0].inputs
    return terms


def _is_dense(term: Value) -> bool:
    if term.op is not ops.matmul or term.attrs["transpose_a"] or not term.sole_use:
        return False
    x, w = term.inputs
    return x.rank == w.rank == 2 and w.is_constant and w.sole_use


def _fit_cell(x: Value, states: list[Value], products: list[Value], hidden: int) -> bool:
    """The kernel needs fixed widths, and broadcasts nothing."""
    return (
        isinstance(x.shape[1], int)
        and all(product.shape[1] == 4 * hidden for product in products)
        and all(shapes.compatible(state.shape, (x.shape[0], hidden)) and state.shape[1] == hidden for state in states)
        and all((state.shape[0] == 1) == (x.shape[0] == 1) for state in states)
    )


def _by_rows(product: Value) -> Value:
    weights = product.inputs[1]
    return weights if product.attrs["transpose_b"] else ops.transpose(weights, [1, 0])
