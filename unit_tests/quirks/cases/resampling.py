import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, run_evaluator


def resized(x, scales, **attributes):
    return one_node("Resize", [x, None, np.float32(scales)], constant=(2,), **attributes)


@shows("interpolate-copies-equal-sizes", reference=run_evaluator)
def _():
    return resized(normal(1, 1, 3, 3), [1, 1, 1.2, 1.2], mode="linear")


@shows("interpolate-spatial-only")
def _():
    return resized(normal(2, 3, 4, 5), [2, 2, 2, 2], mode="nearest")


@shows("interpolate-size-margin")
def _():
    return resized(normal(1, 1, 3), [1, 1, 1.999999], mode="nearest", nearest_mode="floor")


@shows("interpolate-misses-ties")
def _():
    inputs = [normal(1, 1, 2, 20), None, None, np.int64([1, 1, 2, 6])]
    return one_node("Resize", inputs, constant=(3,), nearest_mode="round_prefer_ceil")
