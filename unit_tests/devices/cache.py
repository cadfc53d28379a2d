"""Installs things once into the cache, safely against interruption and concurrent runs."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


class Unavailable(Exception):
    """A toolchain cannot be set up on this machine. The message says what is missing."""


def cache_folder() -> Path:
    return Path(os.environ.get("MO_CACHE") or "~/.cache/mo").expanduser().resolve() / "devices"


@contextmanager
def locked(name: str) -> Iterator[None]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with open(cache_folder() / f"{name}.lock", "w") as lock:
        # An installer that outlives a killed parent keeps the lock until it stops writing.
        os.set_inheritable(lock.fileno(), True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `install` creates unless it has done so completely before."""
    folder = cache_folder() / name
    # Environments record their own path, so they are marked complete rather than renamed into place.
    complete = folder / ".complete"
    if complete.exists():
        return folder
    with locked(name):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            complete.touch()
    return folder


def run_installer(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    try:
        result = subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            close_fds=False,
            encoding="utf-8",
            errors="replace",
        )
    except FileNotFoundError:
        raise Unavailable(f"{command[0]} is not installed") from None
    if result.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed:\n{result.stdout[-1000:]}")
