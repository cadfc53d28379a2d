import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node


@shows("gather-of-no-indices")
def _():
    return one_node("Gather", [normal(3, 4), np.zeros(0, np.int64)], constant=[1], axis=1)


@shows("gather-in-batch-of-one")
def _():
    return one_node("ReverseSequence", [np.int32([[1, 2, 3, 4]]), np.int64([3])], batch_axis=0, time_axis=1)
