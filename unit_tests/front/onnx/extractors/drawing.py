"""Seeded random nodes, and their comparison with ONNX Runtime. MO_EXAMPLES=1000 draws that many of each family."""

import os
import zlib

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from unit_tests.support import Converted, one_node, run_onnxruntime

SEEDS = range(int(os.environ.get("MO_EXAMPLES", "12")))
REJECTED = (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.NotImplemented, errors.RuntimeException)
NUMBERS = ("float32", "float32", "float64", "float16", "int32", "int64", "int8", "uint8")


class Draw:
    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def flag(self):
        return self.integer(0, 1)

    def integer(self, least, greatest):
        return int(self.rng.integers(least, greatest + 1))

    def integers(self, count, least, greatest):
        return [self.integer(least, greatest) for _ in range(count)]

    def shape(self, least_rank=1, most_rank=4, least=1, greatest=5):
        return self.integers(self.integer(least_rank, most_rank), least, greatest)

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank, least=1):
        """Distinct ones in any order, some counted from the end."""
        return [int(axis) - rank * self.flag() for axis in self.rng.permutation(rank)[: self.integer(least, rank)]]

    def array(self, shape, dtype="float32", size=9):
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.rng.standard_normal(shape)).astype(dtype)
        return np.asarray(self.rng.integers(-size if kind == "i" else 0, 2 if kind == "b" else size + 1, shape), dtype)

    def stretchable(self, shape):
        """A shape that broadcasts to `shape`."""
        return [size if self.integer(0, 2) else 1 for size in shape[self.integer(0, len(shape)) :]]

    def some(self, **attributes):
        return {name: value for name, value in attributes.items() if self.integer(0, 2)}

    def node(self, op, inputs, opset, fixed=(), **attributes):
        """The first input may have dynamic sizes, and each other may be constant. Those in `fixed` are."""
        constant = [place for place in range(1, len(inputs)) if place in fixed or self.integer(0, 3)]
        return one_node(op, inputs, opset=opset, constant=constant, dynamic=self.flag(), **attributes)


def draw_valid(family, seed):
    """A model and its feeds. A family may draw what is not valid, and ONNX Runtime is the judge of that."""
    draw = Draw(zlib.crc32(family.__name__.encode()), seed)
    for _ in range(50):
        if drawn := family(draw):
            try:
                run_onnxruntime(*drawn)
            except REJECTED:
                continue
            return drawn
    raise AssertionError(f"{family.__name__} draws nothing that ONNX Runtime accepts")


def check_drawn(family, seed):
    model, feeds = draw_valid(family, seed)
    tolerance = 4e-3 if any(array.dtype == np.float16 for array in feeds.values()) else 1e-4
    has_doubles = any(array.dtype == np.float64 for array in (*feeds.values(), *run_onnxruntime(model, feeds)))
    ir = Converted(model, static_shape=seed % 3 == 2, allow_inexact=has_doubles)
    ir.assert_matches_reference(feeds, rtol=tolerance, atol=tolerance)
