import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.extensions.microsoft.nodes import check, ints, microsoft_node
from unit_tests.quantized import codes
from unit_tests.support import Converted, normal

BATCH, LENGTH, HEADS, WIDTH = 2, 3, 2, 4
X = normal(BATCH, LENGTH, 8)


def mask_of(form, total):
    """Some queries see no key, or only later ones."""
    return {
        "none": None,
        "ends": ints(total, 2),
        "no keys": ints(0, 1),
        "ends and starts": ints(total - 1, total, 0, 1),
        "ends and offsets": ints(total - 1, 2, 0, LENGTH, 2 * LENGTH, 0, total, 2 * total),
        "keys": (normal(BATCH, total) > 0).astype(np.int32),
        "pairs": (normal(BATCH, LENGTH, total) > 0).astype(np.int32),
    }[form]


FORMS = ["none", "ends", "no keys", "ends and starts", "ends and offsets", "keys", "pairs"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("past", "causal"), [(0, 0), (0, 1), (2, 0), (2, 1)])
def test_attention(form, past, causal):
    mask, cache = mask_of(form, past + LENGTH), normal(2, BATCH, HEADS, past, WIDTH) if past else None
    ir = check(
        "Attention",
        [X, normal(8, 24) / 3, normal(24), mask, cache],
        varying={0: [0, 1], 3: range(np.ndim(mask)), 4: [1, 3]},
        constant=[1, 2],
        outputs=1 + bool(past),
        num_heads=HEADS,
        unidirectional=causal,
        mask_filter_value=-20.0,
    )
    assert "ScaledDotProductAttention" in ir.compute_ops


def test_attention_with_a_wider_value_a_scale_and_a_bias():
    inputs = [X, normal(8, 28) / 3, normal(28), ints(3, 1), None, normal(1, HEADS, LENGTH, LENGTH)]
    check(
        "Attention",
        inputs,
        varying={0: [0, 1]},
        constant=[1, 2],
        num_heads=HEADS,
        qkv_hidden_sizes=[8, 8, 12],
        scale=0.3,
    )


@pytest.mark.parametrize("columns", [(), (24,)])
def test_quantized_attention(columns):
    scale = np.abs(normal(*columns)) / 200
    inputs = [codes(np.uint8, BATCH, LENGTH, 8), codes(np.int8, 8, 24, limit=63), normal(24), np.float32(0.01), scale]
    inputs += [ints(3, 2), np.uint8(120), codes(np.int8, *columns, limit=5)]
    check("QAttention", inputs, varying={0: [0, 1], 5: [0]}, constant=[1, 2, 4, 7], num_heads=HEADS)


@pytest.mark.parametrize("form", ["none", "ends", "ends and offsets", "keys", "pairs"])
@pytest.mark.parametrize(("past", "new", "causal"), [(0, 5, 0), (0, 3, 1), (0, 5, 1), (2, 3, 0), (2, 3, 1)])
def test_multi_head_attention(form, past, new, causal):
    mask = mask_of(form, past + new)
    caches = [normal(BATCH, HEADS, past, WIDTH, seed=seed) for seed in (1, 2)] if past else []
    inputs = [X, normal(BATCH, new, 8, seed=1), normal(BATCH, new, 8, seed=2), normal(24), mask]
    check(
        "MultiHeadAttention",
        [*inputs, normal(BATCH, 1, LENGTH, past + new), *caches],
        varying={0: [0, 1], 1: [0, 1], 2: [0, 1], 4: range(np.ndim(mask)), 5: [0, 2, 3], 6: [0, 2], 7: [0, 2]},
        constant=[3],
        outputs=3,
        num_heads=HEADS,
        unidirectional=causal,
        mask_filter_value=-20.0,
    )


@pytest.mark.parametrize("length", [1, LENGTH])
@pytest.mark.parametrize("causal", [0, 1])
def test_a_cached_key_and_value_take_no_bias(length, causal):
    inputs = [
        normal(BATCH, length, 8),
        normal(BATCH, HEADS, 5, WIDTH),
        normal(BATCH, HEADS, 5, WIDTH, seed=1),
        normal(24),
    ]
    varying = {0: [0, 1], 1: [0, 2], 2: [0, 2]}
    check(
        "MultiHeadAttention", inputs, varying=varying, constant=[3], num_heads=HEADS, scale=0.7, unidirectional=causal
    )


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "named"),
    [
        ("Attention", [X, normal(8, 24)], {"do_rotary": 1}, "do_rotary"),
        ("Attention", [X, normal(8, 24)], {"past_present_share_buffer": 1}, "past_present_share_buffer"),
        ("Attention", [X, normal(8, 24), None, np.ones((2, 1, 4, 4), np.int32)], {}, "mask"),
        ("MultiHeadAttention", [normal(2, 3, 2, 3, 4)], {}, "packed"),
        ("MultiHeadAttention", [X, X, X, *[None] * 5, ints(1)], {}, "past_sequence_length"),
        ("MultiHeadAttention", [X, X, X], {"outputs": 4}, "qk"),
    ],
)
def test_what_is_not_handled_is_named(op, inputs, attributes, named):
    with pytest.raises(UnsupportedError, match=named):
        Converted(microsoft_node(op, inputs, num_heads=HEADS, **attributes)[0])
