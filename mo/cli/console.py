"""What the command line prints, in the forms that scripts written for Model Optimizer look for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from mo.core.errors import ConversionError, Note
from mo.core.options import Options

if TYPE_CHECKING:
    from mo.core.context import Context


class Console:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._is_mid_line = False

    def options(self) -> None:
        if not self._options.silent:
            for name, value in self._options.changed().items():
                self._say("[ INFO ] ", f"Option {name}: {value}", sys.stdout)

    def progress(self, stage: str, done: float) -> None:
        """Only a terminal's line is redrawn."""
        if self._options.progress or self._options.stream_output:
            redraws = sys.stdout.isatty() and not self._options.stream_output
            line = f"Progress: [{'.' * round(20 * done):20}] {100 * done:6.2f}% done, {stage}"
            print(f"\r{line:70}" if redraws else line, end="" if redraws else "\n", flush=True)
            self._is_mid_line = redraws

    def notes(self, notes: Iterable[Note]) -> None:
        for note in notes if self._options.log_level != "CRITICAL" else ():
            if note.level == "warning":
                self._say("[ WARNING ]  ", str(note), sys.stderr)
            else:
                self._say("[ INFO ] ", str(note), sys.stdout)

    def details(self, context: Context) -> None:
        if self._options.log_level in ("INFO", "DEBUG"):
            for stage, seconds in context.seconds.items():
                self._say("[ INFO ] ", f"Stage {stage}: {seconds:.3f} s", sys.stdout)
            for rule, count in context.applied_rules.most_common():
                self._say("[ INFO ] ", f"Rule {rule}: {count} applied", sys.stdout)

    def cost(self, seconds: float) -> None:
        if self._options.silent:
            return
        self.success(f"Total execution time: {seconds:.2f} seconds. ")
        if sys.platform != "win32":
            import resource

            unit = 1 if sys.platform == "darwin" else 1024
            self.success(f"Memory consumed: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit >> 20} MB. ")

    def success(self, message: str) -> None:
        self._say("[ SUCCESS ] ", message, sys.stdout)

    def error(self, error: ConversionError) -> None:
        if self._options.log_level == "DEBUG":
            import traceback

            for problem in error.problems:
                traceback.print_exception(problem)
        self._say("[ ERROR ]  ", str(error), sys.stderr)

    def _say(self, prefix: str, message: str, stream: TextIO) -> None:
        if self._is_mid_line:
            print(flush=True)
            self._is_mid_line = False
        encoding = stream.encoding or "utf-8"
        for line in message.split("\n"):
            # Names come from the model: their control characters must not reach the terminal.
            shown = "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
            print(prefix + shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
