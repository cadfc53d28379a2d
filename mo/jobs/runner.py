"""Runs the jobs of a file on any executor."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from mo.core.errors import InternalError
from mo.graph.context import Context
from mo.jobs.job_file import read_jobs
from mo.jobs.stamps import Stamp
from mo.jobs.workers import Processes
from mo.pipeline import Progress
from mo.report.outcome import Outcome
from mo.report.record import Record, conversion_record, run_record
from mo.task.perform import perform
from mo.task.task import Task


def run_jobs(
    job_file: str | os.PathLike[str], executor: Executor | None = None, *, force: bool = False, **defaults: Any
) -> Record:
    """Run a job file, by default on local processes, and return its report. A faulty file raises."""
    tasks = read_jobs(Path(job_file), defaults)
    with nullcontext(executor) if executor else Processes() as chosen:
        return run_tasks(tasks, chosen, force)


def run_tasks(
    tasks: Sequence[Task], executor: Executor, force: bool, progress: Progress = lambda stage, done: None
) -> Record:
    start = time.perf_counter()
    common = os.path.commonpath([task.xml.parent for task in tasks]) if len({t.xml.anchor for t in tasks}) == 1 else ""
    places = {executor.submit(work, task, force): place for place, task in enumerate(tasks)}
    records: dict[int, Record] = {}
    for future in as_completed(places):
        task = tasks[places[future]]
        error = future.exception()
        record = _crash_record(task, error) if error else future.result()
        name = task.xml.relative_to(common) if common else task.xml
        records[places[future]] = {"name": name.with_suffix("").as_posix(), **record}
        progress(f"{len(records)} of {len(tasks)} jobs", len(records) / len(tasks))
    return run_record([records[place] for place in sorted(records)], time.perf_counter() - start)


def work(task: Task, force: bool) -> Record:
    """What a worker does."""
    stamp = Stamp(task)
    if not force and (earlier := stamp.earlier_record()):
        return earlier | {"skipped": True}
    stamp.begin()
    outcome = perform(task)
    record = conversion_record(outcome)
    if outcome.ir and outcome.status == "ok":
        stamp.finish(record, [file.path for file in outcome.ir.source.tensors.files])
    return record | {"skipped": False}


def _crash_record(task: Task, error: BaseException) -> Record:
    outcome = Outcome(task.model, task.xml, task.given, Context(task.options))
    outcome.error = InternalError(
        f"The worker crashed or was killed ({type(error).__name__}: {str(error).rstrip('.')})",
        "Check the job's extensions and the memory that is free, or run this conversion by itself",
    )
    return conversion_record(outcome) | {"skipped": False}
