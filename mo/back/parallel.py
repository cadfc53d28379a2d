"""Shares work on weights between threads. It is mostly NumPy and system calls, which release the interpreter's lock."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

Piece = TypeVar("Piece")

_THREADS = 2
_THREADS_PAY_FROM_BYTES = 8 << 20


def for_each(function: Callable[[Piece], object], pieces: Iterable[Piece], *, nbytes: int) -> None:
    """Call `function` on pieces that hold `nbytes` in all. An error or a signal cancels those not yet begun."""
    if nbytes < _THREADS_PAY_FROM_BYTES:
        for piece in pieces:
            function(piece)
        return
    from concurrent.futures import ThreadPoolExecutor  # brings in `logging`, which a small conversion can do without

    pool = ThreadPoolExecutor(_THREADS)
    try:
        list(pool.map(function, pieces))
    finally:
        pool.shutdown(cancel_futures=True)
