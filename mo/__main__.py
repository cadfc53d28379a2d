"""The program: tunes this process for one short job, then runs the command line."""

import gc
import os
import sys


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()

    from mo.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
