"""Reads a job file into tasks. All that is wrong with the file is found before any job starts."""

from __future__ import annotations

import glob
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mo.core.errors import UsageError, combined, did_you_mean
from mo.options import old_options
from mo.options.checks import CHECK_DECLARATIONS
from mo.options.conversion import DECLARATIONS
from mo.options.grammar import basic
from mo.task.task import PLACES, Task, identity, parse_task

MAX_BYTES = 16 << 20
_KEYS = {key.lower(): key for key in (*PLACES, *DECLARATIONS, *CHECK_DECLARATIONS, *old_options.NAMES)}
_PATHS = (*PLACES, "calibration", "verify", "compare_with", "report", "dump_passes", "extensions", "extension")
_OUTPUTS = {"output_dir", "output_model"}


def read_jobs(path: Path, overrides: Mapping[str, Any]) -> list[Task]:
    """`overrides` take the place of the file's defaults; their paths are relative to the current folder."""
    folder, tasks, errors = path.absolute().parent, list[Task](), []
    defaults, jobs = _tables(path)
    shared = _merged(_located(_known(defaults, "[defaults]"), folder), _located(overrides, Path.cwd()))
    for number, job in enumerate(jobs, 1):
        try:
            own = _located(_known(job, ""), folder)
            tasks += _tasks(_merged(_merged({"output_dir": str(folder)}, shared), own), folder)
        except UsageError as error:
            errors.append(UsageError(f"Job {number} of '{path}': {error.message}", error.remedy))
    if errors := errors or list(_clashes(tasks)):
        raise combined(errors[:20])
    return tasks


def _tables(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"The job file '{path}' is larger than {MAX_BYTES >> 20} MB", "Split it, or use globs")
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the job file '{path}': {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The job file '{path}' is not UTF-8 text", "Save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"The job file '{path}' is not valid TOML: {error}",
            "Put text in straight quotes, a path with backslashes in single ones, and true and false in lower case",
        ) from error
    found: dict[str, list[Any]] = {"defaults": [], "job": []}
    for name, value in document.items():
        tables = value if isinstance(value, list) else [value]
        if name.lower() not in found or not all(isinstance(table, dict) for table in tables):
            remedy = did_you_mean(name, found) if name.lower() not in found else ""
            raise UsageError(f"'{path}' has the stray key '{name}'", remedy or "Put keys under [defaults] or [[job]]")
        found[name.lower()] += tables
    if len(found["defaults"]) > 1 or not found["job"]:
        raise UsageError(f"'{path}' needs a [[job]] table for each conversion, and at most one [defaults]")
    return next(iter(found["defaults"]), {}), found["job"]


def _known(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Keys may be spelled as flags are."""
    found: dict[str, Any] = {}
    for spelling, value in table.items():
        key = _KEYS.get(spelling.strip().lstrip("-").replace("-", "_").lower())
        if key is None or key in found:
            problem = "is given twice" if key else "is not known"
            remedy = "" if key else did_you_mean(spelling, _KEYS.values()) or "The keys are the flags' names"
            raise UsageError(f"The key '{spelling}' {where and f'in {where} '}{problem}", remedy)
        found[key] = value
    return found


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    replaced = _OUTPUTS if _OUTPUTS & over.keys() else set()
    return {key: value for key, value in under.items() if key not in replaced} | dict(over)


def _located(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    def locate(key: str, value: Any) -> Any:
        if key == "verify" and str(value).strip().lower() in basic.SWITCH_WORDS:
            return value
        if isinstance(value, list | tuple) and key in ("input_model", "report", "extensions", "extension"):
            return [locate(key, item) for item in value]
        if not isinstance(value, str | os.PathLike) or "\0" in str(value):
            raise UsageError(f"{key}: {value!r} is not a path", "Write it in quotes")
        text = os.path.expanduser(str(value).strip().replace("\\", "/"))
        if key == "input_model" or (key.startswith("extension") and not text):
            return text
        return os.path.join(folder, text)

    located = dict(given)
    for key in [key for key in _PATHS if key in given]:
        is_listed = key.startswith("extension") and isinstance(given[key], str)
        located[key] = locate(key, basic.extensions(given[key]) if is_listed else given[key])
    return located


def _tasks(given: Mapping[str, Any], folder: Path) -> Iterator[Task]:
    if not (patterns := given.get("input_model")):
        raise UsageError("It has no input_model")
    listed = patterns if isinstance(patterns, list) else [patterns]
    for model in dict.fromkeys(model for pattern in listed for model in _models(pattern, folder)):
        filled = {key: _filled(given[key], model) for key in (*_PATHS, "model_name") if key in given}
        yield parse_task({**given, **filled, "input_model": str(model)})


def _models(pattern: str, folder: Path) -> list[Path]:
    """A pattern that matches nothing stays, and fails as a missing model does."""
    matches = [] if os.path.exists(folder / pattern) else glob.glob(pattern, root_dir=folder, recursive=True)
    return [folder / match for match in sorted(matches) if os.path.isfile(folder / match)] or [folder / pattern]


def _filled(value: Any, model: Path) -> Any:
    if isinstance(value, list):
        return [_filled(item, model) for item in value]
    return (
        value.replace("{name}", model.stem).replace("{folder}", model.parent.name) if isinstance(value, str) else value
    )


def _clashes(tasks: Sequence[Task]) -> Iterator[UsageError]:
    writers: dict[str, tuple[Task, Path]] = {}
    for task in tasks:
        for path in task.writes:
            other, its_path = writers.setdefault(identity(path), (task, path))
            if other is not task:
                is_same = os.path.realpath(path) == os.path.realpath(its_path)
                where = "" if is_same else f", which is '{its_path}' on a system that ignores letter case"
                yield UsageError(
                    f"The jobs for '{other.model}' and '{task.model}' would both write '{path}'{where}",
                    "Give each its own model_name or output_dir, in which {name} and {folder} stand for the model's",
                )
                break
