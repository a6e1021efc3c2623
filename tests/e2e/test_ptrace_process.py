"""Under ptrace a program behaves as it does alone, whatever becomes of the recorder."""

import errno
import os
import pathlib
import re
import select
import shutil
import signal
import subprocess

import pytest

from harness import BINARY, fold, query, run, wait_until
from recorder import (
    DB,
    PTRACE,
    attached,
    await_attachment,
    finish,
    forbidding,
    health,
    is_saved,
    nobodys_folder,
    python,
    recording,
    started,
    written,
)

RESTARTED = 512


def status_of(pid, label):
    """None once the process is gone."""
    try:
        status = pathlib.Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return None
    return re.search(rf"^{label}:\s*(\S+)", status, re.M)[1]


def has_ended(pid):
    return status_of(pid, "State") in (None, "Z", "X")


def blocked_reads():
    return [
        row[0]
        for row in query(
            DB, "select ifnull(errno, 0) from calls where syscall = 'read' and file = '[pipe]'"
        )
    ]


@pytest.mark.parametrize(
    "scene, reads",
    [
        ("clones", []),
        ("thread_execs", [RESTARTED]),
        ("thread_exits", [RESTARTED]),
        ("handled_signals", [RESTARTED, 0, RESTARTED]),
        ("ignored_signals", [0, 0]),
        ("job_control", [RESTARTED]),
        ("affinity", []),
    ],
)
def test_a_program_cannot_tell(here, build, scene, reads):
    command = [build("conduct.c"), scene]
    alone = subprocess.run(command, capture_output=True, text=True, timeout=60)
    size = os.path.getsize("out")
    done = run("record", *PTRACE, *command, status=alone.returncode)
    assert done.out == alone.stdout and "warning" not in done.err and "running" not in done.err
    assert written("--strict", "--file", "out") == {f"{here}/out": size}
    assert blocked_reads() == reads


def test_the_job_stops_and_continues_as_a_whole(here):
    script = """
import signal
def on_stop(*_):
    os.write(1, b"tidied\\n"); os.kill(os.getpid(), signal.SIGSTOP); os.write(1, b"woke\\n")
signal.signal(signal.SIGTSTP, on_stop)
print(os.getpid(), flush=True); sys.stdin.read(); print("on")
"""
    with recording(*PTRACE, *python(script), preexec_fn=os.setpgrp) as recorder:
        pid = int(recorder.stdout.readline())
        wait_until(lambda: status_of(pid, "State") == "S")
        os.killpg(recorder.pid, signal.SIGTSTP)
        assert recorder.stdout.readline() == "tidied\n"
        assert os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1])

        def continues():
            os.killpg(recorder.pid, signal.SIGCONT)
            return select.select([recorder.stdout], [], [], 0)[0]

        # The command may not have stopped yet. The signals must end before the recorder does:
        # LeakSanitizer then waits for a SIGSTOP, which a SIGCONT would discard.
        wait_until(continues)
        assert finish(recorder)[0] == "woke\non\n"


# The pid can be read before its write has returned to the tracer. "told" comes after that.
WAITS_THEN_WORKS = (
    "echo $$ >pid; : >told; while [ ! -e go ]; do sleep 0.01; done; seq 3 | cat >late"
)


def pid_of_waiter():
    wait_until(lambda: os.path.exists("pid") and pathlib.Path("pid").read_text().endswith("\n"))
    return int(pathlib.Path("pid").read_text())


def assert_works_on_and_all_ends():
    pid = pid_of_waiter()
    tracer = status_of(pid, "TracerPid")
    pathlib.Path("go").touch()
    wait_until(lambda: has_ended(pid) and has_ended(tracer))
    assert pathlib.Path("late").read_text() == "1\n2\n3\n"


def test_children_that_outlive_the_command_work_on(here):
    script = f"sh -c '{WAITS_THEN_WORKS}' >/dev/null 2>&1 & exit 3"
    try:
        summary = run("record", *PTRACE, "sh", "-c", script, status=3).err
        assert "of its processes running" in summary
    finally:
        assert_works_on_and_all_ends()
    assert health()["unfinished"] == 0


def test_a_call_that_never_returned_moves_no_bytes(here, silent_pipe):
    script = """
import select, socket
left, right = socket.socketpair()
child = os.fork()
if child == 0:
    left.close(); os.closerange(0, 3); right.recv(5000); os._exit(0)
while not open(f"/proc/{child}/stat").read().count(") S "): pass
os.set_inheritable(left.fileno(), True)
if os.fork() == 0:
    os.closerange(1, 3); select.select([0], [], [])
os._exit(0)
"""
    run("record", *PTRACE, *python(script), stdin=silent_pipe)
    assert fold("recvfrom", "--weight", "requested", "--by", "syscall", DB) == {"recvfrom": 5000}
    assert "recvfrom" not in fold("reads", "--by", "syscall", DB)


def test_the_command_works_on_when_the_recorder_is_killed(here):
    with recording(*PTRACE, "sh", "-c", WAITS_THEN_WORKS) as recorder:
        wait_until(lambda: os.path.exists("told"))
        recorder.kill()
        recorder.wait()
        wait_until(is_saved)
        assert_works_on_and_all_ends()
    assert "the recorder was killed" in run("--strict", DB, status=3).err
    assert list(written()) == [f"{here}/pid"]


def test_the_command_works_on_after_the_duration(here):
    script = WAITS_THEN_WORKS + "; exit 9"
    with recording(*PTRACE, "--duration", "50ms", "sh", "-c", script) as both:
        wait_until(is_saved)
        assert_works_on_and_all_ends()
        assert "--duration ended the recording" in finish(both, status=9)[1]


