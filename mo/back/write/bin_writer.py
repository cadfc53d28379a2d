"""Streams constants into the .bin, on all cores."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import FileIO
from typing import IO

import numpy as np

from mo.back.write.layout import BinLayout
from mo.core.parallel import Piece, run_pieces
from mo.core.recipe import Recipe, RecipeOutput
from mo.core.tensor import FEW_BYTES, StoredTensor, Tensor

# One thread reads while another writes. `copy_file_range` is slower unless both places are alike within a page.
_COPY_STEP = 1 << 20  # bytes
_RESERVE_FROM = 1 << 22  # bytes
_PROGRESS_STEP = 1 << 26  # bytes
_SMALL_PER_PIECE = 1024
_HELD_PER_ELEMENT = 12  # bytes for an operand, a result and scratch space


def write_bin(
    layout: BinLayout,
    file: IO[bytes],
    progress: Callable[[float], None] = lambda share: None,
    meanwhile: Callable[[], object] = lambda: None,
) -> None:
    """`meanwhile` is other work for the calling thread, which overlaps with the writing."""
    output = _Output(file, layout.size)
    pieces = list(_pieces(layout, output))
    total, done, shown, lock = sum(piece.reads for piece in pieces), 0, 0, threading.Lock()

    def run_and_tell(piece: Piece) -> None:
        nonlocal done, shown
        piece.run()
        with lock:
            done += piece.reads
            if done >= shown + _PROGRESS_STEP:
                progress((shown := done) / total)

    if total >= _PROGRESS_STEP:
        pieces = [piece._replace(run=partial(run_and_tell, piece)) for piece in pieces]
    run_pieces(pieces, meanwhile)


def _pieces(layout: BinLayout, output: _Output) -> Iterator[Piece]:
    def write_span(tensor: Tensor, start: int, stop: int) -> None:
        output.write(tensor.stored(start, stop), layout.offsets[tensor] + tensor.dtype.nbytes(start))

    def write_step(recipe: Recipe, rows: range) -> None:
        results = recipe.compute(rows)
        for tensor in outputs_of[recipe]:
            place = layout.offsets[tensor] + tensor.dtype.nbytes(rows.start * tensor.row)
            output.write(results[tensor.port].reshape(-1).view(np.uint8).data, place)

    def write_each(tensors: Sequence[Tensor]) -> None:
        for tensor in tensors:
            output.write(tensor.tobytes(), layout.offsets[tensor])

    outputs_of: dict[Recipe, list[RecipeOutput]] = {}
    small: list[Tensor] = []
    for tensor in layout.distinct:
        if tensor.nbytes <= FEW_BYTES and not tensor.is_costly:
            small.append(tensor)
        elif isinstance(tensor, RecipeOutput):
            if (recipe := tensor.recipe) not in outputs_of:
                for rows in recipe.steps():
                    yield Piece(partial(write_step, recipe, rows), len(rows) * recipe.reads, recipe.holds)
            outputs_of.setdefault(recipe, []).append(tensor)
        elif isinstance(tensor, StoredTensor):
            for start, stop in _cut(tensor.size, _COPY_STEP * 8 // tensor.dtype.bits):
                nbytes = tensor.dtype.nbytes(stop - start)
                yield Piece(partial(write_span, tensor, start, stop), nbytes, nbytes)
        else:
            for start, stop in tensor.spans():
                nbytes = tensor.dtype.nbytes(stop - start)
                yield Piece(partial(write_span, tensor, start, stop), nbytes, (stop - start) * _HELD_PER_ELEMENT)
    for start, stop in _cut(len(small), _SMALL_PER_PIECE):
        yield Piece(partial(write_each, small[start:stop]), sum(x.nbytes for x in small[start:stop]), FEW_BYTES)


def _cut(size: int, step: int) -> Sequence[tuple[int, int]]:
    return [(start, min(start + step, size)) for start in range(0, size, step)]


class _Output:
    """A file that threads write to in any order. A gap reads as zeros."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._position, self._lock = file, 0, threading.Lock()
        is_large = size >= _RESERVE_FROM and isinstance(getattr(file, "raw", None), FileIO)
        self._is_shared = is_large and hasattr(os, "pwrite")  # threads need not take turns; Windows lacks it
        if is_large:
            _reserve(file.fileno(), size)

    def write(self, data: bytes | memoryview, place: int) -> None:
        if self._is_shared:
            rest = memoryview(data)
            while rest:
                written = os.pwrite(self._file.fileno(), rest, place)
                rest, place = rest[written:], place + written
            return
        with self._lock:
            if place != self._position:  # seeking flushes
                self._file.seek(place)
            self._position = place + self._file.write(data)


def _reserve(descriptor: int, size: int) -> None:
    """Writing into reserved blocks is a fifth faster. Where the file system cannot reserve, nothing happens.

    `os.posix_fallocate` would there write to every block instead, which on a network takes minutes.
    """
    if sys.platform == "linux" and sys.maxsize > 2**32:
        import ctypes

        ctypes.CDLL(None).fallocate(descriptor, 0, ctypes.c_int64(0), ctypes.c_int64(size))
