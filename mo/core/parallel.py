"""Shares work on weights between threads. It is mostly NumPy and system calls, which release the interpreter's lock."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

_BUDGET = 24 << 20  # bytes that all threads hold together, on any number of cores
_THREADS_PAY_FROM_BYTES = 8 << 20


class Piece(NamedTuple):
    run: Callable[[], object]
    reads: int  # bytes, as a measure of the work
    holds: int  # bytes in memory at once


def run_pieces(pieces: Sequence[Piece], meanwhile: Callable[[], object] = lambda: None) -> None:
    """The calling thread does `meanwhile`, and then helps. An error or a signal cancels the pieces not yet begun."""
    pending = list(reversed(pieces))
    errors: list[Exception] = []

    def work() -> None:
        while True:
            try:
                piece = pending.pop()
            except IndexError:
                return
            piece.run()

    def help_out() -> None:
        try:
            work()
        except Exception as error:
            errors.append(error)
            pending.clear()

    helpers = [threading.Thread(target=help_out) for _ in range(thread_count(pieces) - 1)]
    try:
        for helper in helpers:
            helper.start()
        meanwhile()
        work()
    finally:
        pending.clear()
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
    if errors:
        raise errors[0]


def thread_count(pieces: Sequence[Piece]) -> int:
    """A thread's allocator keeps what its largest piece took, so the budget must hold that many of the largest."""
    if sum(piece.reads for piece in pieces) < _THREADS_PAY_FROM_BYTES:
        return 1
    held = sorted((piece.holds for piece in pieces), reverse=True)[: _cores()]
    return max(count for count in range(1, len(held) + 1) if count <= 2 or sum(held[:count]) <= _BUDGET)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
