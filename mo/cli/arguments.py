"""From the words of a command line to a `Command`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from mo.cli.repeats import uses_that_count
from mo.core.errors import UsageError, did_you_mean
from mo.options import old_options
from mo.options.checks import CHECK_DECLARATIONS, CHECKS
from mo.options.conversion import DECLARATIONS, FILES, GROUPS, MESSAGES
from mo.options.grammar.basic import SWITCH_WORDS

_EPILOG = """\
examples:
  mo --input_model model.onnx --output_dir ir --compress_to_fp16
  mo model.onnx --dims batch=1,sequence=1..512
  mo model.onnx --input 'image[1,3,224,224]' --output features
  mo model.onnx --input 'image{u8}' --layout 'nchw->nhwc' --reverse_input_channels \\
     --mean_values '[123.7,116.3,103.5]' --scale_values '[58.4,57.1,57.4]'
  mo model.onnx --verify --compare_with released/model.xml --report report.html
  mo --jobs models.toml --workers 4 --report junit.xml

Flags may be shortened, and a BOOL may be left out to mean True. The older flags of Model Optimizer
and those of ovc are understood too.
Exit status: 0 converted, 1 failed, 2 wrong usage, 3 converted but a check found a mismatch."""

_DECLARED = {**DECLARATIONS, **CHECK_DECLARATIONS}
_SWITCHES = [name for name, declared in _DECLARED.items() if declared.is_switch] + old_options.SWITCHES
_REPEATS = {name: declared.repeats for name, declared in _DECLARED.items() if declared.repeats != "replace"}
_REPEATS["extension"] = _REPEATS["extensions"]

_JOBS = "Many models"
_JOB_FLAGS = ("workers", "scheduler", "force")


class Command(NamedTuple):
    """`action` is "convert", or the name of the flag that asks for something else."""

    action: str
    given: dict[str, Any]  # by the keys that a job has too
    run: dict[str, Any]  # the flags that steer a job file's run
    mistake: UsageError | None = None  # not raised at once, as the report must tell of it
    warnings: tuple[str, ...] = ()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message[0].upper() + message[1:], "See --help")


def build_parser(words: Sequence[str] = ("--",)) -> argparse.ArgumentParser:
    """It knows the options that these words may stand for, as declaring them all takes longer than parsing."""
    typed = [word.partition("=")[0] for word in words if word.startswith("--")]

    def is_meant(name: str) -> bool:
        return any(map(f"--{name.lower()}".startswith, typed))

    parser = _Parser(
        prog="mo",
        usage="mo [--input_model] MODEL.onnx [options]",
        description="Converts an ONNX model to OpenVINO IR.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        add_help=False,
    )
    groups = {title: parser.add_argument_group(title) for title in (*GROUPS, CHECKS, _JOBS)}
    add = groups[FILES].add_argument
    add("--input_model", "-m", "-w", action="append", metavar="FILE", help="the ONNX model; the flag may be left out")
    add("--output_dir", "-o", metavar="DIR", help="where the .xml, .bin and .mapping go; by default this folder")
    add("--output_model", metavar="PATH", help="the .xml to write, or a folder for it")
    for name, declared in _DECLARED.items():
        flags, form = (f"--{name}", *declared.short), _form(name)
        if declared.short or is_meant(name):
            groups[declared.group].add_argument(*flags, metavar=declared.metavar, help=declared.help, **form)
    for name in filter(is_meant, old_options.NAMES):
        parser.add_argument(f"--{name.lower()}", dest=name, help=argparse.SUPPRESS, **_form(name))
    add = groups[_JOBS].add_argument
    add("--jobs", metavar="FILE.toml", help="converts the models of a job file; other flags replace its defaults")
    add("--workers", metavar="N", help="the jobs to run at once; by default one for each processor")
    add("--scheduler", metavar="ADDRESS", help="runs the jobs on this Dask cluster, which must see the same files")
    add("--force", action="store_true", help="redoes the jobs for which nothing has changed")
    for flags, purpose in (
        (("--inspect",), "describes the model and what of it is unsupported, and writes nothing"),
        (("--list_ops",), "lists the ONNX operators that convert, with those of --extensions"),
        (("--version",), "prints the version"),
        (("--help", "-h"), "prints this text"),
    ):
        groups[MESSAGES].add_argument(*flags, dest="action", action="store_const", const=flags[0][2:], help=purpose)
    return parser


def _form(name: str) -> dict[str, Any]:
    if name in _SWITCHES:
        return {"nargs": "?", "const": "True"}
    return {"action": "append"} if name in _REPEATS else {}


def parse_command(arguments: Sequence[str]) -> Command:
    try:
        namespace, rest = build_parser(words := _tidied(arguments)).parse_known_args(words)
        given: dict[str, Any] = dict(vars(namespace))
        lists = {name: repeats for name, repeats in _REPEATS.items() if name in given and repeats != "collect"}
        counted = {name: uses_that_count(name, given[name], repeats) for name, repeats in lists.items()}
    except UsageError as error:
        return Command("convert", {}, {}, error)
    given |= {name: ",".join(uses) for name, uses in counted.items()}
    run = {name: given.pop(name) for name in ("jobs", *_JOB_FLAGS) if name in given}
    action = given.pop("action", "jobs" if "jobs" in run else "convert")
    if action in ("help", "version"):
        return Command(action, {}, {})
    models = given.pop("input_model", []) + [word for word in rest if word != "--"]
    for name in _SWITCHES:  # as in --strict model.onnx
        word = given.get(name, "true")
        if not models and action != "jobs" and word.lower() not in SWITCH_WORDS and not word.lower().endswith(".npz"):
            models, given[name] = [word], "True"
    if models:
        given["input_model"] = models[0]
    warnings = tuple(
        f"--{name} '{use}' is overruled by a later --{name}. To give both, join them with a comma"
        for name, uses in counted.items()
        for use in getattr(namespace, name)
        if use not in uses
    )
    return Command(action, given, run, _mistake(action, given, run, models, rest), warnings)


def _mistake(
    action: str, given: dict[str, Any], run: dict[str, Any], models: list[str], rest: list[str]
) -> UsageError | None:
    if unknown := [word.partition("=")[0] for word in rest if word.startswith("-") and word != "--"]:
        others = ("input_model", "output_dir", "inspect", "jobs", *_JOB_FLAGS)
        flags = [f"--{name}" for name in (*_DECLARED, *old_options.RENAMED, *others)]
        return UsageError(f"There is no flag {unknown[0]}", did_you_mean(unknown[0], flags) or "See --help")
    if action == "inspect" and (extra := [name for name in (*CHECK_DECLARATIONS, *run) if name in given | run]):
        return UsageError(f"--inspect converts nothing, so it cannot be combined with --{extra[0]}")
    if run and "jobs" not in run:
        return UsageError(f"--{next(iter(run))} belongs to --jobs", "Give a job file, or leave it out")
    if "workers" in run and "scheduler" in run:
        return UsageError("--workers cannot be combined with --scheduler", "The cluster has its own workers")
    if action == "jobs" and models:
        return UsageError(f"--jobs cannot be combined with the model '{models[0]}'", "Add it to the job file")
    if action in ("convert", "inspect") and not models:
        return UsageError("No model is given", "Name an ONNX file with --input_model, or see --help")
    if len(models) > 1:
        return UsageError(
            f"'{models[1]}' is neither a flag nor its value, and the model is '{models[0]}'",
            "Put a value that has spaces in quotes",
        )
    return None


def _tidied(arguments: Sequence[str]) -> list[str]:
    """Spells flags one way, and mends a value that the shell split at its spaces or that looks like a flag."""
    words: list[str] = []
    for word in arguments:
        last = words[-1] if words else ""
        is_open = sum(map(last.count, "[({")) > sum(map(last.count, "])}")) or last.endswith(",")
        if flag := re.fullmatch(r"(?s)--([A-Za-z][\w-]*)(=.*)?", word):
            words.append(f"--{flag[1].lower().replace('-', '_')}{flag[2] or ''}")
        elif re.match(r"-[0-9.]", word) and re.fullmatch(r"--?[a-z_]+", last):
            words[-1] = f"{last}={word}"
        elif is_open and not re.fullmatch(r"-[a-z]+", word):
            words[-1] = f"{last} {word}"
        else:
            words.append(word)
    return words
