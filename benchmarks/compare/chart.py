"""A report as an SVG chart: a panel for each measure, with a pair of bars for each model."""

from collections.abc import Iterator, Sequence
from html import escape

from .figures import LATENCY_MS, LAYERS, PEAK_MB, SECONDS, Comparison, Measure, Report, mean_ratio

_MO_COLOR, _OVC_COLOR, _INK, _FAINT_INK, _STRIPE = "#0b62c4", "#b4bac2", "#1f2328", "#59636e", "#f4f6f8"
_MARGIN, _NAMES_WIDTH, _PANEL_WIDTH, _LONGEST_BAR = 16, 150, 200, 135
_HEADER_HEIGHT, _ROW_HEIGHT, _BAR_HEIGHT, _FOOTER_HEIGHT = 92, 32, 12, 48


def svg(report: Report) -> str:
    measures = [SECONDS, PEAK_MB, LAYERS, *([LATENCY_MS] if report.has_latency else [])]
    comparisons = sorted(report.comparisons, key=lambda each: -each.model_mb)
    width = 2 * _MARGIN + _NAMES_WIDTH + len(measures) * _PANEL_WIDTH
    bottom = _row_top(len(comparisons))
    height = bottom + _FOOTER_HEIGHT
    parts = [_box(0, 0, width, height, "#fff"), *_heading(width), *_rows(comparisons, width)]
    for column, measure in enumerate(measures):
        parts += _panel(comparisons, measure, _MARGIN + _NAMES_WIDTH + column * _PANEL_WIDTH)
    notes = ("Means are geometric, on the models that both convert correctly.", f"{report.conditions}.")
    parts += [_text(_MARGIN, bottom + 20 + 15 * i, note, 11, _FAINT_INK) for i, note in enumerate(notes)]
    root = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif">'
    )
    return "\n".join([root, *parts, "</svg>\n"])


def _heading(width: int) -> Iterator[str]:
    yield _text(_MARGIN, 30, "mo beside ovc on real models (shorter is better)", 16, weight="bold")
    for left, tool, color in ((width - 130, "mo", _MO_COLOR), (width - 70, "ovc", _OVC_COLOR)):
        yield _box(left, 19, _BAR_HEIGHT, _BAR_HEIGHT, color)
        yield _text(left + 17, 30, tool, 13)


def _rows(comparisons: Sequence[Comparison], width: int) -> Iterator[str]:
    for row, comparison in enumerate(comparisons):
        if row % 2 == 0:
            yield _box(_MARGIN, _row_top(row), width - 2 * _MARGIN, _ROW_HEIGHT, _STRIPE)
        yield _text(_MARGIN + 6, _row_top(row) + 20, comparison.model, 12)


def _panel(comparisons: Sequence[Comparison], measure: Measure, left: int) -> Iterator[str]:
    yield _text(left, _HEADER_HEIGHT - 28, measure.title, 13, weight="bold")
    if mean := mean_ratio(comparisons, measure):
        yield _text(left, _HEADER_HEIGHT - 11, f"mean: {_verdict(mean)}", 12, _FAINT_INK)
    shown = [figures for each in comparisons for figures in (each.mo, each.ovc) if not figures.problem]
    largest = max((measure.of(figures) or 0 for figures in shown), default=0)
    for row, comparison in enumerate(comparisons):
        for slot, (figures, color) in enumerate(((comparison.mo, _MO_COLOR), (comparison.ovc, _OVC_COLOR))):
            top = _row_top(row) + 4 + slot * _BAR_HEIGHT
            value = None if figures.problem else measure.of(figures)
            length = max(1, _LONGEST_BAR * value / largest) if value else 0
            label = "failed" if figures.problem else measure.text(figures)
            yield _box(left, top, length, _BAR_HEIGHT - 1, color)
            yield _text(left + length + 4, top + 9, label, 10, _FAINT_INK if slot else _MO_COLOR)


def _verdict(ratio: float) -> str:
    if round(ratio, 2) == 1:
        return "equal"
    return f"mo {ratio:.2f}x better" if ratio > 1 else f"mo {1 / ratio:.2f}x worse"


def _row_top(row: int) -> int:
    return _HEADER_HEIGHT + row * _ROW_HEIGHT


def _box(x: float, y: float, width: float, height: float, color: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:.1f}" height="{height:g}" fill="{color}"/>'


def _text(x: float, y: float, text: str, size: int, color: str = _INK, weight: str = "normal") -> str:
    style = f'font-size="{size}" font-weight="{weight}" fill="{color}"'
    return f'<text x="{x:.1f}" y="{y:g}" {style}>{escape(text)}</text>'
