"""Seeded inputs, from short descriptions."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Maker = Callable[[Path], list[Feeds]]  # writes the model there, and returns the sets of inputs
Family = Iterator[tuple[str, Maker]]

# An input is "kind:size,size". A letter is a dynamic size, with a value for each set of inputs.
SIZES = {
    "b": (2, 3),
    "n": (12, 19),
    "m": (5, 9),
    "h": (32, 48),
    "w": (48, 64),
    "t": (800, 1120),
    "H": (64, 96),
    "L": (96, 128),
}


def draw(specs: dict[str, str], which: int, seed: int) -> Feeds:
    """Kinds: f for normal floats, u for floats in [0, 1), mask for padded rows, i7 for integers below 7."""
    rng, feeds = np.random.default_rng(seed), {}
    for name, spec in specs.items():
        kind, sizes = spec.split(":")
        shape = [SIZES[s][which] if s in SIZES else int(s) for s in sizes.split(",")]
        if kind == "mask":
            feeds[name] = (np.arange(shape[1]) < shape[1] - 2 * np.arange(shape[0])[:, None]).astype("i8")
        elif kind[0] == "i":
            feeds[name] = rng.integers(0, int(kind[1:]), shape)
        else:
            feeds[name] = (rng.random if kind == "u" else rng.standard_normal)(shape).astype("f4")
    return feeds


def draws(specs: dict[str, str]) -> list[Feeds]:
    """The third set stands in for the second when the exporter has fixed the sizes."""
    return [draw(specs, 0, 0), draw(specs, 1, 1), draw(specs, 0, 2)]
