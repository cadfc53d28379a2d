import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node


@shows("gather-of-no-indices")
def _():
    return one_node("Gather", [normal(3, 4), np.zeros(0, np.int64)], axis=1)
