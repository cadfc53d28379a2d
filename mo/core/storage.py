"""Where a model's bytes stay until they are written out."""

from __future__ import annotations

import os
import threading
import weakref
from io import FileIO
from pathlib import Path

from mo.core.errors import InvalidModelError


class MemoryStorage:
    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self.size = len(data)

    def read(self, offset: int, size: int) -> memoryview:
        return self._data[offset : offset + size]

    def read_strips(self, offsets: range, size: int) -> bytes:
        return b"".join([self._data[offset : offset + size] for offset in offsets])


class FileStorage:
    """A file that is read in ranges. It is not mapped, because touched pages would count as our memory.

    One that is kept open stays readable if it is deleted or replaced; the others spare file descriptors.
    """

    def __init__(self, path: Path, keep_open: bool = True) -> None:
        self.path = path.absolute()
        self._lock, self._strips_lock = threading.Lock(), threading.Lock()
        self._file = FileIO(path) if keep_open else None
        self._readers, self._is_released = 0, False
        if self._file:
            weakref.finalize(self, self._file.close)
        self._status = os.fstat(self._file.fileno()) if self._file else path.stat()
        self.size = self._status.st_size

    def is_at(self, path: Path) -> bool:
        return path.exists() and os.path.samestat(self._status, path.stat())

    def release(self) -> None:
        """Stop keeping it open, for Windows cannot delete an open file. A later read opens it again."""
        with self._lock:
            self._is_released = True
            if self._file and not self._readers:
                self._file.close()
                self._file = None

    def read(self, offset: int, size: int) -> memoryview:
        file = self._open()
        try:
            data = self._read_at(file, offset, size)
            while len(data) < size and (more := self._read_at(file, offset + len(data), size - len(data))):
                data += more
            self._check(file)
        finally:
            self._close(file)
        return memoryview(data)

    def read_strips(self, offsets: range, size: int) -> bytes:
        """`size` bytes from each offset. Threads take turns, as so many short calls would fight for the interpreter."""
        file = self._open()
        try:
            with self._strips_lock:
                strips = [self._read_at(file, offset, size) for offset in offsets]
            self._check(file)
        finally:
            self._close(file)
        return b"".join([strip if len(strip) == size else self.read(at, size) for at, strip in zip(offsets, strips)])

    def _open(self) -> FileIO:
        """Other threads may move its position."""
        with self._lock:
            try:
                file = self._file or FileIO(self.path)
            except OSError as error:
                raise self._changed() from error
            self._readers += 1
        return file

    def _check(self, file: FileIO) -> None:
        now = os.fstat(file.fileno())
        if (now.st_size, now.st_mtime_ns) != (self.size, self._status.st_mtime_ns):
            raise self._changed()

    def _close(self, file: FileIO) -> None:
        with self._lock:
            self._readers -= 1
            if file is not self._file:
                file.close()
        if self._is_released:
            self.release()

    def _read_at(self, file: FileIO, offset: int, size: int) -> bytes:
        if hasattr(os, "pread"):  # threads need not take turns; Windows lacks it
            return os.pread(file.fileno(), size, offset)
        with self._lock:
            file.seek(offset)
            return file.read(size)

    def _changed(self) -> InvalidModelError:
        return InvalidModelError(
            f"'{self.path}' changed or went away while its weights were still needed",
            "Leave the model's files as they are until the IR is saved",
        )


Storage = MemoryStorage | FileStorage
