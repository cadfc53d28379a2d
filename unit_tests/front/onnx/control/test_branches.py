import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from unit_tests.support import convert, normal


def both_ways(ir, **sizes):
    for truth in (True, False, True):
        ir.assert_matches_reference({"c": np.array(truth)}, **sizes)


def test_branches_of_different_sizes():
    ir = convert(
        """g (float[N,3] x, bool c) => (float[?,?] y) {
            y = If(c) <then_branch = t () => (float[?,3] a) { a = Concat<axis=0>(x, x) },
                       else_branch = e () => (float[?,2] b) { b = MatMul(x, w) }>
        }""",
        w=normal(3, 2),
    )
    assert ir.ir.outputs[0].shape == (None, None)
    both_ways(ir, N=2)


def test_a_branch_may_give_a_constant_a_captured_value_or_one_value_twice():
    ir = convert(
        """g (float[N] x, bool c) => (float[?] y, float[?] z, float[?] same) {
            y, z, same = If(c) <
                then_branch = t () => (float[?] a, float[?] b, float[?] s) {
                    a = Identity(w)  b = Identity(x)  s = Identity(x) },
                else_branch = e () => (float[?] d, float[?] f, float[?] u) {
                    d = Neg(x)  f = Identity(d)  u = Identity(x) }>
        }""",
        w=normal(5),
    )
    both_ways(ir, N=2)


def test_branches_of_constants_alone():
    both_ways(
        convert(
            """g (bool c) => (int64[?] y) {
                y = If(c) <then_branch = t () => (int64[2] a) { a = Constant<value_ints=[1,2]>() },
                           else_branch = e () => (int64[1] b) { b = Constant<value_ints=[3]>() }>
            }"""
        )
    )


def test_a_nested_branch_captures_across_two_levels():
    ir = convert(
        """g (float[N] x, bool c, bool[1] d) => (float[N] y) {
            r = Relu(x)
            y = If(c) <then_branch = t () => (float[N] a) {
                           n = Neg(x)
                           a = If(d) <then_branch = tt () => (float[N] p) { p = Add(r, n) },
                                      else_branch = te () => (float[N] q) { q = Mul(r, x) }> },
                       else_branch = e () => (float[N] b) { b = Exp(r) }>
        }"""
    )
    for c, d in np.ndindex(2, 2):
        ir.assert_matches_reference({"c": np.array(bool(c)), "d": np.array([bool(d)])})


def test_only_the_live_branch_of_a_constant_condition_is_lowered():
    ir = convert(
        """g (float[3] x) => (float[3] y) {
            y = If(c) <then_branch = t () => (float[3] a) { a = Relu(x) },
                       else_branch = e () => (float[3] b) { b = vendor.Unknown(x) }>
        }""",
        c=True,
    )
    assert ir.compute_ops == ["ReLU"]


def test_a_guarded_operation_stays_in_its_branch():
    ir = convert(
        """g (float[N] x) => (float[?,?] y) {
            n = Size(x)
            c = Equal(n, six)
            y = If(c) <then_branch = t () => (float[2,3] a) { a = Reshape(x, target) },
                       else_branch = e () => (float[1,N] b) { b = Unsqueeze(x, zero) }>
        }""",
        six=6,
        target=[2, 3],
        zero=[0],
    )
    for size in (6, 5, 0, 6):
        ir.assert_matches_reference(N=size)


SQUEEZE_IF_ONE = """
    size = Shape<start=1, end=2>(x)
    c = Equal(size, one)
    s = If(c) <then_branch = t () => (float[] a) { a = Squeeze(x, one) },
               else_branch = e () => (float[] b) { b = Identity(x) }>
"""


def test_ranks_that_agree_again_later():
    ir = convert(
        f"g (float[2,N,3] x) => (float[?] y) {{ {SQUEEZE_IF_ONE} r = Tanh(s) y = Reshape(r, all) }}", one=[1], all=[-1]
    )
    for size in (1, 4):
        ir.assert_matches_reference(N=size)


@pytest.mark.parametrize(
    ("output", "rest", "served", "other"),
    [
        ("float[3,2] y", "y = Transpose<perm=[1,0]>(s)", 1, 2),
        ("float[2,3] y", "y = Identity(s)", 1, 4),
        ("float[2,3] y", "y = Relu(s)", 1, 0),
        ("float[2,?,3] y", "y = Relu(s)", 2, 1),
    ],
)
def test_a_rank_that_the_rest_of_the_model_rules_out_stops_the_inference(output, rest, served, other):
    ir = convert(f"g (float[2,N,3] x) => ({output}) {{ {SQUEEZE_IF_ONE} {rest} }}", one=[1])
    assert "stops with an error" in ir.ir.warnings[0]
    ir.assert_matches_reference(N=served)
    ir.assert_rejects(ir.sample_feeds(N=other))


def test_a_condition_on_data_stops_the_inference_too():
    ir = convert(
        """g (float[2,1] x, bool c) => (float[2] y) {
            y = If(c) <then_branch = t () => (float[] a) { a = Squeeze(x, one) },
                       else_branch = e () => (float[] b) { b = Neg(x) }>
        }""",
        one=[1],
    ).assert_matches_reference({"c": np.array(True)})
    ir.assert_stops({"x": normal(2, 1), "c": np.array(False)})


def test_an_output_of_two_ranks_is_refused():
    with pytest.raises(UnsupportedError, match="needs one rank"):
        convert(f"g (float[2,N,3] x) => (y) {{ {SQUEEZE_IF_ONE} y = Relu(s) }}", one=[1])


@pytest.mark.parametrize("condition", ["bool c", "float unused"])
@pytest.mark.parametrize(
    ("outputs", "otherwise"),
    [
        ("y", "(b, d) { b = Neg(x) d = Abs(x) }"),
        ("y, z", "(b) { b = Neg(x) }"),
        ("y, z", "(b, d) { b = Neg(x) d = Abs(x) }"),
    ],
)
def test_unequal_numbers_of_outputs_are_invalid(condition, outputs, otherwise):
    text = f"""g (float[3] x, {condition}) => (float[3] y) {{
        {outputs} = If(c) <then_branch = t () => (a) {{ a = Relu(x) }}, else_branch = e () => {otherwise}>
    }}"""
    for truth in [{}] if "bool" in condition else [{"c": True}, {"c": False}]:
        with pytest.raises(InvalidModelError):
            convert(text, **truth)


def test_unequal_types_are_invalid():
    with pytest.raises(InvalidModelError, match="f32 in one branch"):
        convert(
            """g (float[3] x, bool c) => (y) {
                y = If(c) <then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Shape(x) }>
            }"""
        )
