"""Everything that a conversion can tell its user: errors, warnings and where they arose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple


class Origin(NamedTuple):
    """The ONNX node that something came from. `path` lists the calls and bodies around it."""

    name: str
    op: str
    opset: int = 0
    path: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    @property
    def full_name(self) -> str:
        return "/".join((*self.path, self.name)) if self.path else self.name

    def __str__(self) -> str:
        return f"'{self.full_name}' ({self.op})"


class Note(NamedTuple):
    """A warning, or a plain notice, about a conversion that succeeds."""

    level: str
    message: str
    origin: Origin | None = None

    def __str__(self) -> str:
        return f"Node {self.origin}: {self.message}" if self.origin else self.message


class ConversionError(Exception):
    """A conversion that failed. `problems` holds each separate cause."""

    kind: ClassVar[str] = "conversion"
    nodes_shown: ClassVar[int] = 20  # of those that share one cause

    def __init__(self, message: str, remedy: str = "", *, origin: Origin | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        self.origin = origin
        self.operands = ""
        self._causes: tuple[ConversionError, ...] = ()

    @property
    def problems(self) -> tuple[ConversionError, ...]:
        return self._causes or (self,)

    def locate(self, origin: Origin | None, operands: Iterable[object] = ()) -> ConversionError:
        """Name the node at fault, unless a more exact one is named already."""
        if self.origin is None and not self._causes:
            self.origin = origin
            self.operands = _listing([str(operand) for operand in operands], most=8)
        return self

    def __str__(self) -> str:
        alike: dict[tuple[str, str], list[ConversionError]] = {}
        for problem in self.problems:
            alike.setdefault((problem.message, problem.remedy), []).append(problem)
        return "\n".join(_describe(group) for group in alike.values())


class UsageError(ConversionError):
    """An option that is malformed, or does not fit the model."""

    kind = "usage"


class InvalidModelError(ConversionError):
    """A file that is no ONNX model, or a model that breaks ONNX's rules."""

    kind = "invalid_model"


class UnsupportedError(ConversionError):
    """A valid model that cannot be converted exactly."""

    kind = "unsupported"


class OutputError(ConversionError):
    """The result could not be written."""

    kind = "output"


class InternalError(ConversionError):
    """A fault in the converter or in an extension."""

    kind = "internal"


def combined(errors: Sequence[ConversionError]) -> ConversionError:
    """One error, of the first one's kind, that reports them all."""
    problems = tuple(problem for error in errors for problem in error.problems)
    if len(problems) == 1:
        return problems[0]
    result = type(problems[0])(f"{len(problems)} problems")
    result._causes = problems
    return result


def as_conversion_error(error: Exception) -> ConversionError:
    """An unexpected exception as an internal error; the traceback stays in `__cause__`."""
    if isinstance(error, ConversionError):
        return error
    result = InternalError(
        f"Internal error: {type(error).__name__}: {error}",
        "Check the model with onnx.checker; if it is valid, report this with the output of --log_level DEBUG",
    )
    result.__cause__ = error
    return result


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A remedy that offers the closest names, or an empty string."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in candidates}
    close = get_close_matches(word.lower(), spellings, n=3, cutoff=0.7)
    return f"Did you mean {' or '.join(repr(spellings[match]) for match in close)}?" if close else ""


def _listing(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _describe(alike: Sequence[ConversionError]) -> str:
    first = alike[0]
    nodes = list(dict.fromkeys(str(problem.origin) for problem in alike if problem.origin))
    place = ""
    if len(nodes) > 1:
        place = f"At nodes {_listing(nodes, first.nodes_shown)}"
    elif nodes:
        place = f"At node {nodes[0]}" + (f" with operands {first.operands}" if first.operands else "")
    sentences = filter(None, (first.message, place, first.remedy))
    return " ".join(text if text.endswith((".", "?")) else f"{text}." for text in sentences)


@contextmanager
def as_conversion_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise as_conversion_error(error)  # noqa: B904
