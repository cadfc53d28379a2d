"""What is asked for beyond the conversion itself, on the command line or in a job."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mo.core.errors import UsageError
from mo.options.declaration import Declaration
from mo.options.grammar import basic

CHECKS = "Checks and reports"
REPORT_KINDS = (".json", ".html", ".htm", ".xml")
TIME_LIMIT = 600.0  # seconds for one run of one runtime


class Checks(NamedTuple):
    verify: bool | Path = False  # the file of inputs, or True for generated ones
    rtol: float | None = None
    atol: float | None = None
    verify_timeout: float = TIME_LIMIT
    compare_with: Path | None = None
    report: tuple[Path, ...] = ()

    @property
    def wants_page(self) -> bool:
        return any(path.suffix.lower().startswith(".htm") for path in self.report)


def path(value: Any) -> Path:
    return Path(basic.file_name(str(value) if isinstance(value, Path) else value))


def reports(value: Any) -> tuple[Path, ...]:
    paths = tuple(dict.fromkeys(map(path, value if basic.is_list(value) else [value])))
    for file in paths:
        if file.suffix.lower() not in REPORT_KINDS:
            raise UsageError(f"The kind of report '{file}' is not known", "End its name with .json, .html or .xml")
    return paths


def _switch_or_path(value: Any) -> bool | Path:
    return basic.switch(value) if str(value).strip().lower() in basic.SWITCH_WORDS else path(value)


def _amount(value: Any) -> float:
    if isinstance(value, bool) or (number := basic.number(value)) < 0:
        raise basic.wrong(value, "a number from 0 up")
    return number


_check = partial(Declaration, CHECKS)

CHECK_DECLARATIONS = {
    "verify": _check(
        _switch_or_path, "INPUTS.npz", "runs the model and the IR on these or generated inputs", is_switch=True
    ),
    "rtol": _check(_amount, "NUMBER", "the error allowed, as a share of an output's largest magnitude"),
    "atol": _check(_amount, "NUMBER", "the error allowed on top of that; both follow the precision by default"),
    "verify_timeout": _check(_amount, "SECONDS", f"the time allowed for each run; by default {TIME_LIMIT:g}"),
    "compare_with": _check(path, "OLD.xml", "prints what changed since an earlier IR; a changed interface fails"),
    "report": _check(
        reports,
        "FILE",
        "writes a .json, .html or JUnit .xml report, on failure too; may be repeated",
        repeats="collect",
    ),
}


def parse_checks(given: Mapping[str, Any]) -> Checks:
    """From those of `given` that are checks."""
    parsed = {}
    for name in CHECK_DECLARATIONS.keys() & given.keys():
        try:
            parsed[name] = CHECK_DECLARATIONS[name].parse(given[name])
        except UsageError as error:
            raise UsageError(f"--{name}: {error.message}", error.remedy) from None
    return Checks(**parsed)
