"""The backends against each other."""

import itertools
import json
import os
import re
import shutil

import pytest

from harness import fold, run
from recorder import BACKENDS, DB, PTRACE, need_names, python

LONG = "n" * 70


def record_with(backends, here, *command):
    for backend in backends:
        shutil.rmtree("work", ignore_errors=True)
        os.mkdir("work")
        options = ["--backend", backend, "--stack-size", "64K", "-o", here / f"{backend}.db"]
        run("record", *options, *command, cwd="work")


@pytest.mark.parametrize("name", ["sqlite3", "threads", "pipeline"])
def test_all_backends_give_the_same_stacks(here, all_backends, build, name):
    rows = "create table t(a);" + "insert into t values (zeroblob(9000));" * 20
    command = {
        "sqlite3": lambda: ["sqlite3", "a.db", rows],
        "threads": lambda: [build("writers.c"), 4, 500, "out"],
        # One write fits a pipe, so the number of reads does not depend on timing.
        "pipeline": lambda: ["sh", "-c", "seq 900 | sort -r | tr 1 2 | cat >out"],
    }[name]()
    record_with(BACKENDS, here, *command)
    for weight in "bytes", "calls":
        # libselinux reads /proc/mounts, whose size can change.
        options = ["io", "syncs", "--strict", "--weight", weight, "--ignore", "selinux"]
        options += ["--by", "comm,syscall,stack"]
        assert fold(*options, "ptrace.db") == fold(*options, "perf.db") != {}
        assert fold(*options, "ptrace.db") == fold(*options, "bpf.db")


def changes(*arguments, status=0):
    options = ["--per-site", "--threshold", "0", "--min-bytes", "0", "--min-calls", "0"]
    return json.loads(run("diff", *options, "--format", "json", *arguments, status=status).out)


@pytest.mark.parametrize("weights", [[], ["--weight", "requested"]])
@pytest.mark.parametrize("pair", itertools.combinations(BACKENDS, 2), ids="-".join)
def test_the_gate_passes_between_the_backends(here, all_backends, build, pair, weights):
    for backend in pair:
        need_names(backend)
    record_with(pair, here, build("every_call.c"))
    first, second = pair
    run("export", f"{second}.db", "-o", "baseline.json")
    for sides in [f"{first}.db", f"{second}.db"], ["baseline.json", f"{first}.db"]:
        result = changes(*weights, *sides)
        assert result["grew"] == result["shrank"] == []
        left_out = re.search("sendmmsg[^;]* left out, since only one side has them", str(result))
        assert bool(left_out) == ("perf" in pair)


def writing(sizes):
    """The files are closed at once, so that perf's recorder has no time to complete the names."""
    return python(
        f"""
for name, size in {sizes}.items():
    fd = os.open(name, os.O_WRONLY | os.O_CREAT); os.write(fd, bytes(size)); os.close(fd)
"""
    )


def gated_bytes(*arguments, status=0):
    result = changes("writes", "--weight", "bytes", *arguments, status=status)
    return result["gates"][0]["before"], result["gates"][0]["after"], json.dumps(result)


def test_a_cut_name_matches_its_whole_one(here, perf):
    need_names("perf")
    data, _ = perf.record(["syscalls:sys_enter_openat"], writing({f"{LONG}.log": 1}), options=())
    seen = perf.script(data).decode(errors="replace")
    if LONG[:20] not in seen or f"{LONG}.log" in seen:
        pytest.skip("this kernel gives no cut name")
    sizes = {f"a{LONG}.log": 1, f"b{LONG}.log": 2, f"b{LONG}.dat": 4, f"c{LONG}.dat": 8}
    record_with(["perf", "ptrace"], here, *writing(sizes))
    assert any(name.endswith("...") for name in fold("--by", "file", "perf.db"))
    assert gated_bytes("--file", "a*.log", "perf.db", "ptrace.db", status=3)[:2] == (1, 1)
    base, new, text = gated_bytes("--file", "*.log", "ptrace.db", "perf.db", status=3)
    assert base == new and base in (3, 7) and (base == 3 or "all that begin alike" in text)

    run("record", *PTRACE, *writing({f"a{LONG}.log": 50}), cwd="work")
    assert gated_bytes("--file", "a*.log", "perf.db", f"work/{DB}", status=1)[:2] == (1, 50)
    assert f"a{LONG}.log" in gated_bytes("--file", "a*.log", f"work/{DB}", "perf.db", status=3)[2]
