import numpy as np
import pytest

from unit_tests.support import convert, normal, positive

# Each takes 4 channels to 6: the ONNX node, its weights' shape, and the IR layer.
CONVOLUTIONS = [
    ("Conv<pads=[{p},{p},{p},{p}]>", (6, 4, 3, 3), "Convolution"),
    ("Conv<group=2, pads=[{p},{p},{p},{p}]>", (6, 2, 3, 3), "GroupConvolution"),
    ("ConvTranspose<strides=[2,2], pads=[{p},{p},{p},{p}]>", (4, 6, 3, 3), "ConvolutionBackpropData"),
    ("ConvTranspose<group=2, pads=[{p},{p},{p},{p}]>", (4, 3, 3, 3), "GroupConvolutionBackpropData"),
]
NORM = "BatchNormalization({}, gamma, beta, mean, var)"


def statistics(channels):
    numbers = {name: normal(channels, seed=seed) for seed, name in enumerate(["gamma", "beta", "mean"])}
    return numbers | {"var": positive(channels)}


def image_model(body, options=None, **weights):
    ir = convert(f"g (float[N,4,5,5] x) => (float[?,?,?,?] y) {{ {body} }}", options=options, **weights)
    return ir.assert_matches_reference(atol=1e-4)


@pytest.mark.parametrize(("conv", "shape", "layer"), CONVOLUTIONS)
def test_batch_norm_folds_into_the_convolution_before(conv, shape, layer):
    body = f"c = {conv.format(p=1)}(x, w, b)  y = {NORM.format('c')}"
    assert image_model(body, w=normal(*shape), b=normal(6), **statistics(6)).compute_ops == [layer, "Add"]


@pytest.mark.parametrize("padding", [0, 1])
@pytest.mark.parametrize(("conv", "shape", "layer"), CONVOLUTIONS)
def test_bias_passes_the_convolution_after_only_where_no_padding_sees_it(conv, shape, layer, padding):
    body = f"n = {NORM.format('x')}  y = {conv.format(p=padding)}(n, w, b)"
    ir = image_model(body, w=normal(*shape) / 6, b=normal(6), **statistics(4))
    assert ir.compute_ops == ["Add"] * (padding == 1 or "Backprop" in layer) + [layer, "Add"]


def test_zero_scale_stays_before_a_padded_convolution():
    weights = statistics(4) | {"gamma": np.float32([1, 0, 2, 3])}
    ir = image_model(f"n = {NORM.format('x')}  y = Conv<pads=[1,1,1,1]>(n, w)", w=normal(6, 4, 3, 3), **weights)
    assert ir.compute_ops == ["Multiply", "Add", "Convolution"]


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("width", [6, 900])
def test_arithmetic_folds_into_both_sides_of_a_matrix_product(transposed, width):
    ir = convert(
        f"""g (float[N,400] x) => (float[N,{width}] y) {{
            a = Sub(x, shift)  d = Div(a, scale)  m = Gemm<transB={transposed}>(d, w, b)  y = {NORM.format("m")}
        }}""",
        w=(normal(width, 400) if transposed else normal(400, width)) / 20,
        b=normal(width),
        shift=normal(400) / 2,
        scale=positive(400),
        **statistics(width),
    )
    assert ir.assert_matches_reference(atol=1e-3).compute_ops == ["MatMul", "Add"]


@pytest.mark.parametrize("layer", ["MatMul(c, w)", "Conv(c, filters)"])
@pytest.mark.parametrize(("mean", "spread"), [(20_000, 1), (1013.25, 1), (100, 0.5), (1, 0.001)])
@pytest.mark.parametrize(("fp16", "tolerance"), [(False, 2e-5), (True, 3e-3)])
def test_a_mean_far_beyond_the_spread_is_subtracted_first(layer, mean, spread, fp16, tolerance):
    w = normal(128, 128) / np.float32(128**0.5 * spread)
    ir = convert(
        f"g (float[1,128,128] x) => (y) {{ c = Sub(x, mean)  y = {layer} }}",
        options={"compress_to_fp16": fp16},
        mean=np.float32(mean),
        w=w,
        filters=w[..., None],
    )
    ir.assert_matches_reference({"x": normal(1, 128, 128) * spread + np.float32(mean)}, atol=tolerance)


@pytest.mark.parametrize(
    ("norm", "layers"),
    [
        ("LayerNormalization(x, gamma, beta)", ["MVN", "Multiply", "Add", "MatMul"]),
        ("LayerNormalization(x, ones, beta)", ["MVN", "MatMul", "Add"]),
        ("RMSNormalization(x, gamma)", ["Power", "ReduceMean", "Add", "Sqrt", "Divide", "Multiply", "MatMul"]),
    ],
)
def test_the_weight_of_a_norm_stays_out_of_the_product_after_and_a_lone_bias_goes_in(norm, layers):
    weights = {
        "gamma": normal(32),
        "ones": np.ones(32, np.float32),
        "beta": normal(32, seed=1) * 20,
        "w": normal(32, 3),
    }
    ir = convert(f"g (float[4,32] x) => (y) {{ n = {norm}  y = MatMul(n, w) }}", 23, **weights)
    assert ir.assert_matches_reference(atol=1e-4).compute_ops == layers
    assert weights["w"].tobytes() in ir.ir.weights


