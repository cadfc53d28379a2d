"""A second thread, for work that is mostly NumPy and system calls, which run without the interpreter's lock."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
SHARED_FROM_BYTES = 8 << 20  # of weights; with fewer, a second thread gains nothing


def for_each(function: Callable[[Item], object], items: Iterable[Item], *, shared: bool) -> None:
    """Call `function` on each item; if `shared`, two at a time. An error or a signal ends both threads."""
    pending: deque[Item] = deque(items)
    errors: list[BaseException] = []

    def work() -> None:
        try:
            while True:
                try:
                    item = pending.popleft()
                except IndexError:
                    return
                function(item)
        except BaseException as error:
            errors.append(error)
            pending.clear()

    helper = threading.Thread(target=work)
    try:
        if shared:
            with suppress(RuntimeError):  # the system allows no more threads
                helper.start()
        work()
    finally:
        pending.clear()
        if helper.is_alive():
            helper.join()
    if errors:
        raise errors[0]
