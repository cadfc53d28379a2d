"""How far one conversion and its checks got."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mo.core.errors import ConversionError
from mo.graph.context import Context

if TYPE_CHECKING:
    from mo.ir_model import IRModel
    from mo.report.comparison import Comparison
    from mo.verification.result import Verification

EXIT_STATUS = {"ok": 0, "failed": 1, "mismatch": 3}


class Outcome:
    def __init__(self, model: Path | None, xml: Path | None, given: Mapping[str, Any], context: Context) -> None:
        self.model, self.xml, self.given, self.context = model, xml, given, context
        self.ir: IRModel | None = None  # once it is saved
        self.comparison: Comparison | None = None
        self.verification: Verification | None = None
        self.error: ConversionError | None = None
        self.seconds = 0.0

    @property
    def status(self) -> str:
        if self.error:
            return "failed"
        checks = (self.verification, self.ir.quantization if self.ir else None)
        differs = any(check is not None and not check.ok for check in checks)
        return "mismatch" if differs or (self.comparison and self.comparison.interface_changes) else "ok"
