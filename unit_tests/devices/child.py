"""A long-lived worker process whose crashes and hangs become answers."""

import json
import os
import subprocess
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Literal

from . import worker
from .toolchains import Toolchain

Stage = Literal["read", "compile", "infer"]
Cause = Literal["error", "crash", "timeout"]

_NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "CI": "true"}


@dataclass(frozen=True)
class Failure:
    """How far a model got, and what stopped it."""

    stage: Stage
    cause: Cause
    message: str

    def __str__(self) -> str:
        return f"{self.cause} at {self.stage}: {self.message}"


class Child:
    def __init__(self, toolchain: Toolchain) -> None:
        self._process = subprocess.Popen(
            [*toolchain.python, toolchain.path_of(Path(worker.__file__).resolve())],
            env={**os.environ, **_NO_TELEMETRY, **toolchain.env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._answers: SimpleQueue[worker.Message | None] = SimpleQueue()
        self._last_printed: deque[str] = deque(maxlen=10)
        self._reader = Thread(target=self._read_output, daemon=True)
        self._reader.start()
        Thread(target=self._report_exit, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: worker.Message, seconds: float) -> Any:
        """The worker's result, or a `Failure`. A crash or a timeout leaves the child stopped."""
        deadline = time.monotonic() + seconds
        stage: Stage = "read"
        self._last_printed.clear()
        # A large request to a stuck worker blocks, which must not hold up the deadline.
        Thread(target=self._write, args=(request,), daemon=True).start()
        try:
            while answer := self._answers.get(timeout=max(0, deadline - time.monotonic())):
                if "result" in answer:
                    return answer["result"]
                if "error" in answer:
                    return Failure(stage, "error", answer["error"])
                stage = answer["stage"]
        except Empty:
            self.stop()
            return Failure(stage, "timeout", f"no answer in {seconds:g} s")
        except BaseException:
            self.stop()  # or the next request would get this one's answer
            raise
        self.stop()
        printed = "\n".join(self._last_printed.copy())
        return Failure(stage, "crash", f"exit status {self._process.returncode}\n{printed}".strip())

    def stop(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _write(self, request: worker.Message) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError, ValueError):  # the worker is gone, which `ask` reports
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def _read_output(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in output:
                text = line.decode(errors="replace").strip()
                if text.startswith(worker.MARK) and line.endswith(b"\n"):
                    self._answers.put(json.loads(text.removeprefix(worker.MARK)))
                elif text:
                    self._last_printed.append(text[:500])

    def _report_exit(self) -> None:
        self._process.wait()
        # Wine's services inherit the pipe, so its end may come long after the worker's.
        self._reader.join(timeout=1)
        self._answers.put(None)
