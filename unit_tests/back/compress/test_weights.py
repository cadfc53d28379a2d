import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16, uint4

import mo
from mo.back.compress import half_range, packing, rounding
from mo.core.storage import FileStorage
from unit_tests.support import Converted, normal, parse, run_evaluator, run_onnxruntime

LAYERS = """g (float[3,{inputs}] x) => (float[3,64] y) {{
    [inner] a = MatMul(x, w)  b = Relu(a)  [head] y = MatMul(b, v) }}"""
TOLERANCE = {"int8": 0.02, "int4": 0.15}


def layers(inputs=256, **weights):
    return parse(LAYERS.format(inputs=inputs), **{"w": normal(inputs, 129), "v": normal(129, 64)} | weights)


def large_constants(converted):
    """As type and shape."""
    found = [layer.find("data").attrib for layer in converted.layers("Const")]
    shapes = [(data["element_type"], [int(size) for size in data["shape"].split(",") if size]) for data in found]
    return sorted((dtype, shape) for dtype, shape in shapes if np.prod(shape) >= 2048)


def error(converted, feeds=None, reference=run_onnxruntime):
    feeds = feeds or converted.sample_feeds()
    pairs = zip(converted.run(feeds), reference(converted.source, feeds), strict=True)
    return max(np.linalg.norm(np.float32(a) - np.float32(b)) / np.linalg.norm(np.float32(b)) for a, b in pairs)


def notes(converted):
    return "\n".join(note.message for note in converted.ir.graph.context.notes)


def test_int8_has_a_scale_for_each_output():
    converted = Converted(layers(), compress_weights="int8")
    assert large_constants(converted) == [("u8", [64, 129]), ("u8", [129, 256])]
    assert 0.001 < error(converted) < TOLERANCE["int8"]
    assert "Compressed weights: 2 as int8" in notes(converted)


@pytest.mark.parametrize(
    ("inputs", "group_size", "shape"),
    [
        (256, None, [129, 2, 128]),
        (192, None, [129, 3, 64]),
        (96, None, [129, 3, 32]),
        (128, None, [129, 128]),
        (512, 256, [129, 2, 256]),
        (96, 16, [129, 6, 16]),
        (96, -1, [129, 96]),
    ],
)
def test_int4_takes_the_largest_group_that_fits_and_leaves_the_head_in_int8(inputs, group_size, shape):
    converted = Converted(layers(inputs), compress_weights="INT4", group_size=group_size)
    assert large_constants(converted) == [("u4", shape), ("u8", [64, 129])]
    assert error(converted) < TOLERANCE["int4"]


@pytest.mark.parametrize("mode", TOLERANCE)
@pytest.mark.parametrize(("inner", "head"), [(130, "u8"), (129, "f32")])
def test_the_runtime_keeps_the_weights_packed_unless_it_would_misread_them(inner, head, mode):
    model = layers(w=normal(256, inner), v=normal(inner, 64))
    compiled = Converted(model, compress_weights=mode).request.get_compiled_model().get_runtime_model()
    products = [node for node in compiled.get_ordered_ops() if node.rt_info["layerType"] == "FullyConnected"]
    assert [node.get_input_element_type(1).to_string() for node in products] == [f"u{mode[-1]}", head]


def test_the_search_beats_plain_rounding():
    block = normal(64, 1, 2000)

    def squared_error(grid):
        return np.mean(((rounding.codes_on(grid, block, 15) - grid.zero) * grid.scale - block) ** 2)

    assert squared_error(rounding.best_grid(block, 15)) < 0.93 * squared_error(rounding.full_grid(block, 15))


def test_inputs_that_a_norm_enlarges_are_rounded_with_more_care():
    gamma = np.float32([10, *[1] * 31] * 8)
    text = "g (float[200,256] x) => (float[200,128] a, float[200,64] y) {{ {}  a = MatMul(n, w)  y = MatMul(a, v) }}"
    weights = {"w": normal(256, 128), "v": normal(128, 64), "gamma": gamma}
    options = {"compress_weights": "int4", "group_size": 32, "disable_fusing": True}
    normed = Converted(parse(text.format("n = LayerNormalization(x, gamma)"), **weights), **options)
    scaled = Converted(parse(text.format("n = Mul(x, gamma)"), **weights), **options)
    assert error(normed) < 0.8 * error(scaled)


@pytest.mark.parametrize("value", [0, 0.5, -3])
@pytest.mark.parametrize("mode", TOLERANCE)
def test_flat_groups_stay_flat(mode, value):
    weight = normal(256, 129)
    weight[:128] = value
    assert error(Converted(layers(w=weight), compress_weights=mode)) < TOLERANCE[mode]


