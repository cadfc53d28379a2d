"""What the command line prints, in the forms that scripts written for Model Optimizer look for."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from mo.core.errors import ConversionError, Note
from mo.options.conversion import Options

if TYPE_CHECKING:
    from mo.graph.context import Context


class Console:
    def __init__(self, options: Options) -> None:
        self._options = options

    def options(self) -> None:
        if not self._options.silent:
            for name, value in self._options.changed().items():
                self._say("[ INFO ] ", f"Option {name}: {value}", sys.stdout)

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, float], None]]:
        """A bar on a terminal; elsewhere a line for each step, if that was asked for."""
        options = self._options
        if options.stream_output or (options.progress and not sys.stderr.isatty()):
            yield lambda stage, done: print(
                f"Progress: [{'.' * round(20 * done):20}] {100 * done:6.2f}% done, {stage}", flush=True
            )
        elif sys.stderr and sys.stderr.isatty():
            from mo.cli.bar import progress_bar

            with progress_bar(at_once=options.progress) as show:
                yield show
        else:
            yield lambda stage, done: None

    def lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._say("", line, sys.stdout)

    def check(self, text: str, passed: bool) -> None:
        """The last line of `text` is the verdict."""
        details, _, verdict = text.rpartition("\n")
        self.lines([details] if details else [])
        (self.success if passed else self.failure)(f"{verdict}.")

    def notes(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note.level == "warning":
                self.warning(str(note))
            elif self._options.log_level != "CRITICAL":
                self._say("[ INFO ] ", str(note), sys.stdout)

    def warning(self, message: str) -> None:
        if self._options.log_level != "CRITICAL":
            self._say("[ WARNING ]  ", message, sys.stderr)

    def failure(self, message: str) -> None:
        self._say("[ ERROR ]  ", message, sys.stderr)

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
        self.failure(str(error))

    def _say(self, prefix: str, message: str, stream: TextIO) -> None:
        encoding = stream.encoding or "utf-8"
        for line in message.split("\n"):
            # Names come from the model: their control characters must not reach the terminal.
            shown = "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
            print(prefix + shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
