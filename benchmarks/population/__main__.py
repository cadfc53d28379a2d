"""Builds the models that the population lacks, converts each, and compares its IR with onnxruntime.

Exits 1 if an IR is wrong, or if the converter fails on more models than --refusals allows.
"""

import argparse
import multiprocessing
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import mo
from benchmarks.zoo.layout import CACHE

from .build import build_missing
from .judge import Outcome, judge
from .stored import LAST_FILE

_VERDICTS = ("refused", "unloadable", "wrong", "crashed")
_EXAMPLE = Path(__file__).parents[2] / "examples" / "tiny_cnn.onnx"
_TIME_LIMIT = 120  # seconds for one model


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.population", description=__doc__)
    add = parser.add_argument
    add("--folder", type=Path, default=CACHE / "population", help="where the models are kept (default: %(default)s)")
    add("--no-build", action="store_true", help="judge only the models that are there")
    add("-k", default="", metavar="REGEX", help="only the models whose name matches")
    add("--tool", choices=("mo", "ovc"), default="mo")
    add("--fp16", action="store_true", help="compress the weights")
    add("--latency", action="store_true", help="list the layers and the CPU time of both tools' IRs, on one thread")
    add("--refusals", type=int, default=1, metavar="N", help="models that may be refused (default: %(default)s)")
    return parser.parse_args()


def isolated(work: Callable[[], list[Outcome]]) -> list[Outcome]:
    """In a child process, so that a crash or a hang costs only its own model."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def quietly() -> None:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        theirs.send(work())

    child = context.Process(target=quietly)
    child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(_TIME_LIMIT) else [Outcome("crashed", "no answer")]
    except EOFError:
        return [Outcome("crashed", "the process died")]
    finally:
        child.kill()
        child.join()


def check(folders: list[Path], args: argparse.Namespace) -> bool:
    counts: Counter[str] = Counter()
    for folder in folders:
        (outcome,) = isolated(partial(judge, folder, [args.tool], args.fp16, timed=False))
        counts[outcome.verdict] += 1
        if outcome.verdict != "right":
            print(f"{outcome.verdict:10} {folder.name}: {outcome.detail}", flush=True)
    others = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS)
    print(f"{args.tool}: {counts['right']} of {len(folders)} are right; {others}")
    return counts["right"] + min(counts["refused"], args.refusals) == len(folders)


def compare_latency(folders: list[Path], fp16: bool) -> None:
    print("| Model | Layers, mo | Layers, ovc | ms, mo | ms, ovc | Ratio |\n|---|---:|---:|---:|---:|---:|")
    ratios = []
    for folder in folders:
        match isolated(partial(judge, folder, ["mo", "ovc"], fp16, timed=True)):
            case [ours, theirs] if theirs.cpu_ms:
                ratios.append(ours.cpu_ms / theirs.cpu_ms)
                times = f"{ours.cpu_ms:.3g} | {theirs.cpu_ms:.3g} | {ratios[-1]:.2f}"
                print(f"| {folder.name} | {ours.layers} | {theirs.layers} | {times} |", flush=True)
    if ratios:
        print(
            f"\nOn the {len(ratios)} models that both get right, mo's takes {geometric_mean(ratios):.2f} of the time."
        )


def main() -> int:
    args = parse_arguments()
    mo.convert_model(_EXAMPLE)  # imports once what every child would
    if not args.no_build and (failed := build_missing(args.folder)):
        sys.exit(f"Some models could not be built, of the families {', '.join(failed)}. --no-build judges the others.")
    complete = sorted(file.parent for file in args.folder.glob(f"*/{LAST_FILE}"))
    if not (folders := [folder for folder in complete if re.search(args.k, folder.name)]):
        sys.exit(f"No model in {args.folder} matches.")
    if args.latency:
        compare_latency(folders, args.fp16)
        return 0
    return int(not check(folders, args))


if __name__ == "__main__":
    sys.exit(main())
