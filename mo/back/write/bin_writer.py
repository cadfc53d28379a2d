"""Streams constants into the .bin, each distinct content once."""

from __future__ import annotations

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import FileIO
from typing import IO

from mo.back.parallel import for_each
from mo.core.storage import FileStorage
from mo.core.tensor import StoredTensor, Tensor

_SAMPLE = 1024  # leading elements that tell most tensors apart
_KERNEL_COPY_FROM = 1 << 16  # bytes
_PROGRESS_STEP = 1 << 26  # bytes


class BinLayout:
    """Where each tensor lies in the .bin. Equal bytes share a place."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        self.offsets: dict[Tensor, int] = {}
        self.distinct: list[Tensor] = []
        self.size = 0
        first_by_sample: dict[tuple[int, int], Tensor | None] = {}
        by_digest: dict[bytes, Tensor] = {}
        for tensor in tensors:
            if tensor in self.offsets:
                continue
            sample = (tensor.nbytes, zlib.crc32(tensor.stored(0, min(tensor.size, _SAMPLE))))
            twin = first_by_sample.setdefault(sample, tensor)
            if twin is not tensor:  # only look-alikes are worth hashing in full
                if twin is not None:
                    by_digest.setdefault(_digest(twin), twin)
                    first_by_sample[sample] = None
                twin = by_digest.setdefault(_digest(tensor), tensor)
            self.offsets[tensor] = self._append(tensor) if twin is tensor else self.offsets[twin]

    def _append(self, tensor: Tensor) -> int:
        # The runtime uses constants where they lie in the mapped file, so each is aligned to its elements.
        offset = self.size + (-self.size % tensor.dtype.nbytes(1) if tensor.size else 0)
        self.size = offset + tensor.nbytes
        self.distinct.append(tensor)
        return offset


def _digest(tensor: Tensor) -> bytes:
    import hashlib

    digest = hashlib.sha256()
    for chunk in tensor.chunks():
        digest.update(chunk)
    return digest.digest()


def write_bin(layout: BinLayout, file: IO[bytes], progress: Callable[[float], None] = lambda share: None) -> None:
    """One piece is computed while another is written."""
    lock = threading.Lock()
    position = shown = 0

    def write(piece: tuple[Tensor, Sequence[tuple[int, int]]]) -> None:
        nonlocal position, shown
        tensor, spans = piece
        offset = layout.offsets[tensor]
        if not _copy_in_kernel(tensor, file, offset):
            for start, stop in spans:
                data, place = tensor.stored(start, stop), offset + tensor.dtype.nbytes(start)
                with lock:
                    if place != position:  # seeking flushes; a gap that it leaves reads as zeros
                        file.seek(place)
                    position = place + file.write(data)
        with lock:
            if offset >= shown + _PROGRESS_STEP:
                progress((shown := offset) / layout.size)

    for_each(write, _pieces(layout.distinct), nbytes=layout.size)


def _pieces(tensors: Iterable[Tensor]) -> Iterator[tuple[Tensor, Sequence[tuple[int, int]]]]:
    """A stored tensor is one piece, which the kernel may copy."""
    for tensor in tensors:
        if isinstance(tensor, StoredTensor):
            yield tensor, list(tensor.spans())
        else:
            yield from ((tensor, [span]) for span in tensor.spans())


def _copy_in_kernel(tensor: Tensor, file: IO[bytes], offset: int) -> bool:
    """Copy a range of one file to another, if the system can."""
    if not (
        tensor.nbytes >= _KERNEL_COPY_FROM
        and isinstance(tensor, StoredTensor)
        and isinstance(tensor.storage, FileStorage)
        and isinstance(getattr(file, "raw", None), FileIO)
        and hasattr(os, "copy_file_range")
    ):
        return False
    done = 0
    with tensor.storage.opened() as source:
        try:
            while done < tensor.nbytes and (
                step := os.copy_file_range(
                    source.fileno(), file.fileno(), tensor.nbytes - done, tensor.offset + done, offset + done
                )
            ):
                done += step
        except OSError:  # across file systems, say; a real fault will show again in the plain write
            return False
    return done == tensor.nbytes
