"""Replaces a set of files together, or not at all."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TypeAlias

from mo.back.write.lock import locked
from mo.core.errors import OutputError

Writer: TypeAlias = Callable[[IO[bytes]], None]
OverlappingWriter: TypeAlias = Callable[[IO[bytes], Callable[[], None]], None]


def write_together(writers: Mapping[Path, Writer], slow: tuple[Path, OverlappingWriter] | None = None) -> None:
    """Write each file beside its target, then swap them all in. A failure leaves the earlier files whole.

    The first file is the one that readers open. It is away while the others change, so that even a killed
    process never leaves it beside another run's files. Writers of the same files take turns.
    The writer of the `slow` file is also given a function that writes the others, to call while it is under way.
    """
    paths = [*writers, *(slow[:1] if slow else ())]
    path = paths[0]

    def write_others() -> None:
        nonlocal path
        for path, write in writers.items():
            write(files[path])
            files[path].close()
        path = paths[-1]

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as locks:
            for lock in sorted({_hidden(path.with_suffix(""), "lock") for path in paths}):  # models may share a file
                locks.enter_context(locked(lock))
            _settle(paths)
            try:
                with ExitStack() as opened:
                    files = {path: opened.enter_context(_hidden(path, "new").open("xb")) for path in reversed(paths)}
                    for path in paths:
                        if path.is_dir():
                            raise IsADirectoryError(0, "It is a directory")
                    if slow:
                        slow[1](files[path], write_others)
                    else:
                        write_others()
                for path in filter(os.path.lexists, paths):
                    path.replace(_hidden(path, "old"))
                for path in reversed(paths):
                    _hidden(path, "new").replace(path)
            finally:
                with suppress(OSError):
                    _settle(paths)
    except OSError as error:
        reason = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(
            f"Cannot write '{path}': {reason}", "Choose another folder, or make room in this one"
        ) from error


def _settle(paths: Sequence[Path]) -> None:
    """Undo a swap that did not finish, be it ours or a killed process's, and remove the hidden files."""
    if _hidden(paths[0], "new").exists():  # the last to be made, and the last to move in
        for path in reversed(paths):
            if not _hidden(path, "new").exists() and os.path.lexists(path):
                path.replace(_hidden(path, "new"))
            if os.path.lexists(earlier := _hidden(path, "old")):
                earlier.replace(path)
    for path in paths:
        for role in ("new", "old"):
            _hidden(path, role).unlink(missing_ok=True)


def _hidden(path: Path, role: str) -> Path:
    """The same name in each run, so that the next finds it, and short, as the target's may be the longest allowed."""
    return path.with_name(f".mo-{zlib.crc32(os.fsencode(path.name.casefold())):08x}.{role}")
