"""Strings as inputs, and strings and maps as outputs."""

import numpy as np
import pytest

import mo
from mo import backend
from mo.core.errors import UnsupportedError
from unit_tests.extensions.ml.models import check, check_model, labels_of, ml_node
from unit_tests.support import Converted, normal, parse

KEYS = ["red", "", "réd", "red fox", "re", "日本語"]
WORDS = np.array([*KEYS, "r", "red ", "red fox and more", "Red"], object).reshape(5, 2)


@pytest.mark.parametrize("words", [WORDS, WORDS[0, 1:], WORDS[:0]], ids=["table", "empty string", "no rows"])
@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("OneHotEncoder", {"cats_strings": KEYS}),
        ("LabelEncoder", {"keys_strings": KEYS, "values_floats": normal(6).tolist()}),
        ("LabelEncoder", {"keys_strings": KEYS, "values_strings": list("abcabc")}),
        ("LabelEncoder", {"classes_strings": KEYS, "default_int64": 77, "version": 1}),
        ("CategoryMapper", {"cats_strings": KEYS, "cats_int64s": range(10, 16)}),
    ],
)
def test_string_inputs(op, attributes, words):
    assert check(op, [words], **attributes).ir.inputs[0].type == "string"


def test_integers_to_strings():
    check("CategoryMapper", [np.int64([11, 3, 15])], cats_strings=KEYS, cats_int64s=range(10, 16), default_string="?")


def test_strings_are_moved_compared_and_filled_in():
    model = parse(
        """g (string[N,2] x) => (float[N,3,2] hot, int64[2] sizes) {
            first = Gather<axis=1>(x, zero)
            is_missing = Equal(first, nothing)
            filled = Where(is_missing, usual, first)
            same = Cast<to=8>(filled)
            all = Concat<axis=1>(same, x)
            sizes = Shape(all)
            hot = ai.onnx.ml.OneHotEncoder<cats_strings=["red", "re"]>(all)
        }""",
        opset=19,
        zero=[0],
        nothing=np.array("réd", object),
        usual=np.array(["re"], object),
    )
    check_model(model, {"x": WORDS})
    assert mo.verify(model).ok


def test_tokens_are_counted():
    model = parse("""g (string[N,4] x) => (float[N,3] y) {
        y = TfIdfVectorizer<mode="TF", min_gram_length=1, max_gram_length=2, max_skip_count=0, ngram_counts=[0, 2],
                            ngram_indexes=[2, 0, 1], pool_strings=["to", "be", "to", "be"]>(x)
    }""")
    check_model(model, {"x": np.array([["to", "be", "or", "to"], ["be", "to", "be", "#"]], object)})


def classifier(labels):
    model = parse("""g (float[N,3] x) => (string[N] label, seq(map(string, float)) chances) {
        best, scores = ai.onnx.ml.LinearClassifier<coefficients=[1.,0.,0.,0.,1.,0.,0.,0.,1.], intercepts=[0.,0.,0.],
                                                   post_transform="SOFTMAX", classlabels_strings=[""]>(x)
        label = Identity(best)
        chances = ai.onnx.ml.ZipMap<classlabels_strings=[""]>(scores)
    }""")
    for node in model.graph.node[::2]:
        node.attribute[-1].strings[:] = [label.encode() for label in labels]
    return model


def test_labels_stay_text_and_are_told():
    labels = ['z"/><layer id="9', "<&>\n\x01", "é, \\"]
    converted = check_model(classifier(labels), {"x": normal(9, 3)})
    assert converted.ir.outputs == [("label", "i64", (None,)), ("chances", "f32", (None, 3))]
    assert labels_of(converted, "label") == labels_of(converted, "chances") == labels
    told = [str(note) for note in converted.ir.graph.context.notes]
    assert [repr(labels[1]) in line for line in told] == [True, True]


def test_verify_compares_labels_and_maps():
    result = mo.verify(classifier(["c", "a", "b"]))
    assert result.ok and [output.tensor for output in result.runs[0].outputs] == ["label", "chances"]


def test_an_unknown_category_that_must_fail_gives_nan():
    model, feeds = ml_node("OneHotEncoder", [np.int64([3, 5])], cats_int64s=[4, 3], zeros=0)
    np.testing.assert_array_equal(Converted(model).run(feeds)[0], [[0, 1], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(string[N] y) { y = Identity(x) }", "passes on strings"),
        ("(bool[N] y) { y = Equal(x, w) }", "cannot do this with them"),
        ("(float[N] y) { y = Cast<to=1>(x) }", "cannot make or parse"),
    ],
)
def test_other_uses_of_strings_are_refused(text, words):
    with pytest.raises(UnsupportedError, match=words):
        Converted(parse(f"g (string[N] x, string[N] w) => {text}", opset=19))


@pytest.mark.parametrize(
    "step",
    [
        'StringNormalizer<case_change_action="LOWER">',
        'com.microsoft.Tokenizer<mark=0, mincharnum=1, pad_value="#", tokenexp="[a-z]+">',
    ],
)
def test_the_cut_that_a_refusal_names_converts(step):
    model = parse(f"""g (string[N] x) => (float[] y) {{
        text = {step}(x)
        y = ai.onnx.ml.OneHotEncoder<cats_strings=["a"]>(text)
    }}""")
    with pytest.raises(UnsupportedError) as refusal:
        Converted(model)
    cut = str(refusal.value).split("--input '")[1].split("'")[0]
    assert [(port.name, port.type) for port in Converted(model, input=cut).ir.inputs] == [("text", "string")]


def test_the_backend_gives_labels_and_maps_back():
    label, (chances,) = backend.run_model(classifier(["c", "a", "b"]), [np.float32([[0, 200, 0]])])
    assert (label.tolist(), chances) == (["a"], pytest.approx({"c": 0, "a": 1, "b": 0}))
