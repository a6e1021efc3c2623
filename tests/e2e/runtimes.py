"""The interpreters and virtual machines that tests record, and what they say of their stacks."""

import collections
import os
import shutil
import subprocess

import pytest

from harness import ROOT, query, report_of
from recorder import DB, PYTHON

WORKLOADS = ROOT / "tests" / "workloads"
BOTH_RECORDERS = pytest.mark.parametrize("backend", ["bpf", "ptrace"], indirect=True)

# scripts/test-runtimes sets these.
PYTHONS = os.environ.get("PYTHONS", f"{PYTHON} newest").split()
JAVAS = os.environ.get("JAVAS", "java").split()


def notes_of(*options):
    return " ".join(note["text"] for note in report_of(*options, DB)["health"]["notes"])


def compile_java(source, folder):
    subprocess.run([shutil.which("javac"), "--release", "17", "-d", folder, source], check=True)
    return folder


def claimed_stacks(printed):
    lines = (line.split("\t") for line in printed.splitlines())
    return collections.Counter({(int(offset), stack): int(calls) for offset, calls, stack in lines})


def recorded_stacks(last_function, database=DB):
    """As `claimed_stacks`. An unnamed frame of generated code is "?", as is a truncation."""
    rows = query(database, """
        select stack, function, symbol, source_file, line from frames
        where is_jit or address is null order by stack, depth desc""")
    stacks = collections.defaultdict(list)
    for stack, function, symbol, file, line in rows:
        frames = stacks[stack]
        if not (frames and frames[-1].startswith(f"{last_function} (")):
            frames.append(f"{function} ({file}{f':{line}' if line else ''})" if symbol else "?")
    calls = query(database, """
        select file_offset, stack from calls where syscall = 'pwrite64' and file like '%/stacks'""")
    return collections.Counter((offset, ";".join(stacks[stack])) for offset, stack in calls)


def assert_same_stacks(printed, last_function, least):
    claimed, recorded = claimed_stacks(printed), recorded_stacks(last_function)
    assert len(claimed) >= least
    assert (sorted(claimed - recorded)[:3], sorted(recorded - claimed)[:3]) == ([], [])
