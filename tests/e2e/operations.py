"""The ledgers of tests/workloads/operations.h, and the same rows from a recording."""

import collections
import os

from harness import query
from recorder import DB

# The parts of tests/workloads/requests.c whose ledgers eBPF matches in full.
EXACT_REQUESTS = "plain registered linked multishot overflowing on_paths aio".split()

Operation = collections.namedtuple("Operation", "function kind result file source offset")


def read_operation(line):
    function, kind, result, *files, offset = line.split()
    names = [None if file == "-" else file.replace("[fd_", "[fd ") for file in files]
    return Operation(function, kind, int(result), *names, None if offset == "-1" else int(offset))


def read_operations(printed):
    return [read_operation(line) for line in printed.splitlines()]


def recorded_operations(functions, database=DB):
    """Those under any of the functions, with names as seen from the working folder."""
    places = ",".join("?" * len(functions))
    rows = query(
        database,
        f"""select function, syscall, result, file, calls.source_file, file_offset
        from calls join frames using (stack) where function in ({places})""",
        *functions,
    )
    here = os.getcwd() + "/"
    return [
        Operation(function, kind, result, *(file and file.removeprefix(here) for file in files), at)
        for function, kind, result, *files, at in rows
        # Whether a library's pages are in the cache is not the workload's doing.
        if not (kind == "fault:read" and ".so." in (files[0] or ""))
    ]


def assert_operations_match(printed, database=DB):
    expected = collections.Counter(read_operations(printed))
    functions = list({each.function for each in expected})
    actual = collections.Counter(recorded_operations(functions, database))
    assert expected, "the ledger is empty"
    assert actual == expected, f"missing: {expected - actual}; extra: {actual - expected}"
