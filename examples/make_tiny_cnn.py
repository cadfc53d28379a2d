"""Writes tiny_cnn.onnx: a small classifier with batch norms and seeded random weights."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
tiny_cnn (float[batch,3,32,32] image) => (float[batch,10] probabilities) {
    conv1 = Conv<pads=[1,1,1,1], strides=[2,2]>(image, filters1)
    norm1 = BatchNormalization(conv1, scale1, bias1, mean1, variance1)
    relu1 = Relu(norm1)
    conv2 = Conv<pads=[1,1,1,1], group=2>(relu1, filters2)
    norm2 = BatchNormalization(conv2, scale2, bias2, mean2, variance2)
    relu2 = Relu(norm2)
    pooled = GlobalAveragePool(relu2)
    features = Flatten(pooled)
    logits = Gemm<transB=1>(features, weights, bias)
    probabilities = Softmax(logits)
}
"""


def tiny_cnn() -> onnx.ModelProto:
    random = np.random.default_rng(0)
    shapes = {"filters1": (8, 3, 3, 3), "filters2": (16, 4, 3, 3), "weights": (10, 16), "bias": (10,)}
    arrays = {name: random.normal(0, 0.2, shape) for name, shape in shapes.items()}
    for layer, channels in ((1, 8), (2, 16)):
        arrays |= {f"{name}{layer}": random.normal(0, 0.2, channels) for name in ("bias", "mean")}
        arrays |= {f"{name}{layer}": random.uniform(0.5, 1.5, channels) for name in ("scale", "variance")}
    model = onnx.parser.parse_model(GRAPH)
    for name, array in arrays.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
    return model


if __name__ == "__main__":
    onnx.save(tiny_cnn(), Path(__file__).with_name("tiny_cnn.onnx"))
