"""Runs a command whose output cannot be written, and prints its exit status.

    broken_output.py closed|pipe|limit COMMAND...

`closed` has no standard output, `pipe` has one that nobody reads, and `limit`
may write no file longer than 100 bytes. A signal shows as a negative status.
"""

import os
import resource
import subprocess
import sys


def leave_pipe_unread():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)


BREAKS = {
    "closed": lambda: os.close(1),
    "pipe": leave_pipe_unread,
    "limit": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
}
done = subprocess.run(
    sys.argv[2:], preexec_fn=BREAKS[sys.argv[1]], stderr=subprocess.PIPE, text=True
)
print(f"{done.stderr}status {done.returncode}")
