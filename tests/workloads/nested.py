"""usage: nested.py CALLS. Writes a byte to /dev/null that often, from 20 frames of Python."""

import os
import sys


def nest_19(sink, calls):
    for _ in range(calls):
        os.write(sink, b"a")


# Recursion would be cheaper to record, as each function's texts must be read.
exec("".join(f"def nest_{n}(sink, calls): nest_{n + 1}(sink, calls)\n" for n in range(1, 19)))
globals()["nest_1"](os.open("/dev/null", os.O_WRONLY), int(sys.argv[1]))
