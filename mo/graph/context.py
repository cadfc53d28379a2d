"""What one conversion knows and learns, apart from its graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Protocol

from mo.core.errors import Note, Origin, UnsupportedError
from mo.core.size_limits import SizeLimits
from mo.options.conversion import Options
from mo.targets.target import find_target


class Guess(Protocol):
    """Something about a weight's values that a pass has assumed, so that the weight is read only once."""

    nbytes: int

    def confirm(self) -> None:
        """Read what has not been read yet, and raise WrongGuess unless it holds."""


class WrongGuess(Exception):
    """The model must be converted again, without guessing."""


class Context:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.target = find_target(options.target_runtime, options.target_device)
        self.static_shapes = options.static_shape or self.target.static_shapes
        self.stores_fp16 = options.compress_to_fp16 or self.target.fp16_weights
        self.seconds: dict[str, float] = {}
        self.may_guess = False  # that weights lie in the usual range, which shows when they are written
        self.forget()

    def forget(self) -> None:
        """All that was learnt, so that the conversion can start over."""
        self.compression: dict[str, dict[str, int]] = {}  # how many weights were stored in each way, or kept
        self.runtime_options: dict[str, str] = {}  # settings that the IR asks of the runtime
        self.guesses: list[Guess] = []
        self.size_limits: dict[Hashable, SizeLimits] = {}  # by graph, once its shapes are final
        self.notes: dict[Note, None] = {}  # an ordered set, as a loop's body may be lowered twice
        self.source_ops: Counter[str] = Counter()
        self.producers: dict[str, str] = {}  # the ONNX node of each tensor, by name
        self.applied_rules: Counter[str] = Counter()

    def inform(self, message: str) -> None:
        self.notes[Note("info", message)] = None

    def warn(self, message: str, origin: Origin | None = None) -> None:
        self.notes[Note("warning", message, origin)] = None

    def refuse_inexact(self, message: str, origin: Origin | None, remedy: str = "") -> None:
        """No IR is right for every input: a refusal, or with --allow_inexact a warning."""
        if not self.options.allow_inexact:
            accept = "onvert with --allow_inexact to accept this"
            raise UnsupportedError(message, f"{remedy}, or c{accept}" if remedy else f"C{accept}", origin=origin)
        self.warn(message, origin)
