import random

import numpy as np
import pytest

from unit_tests.quantized import executed
from unit_tests.support import Converted, check_node, normal, one_node, run_evaluator


def drawn(draw):
    """The inputs and attributes of an Attention, and the axes that hold a batch or a length."""
    batch, new, keys, past = draw.choice([1, 2]), draw.choice([1, 3]), draw.choice([1, 3, 4]), draw.choice([None, 0, 2])
    heads, shared = draw.choice([(1, 1), (4, 4), (4, 2), (4, 1)])
    total, flat = keys + (past or 0), draw.random() < 0.5
    inputs = [normal(batch, heads, new, 8), normal(batch, shared, keys, 8, seed=1), normal(batch, shared, keys, 6)]
    attributes = {"is_causal": draw.randrange(2)}
    if flat:
        inputs = [x.transpose(0, 2, 1, 3).reshape(batch, x.shape[2], -1) for x in inputs]
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
    mask = normal(*draw.choice([(), (batch, 1), (1, heads)]), new, total)
    inputs.append(draw.choice([None, mask, mask > 0, np.where(mask > 0, mask, -np.inf)]))
    if past is not None:
        inputs += [normal(batch, shared, past, 8, seed=2), normal(batch, shared, past, 6, seed=2)]
    elif draw.random() < 0.3:
        inputs += [None, None, np.array([draw.randint(1, keys) for _ in range(batch)])]
    extras = {"scale": 0.3, "softcap": 1.5, "left_window_size": 1, "right_window_size": 1}
    attributes |= {name: value for name, value in extras.items() if draw.random() < 0.2}
    varying = dict.fromkeys(("x0", "x1", "x2"), (0, 1 if flat else 2)) | dict.fromkeys(("x4", "x5"), (0, 2))
    return inputs, attributes | {"outputs": 1 if past is None else 3}, varying | {"x3": (-2, -1), "x6": (0,)}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_a_drawn_attention_matches_the_reference(seed, dynamic):
    inputs, attributes, varying = drawn(random.Random(seed))
    model, feeds = one_node("Attention", inputs, opset=25, **attributes)
    for info in model.graph.input if dynamic else ():
        for axis in varying[info.name]:
            info.type.tensor_type.shape.dim[axis].Clear()
    ir = Converted(model).assert_matches_reference(feeds, reference=run_evaluator)
    assert ("ScaledDotProductAttention" in ir.compute_ops) == ("softcap" not in attributes)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("width", [8, 4])
@pytest.mark.parametrize("dynamic", [False, True])
def test_rotary_embedding(interleaved, width, dynamic):
    inputs = [
        normal(2, 4, 3, 8),
        normal(9, width // 2),
        normal(9, width // 2, seed=1),
        np.array([[8, 0, 3], [1, 2, 5]]),
    ]
    attributes = {"interleaved": interleaved, "rotary_embedding_dim": width}
    ir = check_node("RotaryEmbedding", inputs, opset=23, constant=[1, 2], dynamic=dynamic, **attributes)
    assert interleaved or dynamic or executed(ir)["RoPE", "f32"]
