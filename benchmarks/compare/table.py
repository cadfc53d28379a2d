"""A report as Markdown."""

from collections.abc import Sequence

from .figures import (
    BIN_MB,
    ERROR,
    LARGE_MB,
    LATENCY_MS,
    LAYERS,
    PEAK_MB,
    SECONDS,
    Comparison,
    Measure,
    Report,
    mean_ratio,
)


def markdown(report: Report) -> str:
    costs = [SECONDS, PEAK_MB, LAYERS, BIN_MB, *([LATENCY_MS] if report.has_latency else [])]
    measures = [ERROR, *costs]
    rows = [["Model", "ONNX, MB", *(measure.title for measure in measures)]]
    for each in report.comparisons:
        pairs = (f"{measure.text(each.mo)} / {measure.text(each.ovc)}" for measure in measures)
        rows.append([each.model, f"{each.model_mb:.1f}", *pairs])

    both_right = [each for each in report.comparisons if not (each.mo.problem or each.ovc.problem)]
    large = [each for each in both_right if each.model_mb > LARGE_MB]
    if both_right:
        rows.append(_means(f"Mean of {len(both_right)}", both_right, costs))
    if large:
        rows.append(_means(f"Mean of {len(large)} over {LARGE_MB} MB", large, costs))

    key = (
        "Cells are mo / ovc. Means are geometric, of ovc over mo (above 1, mo is better), "
        "on the models that both convert correctly."
    )
    paragraphs = [f"{report.conditions}.", _grid(rows), key, _problems(report)]
    return "\n\n".join(filter(None, paragraphs))


def _means(label: str, comparisons: Sequence[Comparison], costs: Sequence[Measure]) -> list[str]:
    means = (mean_ratio(comparisons, measure) for measure in costs)
    return [f"**{label}**", "", "", *(f"**{mean:.2f}x**" if mean else "-" for mean in means)]


def _grid(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) + " |"
        for label, *cells in (rows[0], rule, *rows[1:])
    )


def _problems(report: Report) -> str:
    return "\n".join(
        f"- {each.model}, {tool}: {figures.problem}"
        for each in report.comparisons
        for tool, figures in (("mo", each.mo), ("ovc", each.ovc))
        if figures.problem
    )
