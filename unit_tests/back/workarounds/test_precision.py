"""What must be exact also where the runtime computes in bf16. devices/check_bf16.py tries earlier releases."""

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.devices import Failure, cpu
from unit_tests.quantized import codes
from unit_tests.support import Converted, normal, parse, run_evaluator, run_onnxruntime

POSITIONS = np.arange(1500, 2000, 25)
CONSTANTS = {
    "w": normal(8, 8) / 3,
    "rates": np.float32(1e4 ** -np.linspace(0, 1, 8)),
    "table": normal(2000, 8),
    "half": np.float32(0.5),
    "unit": np.float32(1),
    "one": [1],
    "zero": [0],
    "margin": [0, 0, 1, 0],
    "twice": [2, 1],
    "k": codes(np.int8, 64, 8),
    "filters": codes(np.int8, 8, 4, 3, 3),
    "big": np.int32(codes(np.uint8, 16, 8)) * 3,
    "center": np.uint8(120),
    "none": np.int8(0),
    "step": np.float32(0.02),
    "wide": np.float32(0.5),
}
COLUMN = "u = Unsqueeze(x, one) p = Cast<to=1>(u)"
# A product ends each, since the runtime keeps the layers after the last one in f32 by itself.
CASES = {
    "sinusoids": (POSITIONS, f"{COLUMN} a = Mul(p, rates) s = Sin(a) y = MatMul(s, w)"),
    "sinusoids by a product": (
        POSITIONS,
        f"{COLUMN} r = Unsqueeze(rates, zero) a = MatMul(p, r) s = Cos(a) y = MatMul(s, w)",
    ),
    "a chain of constants": (
        POSITIONS,
        f"{COLUMN} a = Mul(p, rates) b = Sub(a, half) c = Div(b, step) d = Mul(c, step) s = Sin(d) y = MatMul(s, w)",
    ),
    "views and bounds": (
        POSITIONS,
        """p = Cast<to=1>(x) u = Unsqueeze(p, one) a = Mul(u, rates) t = Transpose(a) n = Neg(t) l = Min(n, half)
        c = Concat<axis=1>(l, t) v = Transpose(c) s = Sin(v) y = MatMul(s, w)""",
    ),
    "a time step": (np.float32(POSITIONS)[:, None], "a = Mul(x, rates) s = Sin(a) y = MatMul(s, w)"),
    "a running count": (
        np.ones((600, 1), np.int64),
        "f = Cast<to=1>(x) n = Constant<value_int=0>() p = CumSum(f, n) a = Mul(p, rates) s = Sin(a) y = MatMul(s, w)",
    ),
    "indices": (
        POSITIONS,
        "p = Cast<to=1>(x) h = Mul(p, half) f = Floor(h) i = Cast<to=7>(f) r = Gather(table, i) y = MatMul(r, w)",
    ),
    "sizes": (
        normal(1001, 8),
        """n = Shape<end=1>(x) f = Cast<to=1>(n) h = Mul(f, half) c = Ceil(h) e = Cast<to=7>(c)
        r = Slice(x, zero, e) y = MatMul(r, w)""",
    ),
    "a decision": (
        POSITIONS,
        f"{COLUMN} t = Constant<value_float=1749.5>() c = Greater(p, t) r = Where(c, rates, half) y = MatMul(r, w)",
    ),
    "a position plus an offset": (
        POSITIONS,
        f"""{COLUMN} e = Gather(table, x) m = MatMul(e, w) o = Mul(m, step) a = Add(p, o) s = Sin(a)
        y = MatMul(s, w)""",
    ),
    "MatMulInteger": (codes(np.uint8, 4, 64), "y = MatMulInteger(x, k, center)"),
    "ConvInteger": (codes(np.uint8, 1, 4, 6, 6), "y = ConvInteger(x, filters, center)"),
    "QLinearMatMul": (codes(np.uint8, 40, 64), "y = QLinearMatMul(x, step, center, k, step, none, wide, center)"),
    "QLinearConv": (
        codes(np.uint8, 1, 4, 6, 6),
        "y = QLinearConv(x, step, center, filters, step, none, wide, center)",
    ),
    "padding and repetition": (
        POSITIONS,
        f"{COLUMN} a = Mul(p, rates) d = Pad(a, margin) t = Tile(d, twice) s = Sin(t) y = MatMul(s, w)",
    ),
    "a product and its bias": (
        POSITIONS,
        f"{COLUMN} a = Mul(p, rates) b = Add(a, rates) s = Sin(b) y = MatMul(s, w)",
    ),
    "a ratio of positions": (
        POSITIONS,
        """p = Cast<to=1>(x) l = Log(p) q = Div(l, step) i = Cast<to=7>(q) r = Gather(table, i) y = MatMul(r, w)""",
    ),
    "an integer product": (np.int32(codes(np.uint8, 4, 16)) * 3, "p = MatMul(x, big) y = Add(p, p)"),
}


def converted(x, nodes, dynamic=True, **options):
    kind = {"float32": "float"}.get(x.dtype.name, x.dtype.name)
    sizes = ",".join(["N" if dynamic else str(len(x)), *map(str, x.shape[1:])])
    return Converted(parse(f"g ({kind}[{sizes}] x) => (y) {{ {nodes} }}", 21, **CONSTANTS), **options)