PRODUCTS = {
    "rows": ("float[3,128] x", "a = Gemm <transB = 1> (x, w)", (64, 128)),
    "on the left": ("float[128,64] x", "a = MatMul(w, x)", (40, 128)),
    "on the left, transposed": ("float[128,64] x", "a = Gemm <transA = 1> (w, x)", (128, 40)),
    "a stack": ("float[3,5,96] x", "p = MatMul(x, w)  a = Pad(p, pads)", (3, 96, 33)),
    "both ways": ("float[3,64] x", "p = MatMul(x, w)  r = Relu(p)  a = Gemm <transB = 1> (r, w)", (64, 128)),
    "scaled": ("float[3,128] x", "p = MatMul(x, w)  a = Mul(p, s)", (128, 64)),
}


@pytest.mark.parametrize("mode", TOLERANCE)
@pytest.mark.parametrize("case", PRODUCTS)
def test_every_form_of_product_gives_the_same_in_any_size_of_steps(case, mode, monkeypatch):
    given, body, shape = PRODUCTS[case]
    weights = {"w": normal(*shape), "v": normal(64, 64), "s": normal(64), "pads": np.int64([0, 0, 0, 0, 0, 31])}
    model = parse(f"g ({given}) => (y) {{ {body}  b = Relu(a)  y = MatMul(b, v) }}", **weights)
    converted = Converted(model, compress_weights=mode)
    assert {dtype for dtype, _ in large_constants(converted)} == {"u8", f"u{mode[-1]}"}
    assert error(converted) < 1.5 * TOLERANCE[mode]
    monkeypatch.setattr(packing, "_PANEL_BYTES", 6000)
    monkeypatch.setattr(packing, "_BAND", 1000)
    monkeypatch.setattr(packing, "_BLOCK", 500)
    assert Converted(model, compress_weights=mode).ir.weights == converted.ir.weights


@pytest.mark.parametrize(
    ("given", "body", "shape"),
    [
        ("float[1,16,8,8] x", "y = Conv(x, w)", (32, 16, 3, 3)),
        ("float[1,32,8,8] x", "y = Conv <group = 2> (x, w)", (32, 16, 3, 3)),
        ("float[1,32,8,8] x", "y = ConvTranspose(x, w)", (32, 16, 3, 3)),
        ("float[1,32,8,8] x", "y = ConvTranspose <group = 2> (x, w)", (32, 16, 3, 3)),
        ("float[4,1,64] x", "y = LSTM <hidden_size = 64> (x, w, w)", (1, 256, 64)),
        ("float[4,1,64] x", "y = GRU <hidden_size = 64> (x, w, w)", (1, 192, 64)),
    ],
)
def test_other_layers_become_int8(given, body, shape):
    converted = Converted(parse(f"g ({given}) => (y) {{ {body} }}", w=normal(*shape) / 8), compress_weights="int4")
    assert {dtype for dtype, _ in large_constants(converted)} == {"u8"}
    assert error(converted) < TOLERANCE["int8"]


@pytest.mark.parametrize(("name", "dtype"), [("float16", np.float16), ("bfloat16", bfloat16)])
def test_weights_of_16_bits(name, dtype):
    text = """g (float[3,256] x) => (float[3,64] y) { h = CastLike(x, w)  a = MatMul(h, w)  b = CastLike(a, x)
        u = CastLike(v, x)  r = Relu(b)  y = MatMul(r, u) }"""
    model = parse(text, w=normal(256, 128).astype(dtype), v=normal(128, 64).astype(dtype))
    converted = Converted(model, compress_weights="int4")
    assert large_constants(converted) == [("u4", [128, 2, 128]), ("u8", [64, 128])]
    assert error(converted, reference=run_evaluator) < TOLERANCE["int4"]


def test_a_tied_embedding_is_int8_and_stored_once():
    text = "g (int64[5] ids) => (y) { e = Gather(table, ids)  a = MatMul(e, w)  b = Relu(a)  y = MatMul(b, head) }"
    table = normal(300, 64)
    converted = Converted(parse(text, table=table, head=table.T.copy(), w=normal(64, 64)), compress_weights="int4")
    assert large_constants(converted) == [("u4", [64, 64]), ("u8", [300, 64])]
    assert error(converted) < TOLERANCE["int4"]


