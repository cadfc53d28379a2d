"""Measures --compress_weights and --quantize beside ovc with NNCF, and prints Markdown tables.

weights    SmolLM2-135M to int8 and int4, with the KL divergence from its f32 logits on the project's manual
large      a generated model with gigabytes of weights to int4
quantize   ResNet-50 and MiniLM to int8, with the cosine similarity to the f32 outputs on other samples
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.zoo.layout import CACHE, DEFAULT_ZOO
from mo.core.telemetry import without_telemetry

PARTS = ("weights", "large", "quantize")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.compression",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--only", choices=PARTS, action="append", help="by default all parts")
    add("--zoo", type=Path, default=DEFAULT_ZOO, help="the models' folder (default: %(default)s)")
    add("--gigabytes", type=float, default=8, help="of the generated model (default: %(default)s)")
    add("--samples", type=int, default=70, help="to quantize with (default: %(default)s)")
    args = parser.parse_args()
    with without_telemetry():
        from . import parts
    CACHE.mkdir(parents=True, exist_ok=True)
    for name in args.only or PARTS:
        with TemporaryDirectory(dir=CACHE) as folder:  # the system's may be in memory
            header, *rows = getattr(parts, name)(args, Path(folder))
        print("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), end="\n\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
