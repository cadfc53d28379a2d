"""Runs long work in a child process, which tells its progress through a file."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from mo.core.errors import ConversionError, UnsupportedError
from mo.pipeline import Progress
from mo.verification import child

Result = TypeVar("Result")

_POLL = 0.25  # seconds


def run_in_child(
    work: Callable[[Progress], Result], folder: Path, progress: Progress, failure: str, remedy: str
) -> Result:
    """`work` is pickled. `failure` and `remedy` frame any error that is not a ConversionError already."""
    log, finished = folder / "progress", threading.Event()
    log.touch()

    def relay() -> None:
        with log.open(encoding="utf-8") as lines, suppress(OSError):  # a closed console is the caller's to report
            is_last, rest = False, ""
            while not is_last:
                is_last = finished.wait(_POLL)
                *whole, rest = (rest + lines.read()).split("\n")
                for stage, done in map(str.split, whole):
                    progress(stage, float(done))

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        result: Result | ConversionError = child.call(partial(_serve, work, log), None)
    except child.ChildError as error:
        raise UnsupportedError(f"{failure}: {error}", remedy) from None
    finally:
        finished.set()
        thread.join()
    if isinstance(result, ConversionError):
        raise result
    return result


def _serve(work: Callable[[Progress], Result], log: Path) -> Result | ConversionError:
    told = None

    def tell(stage: str, done: float) -> None:
        nonlocal told
        if told != (told := (stage, round(done * 25))):
            print(stage, done, file=file, flush=True)

    with log.open("a", encoding="utf-8") as file:
        try:
            return work(tell)
        except ConversionError as error:
            return error
