"""Carries out one task. Each check is imported only when it is asked for."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from mo.api import convert
from mo.core.errors import as_conversion_error, combined
from mo.graph.context import Context
from mo.pipeline import WRITING_FROM, Progress
from mo.report.outcome import Outcome
from mo.task.task import Task


def perform(task: Task, progress: Progress = lambda stage, done: None) -> Outcome:
    """Errors end up in the outcome, and in the reports."""
    outcome, start = Outcome(task.model, task.xml, task.given, Context(task.options)), time.perf_counter()
    with _recording_errors(outcome):
        _convert_and_check(task, outcome, progress)
    outcome.seconds = time.perf_counter() - start
    if task.checks.report:
        from mo.report.files import write_reports
        from mo.report.record import conversion_record

        with _recording_errors(outcome):
            write_reports(task.checks.report, conversion_record(outcome), outcome)
    return outcome


def _convert_and_check(task: Task, outcome: Outcome, progress: Progress) -> None:
    checks, seconds = task.checks, outcome.context.seconds
    if checks.verify:
        from mo.verification.checking import require_runtimes, verify
        from mo.verification.feeds import read_inputs

        require_runtimes()
        inputs = None if checks.verify is True else read_inputs(checks.verify)
    if checks.compare_with:
        from mo.report.comparison import compare
        from mo.report.ir_reader import read_outline

        earlier = read_outline(checks.compare_with)  # now, since the new IR may take its place
    ir = convert(task.model, outcome.context, progress)
    start = time.perf_counter()
    ir.write(task.xml, lambda share: progress("write", WRITING_FROM + (1 - WRITING_FROM) * share))
    outcome.ir, seconds["write"] = ir, time.perf_counter() - start
    if checks.compare_with:
        outcome.comparison = compare(earlier, read_outline(task.xml))
    if checks.verify:
        progress("verify", 1)
        start = time.perf_counter()
        outcome.verification = verify(
            ir, inputs, rtol=checks.rtol, atol=checks.atol, timeout=checks.verify_timeout, trace=checks.wants_page
        )
        seconds["verify"] = time.perf_counter() - start
    progress("finished", 1)


@contextmanager
def _recording_errors(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        outcome.error = combined([*filter(None, [outcome.error]), as_conversion_error(error)])
