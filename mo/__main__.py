"""The program behind `mo`, `python -m mo` and `python mo.py`."""

import gc
import sys

from mo.startup import tune_process


def main() -> None:
    tune_process()
    from mo.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()  # or the interpreter would walk the whole graph on its way out
    sys.exit(status)


if __name__ == "__main__":
    main()
