"""A conversion as the command line or a job file asks for it. Plain data, which workers are sent."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mo.core.errors import UsageError
from mo.options import genai
from mo.options.checks import CHECK_DECLARATIONS, Checks, parse_checks
from mo.options.conversion import Options, parse_options
from mo.options.grammar.compression import data_files
from mo.targets.target import find_target

PLACES = ("input_model", "output_dir", "output_model")


class Task(NamedTuple):
    model: Path
    xml: Path
    options: Options
    checks: Checks
    given: Mapping[str, Any]  # as the user wrote it, for the report

    @property
    def reads(self) -> list[Path]:
        """All that is known without reading the model, apart from extensions."""
        named = (self.model, self.checks.verify, self.checks.compare_with)
        return [path for path in named if isinstance(path, Path)] + self._calibration_files()

    def _calibration_files(self) -> list[Path]:
        if not self.options.calibration:
            return []
        data, tokenizer = Path(self.options.calibration), self.model.with_name("tokenizer.json")
        return data_files(data) if data.is_dir() else [data, *filter(Path.is_file, [tokenizer])]

    @property
    def writes(self) -> list[Path]:
        dumps = [Path(self.options.dump_passes, "00-lower.txt")] if self.options.dump_passes else []  # for them all
        return [*self.ir_files, *self.checks.report, *dumps]

    @property
    def ir_files(self) -> list[Path]:
        names = (*(genai.COMPANIONS if self.options.tokenizer else ()), self.options.metadata_file)
        companions = map(self.xml.with_name, filter(None, names))
        return [self.xml, self.xml.with_suffix(".bin"), self.xml.with_suffix(".mapping"), *companions]


def parse_task(given: Mapping[str, Any]) -> Task:
    options, checks = conversion_options(given), parse_checks(given)
    model = Path(given["input_model"])
    name = options.model_name or (genai.MODEL if options.tokenizer else None)
    xml = _xml_path(model, name, given.get("output_dir"), given.get("output_model"))
    xml = genai.model_path(xml) if options.tokenizer else xml
    task = Task(model, xml, replace(options, model_name=options.model_name or xml.stem or None), checks, given)
    try:
        os.fsencode("".join(map(str, (*task.reads, *task.writes))))
    except UnicodeEncodeError as error:
        letters = error.object[error.start : error.end]
        raise UsageError(f"A file's name cannot have '{letters}' in this locale", "Set PYTHONUTF8=1") from None
    refuse_overwriting(checks.report, [*task.reads, *task.ir_files])
    if options.metadata_file and identity(task.ir_files[-1]) in map(identity, [*task.reads, *task.ir_files[:-1]]):
        raise UsageError(f"--metadata_file would replace '{task.ir_files[-1]}'", "Give it another name")
    return task


def conversion_options(given: Mapping[str, Any]) -> Options:
    options = parse_options({key: value for key, value in given.items() if key not in (*PLACES, *CHECK_DECLARATIONS)})
    find_target(options.target_runtime, options.target_device)
    return options


def identity(path: Path) -> str:
    """The same for all spellings of one file, on whichever system: macOS and Windows ignore letter case."""
    return unicodedata.normalize("NFD", os.path.realpath(path)).casefold()


def refuse_overwriting(reports: tuple[Path, ...], others: list[Path]) -> None:
    taken = set(map(identity, others)) if reports else set()
    for report in reports:
        if identity(report) in taken:
            raise UsageError(f"The report '{report}' would replace a model or an IR", "Give it another name")


def _xml_path(model: Path, name: str | None, output_dir: str | None, output_model: str | None) -> Path:
    """Where the IR goes, by Model Optimizer's flags or by ovc's."""
    if output_model is not None and output_dir is not None:
        raise UsageError("--output_model cannot be combined with --output_dir", "Give only one of them")
    place = Path(output_model or output_dir or "").absolute()
    if output_model and not output_model.endswith(("/", "\\")) and not place.is_dir():
        return place if place.suffix.lower() == ".xml" else Path(f"{place}.xml")
    return place / f"{name or model.stem}.xml"
