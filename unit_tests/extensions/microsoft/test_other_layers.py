"""The remaining operators of com.microsoft, against onnxruntime or, where its CPU lacks one, a formula."""

import numpy as np
import pytest

from unit_tests.extensions.microsoft.nodes import microsoft_node
from unit_tests.support import Converted, check_node, normal, one_node, parse, positive, run_onnxruntime

DOMAIN = "com.microsoft"
X = normal(2, 3, 5, 4)


def codes(*shape, dtype=np.uint8, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, 256, shape).astype(dtype)


@pytest.mark.parametrize(
    ("op", "inputs", "node"),
    [
        ("GatherND", [X, np.int32([[1, 2], [0, 1]])], {}),
        ("Pad", [X, np.int64([[0, 0, 1, 2, 0, 0, 2, -1]]), np.float32([1.5])], {"constant": [1, 2]}),
        ("Pad", [X, np.int64([0, 0, 1, 2, 0, 0, 2, 1])], {"mode": "reflect", "constant": [1]}),
        ("Range", [np.int32([2]), np.int32([7])], {}),
        ("Trilu", [X, np.int64(1)], {"upper": 0}),
        ("ExpandDims", [X, np.int32(-2)], {"constant": [1]}),
        ("GridSample", [X, normal(2, 3, 3, 2)], {"padding_mode": "border"}),
        ("Unique", [np.float32([2, 1, 1, 3, 2])], {"outputs": 3}),
        ("UnfoldTensor", [X], {"dim": 2, "size": 2, "step": 2, "dynamic": True}),
        ("CDist", [normal(4, 3), normal(5, 3)], {"metric": "euclidean"}),
        ("NhwcMaxPool", [codes(1, 5, 5, 3)], {"kernel_shape": [2, 3], "strides": [2, 1], "pads": [1, 0, 0, 1]}),
        ("GatedAdd", [X, X * 2, normal(2, 3, 5, 1)], {}),
        ("ScaledSiLU", [X], {"alpha": 0.5}),
        ("GatedRMSNorm", [X, normal(2), X[::-1]], {}),
        ("GatedRMSNorm", [X, normal(4), X[::-1]], {"activation": "sigmoid", "epsilon": 0.1}),
        ("LinearAttentionGate", [X[0], normal(4), -positive(4), X[1]], {"outputs": 2}),
        (
            "CausalConvWithState",
            [X[0], normal(5, 1, 3), normal(5), normal(3, 5, 2)],
            {"activation": "silu", "outputs": 2},
        ),
        (
            "CausalConvWithState",
            [X, normal(20, 1, 3), None, normal(2, 4, 5, 4)],
            {"channels_last": 1, "dilation": 2, "outputs": 2},
        ),
    ],
)
def test_against_onnxruntime(op, inputs, node):
    check_node(op, inputs, domain=DOMAIN, **node)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "formula"),
    [
        (
            "BiasSplitGelu",
            [X, normal(4)],
            {},
            "s = Add(x0, x1)  a, b = Split<axis=-1, num_outputs=2>(s)  g = Gelu(b)  y = Mul(a, g)",
        ),
        (
            "GemmFastGelu",
            [X, normal(4, 2), normal(2)],
            {},
            'p = MatMul(x0, x1)  s = Add(p, x2)  y = Gelu<approximate="tanh">(s)',
        ),
        (
            "NhwcConv",
            [X, normal(6, 2, 3, 4)],
            {"pads": [1, 0, 0, 1]},
            "x = Transpose<perm=[0,3,1,2]>(x0)  w = Transpose<perm=[0,3,1,2]>(x1)  c = Conv<pads=[1,0,0,1]>(x, w)"
            "  y = Transpose<perm=[0,2,3,1]>(c)",
        ),
        (
            "SkipGroupNorm",
            [X, normal(4), positive(4), normal(2, 1, 1, 4), normal(4, seed=1)],
            {"groups": 2, "activation": 0},
            "s = Sum(x0, x3, x4)  x = Transpose<perm=[0,3,1,2]>(s)  n = GroupNormalization<num_groups=2>(x, x1, x2)"
            "  y = Transpose<perm=[0,2,3,1]>(n)",
        ),
    ],
)
def test_what_only_a_gpu_runs(op, inputs, attributes, formula):
    declared = ", ".join(f"float{list(x.shape)} x{place}" for place, x in enumerate(inputs))
    plain = parse(f"g ({declared}) => (y) {{ {formula} }}", opset=21)
    check_node(op, inputs, domain=DOMAIN, reference=lambda _, feeds: run_onnxruntime(plain, feeds), **attributes)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("channels", "has_states"), [([], False), ([16], True)])
