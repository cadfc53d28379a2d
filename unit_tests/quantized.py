"""Helpers for tests of quantized models."""

from collections import Counter

import numpy as np


def codes(dtype, *shape, seed=0, limit=256):
    """Seeded integers of at most the size `limit`."""
    least, greatest = max(np.iinfo(dtype).min, -limit), min(np.iinfo(dtype).max, limit)
    return np.asarray(np.random.default_rng([seed, *shape]).integers(least, greatest + 1, shape), dtype)


def executed(ir):
    """Counts the CPU's kernels by their kind and element type."""
    nodes = (node.get_rt_info() for node in ir.request.get_compiled_model().get_runtime_model().get_ops())
    return Counter((info["layerType"].astype(str), info["runtimePrecision"].astype(str)) for info in nodes)
