"""Gets the stacks of a command's writes from each recorder, and from a perf.data."""

import collections
import os
import pathlib
import platform
import shutil
import subprocess

import pytest

from harness import ROOT, parse_folded, run, to_wrapper
from recorder import DB

WORKLOADS = ROOT / "tests" / "workloads"
DWARF = "--call-graph", "dwarf,16384"
only_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is for x86-64")

Stacks = collections.namedtuple("Stacks", "folded notes")


def shell(script):
    """In the working folder, with $W for the folder of the workloads."""
    environment = {**os.environ, "W": str(WORKLOADS)}
    subprocess.run(["sh", "-ec", script], env=environment, check=True)


def read_stacks(*arguments, **options):
    done = run("--by", "stack", *arguments, **options)
    warnings = [line for line in done.err.splitlines(True) if "warning: " in line]
    folded = collections.Counter()
    for stack, weight in parse_folded(done.out).items():
        folded[to_wrapper(stack)] += weight
    return Stacks(dict(folded), "".join(warnings))


def recorded(*command, focus="save$", **popen):
    """By the test's backend. Perf maps whose paths the command prints are removed."""
    printed = run("record", "--", *command, **popen).out
    remove_maps(printed)
    return read_stacks("writes", "--focus", focus, DB)


def assert_last_words_are_whole(program):
    """For tests/workloads/last_words.c."""
    stacks = recorded(program, focus=".")
    assert stacks.notes == ""
    for size, function in (1, "at_threads_end"), (20, "at_programs_end"), (300, "exit"):
        (stack,) = (stack for stack, written in stacks.folded.items() if written == size)
        assert f";{function};" in stack and "[truncated]" not in stack


def remove_maps(printed):
    for line in printed.splitlines():
        if line.startswith("/tmp/perf-"):
            pathlib.Path(line).unlink(missing_ok=True)


def move_under(root):
    """Moves the working folder's files to their place under `root`, for --symfs."""
    folder = pathlib.Path.cwd()
    for file in list(folder.iterdir()):
        (root / folder.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.move(file, root / file.relative_to("/"))
    for system in "/usr", "/lib", "/lib64":
        if not (root / system[1:]).exists():
            (root / system[1:]).symlink_to(system)
    return root


def only_stack(stacks, containing=""):
    (stack,) = (stack for stack in stacks.folded if containing in stack)
    return stack


def is_whole(stack, ending):
    return f";{stack}".endswith(f";{ending}") and "[truncated]" not in stack