@pytest.mark.parametrize("options", [{}, {"compress_weights": "int8"}])
def test_a_large_table_that_is_the_head_transposed_is_stored_once(options):
    text = "g (int64[5] ids) => (y) { table = Transpose(head)  e = Gather(table, ids)  y = MatMul(e, head) }"
    converted = Converted(parse(text, head=normal(64, 40_000)), **options)
    assert large_constants(converted)[-1] == ("u8" if options else "f32", [40_000, 64])
    assert "Transpose" not in converted.compute_ops
    assert len(converted.ir.weights) < (1.1 if options else 4.1) * 64 * 40_000
    assert error(converted) < (TOLERANCE["int8"] if options else 1e-6)


@pytest.mark.parametrize("group", [24, 40, 48, 80, 96])
def test_a_model_s_own_groups_of_any_size_are_unpacked_right(group):
    text = f"""g (float[1,{2 * group}] x) => (y) {{
        w = DequantizeLinear <axis = 0, block_size = {group}> (c, s)  y = MatMul(x, w) }}"""
    codes = np.uint8(np.abs(normal(2 * group, 64)) * 3).astype(uint4)
    Converted(parse(text, 21, c=codes, s=normal(2, 64))).assert_matches_reference(reference=run_evaluator, atol=1e-4)


def test_a_table_of_factors_is_no_embedding():
    text = "g (int64[5] at, float[5,32] x) => (float[5,32] y) { c = Gather(cos, at)  y = Mul(x, c) }"
    converted = Converted(parse(text, cos=np.cos(normal(300, 32))), compress_weights="int8")
    assert large_constants(converted) == [("f16", [300, 32])]


@pytest.mark.parametrize(
    "body", ["t = Gather(w, at)  y = Less(x, t)", "t = Gather(w, at)  f = Flatten(t)  y = Cast <to = 7> (f)"]
)
def test_thresholds_and_indices_stay_exact(body):
    model = parse(f"g (int64[5] at, float[5,32] x) => (y) {{ {body} }}", w=np.rint(normal(300, 32) * 1000))
    converted = Converted(model, compress_weights="int8").assert_matches_reference()
    assert "left as they are: 1 needed exactly" in notes(converted)


def test_branches_share_their_weights():
    branch = "{0} () => (float[3,64] {0}y) {{ {0}a = MatMul(x, {1})  {0}b = {2}({0}a)  {0}y = MatMul({0}b, v) }}"
    text = f"""g (bool c, float[3,256] x) => (float[3,64] y) {{
        y = If(c) <then_branch = {branch.format("t", "w", "Relu")},
                   else_branch = {branch.format("e", "u", "Abs")}> }}"""
    converted = Converted(
        parse(text, w=normal(256, 128), u=normal(256, 128), v=normal(128, 64)), compress_weights="int4"
    )
    assert len(converted.ir.weights) < 256 * 128 / 2 + 128 * 64 + 1500
    for choice in (True, False):
        assert error(converted, {"c": np.array(choice), "x": normal(3, 256)}) < TOLERANCE["int4"]


SIBLINGS = """g (float[1,3,128] x) => (float[1,3,64] y) {
    [q_proj] q = MatMul(x, wq)  [k_proj] k = MatMul(x, wk)  [v_proj] v = MatMul(x, wv)
    a = Reshape(q, heads)  b = Reshape(k, heads)  c = Reshape(v, heads)
    p = Mul(a, b)  s = Add(p, c)  r = Reshape(s, flat)
    [head] y = MatMul(r, wo) }"""


def siblings():
    weights = {f"w{name}": normal(128, 64, seed=seed) for seed, name in enumerate("qkv")}
    return parse(SIBLINGS, **weights, wo=normal(64, 64), heads=np.int64([1, 3, 2, 32]), flat=np.int64([1, 3, 64]))


@pytest.mark.parametrize("pattern", ["k_proj", "wk", "nothing|^k_", ["k_p"]])
def test_a_layer_is_left_out_by_its_name_or_its_weight_even_among_siblings(pattern):
    converted = Converted(siblings(), compress_weights="int4", compress_exclude=pattern)
    assert large_constants(converted) == [("f32", [128, 64]), ("u4", [128, 128]), ("u8", [64, 64])]
    assert normal(128, 64, seed=1).tobytes() in converted.ir.weights
    assert "1 excluded" in notes(converted)


def test_a_pattern_that_names_nothing_is_an_error():
    with pytest.raises(mo.ConversionError, match=r"'haed' is in the name of no layer.*Did you mean 'head'"):
        mo.convert_model(siblings(), compress_weights="int8", compress_exclude="haed")


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (layers(16), "1 small"),
        (layers(100), "1 that no group fits"),
        (layers(w=normal(256, 129) * np.float32(1e5)), "1 beyond the range of f16 scales"),
        (layers(w=normal(256, 129) * np.float32(1e-9)), "1 beyond the range of f16 scales"),
    ],
)
def test_what_is_small_or_unfit_stays_and_is_counted(model, reason):
    converted = Converted(model, compress_weights="int4")
    assert f"Compressed weights: 1 as int8; left as they are: {reason}" in notes(converted)
    assert error(converted) < TOLERANCE["int8"]