def test_quantized_lstm_rounds_its_input_and_its_states(direction, channels, has_states):
    sides = 1 + (direction == "bidirectional")
    w, r = (codes(sides, size, 16, dtype=np.int8) // 2 for size in (3, 4))
    parameters = [positive(sides, *channels) / 100, np.zeros((sides, *channels), np.int8)]
    states = [normal(sides, 2, 4, seed=seed) if has_states else None for seed in range(2)]
    inputs = [normal(5, 2, 3), w, r, normal(sides, 32), None, *states, None, *parameters, *parameters]
    node = {"hidden_size": 4, "direction": direction, "outputs": 3}
    model, feeds = microsoft_node("DynamicQuantizeLSTM", inputs, constant=[1, 2, 3, *range(8, 12)], **node)
    Converted(model).assert_matches_reference(feeds)


@pytest.mark.parametrize(("directions", "channels", "hidden"), [(1, [], 4), (2, [160], 40)])
def test_quantized_lstm_with_custom_gates_is_the_lstm_of_its_weights(directions, channels, hidden):
    w, r = (codes(directions, size, 4 * hidden, dtype=np.int8) // 2 for size in (3, hidden))
    scale, zero = positive(directions, *channels) / 400, np.zeros((directions, *channels), np.int8)
    x, b = normal(5, 2, 3), normal(directions, 8 * hidden) / 4
    node = {"hidden_size": hidden, "direction": ("forward", "bidirectional")[directions - 1], "outputs": 3}
    node["clip"] = 50.0
    floats = [np.float32(codes * scale.reshape(directions, 1, -1)).transpose(0, 2, 1) for codes in (w, r)]
    exact = run_onnxruntime(*one_node("LSTM", [x, *floats, b], **node))
    inputs = [x, w, r, b, *[None] * 4, scale, zero, scale, zero]
    model, feeds = microsoft_node("DynamicQuantizeLSTM", inputs, constant=range(1, 12), **node)
    converted = Converted(model).assert_matches_reference(feeds, reference=lambda *_: exact)
    converted.assert_matches_reference(feeds, atol=2e-2)


def test_quantized_mean():
    x = np.uint8([[[10, 20, 60], [1, 2, 6]]])
    inputs, expected = [x, np.float32(0.5), np.uint8(2), np.float32(0.25), np.uint8(7)], [np.uint8([[63, 9]])]
    node = {"axes": [2], "keepdims": 0, "constant": range(1, 5)}
    check_node("QLinearReduceMean", inputs, domain=DOMAIN, reference=lambda *_: expected, **node)


@pytest.mark.parametrize(("kind", "n", "k"), [(0, 5, 7), (1, 96, 96)])
def test_bitsandbytes_weights(kind, n, k):
    inputs = [normal(3, k), codes((n * k + 1) // 2), positive((n * k + 15) // 16)]
    converted = check_node(
        "MatMulBnb4", inputs, domain=DOMAIN, constant=[1, 2], K=k, N=n, block_size=16, quant_type=kind, atol=1e-4
    )
    assert len(converted.ir.weights) < n * k + 2500


@pytest.mark.parametrize(("queries", "keys", "values"), [(4, 2, 2), (2, 2, 4), (2, 4, 4)])
def test_linear_attention(queries, keys, values):
    inputs = [normal(2, 5, queries * 3), normal(2, 5, keys * 3, seed=1) / 2, normal(2, 5, values * 2, seed=2)]
    inputs += [normal(2, values, 3, 2), -positive(2, 5, values), positive(2, 5, values, seed=1) / 3]
    check_node("LinearAttention", inputs, domain=DOMAIN, q_num_heads=queries, kv_num_heads=values, outputs=2)


@pytest.mark.parametrize(
    ("tokens", "gate", "packed"), [((2, 3), "none", 0), ((6,), "softplus", 1), ((2, 3), "sigmoid", 0)]
)
def test_gated_delta_net(tokens, gate, packed):
    parts = [normal(*tokens, 2, 8) / 1000, normal(*tokens, 2, 8, seed=1), normal(*tokens, 4, 4)]
    if packed:
        parts = [np.concatenate([x.reshape(*tokens, -1) for x in parts], -1), None, None]
    gates = [normal(4), normal(4, seed=1)] if gate != "none" else []
    inputs = [*parts, None, -positive(*tokens, 4), normal(*tokens, 4), normal(2, 4, 4, 8), *gates]
    node = {"gate_activation": gate, "beta_activation": "sigmoid", "qk_l2_norm": 1, "outputs": 2}
    check_node("GatedDeltaNet", inputs, domain=DOMAIN, **node)


@pytest.mark.parametrize(("layout", "interleaved", "scale"), [(0, 0, 1.0), (1, 1, 0.5)])
def test_multimodal_rotary(layout, interleaved, scale):
    inputs = [normal(2, 3, 40), np.int64(codes(3, 2, 3) % 9), normal(9, 8), normal(9, 8, seed=1)]
    node = {"mrope_layout": layout, "interleaved": interleaved, "scale": scale, "mrope_section": [4, 2, 2]}
    check_node("MRotaryEmbedding", inputs, domain=DOMAIN, num_heads=2, rotary_embedding_dim=16, constant=[2, 3], **node)


SWIGLU = {
    "activation_type": "swiglu",
    "swiglu_fusion": 1,
    "activation_alpha": 1.7,
    "activation_beta": 1.0,
    "swiglu_limit": 2.0,
}


@pytest.mark.parametrize("normalizes", [0, 1])
@pytest.mark.parametrize("node", [SWIGLU, *({"activation_type": name} for name in ("relu", "gelu", "silu"))], ids=str)
def test_experts(node, normalizes):
    up = 12 if node is SWIGLU else 6
    inputs = [normal(2, 3, 8), normal(6, 5), normal(5, up, 8) / 2, normal(5, up), normal(5, 8, 6) / 2, normal(5, 8)]
    model, feeds = microsoft_node(
        "MoE",
        inputs,
        varying={0: [0, 1], 1: [0]},
        constant=range(2, 6),
        k=2,
        normalize_routing_weights=normalizes,
        **node,
    )
    converted = Converted(model).assert_matches_reference(feeds)
    converted.assert_matches_reference({"x0": normal(1, 1, 8), "x1": normal(1, 5)})


@pytest.mark.parametrize(
    ("bits", "blocks", "zeros", "normalizes"),
    [(4, [], False, 1), (4, [2], True, 1), (4, [2], False, 0), (8, [], True, 1)],
)
def test_quantized_experts(bits, blocks, zeros, normalizes):
    layers, points = [], []
    for rows in (64, 32):
        layers += [codes(4, rows, 4 * bits), positive(4, rows, *blocks) / 2**bits / 2, normal(4, rows)]
        points += [codes(4, rows, 2 * bits // 8) if blocks else codes(4, rows * bits // 8)] * zeros
    inputs = [normal(5, 32), normal(5, 4), *layers, None, None, None, *points]
    node = SWIGLU | {
        "expert_weight_bits": bits,
        "normalize_routing_weights": normalizes,
        "block_size": 16 if blocks else None,
    }
    converted = check_node("QMoE", inputs, domain=DOMAIN, constant=range(2, 13), k=2, atol=1e-4, **node)
    assert len(converted.ir.weights) < 4 * 96 * 32 * 2


@pytest.mark.parametrize(("least", "most"), [(1, 1), (1, 3), (2, 4)])
def test_bifurcation_detector(least, most):
    rng = np.random.default_rng(most)
    sample = [np.int64([1, 2]), np.int64([1]), np.int64([0]), np.int64([1, 2, 3])]
    varying = {place: [0] for place in (0, 1, 3)}
    converted = Converted(
        microsoft_node(
            "BifurcationDetector", sample, varying=varying, min_ngram_size=least, max_ngram_size=most, outputs=2
        )[0]
    )
    for _ in range(150):
        source = rng.integers(0, 3, rng.integers(1, 8))
        start = rng.integers(len(source) + 1)
        draft = np.append(source[start:], 1)
        predicted = np.where(rng.random(len(draft)) < 0.8, draft, 2)
        converted.assert_matches_reference(
            {"x0": source, "x1": source[:start], "x2": np.int64([start]), "x3": predicted}
        )


def test_the_domain_need_not_be_imported():
    model, _ = one_node("Gelu", [X], domain=DOMAIN)
    del model.opset_import[1]
    Converted(model).assert_matches_reference()


@pytest.mark.parametrize("op", ["LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"])
def test_a_stash_type_of_0(op):
    expected = run_onnxruntime(*one_node(op, [X, normal(4)], opset=23))
    check_node(op, [X, normal(4)], opset=23, stash_type=0, reference=lambda *_: expected)
