"""usage: nested.py CALLS. Writes a byte to /dev/null that often, from 20 frames of Python."""

import os
import sys


def nest(depth, sink, calls):
    if depth > 1:
        return nest(depth - 1, sink, calls)
    for _ in range(calls):
        os.write(sink, b"a")


nest(19, os.open("/dev/null", os.O_WRONLY), int(sys.argv[1]))
