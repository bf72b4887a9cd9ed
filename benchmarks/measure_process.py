"""Run a command, and write its seconds and peak megabytes to a file.

A child's peak memory starts at its parent's, so this small process is the parent.
"""

import os
import sys
import time

start_time = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as stream:
    stream.write(f"{time.perf_counter() - start_time} {usage.ru_maxrss / 1000}")
sys.exit(os.waitstatus_to_exitcode(status))
