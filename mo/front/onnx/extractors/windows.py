"""The geometry of a sliding window, which convolutions and pools share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.graph.node import Value

AutoPad = Literal["NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"]
MAX_SPATIAL_AXES = 3
SPATIAL_LIMIT = f"at most {MAX_SPATIAL_AXES} spatial axes"


class Window(NamedTuple):
    """One entry for each spatial axis. `auto_pad` is explicit unless the padding depends on the data's size."""

    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    pads_begin: list[int]
    pads_end: list[int]
    auto_pad: str = "explicit"

    @property
    def extents(self) -> list[int]:
        return [(width - 1) * dilation + 1 for width, dilation in zip(self.kernel, self.dilations)]

    @property
    def is_dilated(self) -> bool:
        return self.extents != self.kernel

    def attrs(self, *, without: Sequence[str]) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name not in without}

    def padded_by(self, totals: Sequence[int], auto_pad: str) -> Window:
        """Splits each total in two. An odd element goes to the end for SAME_UPPER, and else to the start."""
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        before, after = (less, more) if auto_pad == "SAME_UPPER" else (more, less)
        return self._replace(pads_begin=before, pads_end=after)

    def rounded_up(self) -> Window:
        """`ceil_mode` as padding: enough for a last partial window, but not for one that starts past the data."""
        ends = zip(self.pads_end, self.strides, self.extents)
        return self._replace(pads_end=[min(after + stride - 1, extent - 1) for after, stride, extent in ends])


def per_axis(name: str, given: Sequence[int] | None, length: int, least: int) -> list[int]:
    """A list attribute, checked. `least` is also its default."""
    if not given:
        return [least] * length
    if len(given) != length or min(given) < least:
        raise InvalidModelError(f"'{name}' is {list(given)}, but must have {length} entries of at least {least}")
    return list(given)


def explicit_window(
    kernel: Sequence[int], strides: list[int] | None, dilations: list[int] | None, pads: list[int] | None
) -> Window:
    axes = len(kernel)
    pads = per_axis("pads", pads, 2 * axes, 0)
    return Window(
        per_axis("kernel_shape", kernel, axes, 1),
        per_axis("strides", strides, axes, 1),
        per_axis("dilations", dilations, axes, 1),
        pads[:axes],
        pads[axes:],
    )


def window_over(
    x: Value,
    kernel: Sequence[int],
    strides: list[int] | None,
    dilations: list[int] | None,
    pads: list[int] | None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> Window:
    """The window that a node's attributes describe."""
    if not kernel or len(kernel) != x.rank - 2:
        raise InvalidModelError(f"A kernel of {len(kernel)} axes does not fit data of rank {x.rank}")
    if len(kernel) > MAX_SPATIAL_AXES:
        raise UnsupportedError(f"IR slides a window over {SPATIAL_LIMIT}, not {len(kernel)}")
    if auto_pad not in ("NOTSET", "") and any(pads or ()):
        raise InvalidModelError(f"Both 'pads' and auto_pad={auto_pad} are given", "Remove one of them")
    window = explicit_window(kernel, strides, dilations, pads)
    if not auto_pad.startswith("SAME"):
        return window.rounded_up() if ceil_mode else window
    if max(window.strides) > 1:
        return window._replace(auto_pad=auto_pad.lower())
    return window.padded_by([extent - 1 for extent in window.extents], auto_pad)


def spatial_axes(x: Value) -> list[int]:
    return list(range(2, x.rank))
