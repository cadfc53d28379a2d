"""Writes a report in the form that its file's name asks for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from operator import methodcaller
from pathlib import Path

from mo.back.write.files import write_together
from mo.report.outcome import Outcome
from mo.report.record import Record


def write_reports(paths: Sequence[Path], record: Record, outcome: Outcome | None = None) -> None:
    """With `outcome`, a page goes into the detail of that conversion."""
    for path in paths:
        data = _text(path.suffix.lower(), record, outcome).encode(errors="backslashreplace")
        write_together({path: methodcaller("write", data)})


def _text(suffix: str, record: Record, outcome: Outcome | None) -> str:
    if suffix == ".json":
        return json.dumps(record, indent=2, allow_nan=False) + "\n"
    if suffix == ".xml":
        from mo.report.junit import junit

        return junit(record)
    from mo.report.page import page

    return page(record, outcome)
