"""Runs that do not finish alike, and filters that cannot see, through the real recorders."""

import json
import os
import signal

import pytest

from harness import fold, run, wait_until
from recorder import (
    DB,
    EACH_BACKEND,
    attached,
    facts,
    finish,
    health,
    only_with,
    python,
    recording,
    written,
)

pytestmark = EACH_BACKEND


@pytest.fixture
def saver(here, build):
    """Records a candidate, beside a baseline of 1,000 writes."""
    program = build("saver.c")
    run("record", program, 1000)
    run("export", "--strict", DB, "-o", "base.json")

    def record(*words, options=(), status=0):
        return run("record", *options, program, *words, status=status)

    return record


def doubts(*sides):
    result = json.loads(run("diff", "--format", "json", *sides, status=3).out)
    return result["doubts"]["before"], result["doubts"]["after"]


def test_a_crash_is_inconclusive_and_no_baseline(saver):
    assert "killed by signal 9" in saver(5000, "crash", status=137).err
    assert doubts("base.json", DB) == ([], ["signal"])
    for name in "crashed.json", "crashed.db":
        assert "signal 9" in run("export", "--strict", DB, "-o", name, status=3).err
        assert not os.path.exists(name)
        run("export", DB, "-o", name)
        assert doubts(name, "base.json") == (["signal"], [])


def test_another_exit_status_is_inconclusive(saver):
    assert "syscollapse: complete" in saver(5000, "fail", status=7).err
    assert doubts("base.json", DB) == ([], ["exit_status"])
    run("diff", "--strict", DB, DB)


def test_a_child_that_outlives_the_command_needs_wait(saver):
    assert "record --wait" in saver(5000, "background").err
    assert doubts("base.json", DB) == ([], ["outliving_processes"])
    saver(5000, "background", options=["--wait"])
    assert list(written("--strict").values()) == [5000 * 1000 + 4]
    run("diff", "base.json", DB, status=1)


def test_wait_follows_a_daemon_and_keeps_the_commands_status(here):
    script = "(setsid sh -c '(sleep 0.3; echo abc >out) &' &); exit 5"
    run("record", "--wait", "sh", "-c", script, status=5)
    assert list(written("--strict").values()) == [4]


def test_ctrl_c_ends_the_wait_and_says_what_ran_on(here):
    script = """
parent = os.getpid()
if os.fork(): sys.exit()
while os.getppid() == parent: pass
print(flush=True); input()
"""
    with recording("--wait", *python(script)) as recorder:
        recorder.stdout.readline()
        # A signal that comes before the recorder has seen the command's end is the command's.
        wait_until(lambda: recorder.send_signal(signal.SIGINT) or recorder.poll() is not None)
        recorder.communicate("\n")
    assert health()["outliving_processes"] == 1


def test_a_side_that_duration_stopped_is_inconclusive(here):
    run("record", "-o", "whole.db", "sleep", "0")
    run("record", "--duration", "100ms", "sleep", "0.5")
    assert doubts("whole.db", DB) == ([], ["stopped_early"])
    assert doubts(DB, "whole.db") == (["stopped_early"], [])


def test_attachments_must_last_as_long(here, build):
    for name, duration in ("a.db", "100ms"), ("b.db", "100ms"), ("c.db", "200ms"):
        options = "-o", name, "--duration", duration
        with attached([build("writers.c"), 1, 1, "out"], *options) as (_, recorder):
            finish(recorder)
    run("diff", "a.db", "b.db")
    assert doubts("a.db", "c.db") == (["time_limit"], ["time_limit"])


def test_an_interrupted_run_is_unlike_one_that_ended_by_itself(here, build):
    graceful = "sh", "-c", "trap 'exit 0' TERM; echo; read _; true"
    run("record", "-o", "whole.db", *graceful)
    with recording("-o", "command.db", *graceful) as recorder:
        recorder.stdout.readline()
        recorder.terminate()
        assert recorder.wait(60) == 0
    with attached([build("writers.c"), 1, 1, "out"]) as (_, recorder):
        recorder.send_signal(signal.SIGINT)
        finish(recorder)
    for name in "command.db", DB:
        assert doubts("whole.db", name) == ([], ["interrupted"])
        run("diff", name, name)


def test_the_crash_of_an_attached_process_is_seen(here, build):
    with attached([build("writers.c"), 1, 1, "out"]) as (program, recorder):
        program.kill()
        finish(recorder)
    assert facts()["exit_status"] == "137"
    run("--strict", DB, status=3)


@only_with("perf")
def test_focus_cannot_see_through_a_truncated_stack(here, build):
    run("record", "-o", "base.db", build("saver.c"), 100)
    run("record", build("saver.c", "-O2", "-g", "-DDEEP"), 500)
    assert doubts("--focus", "checkpoint", "base.db", DB) == ([], ["unseen_callers"])
    assert "500 of 501 calls" in run("writes", "--focus", "checkpoint", DB).err


def test_file_sees_every_name_or_says_so(here):
    folder = "home/runner/work/some-project/some-project/build/test-output/of-this-job"
    os.makedirs(folder)
    script = "for _ in range({}): open({!r}, 'a').write('x' * 1000)"
    for name, count in ("base.db", 0), (DB, 900):
        lines = script.format(100, "main.log"), script.format(count, f"{folder}/a.log")
        run("record", "-o", name, *python("\n".join(lines)))
    selection = "writes", "--file", "*.log"
    assert sum(fold(*selection, DB).values()) == 10**6 or "cannot see" in run(*selection, DB).err
    assert not run("diff", *selection, "base.db", DB, status=None).out.startswith("Pass")
