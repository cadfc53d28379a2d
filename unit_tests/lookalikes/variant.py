"""A formula after a few seeded edits, with one of the ways to declare, wrap and store it."""

import copy
import random

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from unit_tests.lookalikes.edits import EDITS, resized

_OPTIONS = onnxruntime.SessionOptions()
_OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
_OPTIONS.log_severity_level, _OPTIONS.intra_op_num_threads = 4, 1
_ATTEMPTS, _MAX_VALUE = 12, 1e3


class Variant:
    """Seed 0 is the formula itself. `log` says what the others changed."""

    def __init__(self, f, seed):
        self.f, self.random, self.log = f, random.Random(seed), []
        self.values = self._all_values()
        assert self.values, "The formula itself is invalid"
        for _ in range(self.random.choice([1, 1, 2, 2, 3]) if seed else 0):
            any(self._edit() for _ in range(_ATTEMPTS))
        self.sizing = self.random.choice(["fixed", "fixed", "batch", "free", "named", "one"]) if seed else "fixed"
        self.wrapping = self.random.choice([None] * 10 + [_in_branch, _in_loop]) if seed else None
        self.is_fp16 = seed > 0 and self.random.random() < 0.15
        self.changing = self.random.choice([size for x in self.f.feeds.values() for size in x.shape] or [1])
        _drop_unused(self.f)
        if self.wrapping:
            self.wrapping(self.f, self.values)

    def operand(self, node):
        """A place among the node's inputs, and the value there if it is known."""
        place = self.random.randrange(len(node.input))
        return place, self.values.get(node.input[place])

    def before(self, node):
        """The names that a node might read."""
        nodes = _nodes(self.f.nodes)
        earlier = nodes[: nodes.index(node)]
        return [*dict.fromkeys(name for other in earlier for name in (*other.input, *other.output) if name)]

    def _edit(self):
        kept = copy.copy(self.f)
        for field in "nodes", "feeds", "constants", "outputs":
            setattr(kept, field, copy.deepcopy(getattr(self.f, field)))
        edit, node = self.random.choice(EDITS), self.random.choice([n for n in _nodes(self.f.nodes) if n.input])
        where = node.output[0]
        if (change := edit(self, node)) and (values := self._all_values()):
            self.values = values
            self.log.append(f"{edit.__name__} at {where}: {change}")
            return True
        self.f = kept
        return False

    def _all_values(self):
        if not all(_is_regular(self.f, node) for node in self.f.nodes if node.op_type == "Loop"):
            return None
        names = [name for node in self.f.nodes for name in node.output if name]
        results = _run(_session(self.f.model(names)), self.f.feeds)
        values = dict(zip(names, results or ()))
        is_tame = results and all(map(_is_tame, results))
        return values | self.f.feeds | self.f.constants if is_tame else None

    def model(self):
        return self.f.model(
            shapes={name: [*map(self._declared, range(x.ndim), x.shape)] for name, x in self.f.feeds.items()}
        )

    def _declared(self, axis, size):
        if self.sizing == "free" or (self.sizing == "batch" and axis == 0):
            return None
        return f"n{size}" if self.sizing == "named" or (self.sizing == "one" and size == self.changing) else size

    def cases(self, noise):
        """Feeds and right outputs, at other input sizes too. None whose outputs drift far with this noise."""
        session = _session(self.model())
        for new in (self.changing, 1, 5)[: 1 if self.sizing == "fixed" else 3]:
            feeds = {name: resized(x, self.changing, new) for name, x in self.f.feeds.items()}
            expected = _run(session, feeds)
            if expected and all(map(self._is_promised, expected)) and self._is_stable(session, feeds, expected, noise):
                yield feeds, expected

    def _is_promised(self, y):
        """An integer output has 32 bits, and the runtime stops at a pooling window that does not fit."""
        if not _is_tame(y):
            return False
        if y.size == 0:
            return not any(node.op_type in ("MaxPool", "AveragePool") for node in _nodes(self.f.nodes))
        return y.dtype != np.int64 or (y == y.astype(np.int32)).all()

    def _is_stable(self, session, feeds, expected, noise):
        def noisy(x):
            return np.asarray(x + noise * self.f.normal(*x.shape), x.dtype) if x.dtype.kind == "f" else x

        others = _run(session, {name: noisy(x) for name, x in feeds.items()})
        return others and all(distance(a, b) <= 30 * noise for a, b in zip(others, expected))


def distance(found, expected):
    """The error's root mean square, as a share of that of the values."""
    if found.size == expected.size == 0:  # a loop that does not run has no sizes to give
        return 0.0
    if found.shape != expected.shape or found.dtype != expected.dtype:
        return np.inf
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    return np.linalg.norm(found - expected) / (np.linalg.norm(expected) + 0.1 * expected.size**0.5 + 1e-30)


def _is_tame(x):
    return isinstance(x, np.ndarray) and x.size < 50_000 and (x.dtype.kind != "f" or (abs(x) < _MAX_VALUE).all())


def _is_regular(f, loop):
    """Whether one iteration gives one condition and keeps the ranks.

    onnxruntime takes the first of many conditions, and may abort on a layer whose operand has changed its rank.
    """
    probe, once = copy.copy(f), copy.deepcopy(loop)
    probe.nodes = [*f.nodes[: f.nodes.index(loop)], helper.make_node("Constant", [], ["once"], value_int=1), once]
    body, initial = once.attribute[0].g, loop.input[2:]
    body.node.append(helper.make_node("Identity", [body.output[0].name], ["condition"]))
    body.output.append(helper.make_empty_tensor_value_info("condition"))
    once.input[0] = "once"
    once.output.append("conditions")
    pairs = list(zip(initial, loop.output))
    names = [*dict.fromkeys(["conditions", *(name for pair in pairs for name in pair)])]
    values = dict(zip(names, _run(_session(probe.model(names)), f.feeds) or ()))
    return values and values["conditions"].size <= 1 and all(values[a].ndim == values[b].ndim for a, b in pairs)


def _session(model):
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), _OPTIONS)
    except Exception:  # onnxruntime's errors share no base class
        return None


def _run(session, feeds):
    try:
        return session and session.run(None, feeds)
    except Exception:
        return None


def _nodes(nodes):
    """With those in their bodies."""
    return [n for node in nodes for n in (*(n for a in node.attribute for n in _nodes(a.g.node)), node)]


def _drop_unused(f):
    needed, kept = set(f.outputs), []
    for node in reversed(f.nodes):
        if needed & {*node.output}:
            kept.append(node)
            needed.update(name for inner in _nodes([node]) for name in inner.input)
    f.nodes = kept[::-1]
    f.feeds, f.constants = ({name: x for name, x in own.items() if name in needed} for own in (f.feeds, f.constants))


def _as_body(f, *types, first=lambda *_: []):
    nodes, outputs, f.nodes = f.nodes, f.outputs, []

    def write(*inputs):
        f.nodes += nodes
        return [*first(*inputs), *outputs]

    return f.body(write, *types)


def _in_branch(f, values):
    others = [np.zeros_like(values[name]) for name in f.outputs]
    then, otherwise = _as_body(f), f.body(lambda: map(f.constant, others))
    f.outputs = [*map(str, f.If(f.fed(True), then_branch=then, else_branch=otherwise, outputs=len(others)))]


def _in_loop(f, _):
    body = _as_body(f, TensorProto.INT64, TensorProto.BOOL, first=lambda _, go_on: [go_on])
    f.outputs = [*map(str, f.Loop(2, True, body=body, outputs=len(f.outputs)))]
