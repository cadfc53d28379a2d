import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.extractors.quantize_packed import FORMATS
from unit_tests.support import Converted, check_node, one_node, run_evaluator


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("constant", [(), (0,)])
def test_random_bytes_decode_as_in_the_reference(name, constant):
    elements, size, _ = FORMATS[name]
    octets = np.random.default_rng(size).integers(0, 256, 40 * size, np.uint8)
    attributes = {"format": name, "shape": [20, 2 * elements], "constant": constant}
    with np.errstate(all="ignore"):  # some scales are not finite
        check_node("DequantizePacked", [octets], opset=29, reference=run_evaluator, rtol=1e-6, atol=1e-30, **attributes)


def packed(size, **attributes):
    octets = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    return Converted(one_node("DequantizePacked", [octets], opset=29, constant=[0], **attributes)[0])


def test_weights_stay_packed():
    assert len(packed(144 * 1000, format="gguf:q4_k", shape=[1000, 256]).ir.weights) < 160 * 1000


def test_refusals():
    with pytest.raises(UnsupportedError, match="gguf:iq1_s"):
        packed(50, format="gguf:iq1_s", shape=[256])
    with pytest.raises(InvalidModelError, match=r"u8\[36\]"):
        packed(18, format="gguf:q4_0", shape=[2, 32])
