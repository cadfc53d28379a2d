"""The program behind `mo`, `python -m mo` and `python mo.py`."""

import os
import signal
import sys

from mo.startup import skip_teardown, tune_process

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Stopped(KeyboardInterrupt):
    """Unwinds the conversion, so that its unfinished files are removed."""


def _stop(number: int, frame: object) -> None:
    for other in _STOPPING:  # a second signal would cut the clean-up short
        signal.signal(other, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> None:
    if getattr(sys, "frozen", False):  # then a job's worker is this program again
        import multiprocessing

        multiprocessing.freeze_support()
    leave = skip_teardown()
    try:
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _stop)
        tune_process()
        from mo.cli.main import run

        status = run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except _Stopped as stopped:
        (number,) = stopped.args
        os.write(2, f"[ ERROR ]  Stopped by {signal.Signals(number).name}.\n".encode())
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)  # the shell must see the signal, or a loop over models would go on
        status = 128 + number
    except OSError as error:  # stdout is full, or its reader has gone
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            print(f"[ ERROR ]  {error}", file=sys.stderr)
        status = 1
    leave(status)


if __name__ == "__main__":
    main()
