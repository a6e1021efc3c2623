"""What `record` counts, against ledgers and against the sizes of the files that were written."""

import os
import platform
import re
import subprocess

import pytest

from harness import PATIENCE, fold, query, run, wait_until
from ledger import assert_files_match, assert_syscalls_match, read_ledger
from recorder import (
    DB,
    EACH_BACKEND,
    LOSSY_WRITES,
    PYTHON,
    attached,
    await_attachment,
    facts,
    finish,
    has_warning,
    health,
    is_saved,
    need_names,
    only_with,
    record_with_loss,
    recording,
    started,
    written_by_threads,
)

pytestmark = EACH_BACKEND


@pytest.fixture(params=["launched", "attached"])
def calls(request, here, build):
    program = build("every_call.c")
    if request.param == "launched":
        printed, summary = run("record", "--", program)
    else:
        with attached([program, "wait"]) as (process, recorder):
            printed, summary = finish(process)[0], finish(recorder)[1]
    assert ": complete: " in summary and not has_warning(summary)
    return read_ledger(printed)


def test_every_syscall_matches_the_ledger(calls):
    assert_syscalls_match(DB, calls)


def test_every_file_matches_the_ledger(calls, here):
    need_names()
    assert_files_match(DB, calls, here)


EVENTS_OF_A_CALL = {"bpf": 1, "perf": 2}


@only_with("bpf", "perf")
def test_threads_at_full_speed_lose_nothing_even_in_a_small_buffer(here, backend, build):
    real_time = ["chrt", "-f", "3", "true"]
    if backend == "perf" and subprocess.run(real_time, capture_output=True).returncode:
        pytest.skip("holding a program back takes real-time priority")
    if backend == "perf" and os.environ.get("IS_GUEST"):
        pytest.skip("emulated processors take turns, so one cannot hold another back")
    size = {"bpf": "256K", "perf": "1M"}[backend]
    # On a loaded machine a rare run loses a few events and says so. Unthrottled, every run does.
    for _ in range(3):
        summary = run("record", "--buffer-size", size, build("writers.c"), 4, 10000, "out").err
        counts = health()
        if counts["lost_events"] == 0:
            break
        assert "incomplete" in summary
        os.remove("out")
    assert written_by_threads() == 40000 == os.path.getsize("out") / 3
    assert counts["lost_events"] == 0
    assert counts["counted_events"] == counts["events"] > 40000 * EVENTS_OF_A_CALL[backend]
    assert f"all of the {counts['events']:,} events" in summary
    assert os.path.getsize(DB) <= 64 * 40000


def test_threads_born_during_the_attachment_count_once(here, build):
    with attached([build("writers.c"), 300, 5, "out", 100]) as (process, recorder):
        finish(process)
        finish(recorder)
    assert written_by_threads() == 1500 == os.path.getsize("out") / 3


def test_a_process_whose_first_thread_has_ended(here, build):
    with started(build("writers.c"), 2, 7, "out") as process:
        wait_until(lambda: "zombie" in open(f"/proc/{process.pid}/status").read())
        with recording("-p", process.pid) as recorder:
            await_attachment(recorder, process)
            finish(process)
            finish(recorder)
    assert written_by_threads() == 14


@only_with("bpf", "perf")
def test_loss_is_counted_exactly(here, backend, build):
    summary = record_with_loss(build("writers.c"))
    total = LOSSY_WRITES * EVENTS_OF_A_CALL[backend]
    counts = health()
    assert counts["counted_events"] == total == counts["events"] + counts["lost_events"]
    assert counts["lost_events"] > total / 10
    assert f"incomplete: {counts['events']:,} of the {total:,} events" in summary
    warning = f"the recorder lost {counts['lost_events']} of {total} events"
    assert warning in run("--strict", DB, status=3).err


def test_duration_ends_the_recording_and_not_the_program(here, build):
    with attached([build("writers.c"), 1, 1, "out"], "--duration", "50ms") as (process, recorder):
        assert "complete" in finish(recorder)[1]
        assert facts()["attached_pid"] == str(process.pid)
        assert facts()["command"].endswith("writers 1 1 out")
        finish(process)
    os.unlink(DB)

    with recording(
        "--duration", PATIENCE / 240, "sh", "-c", "echo early; read x; echo late; exit 9"
    ) as both:
        wait_until(is_saved)
        assert finish(both, status=9)[0] == "early\nlate\n"
    assert fold("writes", "--by", "file", DB) == {"[stdout]": len("early\n")}
    assert "--duration ended the recording" in run(DB).err


@only_with("perf")
def test_stack_size_bounds_the_stacks(here):
    command = [PYTHON, "-S", "-c", "print(1)"]
    assert "[truncated]" in run("record", "--stack-size", "1K", *command).err
    assert "--stack-size" in run(DB).err
    run("record", "--stack-size", "64K", *command)
    assert "truncated" not in run(DB).err


def test_frames_have_lines_and_nothing_of_the_program_is_kept(here, build):
    secrets = {**os.environ, "TOKEN": "s3cr3t-in-the-environment"}
    run("record", "sh", "-c", f"echo $TOKEN; {build('asker.c')}", env=secrets)
    assert not re.search(b"s3cr3t|paragraphs", open(DB, "rb").read())
    lines = query(DB, "select distinct source_file, line > 0 from frames where function = 'main'")
    assert lines == [("asker.c", 1)]


def test_children_that_outlive_the_command_are_pointed_out(here, silent_pipe):
    script = "exec 3<&0; cat <&3 >/dev/null 2>&1 &"
    summary = run("record", "sh", "-c", script, stdin=silent_pipe).err
    assert "left 1 of its processes running" in summary
    assert "running" not in run("record", "sh", "-c", "true & wait").err
    execs = "import os, threading; threading.Thread(target=os.execlp, args=['true'] * 2).start()"
    assert "running" not in run("record", PYTHON, "-c", execs).err


def test_a_32_bit_program_is_not_misread(here, build):
    if platform.machine() != "x86_64":
        pytest.skip("the workload is for x86")
    program = build("narrow.c", "-m32", "-nostdlib", "-static")
    try:
        subprocess.run([program], check=True, capture_output=True)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "32-bit programs ran" in run("record", program).err
    assert query(DB, "select * from calls") == []
    run("--strict", DB, status=3)


@only_with("perf")
def test_a_program_that_changes_user_is_pointed_out(here, as_root):
    subprocess.run(["install", "-m", "4755", "-o", "nobody", "/bin/true", "setuid"], check=True)
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores setuid")
    for command in ["./setuid"], ["sh", "-c", "./setuid; true"]:
        summary = run("record", *command).err
        assert "incomplete" in summary and "1 program changed user" in summary
