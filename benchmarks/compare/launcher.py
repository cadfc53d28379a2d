"""Runs a command, prints its seconds and peak MB, and exits with its status.

A child's peak memory starts at its parent's, so the parent has to be this small.
"""

import os
import sys
import time

if __name__ == "__main__":
    stdout_to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
    start = time.perf_counter()
    pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=stdout_to_stderr)
    _, status, usage = os.wait4(pid, 0)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    print(time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e6)
    sys.exit(os.waitstatus_to_exitcode(status))
