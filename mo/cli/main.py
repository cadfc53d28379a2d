"""Runs one command line. NumPy and the converter are imported only by the actions that need them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

import mo
from mo.cli.arguments import Command, build_parser, parse_command
from mo.cli.console import Console
from mo.core.context import Context
from mo.core.errors import ConversionError
from mo.core.options import Options

SUCCESS, FAILURE, WRONG_USAGE = 0, 1, 2


def run(arguments: Sequence[str]) -> int:
    """The exit status. Usage is wrong if that shows without reading the model."""
    try:
        command = parse_command(arguments)
        context = Context(replace(command.options, model_name=command.options.model_name or command.xml.stem or None))
    except ConversionError as error:
        Console(Options()).error(error)
        return WRONG_USAGE
    console = Console(command.options)
    try:
        match command.action:
            case "help":
                print(build_parser().format_help(), end="")
            case "version":
                print(f"Version of Model Optimizer is: {mo.__version__}")
            case "list_ops":
                _list_operators(command.options)
            case _:
                _convert(command, context, console)
    except ConversionError as error:
        console.error(error)
        return FAILURE
    return SUCCESS


def _list_operators(options: Options) -> None:
    from mo.front.onnx.catalog import operator_table
    from mo.plugins import load_plugins

    print(operator_table(load_plugins(options.extensions).extractors))


def _convert(command: Command, context: Context, console: Console) -> None:
    start = time.perf_counter()
    from mo.api import convert

    console.options()
    try:
        convert(command.model, context, console.progress).save(command.xml)
        console.progress("saved", 1)
    finally:
        console.notes(context.notes)
        console.details(context)
    console.cost(time.perf_counter() - start)
    console.success(f"Generated IR version {context.target.ir_version} model.")
    console.success(f"XML file: {command.xml}")
    console.success(f"BIN file: {command.xml.with_suffix('.bin')}")
