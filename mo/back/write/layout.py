"""Where each constant lies in the .bin. Equal bytes are stored once."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from mo.core.tensor import FEW_BYTES, Tensor

_SAMPLE = 1024  # leading elements that tell most tensors apart


class BinLayout:
    def __init__(self, tensors: Iterable[Tensor]) -> None:
        self.offsets: dict[Tensor, int] = {}
        self.distinct: list[Tensor] = []
        self.size = 0
        for tensor, twin in first_with_same_bytes(tensors).items():
            self.offsets[tensor] = self._append(tensor) if twin is tensor else self.offsets[twin]

    def _append(self, tensor: Tensor) -> int:
        # The runtime uses constants where they lie in the mapped file, so each is aligned to its elements.
        offset = self.size + (-self.size % tensor.dtype.nbytes(1) if tensor.size else 0)
        self.size = offset + tensor.nbytes
        self.distinct.append(tensor)
        return offset


def first_with_same_bytes(tensors: Iterable[Tensor]) -> dict[Tensor, Tensor]:
    """A costly tensor stands alone: whoever makes such tensors compares their sources instead."""
    twins: dict[Tensor, Tensor] = {}
    first_by_sample: dict[tuple[int, int], Tensor | None] = {}
    by_bytes: dict[bytes, Tensor] = {}
    by_digest: dict[bytes, Tensor] = {}
    for tensor in tensors:
        if tensor in twins:
            continue
        twins[tensor] = tensor
        if tensor.is_costly:
            continue
        if tensor.nbytes <= FEW_BYTES:
            twins[tensor] = by_bytes.setdefault(tensor.tobytes(), tensor)
            continue
        sample = (tensor.nbytes, zlib.crc32(tensor.stored(0, min(tensor.size, _SAMPLE))))
        if (look_alike := first_by_sample.setdefault(sample, tensor)) is not tensor:  # only those are hashed in full
            if look_alike is not None:
                by_digest.setdefault(_digest(look_alike), look_alike)
                first_by_sample[sample] = None
            twins[tensor] = by_digest.setdefault(_digest(tensor), tensor)
    return twins


def _digest(tensor: Tensor) -> bytes:
    import hashlib

    digest = hashlib.sha256()
    for chunk in tensor.chunks():
        digest.update(chunk)
    return digest.digest()
