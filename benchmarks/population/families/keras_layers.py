"""Keras layers and TensorFlow functions, through tf2onnx."""

from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers as L

from ..inputs import SIZES, Family, draws


def models() -> Family:

    def write(make, spec: str, path: Path):
        keras.utils.set_random_seed(0)
        model, sets = make(), draws({"x": spec})
        model(sets[0]["x"])
        for weight in getattr(model, "weights", []):
            if len(weight.shape) == 1 and "float" in weight.dtype:
                weight.assign(weight + np.random.uniform(0, 0.2, weight.shape))
        shape = [None if s in SIZES else int(s) for s in spec.split(":")[1].split(",")]
        signature = [tf.TensorSpec(shape, sets[0]["x"].dtype, "x")]
        tf2onnx.convert.from_function(tf.function(lambda x: model(x)), signature, output_path=str(path))
        return sets

    def chain(*layers):
        return lambda: keras.Sequential(layers)

    def attention():
        attend, norm = L.MultiHeadAttention(2, 4), L.LayerNormalization()
        return lambda x: norm(x + attend(x, x, use_causal_mask=True))

    def detect(x):
        boxes = tf.concat([x[..., :2] * 0.5, x[..., :2] * 0.5 + x[..., 2:4] * 0.5], -1)
        return tuple(tf.image.combined_non_max_suppression(boxes[:, :, None], x[..., 4:], 3, 5))

    def crop(x):
        boxes = tf.constant([[0.1, 0.2, 0.7, 0.9], [0.0, 0.3, 0.5, 0.6]])
        return tf.image.crop_and_resize(x, boxes, [0, 1], (5, 5)), tf.image.resize(x, (20, 20), "bicubic")

    image, rows = "f:b,h,w,3", "f:b,n,8"
    table = {
        "separable": (
            chain(
                L.SeparableConv2D(8, 3, 2, "same"),
                L.BatchNormalization(),
                L.ReLU(6),
                L.MaxPool2D(3, 2, "same"),
                L.GlobalAvgPool2D(),
                L.Dense(5),
            ),
            image,
        ),
        "decoder": (
            chain(
                L.Conv2D(8, 3, dilation_rate=2, padding="same"),
                L.GroupNormalization(2),
                L.Conv2DTranspose(4, 3, 2, "same"),
                L.UpSampling2D(interpolation="bilinear"),
                L.Cropping2D(1),
            ),
            image,
        ),
        "masked_lstm": (
            chain(
                L.Embedding(9, 8, keras.initializers.RandomNormal(0, 1), mask_zero=True),
                L.Bidirectional(L.LSTM(6)),
                L.Dense(3),
            ),
            "i9:b,n",
        ),
        "gru": (chain(L.Conv1D(8, 3, padding="causal"), L.GRU(6, return_sequences=True), L.SimpleRNN(4)), rows),
        "conv_lstm": (chain(L.ConvLSTM2D(4, 3, padding="same")), "f:b,m,8,8,3"),
        "attention": (attention, rows),
        "combined_nms": (lambda: detect, "u:b,n,7"),
        "crop_and_resize": (lambda: crop, image),
        "map_fn": (lambda: partial(tf.map_fn, lambda row: tf.sort(row, 0) * tf.reduce_max(row)), rows),
        "stft": (lambda: lambda x: tf.abs(tf.signal.stft(x, 64, 16)), "f:2,800"),
        "segments": (lambda: lambda x: tf.math.unsorted_segment_sum(x, tf.argmax(x, 1), 8), "f:n,8"),
    }
    for name, (make, spec) in table.items():
        yield f"keras_{name}", partial(write, make, spec)
