"""The main pipeline, on real recordings of a workload that keeps its own ledger."""

import subprocess

import pytest

from harness import fold, ledger_of, parse_folded, run, sum_by_function, to_wrapper

SYSCALLS = ["read", "write", "pread64", "pwrite64"]
EVENTS = [f"syscalls:sys_enter_{name}" for name in SYSCALLS]
STACKS = "-F+ip,+sym,+dso"


@pytest.fixture(scope="module")
def asker(perf, build):
    data, printed = perf.record(EVENTS, [build("asker.c")])
    return data, {name: ledger_of(printed, name) for name in SYSCALLS}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-inline",
        "--header --ns --show-task-events --show-mmap-events --show-round-events",
        "-L",
        "--deltatime",
        STACKS + ",+pid,+period,+misc,+flags,+addr",
        STACKS + ",+uregs",
        STACKS + ",+srcline",
        STACKS + ",+srccode",
        STACKS + ",-cpu,-time",
        "-F comm,tid,event,trace,ip,sym",
    ],
)
def test_bytes_per_function_match_the_ledger(perf, asker, options):
    data, ledger = asker
    text = perf.script(data, *options.split(), stderr=subprocess.STDOUT)
    for syscall, expected in ledger.items():
        result = run(f"sys_enter_{syscall}", "--strict", stdin=text)
        assert sum_by_function(parse_folded(result.out), expected) == expected
        assert "ghost" not in result.out
        assert result.err == ""


def test_perf_data_gives_the_same_as_its_text(perf, asker):
    data, ledger = asker
    arguments = ["--by", "comm,tid,syscall,fd", "--weight", "requested"]
    assert run(*arguments, data) == run(*arguments, stdin=perf.script(data))
    assert sum_by_function(fold("sys_enter_write", data), ledger["write"]) == ledger["write"]


def test_every_write_keeps_its_leaf(perf, asker):
    texts = fold("sys_enter_write", stdin=perf.script(asker[0], "--no-inline"))
    assert {to_wrapper(stack).rsplit("_", 1)[-1].split(";")[-1] for stack in texts} == {"write"}
    depths = (
        sorted((stack.count(";"), size) for stack, size in folded.items())
        for folded in (texts, fold("sys_enter_write", "--no-inline", asker[0]))
    )
    assert next(depths) == next(depths)


@pytest.mark.parametrize("options", ["-F+pid", "-G", "-G " + STACKS, "-G " + STACKS + ",+srcline"])
def test_one_line_samples_have_the_same_totals(perf, asker, options):
    with_stacks, one_line = perf.script(asker[0]), perf.script(asker[0], *options.split())
    arguments = ["--by", "syscall", "--weight", "requested", "--strict"]
    result = run(*arguments, stdin=one_line)
    assert result.out == run(*arguments, stdin=with_stacks).out
    assert ("+ip,+sym,+dso" in result.err) == (STACKS not in options)


def test_cpu_samples_sum_to_their_periods(perf):
    loop = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"
    data, _ = perf.record(["cpu-clock"], ["sh", "-c", loop], options=["-g"])
    periods = perf.script(data, "-F", "period").split()
    assert periods
    assert sum(fold(stdin=perf.script(data)).values()) == sum(map(int, periods))