def marked(ir):
    return [layer.get("type") for layer in ir.layers() if layer.find("rt_info/attribute[@name='precise']") is not None]


def assert_right_in_bf16(runtime, name, dynamic, folder, **options):
    x, nodes = CASES[name]
    ir = converted(x, nodes, dynamic, **options)
    assert_close_in_bf16(runtime, ir, {"x": x}, folder, run_evaluator)


def assert_close_in_bf16(runtime, ir, feeds, folder, reference=run_onnxruntime):
    ir.ir.save(folder / "model.xml")
    found, (expected,) = runtime.run(folder / "model.xml", feeds), reference(ir.source, feeds)
    assert not isinstance(found, Failure), found
    tolerance = 0.05 if expected.dtype.kind == "f" else 0
    np.testing.assert_allclose(found["y"], expected, rtol=0, atol=tolerance, equal_nan=False)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_in_bf16(name, dynamic, open_device, tmp_path):
    assert_right_in_bf16(open_device(cpu, "current", "bf16"), name, dynamic, tmp_path)


@pytest.mark.parametrize(
    "nodes",
    [
        CASES["sinusoids"][1],
        f"{COLUMN} m = Cast<to=9>(p) r = Where(m, rates, half) y = MatMul(r, w)",
        f"{COLUMN} n = Sub(unit, p) m = Cast<to=9>(n) r = Where(m, rates, half) y = MatMul(r, w)",
    ],
)
def test_rotary_angles_and_masks_need_no_tether(nodes):
    assert "ReduceMax" not in converted(POSITIONS, nodes).compute_ops


@pytest.mark.parametrize("end", ["y = MatMul(s, w)", "m = MatMul(s, w) y = ArgMax<axis=1>(m)"])
@pytest.mark.parametrize("x", [np.float32([[3], [np.nan], [np.inf], [-1]]), np.zeros((0, 1), np.float32)])
def test_a_tether_changes_no_result(x, end):
    ir = converted(x, f"a = Add(x, rates) c = Greater(a, half) s = Where(c, rates, step) {end}")
    assert "ReduceMax" in ir.compute_ops
    ir.assert_matches_reference({"x": x})


def test_the_marks_end_at_the_sinusoid():
    assert set(marked(converted(*CASES["sinusoids"]))) == {"Convert", "Const", "Reshape", "MatMul", "Sin"}


@pytest.mark.parametrize("rest", ["y = Sin(m)", "y = ArgMax(m)", "r = Floor(m) y = MatMul(r, w)"])
def test_activations_get_no_marks(rest):
    assert not marked(converted(normal(3, 8), f"s = Tanh(x) m = MatMul(s, w) {rest}"))


def test_fp16_storage_leaves_the_rates_of_sinusoids_alone():
    x, nodes = CASES["sinusoids"]
    converted(x, nodes, compress_to_fp16=True).assert_matches_reference({"x": x}, atol=5e-3)


def test_a_release_without_marks_refuses_positions_that_a_long_product_makes():
    nodes = "p = MatMul(x, wide_rates) i = Cast<to=7>(p) y = Gather(table, i)"
    model = parse(f"g (float[2,32] x) => (y) {{ {nodes} }}", wide_rates=normal(32, 2), **CONSTANTS)
    with pytest.raises(UnsupportedError, match="on a processor with bf16"):
        Converted(model, target_runtime="2023.3")


@pytest.mark.parametrize("name", ["MatMulInteger", "QLinearConv"])
def test_a_release_without_marks_gets_products_of_integers(name, open_device, tmp_path):
    assert_right_in_bf16(open_device(cpu, "current", "bf16"), name, True, tmp_path, target_runtime="2022.3")


def test_a_release_without_marks_gets_coordinates_term_by_term(open_device, tmp_path):
    text = "g (float[5,3] x) => (y) { p = MatMul(x, turn) s = Sin(p) y = MatMul(s, w) }"
    ir = Converted(parse(text, turn=normal(3, 8), w=CONSTANTS["w"]), target_runtime="2022.3")
    assert_close_in_bf16(open_device(cpu, "current", "bf16"), ir, {"x": normal(5, 3) * 500}, tmp_path)


def test_a_tether_does_not_make_a_product_of_filters_with_scales_by_input(open_device, tmp_path):
    text = """g (float[1,64,16,16] x) => (y) { r = Round(x)  q = QuantizeLinear(r, step, none)
        d = DequantizeLinear(q, step, none)  f = DequantizeLinear<axis=1>(point, scales)  y = Conv(d, f) }"""
    weights = {"point": codes(np.int8, 64, 64, 1, 1, limit=60), "scales": np.linspace(1e-4, 2e-3, 64, dtype="f4")}
    ir = Converted(parse(text, **weights, **CONSTANTS))
    assert_close_in_bf16(
        open_device(cpu, "current", "default", "AVX512_BF16"), ir, {"x": normal(1, 64, 16, 16)}, tmp_path
    )
