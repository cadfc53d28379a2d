import contextlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mo
from mo.cli.arguments import parse_command
from mo.options import old_options
from mo.options.conversion import DECLARATIONS, parse_options
from unit_tests.support import normal, parse

NAMES = [name for name in (*DECLARATIONS, *old_options.NAMES) if not name.startswith("extension")]
PIECES = [*"[](){},;:=?.-> '\"\\\t\0é²", "->", "..", "...", "0", "1", "3", "-1", "1e2", "1e999", "nan", "9" * 30]
PIECES += ["x", "y", "c", "conv", "N", "nchw", "nhwc", "f32", "u8", "True", "MakeStateful", "LowLatency2", "[1,3,4,4]"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
ODD = st.sampled_from([np.ones((2, 2)), np.uint8, b"x"])
ATOMS = TEXT | st.none() | st.booleans() | st.integers() | st.floats() | ODD
DATA = st.recursive(ATOMS, lambda x: st.lists(x, max_size=4) | st.tuples(x, x) | st.dictionaries(TEXT, x, max_size=2))
MODEL = parse("g (float[N,3,4,4] x) => (float[N,3,4,4] y) { [conv] c = Conv(x, w)  y = Relu(c) }", w=normal(3, 3, 1, 1))
SEEDED = settings(max_examples=1000, derandomize=True, database=None, deadline=None)


@pytest.fixture(autouse=True, scope="module")
def in_an_empty_folder(tmp_path_factory):
    """Any text is a name for the folder of `dump_passes`."""
    (folder := tmp_path_factory.mktemp("options") / "inner").mkdir()  # ".." is among them
    with contextlib.chdir(folder):
        yield


@SEEDED
@given(st.sampled_from(NAMES), TEXT | DATA)
def test_any_value_gives_a_result_or_a_clear_error(name, value):
    with contextlib.suppress(mo.ConversionError):
        pickle.dumps(parse_options({name: value}))
    try:
        assert mo.convert_model(MODEL, **{name: value}).xml
    except mo.ConversionError as error:
        assert error.kind != "internal"


@SEEDED
@given(st.lists(TEXT | st.sampled_from([f"--{name}" for name in NAMES]), max_size=5))
def test_any_words_give_a_command_or_a_mistake(words):
    command = parse_command(words)
    assert command.mistake or "input_model" in command.given


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("input", ["x[1,?]{f32}", " x [1 -1] {FP32} ", ("x", [1, -1], np.float32), {"x": ([1, None], "f32")}]),
        ("input", ["a,b", "a; b,", ["a", "b"]]),
        ("input_shape", ["[1,3],[2..8]", "(1 3) (2..8)", [[1, 3], [(2, 8)]], [np.array([1, 3]), ["2..8"]]]),
        ("dims", ["batch=1,length=1..9", "batch = 1 length=1..9", {"batch": 1, "length": (1, 9)}]),
        ("freeze_placeholder_with_value", ["a->[1 2]", "a -> [1, 2]", {"a": np.array([1, 2])}]),
        ("mean_values", ["[100,0.5]", "(1e2, .5)", "100 0.5", [100, 0.5], np.array([100, 0.5])]),
        ("scale_values", ["a[2],b(3,4)", {"a": 2, "b": [3, 4]}]),
        ("layout", ["x(nchw->nhwc)", "x([N,C,H,W] -> [n,h,w,c])", {"x": ("nchw", "nhwc")}]),
        ("transform", ["MakeStateful[param_res_names={'a':'b'}]", ("makestateful", {"param_res_names": {"a": "b"}})]),
        ("compress_to_fp16", ["True", " true ", "1", True]),
    ],
)
def test_all_spellings_mean_the_same(name, spellings):
    (options,) = {parse_options({name: spelling}) for spelling in spellings}
    assert name in options.changed()
