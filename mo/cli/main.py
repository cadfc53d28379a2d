"""Runs one command line."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from mo.api import convert_model
from mo.core.errors import ConversionError


def run(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="mo")
    parser.add_argument("--input_model", type=Path, required=True)
    parser.add_argument("--output_dir", type=Path, default=Path())
    parser.add_argument("--model_name")
    parser.add_argument("--compress_to_fp16", nargs="?", const="true", default="false")
    args = parser.parse_args(arguments)
    name = args.model_name or args.input_model.stem
    xml = args.output_dir.absolute() / f"{name}.xml"
    try:
        half = args.compress_to_fp16.lower() == "true"
        convert_model(args.input_model, model_name=name, compress_to_fp16=half).save(xml)
    except ConversionError as error:
        for line in str(error).splitlines():
            print(f"[ ERROR ]  {line}", file=sys.stderr)
        return 1
    print("[ SUCCESS ] Generated IR version 11 model.")
    print(f"[ SUCCESS ] XML file: {xml}")
    print(f"[ SUCCESS ] BIN file: {xml.with_suffix('.bin')}")
    return 0
