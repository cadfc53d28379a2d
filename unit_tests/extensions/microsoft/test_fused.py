import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from unit_tests.extensions.microsoft.nodes import check, ints, microsoft_node
from unit_tests.support import Converted, normal

X, TOKENS = normal(2, 5, 8), {0: [0, 1]}


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("Gelu", [X], {}),
        ("BiasGelu", [X, normal(8)], {}),
        ("FastGelu", [X], {}),
        ("FastGelu", [X, normal(8)], {}),
        ("QuickGelu", [X], {}),
        ("QuickGelu", [X], {"alpha": 1.0}),
        ("QuickGelu", [X], {"alpha": -0.5}),
    ],
)
def test_gelu_variants(op, inputs, attributes):
    check(op, inputs, varying=TOKENS, constant=[1], **attributes)


@pytest.mark.parametrize(
    ("activation", "numbers"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("Sigmoid", []),
        ("LeakyRelu", [0.2]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
def test_a_fused_convolution_adds_before_it_activates(activation, numbers):
    inputs = [normal(2, 4, 6, 6), normal(6, 2, 3, 3), normal(6), normal(2, 6, 3, 3)]
    window = {"group": 2, "pads": [1, 1, 0, 0], "strides": [2, 2]}
    more = {"activation_params": numbers} if numbers else {}
    check("FusedConv", inputs, varying={0: [0, 2], 3: [0]}, constant=[1, 2], activation=activation, **window, **more)


@pytest.mark.parametrize(
    ("activation", "numbers"),
    [
        ("Relu", {}),
        ("Softplus", {}),
        ("LeakyRelu", {"activation_alpha": 0.3}),
        ("Selu", {"activation_alpha": 1.5, "activation_gamma": 0.7}),
        ("HardSigmoid", {"activation_alpha": 0.1, "activation_beta": 0.6}),
    ],
)
def test_fused_gemm(activation, numbers):
    inputs = [normal(3, 4), normal(5, 4), normal(5)]
    check("FusedGemm", inputs, varying={0: [0]}, transB=1, alpha=0.5, beta=2.0, activation=activation, **numbers)


@pytest.mark.parametrize(
    ("a", "b", "flags"),
    [
        ((2, 3, 4), (4, 5), ""),
        ((2, 4, 3), (2, 5, 4), "transA transB"),
        ((4,), (5, 4), "transA transB"),
        ((3, 2, 6, 4), (2, 6, 4, 5), "transBatchA"),
        ((4, 2, 6, 3), (5, 2, 6, 4), "transBatchA transBatchB transA transB"),
    ],
)
def test_fused_matmul(a, b, flags):
    check("FusedMatMul", [normal(*a), normal(*b)], varying={0: [0]}, alpha=0.3, **dict.fromkeys(flags.split(), 1))


def test_an_unknown_or_incomplete_activation_is_refused():
    inputs = [normal(1, 1, 3, 3), normal(1, 1, 2, 2)]
    with pytest.raises(UnsupportedError, match="activation 'Cube'"):
        Converted(microsoft_node("FusedConv", inputs, activation="Cube")[0])
    with pytest.raises(InvalidModelError, match="2 activation_params"):
        Converted(microsoft_node("FusedConv", inputs, activation="Clip")[0])


def test_layer_norm_is_taken_before_its_opset():
    check("LayerNormalization", [X, normal(8), normal(8, seed=1)], varying=TOKENS, domain="", opset=11, epsilon=0.1)


@pytest.mark.parametrize(("axis", "scale"), [(-1, (8,)), (1, (5, 8))])
def test_simplified_norm_is_in_the_default_domain(axis, scale):
    inputs = [X, normal(*scale)]
    check("SimplifiedLayerNormalization", inputs, varying={0: [0]}, domain="", outputs=2, axis=axis, epsilon=0.1)


@pytest.mark.parametrize("op", ["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
@pytest.mark.parametrize("skip", [(2, 5, 8), (5, 8)])
@pytest.mark.parametrize("with_biases", [False, True])
def test_skip_norms(op, skip, with_biases):
    biases = [normal(8, seed=2), normal(8, seed=3)][: 1 if "Simplified" in op else 2] * with_biases
    inputs = [X, normal(*skip, seed=1), normal(8), *biases]
    check(op, inputs, varying=TOKENS, constant=[2, 3, 4], outputs=4, omitted=[1, 2], epsilon=0.05)


def test_the_statistics_of_training_are_refused():
    with pytest.raises(UnsupportedError, match="inv_std_var"):
        Converted(microsoft_node("SkipLayerNormalization", [X, X, normal(8)], outputs=3)[0])


@pytest.mark.parametrize("left_out", [(), (1, 4), (7,), (8,), (1, 4, 7, 8)])
@pytest.mark.parametrize("mask_index_type", [0, 1])
def test_embed_norm(left_out, mask_index_type):
    words, segments, mask = ints([3, 1, 9], [0, 7, 7]), ints([0, 1, 1], [1, 0, 0]), ints([1, 1, 1], [1, 1, 0])
    tables = [normal(10, 8), normal(6, 8), normal(2, 8), normal(8), normal(8, seed=1)]
    inputs = [None if n in left_out else x for n, x in enumerate([words, segments, *tables, mask, ints([5, 0, 2])])]
    varying = {0: [0, 1], 1: [0, 1], 7: [0, 1], 8: [1]}
    check(
        "EmbedLayerNormalization",
        inputs,
        varying=varying,
        constant=range(2, 7),
        outputs=3,
        mask_index_type=mask_index_type,
    )


def test_norms_of_halves_do_not_overflow():
    inputs = [(X * 200).astype(np.float16), np.zeros_like(X, np.float16), normal(8).astype(np.float16)]
    check("SkipSimplifiedLayerNormalization", inputs, varying=TOKENS, constant=[2], rtol=2e-3, atol=1e-3)
