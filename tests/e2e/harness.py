"""Runs the binary under test, and builds `perf script` text."""

import collections
import contextlib
import json
import os
import pathlib
import pwd
import re
import sqlite3
import subprocess
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
BINARY = os.environ.get("SYSCOLLAPSE", str(ROOT / "build" / "syscollapse"))
MAY_RECORD = ROOT / "scripts" / "may-record"
LOGIN_NAME = pwd.getpwuid(os.geteuid()).pw_name
PATIENCE = int(os.environ.get("PATIENCE", "120"))  # Seconds. An emulated machine needs more.

Result = collections.namedtuple("Result", "out err")


def is_built_with(runtime):
    """`runtime` is "asan" or "tsan"."""
    return f"__{runtime}_init".encode() in pathlib.Path(BINARY).read_bytes()


def decode(data):
    return data.decode(errors="surrogateescape")


def command_line(*args):
    """`record` takes the backend of the test, unless `args` name another."""
    backend = os.environ.get("TESTED_BACKEND")
    if backend and args[:1] == ("record",):
        args = ("record", "--backend", backend, *args[1:])
    return [BINARY, *map(str, args)]


def run(*args, stdin=b"", status=0, **popen):
    """With None for `status`, it may end with any of those of `diff`."""
    if isinstance(stdin, str):
        stdin = stdin.encode(errors="surrogateescape")
    popen["stdin" if isinstance(stdin, int) else "input"] = stdin
    done = subprocess.run(command_line(*args), capture_output=True, timeout=PATIENCE, **popen)
    assert done.returncode in ((0, 1, 2, 3) if status is None else (status,)), decode(done.stderr)
    return Result(decode(done.stdout), decode(done.stderr))


def parse_folded(text):
    lines = (line.rpartition(" ") for line in text.split("\n")[:-1])
    return {stack: int(weight) for stack, _, weight in lines}


def fold(*args, **options):
    return parse_folded(run(*args, **options).out)


def query(database, statement, *values):
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(statement, values).fetchall()


def report_of(*arguments, **options):
    return json.loads(run("report", "--format", "json", *arguments, **options).out)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE / 2
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def sum_by_function(folded, functions):
    """The weight under each of `functions`."""
    sums = collections.Counter()
    for stack, weight in folded.items():
        for function in set(stack.split(";")) & set(functions):
            sums[function] += weight
    return dict(sums)


def to_wrapper(stack):
    """Ends a stack at a function such as `read`, below which glibc has helpers from 2.41 on."""
    return re.sub(r"(;_*(internal_)?syscall_cancel(_arch\w*)?( \([^;]*\))?)+$", "", stack)


def frame(name, address=0x1A2B):
    """A name without a binary in parentheses gets an offset and one."""
    if not name.endswith(")") or " (" not in name:
        name += "+0x10 (/opt/kiln/kiln)"
    return f"\t{address:16x} {name}\n"


def sample(event, payload, stack=("read", "main"), comm="kiln", ids=4100, time=812.1):
    header = f"{comm} {ids:>5} [001] {time:12.6f}: {event}: {payload}\n"
    frames = (name if name[0] == "\t" else frame(name) for name in stack)
    return header + "".join(frames) + "\n"


def entry(syscall="read", count=8, fd=3, stack=None, **header):
    payload = f"fd: 0x{fd:08x}, buf: 0x55d0c0a012a0, count: 0x{count:08x}"
    stack = (syscall, "main") if stack is None else stack
    return sample(f"syscalls:sys_enter_{syscall}", payload, stack, **header)


def leave(syscall="read", result=8, stack=(), **header):
    return sample(f"syscalls:sys_exit_{syscall}", f"0x{result % 2**64:x}", stack, **header)


def raw_write(printed, count=None, stack=("write", "main"), **header):
    """A write as perf prints it when libtraceevent cannot parse the format."""
    count = len(printed) if count is None else count
    payload = f"[FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x10 count={count} __buf_val={printed}"
    return sample("syscalls:sys_enter_write", payload, stack, **header)


def ledger_of(printed, syscall):
    """The bytes that each function of a workload says it asked for."""
    sizes = collections.Counter()
    for function, name, size, *_ in map(str.split, printed.splitlines()):
        if name == syscall:
            sizes[function] += int(size)
    return dict(sizes)
