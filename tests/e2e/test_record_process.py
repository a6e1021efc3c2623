"""`record` as a wrapper: streams, signals, statuses, and what is left after each failure."""

import fcntl
import os
import pathlib
import resource
import shlex
import signal
import subprocess
import termios

import pytest

from harness import command_line, fold, query, run, wait_until
from recorder import (
    DB,
    EACH_BACKEND,
    PYTHON,
    attached,
    await_name,
    facts,
    finish,
    health,
    need_names,
    only_with,
    pause,
    recording,
    started,
)

pytestmark = EACH_BACKEND
INCOMPLETE = "the recording is incomplete"
WRITES_FOREVER = "while :; do echo abc; done >/dev/null"


def test_streams_and_status_pass_through(here):
    done = run("record", "-q", "sh", "-c", "cat; echo 'it is' >&2; exit 7", stdin="in", status=7)
    assert done == ("in", "it is\n")
    assert shlex.split(facts()["command"]) == ["sh", "-c", "cat; echo 'it is' >&2; exit 7"]
    assert facts()["exit_status"] == "7" and facts()["folder"] == str(here)
    assert os.listdir() == [DB]
    run("record", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)


def test_the_summary_has_the_totals(here):
    summary = run(
        "record", "dd", "if=/dev/zero", "of=out", "bs=1K", "count=1500", "conv=fsync", "status=none"
    ).err
    assert "1,500 writes (1.5 MiB), 1 sync\n" in summary and f"saved as {DB}" in summary


def disturb():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    os.close(0)


