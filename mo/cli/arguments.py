"""From the words of a command line to a `Command`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from mo.core import old_options
from mo.core.errors import UsageError, did_you_mean
from mo.core.grammar.basic import SWITCH_WORDS
from mo.core.options import DECLARATIONS, FILES, GROUPS, MESSAGES, Options, parse_options

_EPILOG = """\
examples:
  mo --input_model model.onnx --output_dir ir --compress_to_fp16
  mo model.onnx --dims batch=1,sequence=1..512
  mo model.onnx --input 'image[1,3,224,224]' --output features
  mo model.onnx --input 'image{u8}' --layout 'nchw->nhwc' --reverse_input_channels \\
     --mean_values '[123.7,116.3,103.5]' --scale_values '[58.4,57.1,57.4]'

Flags may be shortened, and a BOOL may be left out to mean True. The older flags of Model Optimizer
and those of ovc are understood too. Exit status: 0 converted, 1 failed, 2 wrong usage."""

_SWITCHES = [name for name, declared in DECLARATIONS.items() if declared.metavar == "BOOL"] + [
    name for name in old_options.NAMES if name not in old_options.WITH_VALUE
]
_LISTS = [name for name in DECLARATIONS if getattr(Options, name) == ()] + ["extension"]


class Command(NamedTuple):
    """`action` is "convert", or the name of the flag that asks for something else."""

    action: str
    options: Options
    model: Path = Path()
    xml: Path = Path()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message[0].upper() + message[1:], "See --help")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mo",
        usage="mo [--input_model] MODEL.onnx [options]",
        description="Converts an ONNX model to OpenVINO IR.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        add_help=False,
    )
    groups = {title: parser.add_argument_group(title) for title in GROUPS}
    add = groups[FILES].add_argument
    add("--input_model", "-m", "-w", action="append", metavar="FILE", help="the ONNX model; the flag may be left out")
    add("--output_dir", "-o", metavar="DIR", help="where the .xml, .bin and .mapping go; by default this folder")
    add("--output_model", metavar="PATH", help="the .xml to write, or a folder for it")
    for name, declared in DECLARATIONS.items():
        flags, form = (f"--{name}", *declared.short), _form(name)
        groups[declared.group].add_argument(*flags, metavar=declared.metavar, help=declared.help, **form)
    for name in old_options.NAMES:
        parser.add_argument(f"--{name.lower()}", dest=name, help=argparse.SUPPRESS, **_form(name))
    for flags, purpose in (
        (("--list_ops",), "lists the ONNX operators that convert, with those of --extensions"),
        (("--version",), "prints the version"),
        (("--help", "-h"), "prints this text"),
    ):
        groups[MESSAGES].add_argument(*flags, dest="action", action="store_const", const=flags[0][2:], help=purpose)
    return parser


def _form(name: str) -> dict[str, Any]:
    return {"nargs": "?", "const": "True"} if name in _SWITCHES else {"action": "append"} if name in _LISTS else {}


def parse_command(arguments: Sequence[str]) -> Command:
    namespace, rest = build_parser().parse_known_args(_tidied(arguments))
    given = vars(namespace)
    action = given.pop("action", "convert")
    if action in ("help", "version"):
        return Command(action, Options())
    if unknown := [word.partition("=")[0] for word in rest if word.startswith("-") and word != "--"]:
        flags = [f"--{name}" for name in (*DECLARATIONS, *old_options.RENAMED, "input_model", "output_dir")]
        raise UsageError(f"There is no flag {unknown[0]}", did_you_mean(unknown[0], flags) or "See --help")
    models = given.pop("input_model", []) + [word for word in rest if word != "--"]
    for name in _SWITCHES:
        if not models and given.get(name, "true").lower() not in SWITCH_WORDS:  # as in --strict model.onnx
            models, given[name] = [given[name]], "True"
    folder, target = given.pop("output_dir", None), given.pop("output_model", None)
    options = parse_options({name: ",".join(value) if name in _LISTS else value for name, value in given.items()})
    if action != "convert":
        return Command(action, options)
    if not models:
        raise UsageError("No model is given", "Name an ONNX file with --input_model, or see --help")
    if len(models) > 1:
        raise UsageError(
            f"'{models[1]}' is neither a flag nor its value, and the model is '{models[0]}'",
            "Put a value that has spaces in quotes",
        )
    model = Path(models[0])
    return Command(action, options, model, xml_path(model, options.model_name, folder, target))


def xml_path(model: Path, name: str | None, output_dir: str | None, output_model: str | None) -> Path:
    """Where the IR goes, by Model Optimizer's flags or by ovc's."""
    if output_model is not None and output_dir is not None:
        raise UsageError("--output_model cannot be combined with --output_dir", "Give only one of them")
    place = Path(output_model or output_dir or "").absolute()
    if output_model and not output_model.endswith(("/", "\\")) and not place.is_dir():
        return place if place.suffix.lower() == ".xml" else Path(f"{place}.xml")
    return place / f"{name or model.stem}.xml"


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
