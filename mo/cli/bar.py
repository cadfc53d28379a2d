"""A progress bar that appears only once the work has taken a while."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE, _REDRAW = 0.6, 0.2  # seconds
_FORM = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"


@contextmanager
def progress_bar(at_once: bool = False) -> Iterator[Callable[[str, float], None]]:
    """Gives the function to tell the stage, and the share that is done."""
    latest, finished = ("", 0.0), threading.Event()

    def show(stage: str, done: float) -> None:
        nonlocal latest
        latest = stage, done

    def draw() -> None:
        if at_once or not finished.wait(_PATIENCE):
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its own lock is a system semaphore, for bars in many processes
            with tqdm(total=1, leave=at_once, bar_format=_FORM, dynamic_ncols=True) as bar:
                while True:
                    is_last = finished.wait(_REDRAW)
                    stage, bar.n = latest
                    bar.set_description_str(stage)
                    if is_last:
                        return

    thread = threading.Thread(target=draw)
    thread.start()
    try:
        yield show
    finally:
        finished.set()
        thread.join()
