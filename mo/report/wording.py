"""The sentences that say why a record is not ok."""

from __future__ import annotations

from mo.report.record import Record


def reasons(record: Record) -> list[str]:
    """The most telling first."""
    found = [_error(error) for error in record["errors"]]
    if (quantization := record.get("quantization")) and quantization["status"] != "ok":
        found.append(quantization["text"].rpartition("\n")[2])
    if (verification := record.get("verification")) and verification["status"] != "ok":
        step = verification["divergence"]
        place = f", first at node '{step['node']}' ({step['op']})" if step else ""
        cause = "; FP16 storage is the cause" if verification["caused_by_fp16"] else ""
        cause += "; rounding to integers is the cause" * bool(verification["caused_by_rounding"])
        found.append(f"The IR differs from {verification['reference']}{place}{cause}")
    return found + (record["comparison"]["interface_changes"] if record.get("comparison") else [])


def _error(error: Record) -> str:
    nodes = ", ".join(f"'{node['name']}' ({node['op']})" for node in error["nodes"][:5])
    more = f" and {len(error['nodes']) - 5} more" if len(error["nodes"]) > 5 else ""
    sentences = filter(None, (error["message"], nodes and f"At {nodes}{more}", error["remedy"]))
    return " ".join(text if text.endswith((".", "?")) else f"{text}." for text in sentences)