def test_a_group_size_that_does_not_fit_gets_a_warning_with_one_that_does():
    (warning,) = mo.convert_model(layers(192), compress_weights="int4", group_size=128).warnings
    assert "'inner'" in warning
    assert "Use --group_size 64" in warning


def test_quantized_weights_are_left_alone():
    text = "g (float[3,128] x) => (float[3,64] y) { w = DequantizeLinear(codes, scale)  y = MatMul(x, w) }"
    model = parse(text, codes=np.int8(normal(128, 64) * 20), scale=np.float32(0.1))
    converted = Converted(model, compress_weights="int4")
    assert converted.ir.weights == Converted(model).ir.weights
    assert "none; left as they are: 1 already quantized" in notes(converted)


@pytest.mark.parametrize("guesses", [False, True])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_weights_that_are_not_finite_are_refused(value, guesses, tmp_path, monkeypatch):
    monkeypatch.setattr(half_range, "_GUESS_FROM_BYTES", 0 if guesses else 1 << 30)
    weight = normal(1024, 129)
    weight[5, 7] = value
    with pytest.raises(mo.ConversionError, match=r"'w' holds NaN or infinity.*'inner'.*--compress_exclude"):
        mo.convert_model(layers(1024, w=weight), compress_weights="int4").save(tmp_path / "m.xml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compress_weights": "int4", "target_runtime": "2022.3"}, "no 4-bit weights. Use --compress_weights int8, or"),
        ({"compress_weights": "int4", "target_device": "MYRIAD"}, r"no 4-bit weights. Use --compress_weights int8\."),
        ({"compress_weights": "int3"}, "not one of int8, int4"),
        ({"compress_weights": "int4", "group_size": 48}, "a power of two"),
        ({"compress_weights": "int8", "group_size": 32}, "--group_size needs --compress_weights int4"),
        ({"compress_exclude": "head"}, "--compress_exclude needs --compress_weights"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(mo.ConversionError, match=message):
        mo.convert_model(layers(), **options)


STORAGES = [{"compress_to_fp16": True}, {"compress_weights": "int8"}, {"compress_weights": "int4"}]


@pytest.mark.parametrize("options", STORAGES)
def test_the_source_is_read_once(options, tmp_path, monkeypatch):
    weights = {f"w{name}": normal(2048, 512, seed=seed) for seed, name in enumerate("qkv")}
    weights |= {"wo": normal(512, 64), "heads": np.int64([1, 3, 2, 256]), "flat": np.int64([1, 3, 512])}
    onnx.save(
        parse(SIBLINGS.replace("128] x", "2048] raw").replace("[q_proj]", "x = Abs(raw)"), **weights),
        source := tmp_path / "m.onnx",
    )
    sizes, read_at = [], FileStorage._read_at
    monkeypatch.setattr(packing, "_PANEL_BYTES", 3 << 20)
    monkeypatch.setattr(FileStorage, "_read_at", lambda *args: sizes.append(args[-1]) or read_at(*args))
    mo.convert_model(source, **options).save(tmp_path / "m.xml")
    assert 0.99 < sum(sizes) / source.stat().st_size < 1.05


@pytest.mark.parametrize("first", ["save", "xml", "weights"])
@pytest.mark.parametrize("options", STORAGES)
@pytest.mark.parametrize("fault", [1e6, 1e-9])
def test_a_wrong_guess_about_the_range_gives_the_same_ir_as_none(fault, options, first, tmp_path, monkeypatch):
    weight = normal(1024, 129)
    weight[:200] *= fault
    model = layers(1024, w=weight)
    expected = mo.convert_model(model, **options)
    monkeypatch.setattr(half_range, "_GUESS_FROM_BYTES", 0)
    ir = mo.convert_model(model, **options)
    assert ir.graph.context.guesses
    if first != "save":
        assert getattr(ir, first) == getattr(expected, first)
    ir.save(tmp_path / "m.xml")
    assert weight.tobytes() in expected.weights
    assert ((tmp_path / "m.xml").read_text(), (tmp_path / "m.bin").read_bytes()) == (expected.xml, expected.weights)
    assert ir.graph.context.notes == expected.graph.context.notes
