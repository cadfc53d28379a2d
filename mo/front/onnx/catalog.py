"""The table of supported operators, made from the dictionary of extractors."""

from __future__ import annotations

from collections.abc import Mapping

from mo.front.onnx.extractor import REVIEWED_OPSETS, Extractor
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER


def operator_table(extractors: Mapping[str, Extractor]) -> str:
    """Markdown: each operator with its opsets, and what about it is not supported."""
    from onnx import defs

    rows: dict[tuple[str, str], tuple[int, str]] = {}
    introduced: dict[tuple[str, str], int] = {}
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        key = (schema.domain, schema.name)
        if schema.since_version <= REVIEWED_OPSETS.get(schema.domain, 0):
            introduced.setdefault(key, schema.since_version)
            if schema.has_function or schema.has_context_dependent_function:  # type: ignore[attr-defined]
                rows.setdefault(key, (schema.since_version, "through the standard's function body"))
    for entry in extractors.values():
        first = entry.handlers[0]
        if first.op not in (INITIALIZER, PLACEHOLDER):
            key = (first.domain, first.op)
            notes = dict.fromkeys(handler.partial for handler in entry.handlers if handler.partial)
            rows[key] = (max(first.since, introduced.get(key, 1)), "; ".join(notes))

    lines = ["| Operator | Domain | Opsets | Notes |", "|---|---|---|---|"]
    for domain, op in sorted(rows.keys() | introduced.keys()):
        since, note = rows.get((domain, op), (None, "not supported"))
        newest = REVIEWED_OPSETS.get(domain)
        opsets = "none" if since is None else f"{since} to {newest}" if newest else f"{since} and later"
        lines.append(f"| {op} | {domain or 'ai.onnx'} | {opsets} | {note} |")
    return "\n".join(lines)
