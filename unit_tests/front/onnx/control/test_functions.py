import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.control.expansion import MAX_DEPTH
from unit_tests.support import assert_same, convert, normal, run_evaluator


def function(signature, body, opset=18):
    return f'<domain: "local", opset_import: ["": {opset}, "local": 1]> {signature} {{ {body} }}\n'


def test_attributes_are_bound_passed_on_or_left_to_defaults():
    convert(
        "g (float[N,3] x) => (float[N,3] y, float[N,3] z, float[N,3] w) {"
        "y = local.Outer<slope=0.5>(x)  z = local.Outer(x)  w = local.Inner(x) }"
        + function("Outer <slope: float = 0.25> (a) => (b)", "b = local.Inner<alpha: float = @slope>(a)")
        + function("Inner <alpha> (a) => (b)", "b = LeakyRelu<alpha: float = @alpha>(a)")
    ).assert_matches_reference()


def test_an_attribute_reaches_into_a_body():
    ir = convert(
        "g (float[3] x, bool c) => (float[3] y) { y = local.F<alpha=0.5>(x, c) }"
        + function(
            "F <alpha> (a, c) => (b)",
            """b = If(c) <then_branch = t () => (float[3] p) { p = Elu<alpha: float = @alpha>(a) },
                          else_branch = e () => (float[3] q) { q = Neg(a) }>""",
        )
    )
    for truth in (True, False):
        ir.assert_matches_reference({"x": -abs(normal(3)), "c": np.array(truth)})


THREE = function("F (a) => (p, q, r)", "p = Neg(a)  q = Abs(p)  r = Add(p, q)")


@pytest.mark.parametrize(
    ("outputs", "place"), [("y", 0), ('y, "", ""', 0), ('"", y', 1), ('"", "", y', 2), ("u, y", 1)]
)
def test_outputs_may_be_omitted(outputs, place):
    ir, x = convert(f"g (float[3] x) => (float[3] y) {{ {outputs} = local.F(x) }}" + THREE), normal(3)
    assert_same(ir.run({"x": x}), [[-x, abs(x), abs(x) - x][place]])


def test_what_only_an_omitted_output_needs_is_not_lowered():
    ir = convert(
        "g (float[3] x) => (y) { y = local.F(x) }" + function("F (a, b) => (p, q)", "p = Neg(a)  q = Add(a, b)")
    )
    assert_same(ir.run({"x": normal(3)}), [-normal(3)])


def test_an_omitted_input_is_omitted_within():
    convert(
        'g (float[9] x) => (float[9] y, float[9] z) { y = local.F(x, "", top)  z = local.F(x, top) }'
        + function("F (a, low, high) => (b)", "b = Clip(a, low, high)"),
        top=np.float32(0.1),
    ).assert_matches_reference()


def test_a_function_has_its_own_opset():
    ir = convert("g (float[2,3,4] x) => (y) { y = local.F(x) }" + function("F (a) => (b)", "b = Softmax(a)", opset=11))
    (y,) = ir.run({"x": normal(2, 3, 4)})
    np.testing.assert_allclose(y.sum((1, 2)), 1, rtol=1e-5)


def test_a_function_in_a_loop_takes_and_gives_a_sequence():
    convert(
        """g (float[3] x) => (float[4,3] y) {
            empty = SequenceEmpty()
            full = Loop(n, yes, empty) <body = b (int64 i, bool going, seq(float[3]) s) => (bool on, seq(float[3]) t) {
                on = Identity(going)  t = local.Append(s, x) }>
            y = ConcatFromSequence<axis=0, new_axis=1>(full)
        }"""
        + function("Append (s, a) => (t)", "t = SequenceInsert(s, a)"),
        n=4,
        yes=True,
    ).assert_matches_reference()


def test_a_function_does_not_see_its_callers_names():
    with pytest.raises(InvalidModelError, match="'x'"):
        convert("g (float[3] x) => (y) { y = local.F(x) }" + function("F (a) => (b)", "b = Add(a, x)"))


def test_an_error_names_the_call_and_the_node():
    with pytest.raises(UnsupportedError, match="call/inner"):
        convert("g (float[3] x) => (y) { [call] y = local.F(x) }" + function("F (a) => (b)", "[inner] b = Nothing(a)"))


@pytest.mark.parametrize("call", ["y = local.F(x, x)", "y, a, b, c = local.F(x)"])
def test_too_many_operands_are_invalid(call):
    with pytest.raises(InvalidModelError, match="is called with"):
        convert(f"g (float[3] x) => (y) {{ {call} }}" + THREE)


def test_recursion_is_invalid():
    functions = function("F (a) => (b)", "b = local.G(a)") + function("G (a) => (b)", "b = local.F(a)")
    with pytest.raises(InvalidModelError, match="recursive"):
        convert("g (float[3] x) => (y) { y = local.F(x) }" + functions)


def chain(depth, body):
    levels = [function(f"F{n} (a) => (b)", body.replace("NEXT", f"local.F{n + 1}")) for n in range(depth)]
    return (
        "g (float[3] x) => (y) { y = local.F0(x) }" + "".join(levels) + function(f"F{depth} (a) => (b)", "b = Neg(a)")
    )


def test_the_limit_of_depth():
    convert(chain(MAX_DEPTH - 1, "b = NEXT(a)")).assert_matches_reference(reference=lambda _, feeds: [-feeds["x"]])
    with pytest.raises(UnsupportedError, match=f"more than {MAX_DEPTH} deep"):
        convert(chain(2000, "b = NEXT(a)"))


def test_calls_that_double_at_each_level_are_refused_before_they_are_expanded():
    with pytest.raises(UnsupportedError, match="limit of 1,000,000 nodes"):
        convert(chain(40, "h = NEXT(a)  b = NEXT(h)"))


def test_nested_loops_that_each_widen_are_refused():
    body = """n = Constant<value_int=2>()  first = Constant<value_floats=[1.0]>()
        b = Loop(n, "", first) <body = l (i, going, s) => (going, t) { h = NEXT(s)  t = Concat<axis=0>(s, h, a) }>"""
    with pytest.raises(UnsupportedError, match="Too many nested loops"):
        convert(chain(25, body))


def test_operators_are_counted_once_wherever_they_stand():
    ir = convert("g (float[3] x) => (y) { h = local.F(x)  y = local.F(h) }" + THREE)
    assert ir.ir.graph.context.source_ops == {"local.F": 2, "Neg": 1, "Abs": 1, "Add": 1}


def test_an_operator_without_an_extractor_takes_its_schemas_body(monkeypatch):
    from mo.front.onnx.extractor import onnx_op_extractors

    for name in ("elu", "rmsnormalization"):
        monkeypatch.delitem(onnx_op_extractors, name)
    ir = convert(
        "g (float[N,3] x) => (float[N,3] y) { h = Elu(x)  y = RMSNormalization<epsilon=0.1>(h, w) }",
        opset=23,
        w=normal(3),
    )
    ir.assert_matches_reference(reference=run_evaluator)
