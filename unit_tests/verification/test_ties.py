"""An extension that is off in the last bits stands for a runtime that rounds otherwise."""

import numpy as np
import pytest

import mo
from unit_tests.command import WRONG_TANH, extension
from unit_tests.support import normal, parse

pytestmark = pytest.mark.usefixtures("verify_in_process")
NUDGED = '@extractor("Abs")\ndef nudged(x): return ops.absolute(x) * [1, 1.000001, 1, 1]'
SCORES = {"x": np.float32([[[0.9, 0.9, 0.2, 0.1]]])}
BOXES = np.float32([[[0, 0, 9, 9], [1, 1, 9, 9], [20, 20, 30, 30], [40, 40, 50, 50]]])
CHOICES = {
    "ArgMax": "[choose] i = ArgMax <axis = 2> (s)",
    "TopK": "[choose] v, i = TopK(s, two)",
    "NonMaxSuppression": "[choose] i = NonMaxSuppression(boxes, s, two, half)",
    "Greater": "[choose] kept = Greater(s, limit)  i = NonZero(kept)",
    "If": """[choose] i = If(yes) <then_branch = a () => (int64[1,1,1] p) { p = ArgMax <axis = 2> (s) },
        else_branch = b () => (int64[1,1,1] q) { q = ArgMin <axis = 2> (s) }>""",
}


def chooser(choice):
    text = f"""g (float[1,1,4] x) => (y) {{
        [score] s = Abs(x)  {CHOICES[choice]}  picked = Gather(table, i)  [squash] y = Tanh(picked)
    }}"""
    constants = {"two": [2], "half": np.float32(0.5), "limit": np.float32(0.9), "yes": True}
    return parse(text, boxes=BOXES, table=normal(4), **constants)


def verified(tmp_path, model, *sources, inputs=SCORES, **options):
    return mo.verify(model, inputs, extensions=extension(tmp_path / "e.py", "\n".join(sources)), **options)


@pytest.mark.parametrize("choice", CHOICES)
def test_a_tie_passes_with_a_note(tmp_path, choice):
    result = verified(tmp_path, chooser(choice), NUDGED)
    assert result.ok, str(result)
    assert f"A tie: node 'choose' ({choice})" in str(result)


def test_a_tie_in_one_sample_of_a_batch(tmp_path):
    inputs = {"x": np.concatenate([SCORES["x"][..., ::-1] * [1, 1, 0, 1], SCORES["x"]])}
    result = verified(tmp_path, chooser("ArgMax"), NUDGED, inputs=inputs, batch=2)
    assert result.ok and "A tie" in str(result)


@pytest.mark.parametrize(
    ("sources", "culprit"),
    [
        ([NUDGED, WRONG_TANH], "squash"),
        ([NUDGED.replace("1.000001", "1.01")], "score"),
        (['@extractor("ArgMax")\ndef last(x, *, axis): return ops.top_k(x, 1, axis=axis)[1] + 1'], "choose"),
    ],
    ids=["behind the tie", "before the choice", "in the choice"],
)
def test_a_real_fault_fails_and_is_located(tmp_path, sources, culprit):
    result = verified(tmp_path, chooser("ArgMax"), *sources)
    assert (result.ok, result.divergence.node) == (False, culprit)


def test_boxes_are_not_excused_by_their_class_s_offset(tmp_path):
    text = "g (float[1,4,4] x) => (y) { b = Abs(x)  y = NonMaxSuppression(b, scores, four, half) }"
    model = parse(text, scores=SCORES["x"] * np.float32([1, 0.9, 1, 1]), four=[4], half=np.float32(0.5))
    moved = '@extractor("Abs")\ndef moved(x): return x + [[0], [30], [0], [0]]'
    assert not verified(tmp_path, model, moved, inputs={"x": BOXES + 100_000}).ok


def test_only_the_choice_is_steered(tmp_path):
    """Beside a large score, the error of a small one is slight. It is not in an output that has only that one."""
    text = "g (float[1,1,4] x) => (i, y) { s = Abs(x)  i = ArgMax <axis = 2> (s)  y = Gather <axis = 2> (s, last) }"
    faulty = NUDGED.replace("1, 1]", "1, 1.005]")
    result = verified(tmp_path, parse(text, last=3), faulty)
    assert [output.verdict for output in result.runs[0].outputs] == ["ok", "mismatch"]


def test_an_unsorted_top_k_may_have_any_order():
    assert mo.verify(parse("g (float[50] x) => (v, i) { v, i = TopK <sorted = 0> (x, k) }", k=[7])).ok


def test_compressed_weights_may_choose_otherwise():
    text = "g (float[64,256] x) => (y) { s = MatMul(x, w)  v, i = TopK(s, k)  y = Gather(table, i) }"
    result = mo.verify(parse(text, w=normal(256, 256), k=[40], table=normal(256)), compress_weights="int8")
    assert result.ok and "Rounding: node 'v' (TopK)" in str(result)
