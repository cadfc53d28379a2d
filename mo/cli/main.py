"""Runs one command line. NumPy and the converter are imported only by the actions that need them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import mo
from mo.cli.arguments import Command, build_parser, parse_command
from mo.cli.console import Console
from mo.core.errors import ConversionError
from mo.graph.context import Context
from mo.options.checks import reports
from mo.options.conversion import Options
from mo.report.outcome import EXIT_STATUS, Outcome
from mo.task.task import Task, conversion_options, parse_task, refuse_overwriting

SUCCESS, FAILURE, WRONG_USAGE = 0, 1, 2


def run(arguments: Sequence[str]) -> int:
    """The exit status. Usage is wrong if that shows without reading a model."""
    command = parse_command(arguments)
    try:
        if command.mistake:
            raise command.mistake
        console = Console(options := conversion_options(command.given))
        for warning in command.warnings:
            console.warning(warning)
        action = _prepared(command, options, console)
    except ConversionError as error:
        Console(Options()).error(error)
        _report_wrong_usage(command, error)
        return WRONG_USAGE
    try:
        return action() or SUCCESS
    except ConversionError as error:
        console.error(error)
        return FAILURE


def _prepared(command: Command, options: Options, console: Console) -> Callable[[], int | None]:
    match command.action:
        case "help":
            return partial(print, build_parser().format_help(), end="")
        case "version":
            return partial(print, f"Version of Model Optimizer is: {mo.__version__}")
        case "list_ops":
            return partial(_list_operators, options)
        case "inspect":
            return partial(_inspect, parse_task(command.given), console)
        case "jobs":
            from mo.cli.jobs import prepare_jobs

            return prepare_jobs(command, console)
    return partial(_convert, parse_task(command.given), console)


def _list_operators(options: Options) -> None:
    from mo.front.onnx.catalog import operator_table
    from mo.plugins import load_plugins

    print(operator_table(load_plugins(options.extensions).extractors))


def _inspect(task: Task, console: Console) -> None:
    from mo.report.inspection import inspection_lines

    console.lines(inspection_lines(task.model, context := Context(task.options)))
    console.notes(context.notes)


def _convert(task: Task, console: Console) -> int:
    from mo.report.summary import summary_lines
    from mo.task.perform import perform

    console.options()
    with console.progress() as progress:
        outcome = perform(task, progress)
    console.notes(outcome.context.notes)
    console.details(outcome.context)
    if outcome.ir:
        console.lines(summary_lines(outcome.ir, task.xml))
        console.cost(outcome.seconds)
        console.success(f"Generated IR version {outcome.context.target.ir_version} model.")
        console.success(f"XML file: {task.xml}")
        console.success(f"BIN file: {task.xml.with_suffix('.bin')}")
    if quantization := outcome.ir and outcome.ir.quantization:
        console.check(str(quantization), passed=quantization.ok)
    if outcome.comparison:
        console.check(str(outcome.comparison), passed=not outcome.comparison.interface_changes)
    if outcome.verification is not None:
        console.check(str(outcome.verification), passed=outcome.verification.ok)
    if outcome.error:
        console.error(outcome.error)
    return EXIT_STATUS[outcome.status]


def _report_wrong_usage(command: Command, error: ConversionError) -> None:
    """Only a file that cannot be anything but a report is written, since the flags may be mixed up."""
    if "report" not in command.given or command.action == "inspect":
        return
    from mo.report.files import write_reports
    from mo.report.record import conversion_record, run_record

    model = Path(command.given["input_model"]) if "input_model" in command.given else None
    outcome = Outcome(model, None, command.given, Context(Options()))
    outcome.error = error
    record = run_record([], 0, error) if command.action == "jobs" else conversion_record(outcome)
    with suppress(ConversionError):
        paths = reports(command.given["report"])
        refuse_overwriting(paths, [model] if model else [])
        write_reports([path for path in paths if not path.with_suffix(".bin").exists()], record)
