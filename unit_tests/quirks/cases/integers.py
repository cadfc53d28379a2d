import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, run_evaluator

LONG = np.int32([2**24 + 1, -(2**30) - 3, 2**31 - 5])


@shows("integer-division-in-f32")
def _():
    return one_node("Div", [LONG, np.int32([1, 3, -7])])


@shows("integer-power-in-f32")
def _():
    return one_node("Pow", [np.int32([1001, 3]), np.int32(3)], constant=[1])


@shows("integer-activation-in-f32")
def _():
    return one_node("Relu", [LONG])


@shows("narrow-integers-do-not-wrap")
def _():
    return one_node("Add", [np.uint8([200, 1]), np.uint8([100, 2])])


@shows("unsigned-shift-keeps-sign", reference=run_evaluator)
def _():
    return one_node("BitShift", [np.uint32([2**31 + 8, 8]), np.uint32([2, 2])], direction="RIGHT")


@shows("i64-input-keeps-low-bits")
def _():
    return one_node("Slice", [normal(4), np.int64([1]), np.int64([2**63 - 1])])
