import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from unit_tests.support import assert_same, convert, normal, run_onnxruntime

CONSTANTS = {"yes": True, "zero": 0, "one": 1, "two": 2, "last": -1, "zeros": [0], "lengths": [1, 3, 2]}
LOOP = "b (int64 i, bool going, seq(float[?,?]) s) => (bool on, seq(float[?,?]) t)"

# Each gives `q`, with at least three matrices that have as many rows as `x`.
SEQUENCES = {
    "listed": "h = Neg(x)  d = Concat<axis=1>(x, h)  q = SequenceConstruct(x, d, h)",
    "equal": "h = Neg(x)  d = Abs(x)  q = SequenceConstruct(x, d, h)",
    "columns": "q = SplitToSequence<axis=1>(x)",
    "chunks": "q = SplitToSequence<axis=-1>(x, two)",
    "parts": "q = SplitToSequence<axis=1>(x, lengths)",
    "appended": f"""e = SequenceEmpty()  q = Loop(n, yes, e) <body = {LOOP} {{
        on = Identity(going)  f = Cast<to=1>(i)  m = Mul(x, f)  t = SequenceInsert(s, m) }}>""",
    "widening": f"""e = SequenceEmpty()  q = Loop(n, yes, e) <body = {LOOP} {{
        on = Identity(going)  j = Add(i, one)  end = Unsqueeze(j, zeros)  axis = Add(zeros, one)
        m = Slice(x, zeros, end, axis)  t = SequenceInsert(s, m) }}>""",
    "recurrent": f"""e = SequenceConstruct(x)  q = Loop(n, yes, e) <body = {LOOP} {{
        on = Identity(going)  m = SequenceAt(s, last)  r = Sin(m)  t = SequenceInsert(s, r, zero) }}>""",
    "chosen": """c = Less(k, one)  q = If(c) <
        then_branch = th () => (seq(float[?,?]) a) { a = SplitToSequence<axis=1>(x, two) },
        else_branch = el () => (seq(float[?,?]) b) { h = Neg(x)  b = SequenceConstruct(x, h, x, h) }>""",
}
USES = {
    "read": "y = SequenceAt(q, k)",
    "joined": "y = ConcatFromSequence<axis=1>(q)",
    "inserted": "r2 = SequenceInsert(q, x, k)  y = ConcatFromSequence<axis=-1>(r2)",
    "erased": "r2 = SequenceErase(q, k)  r3 = SequenceErase(r2)  y = ConcatFromSequence<axis=1>(r3)",
    "mapped": """r2 = SequenceMap(q, x) <body = each (float[?,?] p, float[?,?] whole) => (float[?,?] o) {
        o = Concat<axis=1>(p, whole) }>  y = ConcatFromSequence<axis=1>(r2)""",
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("sequence", SEQUENCES)
def test_every_use_of_every_sequence(sequence, use):
    ir = convert(
        f"""g (float[N,M] x, int64 n, int64 k) => (float[?,?] y, int64 length) {{
            {SEQUENCES[sequence]}  {USES[use]}  length = SequenceLength(q) }}""",
        **CONSTANTS,
    )
    for rows, trips, position in ((2, 3, 1), (3, 5, -1), (1, 4, 0)):
        ir.assert_matches_reference({"n": np.array(trips), "k": np.array(position)}, N=rows, M=6)


def test_appending_in_a_loop_becomes_a_stacked_output():
    ir = convert(
        f"""g (float[2,3] x, int64 n) => (float[2,?,3] y) {{
            {SEQUENCES["appended"]}  y = ConcatFromSequence<axis=1, new_axis=1>(q) }}""",
        **CONSTANTS,
    )
    assert not ir.root.findall(".//back_edges/edge")
    ir.assert_matches_reference({"n": np.array(4)})


def test_a_loop_that_reads_only_what_earlier_iterations_inserted():
    ir = convert(
        f"""g (float[2,3] x, int64 n) => (float[?,3] y) {{
            e = SequenceEmpty()
            q = Loop(n, yes, e) <body = {LOOP} {{
                on = Identity(going)  later = Greater(i, zero)
                m = If(later) <then_branch = th () => (float[2,3] a) {{ p = SequenceAt(s, last)  a = Add(p, x) }},
                               else_branch = el () => (float[2,3] c) {{ c = Neg(x) }}>
                t = SequenceInsert(s, m) }}>
            y = ConcatFromSequence<axis=0>(q)
        }}""",
        **CONSTANTS,
    )
    for trips in (3, 1):
        ir.assert_matches_reference({"n": np.array(trips)})


def test_a_known_sequence_may_hold_several_ranks():
    text = """g (float[2,3] x, float[4] z, int64 k) => (y) { q = SequenceConstruct(x, z)  y = SequenceAt(q, PLACE) }"""
    ir = convert(text.replace("PLACE", "last"), **CONSTANTS)
    assert_same(ir.run({"x": normal(2, 3), "z": normal(4), "k": 0}), [normal(4)])
    with pytest.raises(UnsupportedError, match="needs one rank"):
        convert(text.replace("PLACE", "k"))


@pytest.mark.parametrize(
    ("nodes", "complaint"),
    [
        ("q = SequenceConstruct(x)  y = SequenceAt(q, two)", "out of range"),
        ("q = SequenceConstruct(x)  y = Relu(q)", "takes a tensor"),
        ("y = SequenceLength(x)", "not a sequence"),
        ("q = SequenceConstruct(x)  r = SequenceInsert(q, one)  y = SequenceLength(r)", "cannot hold"),
        ("o = Optional<type=float[3]>()  y = OptionalGetElement(o)", "is empty"),
    ],
)
def test_misuse_is_invalid(nodes, complaint):
    with pytest.raises(InvalidModelError, match=complaint):
        convert(f"g (float[3] x) => (y) {{ {nodes} }}", **CONSTANTS)


def test_a_sequence_output_becomes_numbered_tensors():
    text = "g (float[N,3] x) => (seq(float[?,?]) y) { y = SplitToSequence<axis=AXIS>(x) }"
    ir, feeds = convert(text.replace("AXIS", "1")), {"x": normal(2, 3)}
    assert ir.output_names == ["y.0", "y.1", "y.2"]
    assert_same(ir.run(feeds), run_onnxruntime(ir.source, feeds)[0])
    with pytest.raises(UnsupportedError, match="sequence of unknown length"):
        convert(text.replace("AXIS", "0"))


def test_chunks_of_a_fixed_tensor_are_joined_along_another_axis():
    text = "g (float[4,4] x) => (y) { q = SplitToSequence<axis=1>(x, two)  y = ConcatFromSequence<axis=0>(q) }"
    convert(text, two=2).assert_matches_reference()


def test_a_sequence_input_needs_its_tensors_named():
    text = "g (seq(float[2]) x) => (float[?] y) { y = ConcatFromSequence<axis=0>(x) }"
    ir = convert(text, options={"input": "x.0,x.1"})
    assert_same(ir.run({"x.0": normal(2), "x.1": -normal(2)}), [np.concatenate([normal(2), -normal(2)])])
    with pytest.raises(UnsupportedError, match=r"x\.0,x\.1"):
        convert(text)


OR_X = """has = OptionalHasElement(o)
    v = If(has) <then_branch = t2 () => (float[?] got) { g0 = OptionalGetElement(o)  got = Add(g0, x) },
                 else_branch = e2 () => (float[?] own) { own = Neg(x) }>"""


def test_an_optional_from_a_branch():
    ir = convert(
        f"""g (float[N] x, bool c) => (float[?] v) {{
            o = If(c) <then_branch = t () => (optional(float[?]) a) {{ a = Optional(x) }},
                       else_branch = e () => (optional(float[?]) b) {{ b = Optional<type=float[?]>() }}>
            {OR_X} }}"""
    )
    for truth in (True, False):
        ir.assert_matches_reference({"c": np.array(truth)})


def test_an_optional_that_a_loop_fills():
    ir = convert(
        f"""g (float[N] x, int64 n) => (bool filled, float[?,3] all) {{
            none = Optional<type=float[?]>()
            end, all = Loop(n, yes, none) <body = b (int64 i, bool going, optional(float[?]) o)
                => (bool on, optional(float[?]) next, float[3] row) {{
                on = Identity(going)  {OR_X}  next = Optional(v)  row = Identity(v) }}>
            filled = OptionalHasElement(end) }}""",
        yes=True,
    )
    for trips in (3, 1):
        ir.assert_matches_reference({"n": np.array(trips)})
    assert not ir.run({"x": normal(3), "n": 0})[0]


def test_an_optional_input_is_refused():
    with pytest.raises(UnsupportedError, match="optional"):
        convert("g (optional(float[2]) x) => (bool y) { y = OptionalHasElement(x) }")
