import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import parse


@shows("offset-multiplied-out", also_off=("constants-regrouped",))
def _():
    text = "g (float[N,2] x) => (y) { y = ai.onnx.ml.Scaler<offset=[1.7e9, 1.7e9], scale=[0.003, 0.007]>(x) }"
    return parse(text), {"x": np.float32(1.7e9 + 128 * np.arange(-4, 4)).reshape(4, 2)}


@shows("unpacking-no-strings")
def _():
    text = 'g (string[N] x) => (y) { y = ai.onnx.ml.OneHotEncoder<cats_strings=["a", "b"]>(x) }'
    return parse(text), {"x": np.array([], object)}
