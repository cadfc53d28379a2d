"""What exporters write because ONNX Runtime takes it, although ONNX says otherwise or nothing."""

import numpy as np
import pytest

from unit_tests.support import check_node, convert, normal


@pytest.mark.parametrize("opset", [13, 21])
def test_squeeze_with_an_empty_list_drops_every_axis_of_size_one(opset):
    ir = check_node("Squeeze", [normal(1, 3, 1), np.int64([])], constant=[1], opset=opset)
    assert ir.ir.outputs[0].shape == (3,)


def test_a_loop_counter_that_is_declared_as_a_vector():
    convert(
        """g (float[N,4] x) => (float[?,1,4] y, int64[?,1] numbers) {
            n = Shape<end=1>(x)
            y, numbers = Loop(n, "") <body = b (int64[1] i, bool c) => (bool d, float[1,4] row, int64[1] next) {
                d = Identity(c)  next = Add(i, one)  row = Slice(x, i, next) }>
        }""",
        one=[1],
    ).assert_matches_reference(N=3)


@pytest.mark.parametrize("keepdims", [0, 1])
def test_a_split_by_one_heeds_keepdims(keepdims):
    text = (
        f"g (float[2,N] x) => (y) {{ s = SplitToSequence<axis=1, keepdims={keepdims}>(x, one) y = SequenceAt(s, one) }}"
    )
    convert(text, one=1).assert_matches_reference()


def test_a_computed_split_that_drops_the_axis_must_be_one():
    text = "g (float[4,2] x, int64 n) => (y) { s = SplitToSequence<keepdims=0>(x, n) y = SequenceAt(s, one) }"
    ir = convert(text, one=1).assert_matches_reference({"n": np.array(1)})
    ir.assert_stops({"x": normal(4, 2), "n": np.array(2)})


@pytest.mark.parametrize("length", [1, 2])
def test_a_split_by_a_repeated_number_has_parts_of_that_size(length):
    ir = convert(
        f"""g (float[3,N] x, float[M] parts) => (y) {{
            m = Shape(parts)  lengths = ConstantOfShape<value = int64[1] {{{length}}}>(m)
            s = SplitToSequence<axis=1>(x, lengths)  y = SequenceAt(s, last) }}""",
        last=-1,
    ).assert_matches_reference(N=4 * length, M=4)
    assert ir.ir.outputs[0].shape == (3, length)


def test_a_squeeze_of_dynamic_axes_is_right_or_stops():
    text = "g (float[N,1,3] x) => (y) { y = Squeeze(x) }"
    convert(text).assert_matches_reference(N=2).assert_rejects({"x": normal(1, 1, 3)})
    assert convert(text, options={"allow_inexact": True}).run({"x": normal(1, 1, 3)})[0].shape == (1, 3)


def test_einsum_stretches_its_only_summed_axis():
    ir = convert('g (float[A,B,C] x, float[D,E,F] k) => (y) { y = Einsum<equation="bij,kjl->bikl">(x, k) }')
    ir.assert_matches_reference(A=3, B=1, C=1, D=5, E=4, F=3)


@pytest.mark.parametrize("other", ["float[4,2,3] k", "float[C,D,3] k"])
def test_einsum_stretches_a_summed_axis_that_turns_out_to_be_one(other):
    ir = convert(f'g (float[2,A,B] x, {other}) => (y) {{ y = Einsum<equation="nij,ijm->nm">(x, k) }}')
    for sizes in ({"A": 4, "B": 2}, {"A": 1, "B": 2}):
        ir.assert_matches_reference(**sizes, C=4, D=2)