@pytest.mark.parametrize("prepare", [None, disturb])
@pytest.mark.parametrize(
    "command",
    [
        ["grep", "-E", "^(Sig[BIC]|Cpus_allowed:|Umask)", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["grep", "open files", "/proc/self/limits"],
        ["grep", "-E", "^(policy|prio)", "/proc/self/sched"],
        ["env"],
    ],
    ids=lambda command: os.path.basename(command[-1]),
)
def test_the_command_starts_as_it_would_alone(here, command, prepare):
    alone = subprocess.run(command, capture_output=True, text=True, input="", preexec_fn=prepare)
    assert run("record", *command, preexec_fn=prepare, status=alone.returncode).out == alone.stdout


COUNTS_SIGNALS = """
import signal, sys
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
got = [signal.sigwait(wanted)]
while more := signal.sigtimedwait(wanted, 0.2):
    got.append(more.si_signo)
print(*map(int, got))
sys.exit(5)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_the_recorder_reaches_the_command(here, number):
    with recording(PYTHON, "-c", COUNTS_SIGNALS) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert finish(recorder, status=5)[0] == f"{int(number)}\n"
    assert health()["unfinished"] == 0


@pytest.mark.parametrize("prelude", ["", "import os; os.setpgid(0, 0)"])
def test_ctrl_c_reaches_the_command_once_and_leaves_a_whole_recording(here, terminal, prelude):
    def take_terminal():
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    command = [PYTHON, "-c", prelude + COUNTS_SIGNALS]
    with recording(*command, stdin=terminal[1], preexec_fn=take_terminal) as recorder:
        recorder.stdout.readline()
        os.write(terminal[0], b"\x03")
        assert finish(recorder, status=5)[0] == "2\n"
    assert fold("writes", "--strict", "--by", "file", DB) == {"[stdout]": len("ready\n2\n")}


def test_ctrl_c_ends_an_attachment_and_spares_the_process(here, build):
    with attached([build("writers.c"), 1, 1, "out"]) as (process, recorder):
        recorder.send_signal(signal.SIGINT)
        assert "complete" in finish(recorder)[1]
        finish(process)
    assert health()["unfinished"] == 0 and os.path.getsize("out") == 3


def wait_for_commits():
    wait_until(lambda: os.path.exists(DB) and os.path.getsize(DB) > 300_000)


@only_with("bpf", "perf")
def test_after_kill_9_what_was_committed_opens(here):
    with recording("sh", "-c", f"echo $$; {WRITES_FOREVER}") as recorder:
        pid = int(recorder.stdout.readline())
        try:
            wait_for_commits()
            assert "still being written" in run(DB, status=2).err
            assert "another process is writing it" in run("record", "true", status=125).err
            size = os.path.getsize(DB)
            wait_until(lambda: os.path.getsize(DB) > size + 3_000_000)
            recorder.kill()
            recorder.wait()
            assert "zombie" not in open(f"/proc/{pid}/status").read()
        finally:
            os.kill(pid, signal.SIGKILL)

    left = {path: path.read_bytes() for path in here.iterdir()}
    done = run("writes", "--strict", "--by", "syscall", DB, status=3)
    assert INCOMPLETE in done.err
    assert left == {path: path.read_bytes() for path in here.iterdir()}
    assert query(DB, "pragma integrity_check") == [("ok",)] and health()["unfinished"] == 1
    [(calls,)] = query(DB, "select count(*) - 1 from calls where family = 'write' and bytes")
    assert done.out == f"write {len(f'{pid} ') + 4 * calls}\n" and calls > 1000

    need_names()
    done = run("writes", "--strict", "--by", "file", "--file", "null", DB, status=3)
    [(calls,)] = query(DB, "select count(*) from calls where file = '/dev/null' and bytes")
    assert done.out == f"/dev/null {4 * calls}\n" and calls > 1000


def test_a_full_disk_spares_the_command_and_what_was_committed(here, as_root):
    os.mkdir("small")
    burst = "dd if=/dev/zero of=/dev/null bs=1 status=none count"
    record = shlex.join(command_line("record", "-o", "small/x.db"))
    script = f"""
        mount -t tmpfs -o size=400K none small
        {record} sh -c '{burst}=100; {pause("one")}; {burst}=20000; echo done'
        echo $?; cp small/* .
    """
    with started("unshare", "-m", "sh", "-c", script) as shell:
        await_name(here / "one", f"/proc/{shell.pid}/cwd/small/x.db")
        printed, said = finish(shell)
    assert printed == "done\n125\n"
    assert "cannot write small/x.db: No space left on device; it keeps" in said
    assert INCOMPLETE in run("--strict", "x.db", status=3).err
    assert fold("write", "--by", "file", "x.db")["/dev/null"] >= 100


def test_a_file_size_limit_is_an_error_and_no_signal(here):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000"]
    assert "File too large" in run("record", *command, preexec_fn=limit, status=125).err
    assert INCOMPLETE in run(DB).err


@only_with("auto")
@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["no-such-program"], 127, "cannot run no-such-program: No such file"),
        (["/etc/passwd"], 126, "cannot run /etc/passwd: Permission denied"),
        (["-p", "2147483647"], 125, "there is no such process"),
        (["-p", "1", "true"], 125, "not both"),
        (["--stack-size", "65K", "true"], 125, "'65K' is not a size from 1K to 64K"),
        (["--buffer-size", "1X", "true"], 125, "'1X' is not a size"),
        (["--backend", "dtrace", "true"], 125, "auto, bpf, perf"),
        (["--duration", "0", "true"], 125, "'0' is not a time"),
        (["--by", "file", "true"], 125, "see syscollapse record --help"),
        (["-o", "none/x.db", "touch", "ran"], 125, "cannot write none/x.db: No such file"),
        (["-o", "/dev/null", "touch", "ran"], 125, "must be a regular file"),
        (["-o", "-", "touch", "ran"], 125, "must be a regular file"),
        ([], 125, "Usage: syscollapse record"),
    ],
)
def test_a_failed_start_leaves_the_earlier_recording(here, arguments, status, cause):
    pathlib.Path(DB).write_text("earlier")
    assert cause in run("record", *arguments, status=status).err
    assert os.listdir() == [DB] and pathlib.Path(DB).read_text() == "earlier"


def test_a_recording_that_the_command_removes_is_put_back(here):
    os.mkdir("out")
    script = "echo a; while [ ! -s out/x.db-journal ]; do sleep 0.01; done; rm -r out; echo bc"
    run("record", "-o", "out/x.db", "sh", "-c", script + "; mkdir out")
    assert fold("writes", "--strict", "--by", "file", "out/x.db") == {"[stdout]": 5}
    os.unlink("out/x.db")
    run("record", "-o", "out/x.db", "sh", "-c", script)
    assert fold("writes", "--strict", "--by", "file", "out/x.db") == {"[stdout]": 5}


def test_a_recording_whose_place_is_taken_is_saved_elsewhere(here):
    os.mkdir("out")
    # rm fails if the recording's journal appears under it.
    script = "until rm -r out 2>&-; do :; done; echo bc >out"
    command = ["-o", "out/x.db", "sh", "-c", script]
    message = run("record", *command, status=125, env={**os.environ, "TMPDIR": str(here)}).err
    saved = message.partition("it is saved as ")[2].strip()
    assert fold("writes", "--strict", "--by", "comm", saved) == {"sh": 3}
    need_names(facts(saved)["backend"])
    assert fold("writes", "--strict", "--by", "file", saved) == {f"{here}/out": 3}


def test_a_stream_that_the_command_closes_ends_at_once(here):
    with recording("sh", "-c", "exec >&-; read x; true") as recorder:
        assert recorder.stdout.read() == ""
        finish(recorder)
