"""Writes tiny_detector.onnx: a detector with random weights, laid out as a static YOLO export."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import helper, numpy_helper

TEXT = """
<ir_version: 8, opset_import: ["": 17], producer_name: "make_tiny_detector.py">
tiny_detector (float[1,3,64,64] images) => (float[1,6,64] output0) {
    stem = Conv <strides = [4, 4]> (images, stem_weights)
    features = Relu(stem)
    head = Conv <strides = [2, 2]> (features, head_weights)
    rows = Reshape(head, by_anchor)
    shares = Sigmoid(rows)
    offsets, scores = Split <axis = 1> (shares, parts)
    pixels = Mul(offsets, stride)
    boxes = Add(pixels, anchors)
    output0 = Concat <axis = 1> (boxes, scores)
}
"""


def main() -> None:
    random = np.random.default_rng(0)
    rows, columns = np.indices((8, 8), np.float32).reshape(2, 64) * 8
    constants = {
        "stem_weights": random.standard_normal((4, 3, 4, 4), np.float32) / 7,
        "head_weights": random.standard_normal((6, 4, 2, 2), np.float32) / 4,
        "by_anchor": np.array([1, 6, 64]),
        "parts": np.array([4, 2]),
        "stride": np.array(8, np.float32),
        "anchors": np.stack([columns, rows, np.full_like(rows, 8), np.full_like(rows, 8)]),
    }
    model = onnx.parser.parse_model(TEXT)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    metadata = {"task": "detect", "stride": 8, "batch": 1, "imgsz": [64, 64], "names": {0: "cat", 1: "dog"}}
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).with_name("tiny_detector.onnx"))


if __name__ == "__main__":
    main()
