"""Replaces a set of files together, or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from mo.core.errors import OutputError


def write_together(writers: Mapping[Path, Callable[[IO[bytes]], None]]) -> None:
    """Write each file beside its target, then swap them all in. A failure leaves the earlier files whole.

    The first file is the one that readers open. It is away while the others change, so that even a killed
    process never leaves it beside another run's files.
    """
    token = os.urandom(4).hex()
    fresh = {path: path.with_name(f".{token}-{n}.new") for n, path in enumerate(writers)}
    earlier = {path: temporary.with_suffix(".old") for path, temporary in fresh.items()}
    path, swapping, done = next(iter(writers)), False, False
    try:
        for path, write in writers.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise IsADirectoryError(0, "It is a directory")
            with fresh[path].open("xb") as file:
                write(file)
        swapping = True
        for path in filter(os.path.lexists, writers):
            path.replace(earlier[path])
        for path in reversed(fresh):
            fresh[path].replace(path)
        done = True
    except OSError as error:
        reason = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(
            f"Cannot write '{path}': {reason}", "Choose another folder, or make room in this one"
        ) from error
    finally:
        if swapping and not done:
            _restore(fresh, earlier)
        for temporary in (*fresh.values(), *earlier.values()):
            with contextlib.suppress(OSError):
                temporary.unlink()


def _restore(fresh: Mapping[Path, Path], earlier: Mapping[Path, Path]) -> None:
    for path, temporary in fresh.items():
        if not temporary.exists():
            path.unlink()
    for path in reversed(list(earlier)):
        if os.path.lexists(earlier[path]):
            earlier[path].replace(path)