def test_the_command_dies_with_its_tracer(here):
    with recording(*PTRACE, "sh", "-c", WAITS_THEN_WORKS) as recorder:
        pid = pid_of_waiter()
        os.kill(int(status_of(pid, "TracerPid")), signal.SIGKILL)
        assert "the tracer ended (Killed)" in finish(recorder, status=125)[1]
    assert has_ended(pid)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_attachment_leaves_the_process_as_it_was(here, number):
    script = """
import ctypes, select
poller = select.epoll(); poller.register(0); room = ctypes.create_string_buffer(64)
wait = ctypes.CDLL(None).epoll_wait
print("waiting", file=sys.stderr); print(wait(poller.fileno(), room, 1, -1))
"""
    with attached(python(script), *PTRACE) as (process, recorder):
        # Attaching wakes it, and the recorder must have sent it back to its wait.
        wait_until(lambda: status_of(process.pid, "State") == "S")
        recorder.send_signal(number)
        recorder.wait()
        assert status_of(process.pid, "TracerPid") == "0"
        assert finish(process)[0] == "1\n"


def test_ctrl_z_does_not_freeze_an_attached_process(here, build):
    with started(build("writers.c"), 1, 9, "out") as process:
        with recording(*PTRACE, "-p", process.pid, preexec_fn=os.setpgrp) as recorder:
            await_attachment(recorder, process)
            recorder.send_signal(signal.SIGTSTP)
            finish(process)
            finish(recorder)


WAITS_AMONG_SIGNALS = """
import ctypes, select, socket, struct, threading
libc, room = ctypes.CDLL(None, use_errno=True), ctypes.create_string_buffer(64)
def keep(work):
    threading.Thread(target=lambda: [0 for _ in iter(work, ...)], daemon=True).start()
null = os.open("/dev/null", os.O_WRONLY)
keep(lambda: os.write(null, b"a"))
"""


def test_an_ignored_signal_that_another_thread_takes_interrupts_no_call(here):
    script = """
left, right = socket.socketpair()
left.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 10000))
for _ in range(20):
    os.posix_spawn("/bin/true", ["true"], {})
    libc.recv(left.fileno(), room, 1, 0); print(ctypes.get_errno())
"""
    printed = run("record", *PTRACE, *python(WAITS_AMONG_SIGNALS + script)).out
    assert printed == f"{errno.EAGAIN}\n" * 20


def test_ignored_signals_do_not_put_a_time_out_off_for_ever(here):
    script = """
main, poller = threading.get_ident(), select.epoll()
keep(lambda: time.sleep(0.01) or __import__("signal").pthread_kill(main, 28))
print(poller.poll(0.3))
"""
    assert run("record", *PTRACE, *python(WAITS_AMONG_SIGNALS + script)).out == "[]\n"


def test_a_program_keeps_its_processors_once_the_tracer_may_not_set_them(here, as_root):
    script = """
null = os.open("/dev/null", os.O_WRONLY)
for _ in range(50): os.write(null, b"a")
os.setuid(65534); print(sorted(os.sched_getaffinity(0)))
"""
    command = ["setpriv", "--bounding-set=-sys_nice", BINARY, "record", *PTRACE, *python(script)]
    with started(*command) as recorder:
        assert finish(recorder)[0] == f"{sorted(os.sched_getaffinity(0))}\n"


def test_the_thread_of_a_ring_gets_all_processors(here):
    script = """
import ctypes, struct, time
null = os.open("/dev/null", os.O_WRONLY)
io_uring_setup, polling = 425, ctypes.create_string_buffer(struct.pack("3I", 0, 0, 2), 120)
call = ctypes.CDLL(None).syscall
for _ in range(50): os.write(null, b"a")
assert call(io_uring_setup, 8, polling) >= 0
time.sleep(0.1)
print([sorted(os.sched_getaffinity(int(tid))) for tid in os.listdir("/proc/self/task")])
"""
    everywhere = sorted(os.sched_getaffinity(0))
    assert run("record", *PTRACE, *python(script)).out == f"{[everywhere] * 2}\n"


def test_a_debugger_inside_is_pointed_out(here):
    script = "import ctypes; print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"
    done = run("record", *PTRACE, *python(script))
    assert done.out == "-1\n" and "only one tracer" in done.err


def test_a_tracer_outside_is_named(here):
    with attached(python("print('waiting', file=sys.stderr); input()"), *PTRACE) as (process, _):
        refusal = run("record", *PTRACE, "-o", "b.db", "-p", process.pid, status=125).err
    assert "traces it already" in refusal


def test_a_setuid_program_is_pointed_out(as_root):
    with nobodys_folder() as (folder, as_nobody):
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("this file system ignores setuid")
        subprocess.run(["install", "-m4755", "-o", "daemon", "/usr/bin/id", folder], check=True)
        done = as_nobody(shutil.copy(BINARY, folder), "record", *PTRACE, "./id", "-un")
    assert done.stdout == "nobody\n" and "1 program ran without the setuid" in done.stderr


def test_stacks_and_names_do_not_need_process_vm_readv(here, build):
    command = [*PTRACE, build("writers.c"), 1, 2, "out"]
    with started(*forbidding(build, "process_vm_readv"), *command) as recorder:
        assert "warning" not in finish(recorder)[1]
    assert written("--focus", "write_at_full_speed") == {f"{here}/out": 6}
