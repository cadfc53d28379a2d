"""Remembers what a job was made from, so that it is skipped while nothing changes."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import mo
from mo.core.errors import OutputError
from mo.plugins import bundled_package
from mo.report.files import write_reports
from mo.report.record import FORMAT_VERSION, Record
from mo.task.task import Task, identity

_TOKENIZER_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*/*.jinja")


class Stamp:
    """A hidden file beside the IR. It is only a cache: without it, the job runs again."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._path = task.xml.with_name(f".{task.xml.stem}.mo.json")
        self._sources = [*task.reads, *_extension_files(task.options.extensions), *_tokenizer_files(task)]
        self._recipe = repr((mo.__version__, _code_digest(), FORMAT_VERSION, task[:4], self._sources))
        self._files: dict[str, Any] = {}

    def earlier_record(self) -> Record | None:
        """The report of the last run, if this one would do the same."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stamp = json.loads(self._path.read_bytes())
            if stamp["recipe"] == self._recipe and all(_is_as(Path(p), *was) for p, was in stamp["files"].items()):
                return dict(stamp["record"])
        return None

    def begin(self) -> None:
        """Note the sources before they are read, so that a change in the meantime is not missed."""
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            self._files = _states(self._sources)

    def finish(self, record: Record, read: Iterable[Path]) -> None:
        with suppress(OSError, OutputError):
            later = [path for path in read if str(path) not in self._files] + self._task.writes
            if self._files:
                stamp = {"recipe": self._recipe, "files": self._files | _states(later), "record": record}
                write_reports([self._path], stamp)


@cache
def _code_digest() -> str:
    """Of mo itself, since IR that an earlier commit of the same version wrote may have been corrected since."""
    if getattr(sys, "frozen", False):
        return _digest(Path(sys.executable))
    digest = hashlib.sha256()
    pending = [files(mo), files(bundled_package())]
    while pending:
        entry = pending.pop()
        if entry.name.endswith((".py", ".pyc")):
            digest.update(entry.name.encode() + entry.read_bytes())
        elif entry.is_dir() and entry.name != "__pycache__":
            pending += sorted(entry.iterdir(), key=lambda child: child.name)
    return digest.hexdigest()


def _extension_files(extensions: Iterable[object]) -> list[Path]:
    places = [Path(item) for item in extensions if isinstance(item, str) and item]
    return [file for place in places for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]


def _tokenizer_files(task: Task) -> list[Path]:
    """All but models, since the folder is often that of the export, and may be that of the IR."""
    if not task.options.tokenizer:
        return []
    folder, written = Path(task.options.tokenizer), set(map(identity, task.writes))
    found = (path for pattern in _TOKENIZER_FILES for path in sorted(folder.glob(pattern)))
    return [path for path in found if not path.name.startswith(".") and identity(path) not in written]


def _states(paths: Iterable[Path]) -> dict[str, Any]:
    return {str(path): (_status(path), _digest(path)) for path in paths}


def _is_as(path: Path, status: list[int], digest: str) -> bool:
    """A fresh checkout changes every file's times, so those only spare reading it."""
    now = _status(path)
    return now == status or (now[0] == status[0] and _digest(path) == digest)


def _status(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
