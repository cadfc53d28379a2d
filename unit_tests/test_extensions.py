"""How a user's extensions are found and how their faults show. docs/extensions.md has one of each kind."""

from pathlib import Path

import numpy as np
import pytest

import mo
from mo.extend import extractor
from unit_tests.command import extension, network
from unit_tests.support import assert_same, normal, parse

CUSTOM = "g (float[3] x) => (float[3] y) { y = acme.Scale<by=2.0>(x) }"


def test_a_folder_is_a_package_and_is_left_clean(cli):
    Path("ext/front").mkdir(parents=True)
    Path("ext/_shared.py").write_text("OFFSET = 1.0")
    source = 'from .._shared import OFFSET\n@extractor("Scale", domain="acme")\ndef f(x, *, by): return x * by + OFFSET'
    extension("ext/front/scale.py", source)
    assert_same(cli(parse(CUSTOM), "--extensions", "ext")(x=normal(3)), [normal(3) * 2 + 1])
    assert not list(Path("ext").rglob("__pycache__"))
    assert "not implemented" in cli.refusal(parse(CUSTOM))


def test_a_function_may_be_given_itself():
    @extractor("Scale", domain="acme")
    def scale(x, *, by):
        return x * by

    assert mo.convert_model(parse(CUSTOM), extensions=[scale]).weights == np.float32(2).tobytes()


def test_without_the_bundled_ones_standard_operators_still_convert(cli):
    assert cli(network(), "--extensions", "").ops == cli(network()).ops
    gelu = parse("g (float[3] x) => (float[3] y) { y = com.microsoft.Gelu(x) }")
    assert "not implemented" in cli.refusal(gelu, "--extensions", "")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(:", "SyntaxError"),
        ("from openvino.tools.mo.front.extractor import FrontExtractorOp", "Import only from mo.extend"),
        ("x = 1", "defines no extractor"),
        ('@extractor("Tanh")\ndef f(x): pass', "returned None"),
        ('@rule(ops.tanh, slot="late")\ndef f(node): pass', "Choose one of"),
        ("@rule(ops.tanh)\ndef f(node): return ops.tanh(node.inputs[0] + 1.0)", "keep undoing each other: f"),
    ],
)
def test_a_faulty_extension_is_explained(cli, source, cause):
    assert cause in cli.refusal(network(), "--extensions", extension("e.py", source))
