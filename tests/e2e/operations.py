"""The ledgers of tests/workloads/operations.h, and the same rows from a recording."""

import collections
import os

from harness import query
from recorder import DB

# The parts of tests/workloads/requests.c whose ledgers eBPF matches in full.
EXACT_REQUESTS = "plain registered linked multishot overflowing on_paths aio".split()

Operation = collections.namedtuple("Operation", "function kind result file source offset")


def read_operations(printed):
    def name(text):
        return None if text == "-" else text.replace("[fd_", "[fd ")

    return [
        Operation(function, kind, int(result), name(file), name(source), None if at == "-1" else int(at))
        for function, kind, result, file, source, at in map(str.split, printed.splitlines())
    ]


def recorded_operations(functions, database=DB):
    """Those under any of the functions, with names as seen from the working folder."""
    rows = query(
        database,
        f"""select function, syscall, result, file, calls.source_file, file_offset
        from calls join frames using (stack) where function in ({",".join("?" * len(functions))})""",
        *functions,
    )
    here = os.getcwd() + "/"
    return [
        Operation(function, kind, result, file and file.removeprefix(here), source and source.removeprefix(here), at)
        for function, kind, result, file, source, at in rows
    ]


def assert_operations_match(printed, database=DB):
    expected = read_operations(printed)
    actual = recorded_operations(list({each.function for each in expected}), database)
    assert expected and collections.Counter(actual) == collections.Counter(expected)
