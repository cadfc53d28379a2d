"""Converts the zoo with mo and with ovc, and prints a Markdown table. Exits 1 if mo gets a model wrong.

Error        largest difference from onnxruntime over the largest reference value, on two feeds
Conversion   the whole process, best of the runs, in which the two converters take turns
Peak memory  the process's resident memory, highest of the runs
Layers       in the IR, with those of bodies and without constants
Inference    median on OpenVINO's CPU plugin in f32, with the two IRs taking turns
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

from benchmarks.zoo.layout import DEFAULT_ZOO, MODEL_FILE

from .chart import svg
from .figures import Report
from .table import markdown

_MO = [sys.executable, str(Path(__file__).parents[2] / "mo.py")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.compare",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--zoo", type=Path, default=DEFAULT_ZOO, help="the models' folder (default: %(default)s)")
    add("-k", default="", metavar="REGEX", help="only the models whose name matches")
    add("--runs", type=int, default=3, help="conversions by each tool (default: %(default)s)")
    add("--fp16", action="store_true", help="compress the weights")
    add("--latency", action="store_true", help="also time inference")
    add("--command", type=shlex.split, default=_MO, help="what to run in place of `python mo.py`")
    add("--json", type=Path, metavar="FILE", help="save the figures")
    add("--svg", type=Path, metavar="FILE", help="draw the figures")
    add("--load", type=Path, metavar="FILE", help="take the figures from an earlier --json; measure nothing")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def measure(args: argparse.Namespace) -> Report:
    from .measurement import Settings, compare  # and the runtimes, which --load can do without

    models = sorted(args.zoo.glob(f"*/{MODEL_FILE}"))
    folders = [model.parent for model in models if re.search(args.k, model.parent.name)]
    if not folders:
        sys.exit(f"No model in {args.zoo} matches. `python -m benchmarks.zoo` fills the zoo.")
    settings = Settings(args.command, args.runs, args.fp16, args.latency)
    comparisons = []
    for number, folder in enumerate(folders, 1):
        print(f"[{number}/{len(folders)}] {folder.name}", file=sys.stderr)
        comparisons.append(compare(folder, settings))
    return Report(settings.describe(), comparisons)


def main() -> int:
    args = parse_arguments()
    report = Report.load(args.load) if args.load else measure(args)
    print(markdown(report))
    if args.json:
        report.save(args.json)
    if args.svg:
        args.svg.write_text(svg(report), "utf-8")
    return int(any(comparison.mo.problem for comparison in report.comparisons))


if __name__ == "__main__":
    sys.exit(main())
