"""A model that was made for one batch size is run on pieces of that size, to check --batch independently."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.core.dtype import Array
from mo.front.interface import InputBinding
from mo.verification.engines import Tensors


class Batches:
    def __init__(self, bindings: Sequence[InputBinding]) -> None:
        batched = [x for x in bindings if x.batch_axis is not None]
        self._axes = {x.name: x.batch_axis or 0 for x in batched}
        pairs = {(x.original_batch, x.shape[self._axes[x.name]]) for x in batched if x.original_batch}
        self._old, new = pairs.pop() if pairs else (1, 1)
        self.is_changed = self._old != new

    def size(self, feeds: Tensors) -> int:
        """Of these inputs of the ONNX model."""
        return max(int(feeds[name].shape[axis]) for name, axis in self._axes.items())

    def split(self, feeds: Tensors) -> list[Tensors]:
        """The last piece is filled up with samples from the start."""
        if not self.is_changed:
            return [feeds]
        spans = (range(start, start + self._old) for start in range(0, self.size(feeds), self._old))
        return [
            {**feeds, **{name: feeds[name].take(span, axis, mode="wrap") for name, axis in self._axes.items()}}
            for span in spans
        ]

    def join(self, pieces: Sequence[Array], shape: Sequence[int], size: int | None) -> Array | None:
        """What the pieces of `size` samples make, if the IR's result has this shape. None if the model mixes them."""
        first = pieces[0]
        if size is None or size == self._old:
            return first
        if first.shape == tuple(shape) or any(piece.shape != first.shape for piece in pieces) or not first.ndim:
            return first if len(pieces) > 1 and all(np.array_equal(first, piece) for piece in pieces) else None
        grown = (axis for axis, (old, new) in enumerate(zip(first.shape, shape)) if old == self._old != new)
        axis = next(grown, 0)
        return np.concatenate(pieces, axis).take(range(first.shape[axis] * size // self._old), axis)
