"""A lock between processes. The system frees it when its holder dies."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for the lock. The file at `path` exists only while it is held."""
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _wait_for(descriptor)
            if _is_at(descriptor, path):  # else the last holder has removed the file that we waited for
                try:
                    yield
                finally:
                    _remove(path)
                return
        finally:
            os.close(descriptor)
            if sys.platform == "win32":  # which removes only a file that nobody has open
                _remove(path)


def _wait_for(descriptor: int) -> None:
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                return msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
            import fcntl

            return fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno != errno.EDEADLK:  # Windows gives up every ten seconds
                return None  # a file system without locks can still be written to


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
