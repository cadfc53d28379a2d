import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.extensions.microsoft.nodes import check, ints, microsoft_node
from unit_tests.support import Converted, assert_same, normal, positive, run_onnxruntime

HEADS, SHARED, WIDTH = 4, 2, 32
VARYING = {0: [0, 1], 1: [0, 1], 2: [0, 1], 3: [0, 2], 4: [0, 2], 5: [0], 9: [0, 1], 10: [0, 2, 3]}

# New tokens, the size of the past, and each sequence's length after the step.
STEPS = {
    "no cache": (4, None, [4, 4]),
    "first prompt": (4, 0, [4, 4]),
    "padded prompt": (5, 0, [5, 2]),
    "prompt into a buffer": (3, 8, [3, 3]),
    "later prompt": (3, 4, [7]),
    "token": (1, 5, [6, 6]),
    "tokens of unequal sequences": (1, 5, [3, 6]),
    "token into a buffer": (1, 9, [5, 2]),
}


def tables(half):
    return [np.cos(normal(16, half)), np.sin(normal(16, half))]


def operands(step, feature):
    """The inputs by place, and the attributes."""
    new, room, lengths = STEPS[step]
    batch, total = len(lengths), max(lengths)
    given = {n: normal(batch, new, heads * WIDTH, seed=n) for n, heads in enumerate((HEADS, SHARED, SHARED))}
    given |= {n: normal(batch, SHARED, room, WIDTH, seed=n) for n in (3, 4) if room is not None}
    given |= {5: ints(*lengths) - 1, 6: np.int32(total)}
    places = np.arange(batch * new).reshape(batch, new)[:, ::-1] + 2
    more, attributes = {
        "plain": ({}, {}),
        "packed": ({0: normal(batch, new, (HEADS + 2 * SHARED) * WIDTH), 1: None, 2: None}, {"scale": 0.1}),
        "rotary": (dict(enumerate(tables(16), 7)), {"do_rotary": 1}),
        "partly rotary": (dict(enumerate(tables(8), 7)), {"do_rotary": 1, "rotary_interleaved": 1}),
        "positions": (dict(enumerate([*tables(16), places], 7)), {"do_rotary": 1}),
        "window": ({}, {"local_window_size": 2}),
        "capped and biased": ({10: normal(batch, 1, new, total)}, {"softcap": 1.5}),
        "smooth": ({}, {"smooth_softmax": 1}),
        "sinks": ({11: normal(HEADS)}, {}),
        "both ways": ({}, {"causal": 0}),
    }[feature]
    given |= more
    return [given.get(n) for n in range(max(given) + 1)], attributes | {"num_heads": HEADS, "kv_num_heads": SHARED}


FEATURES = [
    "plain",
    "packed",
    "rotary",
    "partly rotary",
    "positions",
    "window",
    "capped and biased",
    "smooth",
    "sinks",
    "both ways",
]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("feature", FEATURES)
def test_group_query_attention(step, feature):
    inputs, attributes = operands(step, feature)
    check("GroupQueryAttention", inputs, varying=VARYING, constant=[7, 8, 11], outputs=3, **attributes)


@pytest.mark.parametrize("step", ["later prompt", "token", "tokens of unequal sequences", "token into a buffer"])
@pytest.mark.parametrize("feature", ["plain", "rotary", "window"])
def test_a_layer_without_new_keys_reads_the_cache_of_another(step, feature):
    inputs, attributes = operands(step, feature)
    batch, size = len(inputs[0]), max(STEPS[step][1], inputs[6])
    inputs[1:5] = [
        *[normal(batch, 0, SHARED * WIDTH)] * 2,
        *(normal(batch, SHARED, size, WIDTH, seed=n) for n in (3, 4)),
    ]
    check("GroupQueryAttention", inputs, varying=VARYING, constant=[7, 8], outputs=3, **attributes)


def test_heads_are_normalized_before_they_are_rotated():
    """onnxruntime's CPU kernel lacks this, so it is given the normalized heads."""
    inputs, attributes = operands("later prompt", "rotary")
    weights, epsilons = [positive(WIDTH), positive(WIDTH, seed=1)], {"qk_norm_epsilon": 0.3, "k_norm_epsilon": 0.7}
    model, feeds = microsoft_node(
        "GroupQueryAttention", [*inputs, *[None] * 5, *weights], outputs=3, **attributes, **epsilons
    )
    for place, epsilon in enumerate(epsilons.values()):
        heads = inputs[place].reshape(-1, WIDTH)
        normalized = heads / np.sqrt((heads**2).mean(1, keepdims=True) + epsilon) * weights[place]
        inputs[place] = normalized.reshape(inputs[place].shape)
    expected = run_onnxruntime(*microsoft_node("GroupQueryAttention", inputs, outputs=3, **attributes))
    assert_same(Converted(model).run(feeds), expected)


@pytest.mark.parametrize("attribute", [{"k_quant_type": "PER_TENSOR"}, {"sliding_window_cache": 1}, {"qk_output": 1}])
def test_what_is_not_handled_is_named(attribute):
    inputs, attributes = operands("token", "plain")
    with pytest.raises(UnsupportedError, match=next(iter(attribute))):
        Converted(microsoft_node("GroupQueryAttention", inputs, **attributes, **attribute)[0])


@pytest.mark.parametrize(
    ("shape", "half", "attributes"),
    [
        ((2, 3, 16), 4, {}),
        ((2, 3, 16), 4, {"interleaved": 1}),
        ((2, 2, 3, 8), 4, {}),
        ((2, 3, 16), 2, {"rotary_embedding_dim": 4, "num_heads": 2}),
        ((2, 2, 3, 8), 2, {"rotary_embedding_dim": 4, "num_heads": 2, "interleaved": 1}),
    ],
)
@pytest.mark.parametrize("positions", [[5], [[4, 0, 9], [1, 2, 3]]])
def test_rotary_embedding(shape, half, attributes, positions):
    inputs = [normal(*shape), np.array(positions), *tables(half)]
    check("RotaryEmbedding", inputs, varying={0: [0, len(shape) - 2]}, constant=[2, 3], **attributes)


def test_a_cache_wider_than_the_rotation_is_refused():
    """onnxruntime would read it as if its rows were narrow."""
    inputs = [normal(1, 2, 3, 8), np.array([0]), *tables(4)]
    with pytest.raises(UnsupportedError, match="2 columns"):
        Converted(microsoft_node("RotaryEmbedding", inputs, rotary_embedding_dim=4, num_heads=2)[0])
