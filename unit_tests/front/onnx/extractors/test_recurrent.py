import random

import numpy as np
import pytest

from mo.core.errors import InvalidModelError
from unit_tests.quantized import executed
from unit_tests.support import Converted, assert_same, check_node, normal, one_node, run_onnxruntime

SEEDS = 12
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
FUNCTIONS = {"RNN": 1, "GRU": 2, "LSTM": 3}
# Each with the count of the numbers that it takes.
ACTIVATIONS = {
    **dict.fromkeys(["Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"], 0),
    **dict.fromkeys(["LeakyRelu", "ThresholdedRelu", "Elu"], 1),
    **dict.fromkeys(["Affine", "ScaledTanh", "HardSigmoid"], 2),
}


def drawn_attributes(draw, op):
    direction = draw.choice(["forward", "reverse", "bidirectional"])
    attributes = {"direction": direction, "hidden_size": draw.choice([1, 2, 5])}
    if op == "GRU":
        attributes["linear_before_reset"] = draw.randrange(2)
    if op == "LSTM" and draw.random() < 0.15:
        attributes["input_forget"] = 1
    if draw.random() < 0.15:
        attributes["clip"] = 0.4
    if draw.random() < 0.25:
        # onnxruntime's RNN takes an alpha and a beta for every function, against the specification.
        choices = [name for name, numbers in ACTIVATIONS.items() if op != "RNN" or numbers != 1]
        names = draw.choices(choices, k=FUNCTIONS[op] * (2 if direction == "bidirectional" else 1))
        attributes["activations"] = names = sorted(names, key=ACTIVATIONS.get, reverse=True) if op == "RNN" else names
        for place, attribute in enumerate(("activation_alpha", "activation_beta")):
            if used := sum(ACTIVATIONS[name] > place for name in names):
                attributes[attribute] = [draw.uniform(0.2, 0.8) for _ in range(len(names) if op == "RNN" else used)]
    return attributes


def drawn_inputs(draw, op, attributes, present, time, batch):
    ways, hidden = 2 if attributes["direction"] == "bidirectional" else 1, attributes["hidden_size"]
    rows, lengths = GATES[op] * hidden, np.array([draw.randint(0, time) for _ in range(batch)], np.int32)
    weights = [normal(ways, rows, 3) / 2, normal(ways, rows, hidden, seed=1) / 2, normal(ways, 2 * rows) / 2]
    states = [normal(ways, batch, hidden, seed=seed) for seed in (2, 3)]
    inputs = [normal(time, batch, 3), *weights, lengths, *states, normal(ways, 3 * hidden)]
    return [x if place in present else None for place, x in enumerate(inputs[: 8 if op == "LSTM" else 6])]


def batch_first(arrays, places):
    return [np.moveaxis(x, -2, 0) if place in places and x is not None else x for place, x in enumerate(arrays)]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_drawn_layer_matches_onnxruntime(seed, op, dynamic):
    """onnxruntime lacks `layout=1`, so for that it runs the other layout."""
    draw = random.Random(f"{op} {seed} {dynamic}")
    attributes, layout = drawn_attributes(draw, op), draw.randrange(2)
    chances = {3: 0.7, 4: 0.25, 5: 0.5, 6: 0.5, 7: 0.2}
    present = {0, 1, 2, *(place for place, chance in chances.items() if draw.random() < chance)}
    node = {"outputs": 3 if op == "LSTM" else 2, "constant": (1, 2, 3, 7) if draw.random() < 0.8 else (), **attributes}
    ir = None
    for _ in range(1 + 2 * dynamic):
        inputs = drawn_inputs(draw, op, attributes, present, draw.choice([1, 2, 5]), draw.choice([1, 3]))
        expected = run_onnxruntime(*one_node(op, inputs, **node))
        model, feeds = one_node(op, batch_first(inputs, (0, 5, 6) * layout), layout=layout, **node)
        for info in model.graph.input if dynamic else ():
            for axis in {"x0": (0, 1), "x4": (0,), "x5": (1 - layout,), "x6": (1 - layout,)}.get(info.name, ()):
                info.type.tensor_type.shape.dim[axis].Clear()
        ir = ir or Converted(model)
        assert_same(ir.run(feeds), batch_first(expected, (0, 1, 2) * layout), atol=5e-5)


@pytest.mark.parametrize("op", GATES)
def test_the_usual_layer_runs_as_one_kernel(op):
    attributes = {"direction": "bidirectional", "hidden_size": 4}
    inputs = drawn_inputs(random.Random(0), op, attributes, {0, 1, 2, 3}, time=5, batch=2)
    model, feeds = one_node(op, inputs, constant=(1, 2, 3), **attributes)
    for size in model.graph.input[0].type.tensor_type.shape.dim[:2]:
        size.Clear()
    ir = Converted(model).assert_matches_reference(feeds)
    assert f"{op}Sequence" in ir.compute_ops
    assert executed(ir)["RNNSeq", "f32"]


@pytest.mark.parametrize(
    ("attributes", "complaint"),
    [
        ({"hidden_size": 3}, "shape of W"),
        ({"activations": ["Cube", "Tanh"]}, "no activation"),
        ({"activations": ["Tanh"]}, "1 activations"),
        ({"clip": -1.0}, "not positive"),
    ],
)
def test_attributes_that_do_not_fit_are_invalid(attributes, complaint):
    with pytest.raises(InvalidModelError, match=complaint):
        Converted(one_node("GRU", [normal(2, 1, 3), normal(1, 6, 3), normal(1, 6, 2)], **attributes)[0])


@pytest.mark.parametrize("runtime", ["2021.4", "2026.5"])
@pytest.mark.parametrize("direction", ["forward", "bidirectional"])
def test_a_relu_rnn_needs_no_loop(direction, runtime):
    ways = 1 + (direction == "bidirectional")
    inputs = [normal(5, 2, 3), normal(ways, 4, 3), normal(ways, 4, 4), normal(ways, 8)]
    node = {"activations": ["Relu"] * ways, "direction": direction, "hidden_size": 4, "outputs": 2}
    assert (
        "Loop"
        not in check_node("RNN", inputs, constant=[1, 2, 3], options={"target_runtime": runtime}, **node).compute_ops
    )
