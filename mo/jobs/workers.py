"""Executors for jobs: local processes, or a Dask cluster."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from mo.core.errors import UsageError
from mo.startup import tune_process

_CONNECT_SECONDS = 10


class Processes(Executor):
    """A crash breaks a whole process pool, with all that it has queued. So each worker is a pool by itself."""

    def __init__(self, workers: int | None = None) -> None:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._threads = ThreadPoolExecutor(workers or usable)
        self._pools: dict[int, tuple[ProcessPoolExecutor, int]] = {}  # by thread, with the worker's process id

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._threads.submit(self._call, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        for pool, _ in list(self._pools.values()):
            pool.shutdown(wait)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for _pool, process in list(self._pools.values()):
                with suppress(OSError):
                    os.kill(process, signal.SIGTERM)
        self.shutdown()

    def _call(self, function: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        if thread not in self._pools:
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
            self._pools[thread] = pool, pool.submit(os.getpid).result()
        try:
            return self._pools[thread][0].submit(_then_collect, function).result()
        except BrokenProcessPool:
            self._pools.pop(thread)[0].shutdown()
            raise


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise UsageError(
            "--scheduler needs Dask", "Install the extra 'dask', or run: pip install distributed"
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at '{address}': {error}", "Give it as tcp://HOST:PORT") from error
    with client:
        yield client.get_executor(pure=False)


def _start_worker() -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, and so removes partial files
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _then_collect(function: Callable[[], Any]) -> Any:
    try:
        return function()
    finally:
        gc.collect()
