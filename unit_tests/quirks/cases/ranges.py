import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import one_node


@shows("range-count-rounded")
def _():
    return one_node("Range", np.float32([0, 0.3, 0.1]), constant=[0, 2])


@shows("range-takes-absolute-length")
def _():
    return one_node("Range", np.float32([0, -2, 0.5]), constant=[0, 2])
