"""`--jobs`: runs a job file, and ends with a table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from mo.cli.arguments import Command
from mo.cli.console import Console
from mo.core.errors import ConversionError, UsageError
from mo.jobs.job_file import read_jobs
from mo.jobs.runner import run_tasks
from mo.jobs.workers import Processes, dask_cluster
from mo.options.checks import parse_checks
from mo.options.grammar.basic import whole_number
from mo.report.files import write_reports
from mo.report.outcome import EXIT_STATUS
from mo.report.record import Record, run_record
from mo.report.summary import megabytes
from mo.report.wording import reasons
from mo.task.task import refuse_overwriting


def prepare_jobs(command: Command, console: Console) -> Callable[[], int]:
    """Check all that can be checked, and return the function that runs the jobs."""
    flags, reports = command.run, parse_checks(command.given).report
    try:
        workers = whole_number(flags["workers"], least=1) if "workers" in flags else None
    except UsageError as error:
        raise UsageError(f"--workers: {error.message}") from None
    tasks = read_jobs(Path(flags["jobs"]), {key: value for key, value in command.given.items() if key != "report"})
    refuse_overwriting(reports, [path for task in tasks for path in (*task.reads, *task.writes)])

    def run() -> int:
        try:
            with ExitStack() as stack:
                cluster = flags.get("scheduler")
                executor = stack.enter_context(Processes(workers) if cluster is None else dask_cluster(cluster))
                progress = stack.enter_context(console.progress())
                record = run_tasks(tasks, executor, flags.get("force", False), progress)
        except ConversionError as error:
            write_reports(reports, run_record([], 0, error))
            raise
        for job in record["jobs"]:
            for warning in job["warnings"]:
                nodes = "".join(f"Node '{node['name']}' ({node['op']}): " for node in warning["nodes"])
                console.warning(f"{job['name']}: {nodes}{warning['message']}")
            for reason in reasons(job):
                console.failure(f"{job['name']}: {reason}")
        console.lines(_table(record["jobs"]))
        counts = ", ".join(f"{count} {name}" for name, count in record["counts"].items() if name != "skipped")
        console.lines(
            [f"{counts}; {record['counts']['skipped']} skipped as unchanged; {record['times']['total']:.1f} s"]
        )
        write_reports(reports, record)
        return EXIT_STATUS[record["status"]]

    return run


def _table(jobs: Sequence[Record]) -> Iterator[str]:
    rows = [["Job", "Status", "Nodes", "Layers", "Weights", "Seconds"]]
    for job in jobs:
        figures = ["-"] * 3
        if job["files"]:
            figures = [*(str(sum(ops.values())) for ops in job["operations"].values()), megabytes(job["sizes"]["bin"])]
        status, seconds = ("skipped", "-") if job["skipped"] else (job["status"], f"{job['times']['total']:.2f}")
        rows.append([job["name"], status, *figures, seconds])
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, "<<>>>>", widths))
