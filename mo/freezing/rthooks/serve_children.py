"""Runs before a frozen program's own code. To start a child process, mo can only start that program again."""

import sys


def _serve_children() -> None:
    if sys.argv[1:2] == ["-c"]:
        from mo.verification.child import START, serve

        if sys.argv[2:3] == [START]:
            serve(sys.argv[3])
            sys.exit()


_serve_children()
