import pytest

from mo.core.errors import UnsupportedError
from unit_tests.back.legalize.overflows import OVERFLOWS
from unit_tests.support import Converted, convert, normal

MARK = "rt_info/attribute[@name='precise']"


def unmarked(converted):
    layers = (layer for layer in converted.layers() if layer.find(MARK) is None)
    return [layer.get("type") for layer in layers if layer.get("type") not in ("Const", "Parameter", "Result")]


@pytest.mark.parametrize("device", ["GPU", "NPU"])
@pytest.mark.parametrize(
    ("name", "narrow"),
    [
        ("l2 norm", []),
        ("ReduceL2", []),
        ("LpNormalization", []),
        ("rms norm", []),
        ("layer norm", ["Multiply"]),
        ("summed exponentials", ["Subtract"]),
        ("integer product", ["Convert", "Convert"]),
        ("mask", ["Clamp"]),
    ],
)
def test_wide_values_are_marked_until_they_are_normalized(device, name, narrow):
    model, feeds = OVERFLOWS[name]
    converted = Converted(model, target_device=device).assert_matches_reference(feeds)
    assert unmarked(converted) == narrow


@pytest.mark.parametrize("options", [{}, {"target_device": "GPU", "target_runtime": "2022.3"}])
def test_nothing_is_marked_where_it_would_not_be_read(options):
    assert "precise" not in Converted(OVERFLOWS["l2 norm"][0], allow_inexact=True, **options).ir.xml


def test_ordinary_layers_stay_in_f16():
    text = "g (float[2,8] x) => (float[2,8] y) { p = MatMul(x, w) s = Mul(p, p) e = Exp(s) y = Softmax(e) }"
    assert "precise" not in convert(text, options={"target_device": "GPU"}, w=normal(8, 8)).ir.xml


def test_a_device_that_reads_no_marks_refuses_overflow_unless_allowed():
    with pytest.raises(UnsupportedError, match=r"sums above 65504 overflow.*--allow_inexact"):
        Converted(OVERFLOWS["l2 norm"][0], target_device="MYRIAD")

    def warns(name):
        warnings = Converted(OVERFLOWS[name][0], target_device="MYRIAD", allow_inexact=True).ir.warnings
        return any("sums above 65504 overflow" in warning for warning in warnings)

    assert warns("l2 norm")
    assert not warns("layer norm")
