"""Converts SmolLM2-135M-Instruct with its cache, generates with it, and prints a Markdown table.

Conversion    the whole process, with its peak memory
KL            mean divergence from onnxruntime's f32 logits on a page of the project's manual, fed a token at a time
First token   after a prompt from that page; this and the next column are processor time on one thread
Tokens/s      the median of the tokens after it, with all models taking turns

The runtime has its default settings. The model is exported once, into the cache, in an environment of its own.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.zoo.layout import CACHE
from mo.core.telemetry import without_telemetry

from .export import exported

WEIGHTS = ("fp32", "int8", "int4")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.generation",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--export", type=Path, metavar="DIR", help="another export, with model.onnx and tokenizer.json")
    add("--weights", choices=WEIGHTS, action="append", help="by default all")
    add("--prompt", type=int, default=256, help="its tokens (default: %(default)s)")
    add("--tokens", type=int, default=128, help="after the prompt (default: %(default)s)")
    add("--no-peer", action="store_true", help="leave out ovc and NNCF")
    args = parser.parse_args()
    if min(args.prompt, args.tokens) < 1:
        parser.error("--prompt and --tokens must be at least 1")
    with without_telemetry():
        from .measurement import table
    export, tools = args.export or exported(), ["mo"] if args.no_peer else ["mo", "ovc, NNCF"]
    CACHE.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CACHE) as folder:  # the system's may be in memory
        header, *rows = table(export, Path(folder), args.weights or WEIGHTS, tools, args.prompt, args.tokens)
    print("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