@pytest.mark.parametrize("last", ["Add(a, big)", "Mul(a, k)", "Div(a, k)", "Add(a, k)"])
def test_a_large_shift_is_not_merged_with_what_follows(last):
    ir = convert(f"g (float[8] x) => (y) {{ a = Sub(x, big)  y = {last} }}", big=np.float32(3e4), k=np.float32(0.3))
    x = normal(8) + np.float32(0 if "big" in last else 3e4)
    ir.assert_matches_reference({"x": x}, rtol=1e-6, atol=1e-6)


def test_arithmetic_folds_into_weights_on_the_left():
    body = "a = Mul(x, s)  c = Add(a, s)  m = MatMul(w, c)  y = Mul(m, t)"
    assert image_model(body, w=normal(3, 5), s=normal(5, 1), t=normal(3, 1)).compute_ops == ["MatMul", "Add"]


@pytest.mark.parametrize("shape", [(5,), (5, 1), (1, 1, 1, 1, 1)])
def test_scale_along_another_axis_stays(shape):
    ir = convert(
        "g (float[1,5,5,5] x) => (y) { c = Conv(x, w)  y = Mul(c, s) }", w=normal(5, 5, 1, 1), s=normal(*shape)
    )
    assert [op for op in ir.assert_matches_reference().compute_ops if op != "Unsqueeze"] == ["Convolution", "Multiply"]


def test_convolution_with_another_use_keeps_its_weights():
    body = f"c = Conv(x, w)  n = {NORM.format('c')}  y = Add(c, n)"
    ir = image_model(body, w=normal(6, 4, 3, 3), **statistics(6))
    assert ir.compute_ops == ["Convolution", "Multiply", "Add", "Add"]


@pytest.mark.parametrize(("filters", "multiplies"), [(6, 0), (600, 1)])
def test_shared_weights_are_copied_only_if_small(filters, multiplies):
    body = f"c = Conv(x, w)  n = {NORM.format('c')}  r = Relu(x)  d = Conv(r, w)  y = Add(n, d)"
    ir = image_model(body, w=normal(filters, 4, 3, 3), **statistics(filters))
    assert len(ir.layers("Multiply")) == multiplies


def test_lone_chain_becomes_one_multiply_and_one_add():
    body = f"a = Sub(s, x)  b = Div(a, t)  n = {NORM.format('b')}  y = Mul(n, s)"
    assert image_model(body, s=normal(4, 1, 1), t=positive(1), **statistics(4)).compute_ops == ["Multiply", "Add"]


@pytest.mark.parametrize(
    ("body", "a", "b"),
    [
        ("t = Add(x, a)  y = Sub(t, b)", np.float32(3 << 22), np.float32(3 << 22)),
        ("t = Mul(x, a)  y = Mul(t, b)", normal(5, 1), normal(5)),
        ("t = Mul(x, a)  u = Div(t, b)  y = Floor(u)", np.float32(3), np.float32(49)),
    ],
)
def test_chain_stays_where_merging_would_hurt(body, a, b):
    ir = convert(f"g (float[N,5,5] x) => (y) {{ {body} }}", a=a, b=b)
    assert len([op for op in ir.compute_ops if op != "Convert"]) == body.count("=")


@pytest.mark.parametrize(("order", "expected"), [([2, 0, 3, 1], []), ([2, 0, 0, 1], ["Gather"])])
def test_channel_order_folds_if_it_is_a_permutation(order, expected):
    body = "p = Gather<axis=1>(x, order)  a = Sub(p, m)  d = Div(a, s)  y = Conv<pads=[1,1,1,1]>(d, w)"
    ir = image_model(body, order=np.int64(order), m=normal(4, 1, 1), s=positive(4, 1, 1), w=normal(6, 4, 3, 3))
    assert ir.compute_ops == [*expected, "Add", "Convolution"]


@pytest.mark.parametrize(
    ("options", "multiplies"),
    [
        ({"disable_fusing": True}, 1),
        ({"finegrain_fusing": ["no.*"]}, 1),
        ({"finegrain_fusing": ["first", "second"]}, 1),
        ({"finegrain_fusing": ["other"]}, 0),
    ],
)
def test_options_keep_nodes_out_of_fusions(options, multiplies):
    body = f"[first] c = Conv(x, w)  [norm] n = {NORM.format('c')}  [second] y = Conv(n, w)"
    assert len(image_model(body, options, w=normal(4, 4, 1, 1), **statistics(4)).layers("Multiply")) == multiplies
