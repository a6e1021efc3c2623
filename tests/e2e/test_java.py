"""Java's frames, against the program's own stack traces."""

import signal

import pytest

from harness import run, wait_until
from recorder import attached, finish, only_with
from runtimes import (BOTH_RECORDERS, JAVAS, WORKLOADS, assert_same_stacks, claimed_stacks,
                      compile_java, notes_of, recorded_stacks)

MARK = "com.shop.OwnStack.mark"
EACH_JAVA = pytest.mark.parametrize("java", JAVAS)


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    classes = compile_java(WORKLOADS / "OwnStack.java", tmp_path_factory.mktemp("classes"))
    return "-cp", classes, "com.shop.OwnStack"


def assert_no_wrong_name(printed):
    """A frame in doubt is unnamed, and may end the stack. Returns the number of such calls."""
    claimed = claimed_stacks(printed)
    by_offset = dict(claimed.keys())
    recorded = recorded_stacks(MARK)
    assert recorded.total() == claimed.total()
    doubtful = recorded - claimed
    for offset, stack in doubtful:
        assert "?" in stack
        ours = {frame for frame in stack.split(";") if frame.startswith("com.shop")}
        assert ours <= set(by_offset[offset].split(";"))
    assert not doubtful or "have Java frames that could not be read" in notes_of()
    return doubtful.total()


def check(backend, printed):
    if backend == "ptrace":
        assert_same_stacks(printed, MARK, 30)
    else:
        # The reader is late only if the machine is busy, and then for few calls.
        assert assert_no_wrong_name(printed) < claimed_stacks(printed).total() / 100


@EACH_JAVA
@BOTH_RECORDERS
def test_the_recorded_stacks_are_the_programs_own(here, own_stack, java, backend):
    check(backend, run("record", "--", java, *own_stack).out)


@EACH_JAVA
@BOTH_RECORDERS
def test_after_attaching_without_the_counters(here, own_stack, java, backend):
    """Under -Xbatch a method is compiled at once, so these frames are sure to be."""
    with attached([java, "-XX:-UsePerfData", "-Xbatch", *own_stack, "wait"]) as (program, recorder):
        printed = finish(program)[0]
        finish(recorder)
    check(backend, printed)


@only_with("bpf")
def test_what_the_reader_comes_too_late_for_is_unnamed_and_counted(here, own_stack):
    with attached(["java", *own_stack, "wait"], "--no-throttle", "--buffer-size", "256M") as (
            program, recorder):
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: "stopped" in open(f"/proc/{recorder.pid}/status").read())
        printed = finish(program)[0]
        recorder.send_signal(signal.SIGCONT)
        finish(recorder)
    assert assert_no_wrong_name(printed) == claimed_stacks(printed).total()


@only_with("perf")
def test_the_perf_recorder_says_which_can(here):
    run("record", "--", "java", "-version")
    assert "have Java without names, since perf cannot read the heap" in notes_of()
