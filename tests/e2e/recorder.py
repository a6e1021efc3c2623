"""Runs `syscollapse record` beside a test."""

import contextlib
import os
import pathlib
import platform
import re
import signal
import sqlite3
import subprocess
import tempfile

import pytest

from harness import BINARY, PATIENCE, command_line, fold, query, sum_by_function, wait_until

DB = "syscollapse.db"
PYTHON = "/usr/bin/python3"
PTRACE = ("--backend", "ptrace")
BACKENDS = ("bpf", "perf", "ptrace")
CAPABILITIES = {
    "bpf": "cap_bpf,cap_perfmon,cap_sys_nice",
    "perf": "cap_perfmon,cap_ipc_lock,cap_sys_nice",
}
EACH_BACKEND = pytest.mark.backends(*BACKENDS)
PERF_NAMES_FILES = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 19)


def only_with(*backends):
    """For a test of what only these do."""
    return pytest.mark.backends(*backends)


def need_names(backend=None):
    if (backend or facts()["backend"]) == "perf" and not PERF_NAMES_FILES:
        pytest.skip("tracepoints carry names from Linux 6.19")


def has_warning(summary):
    """Other than the one that perf always gets from an older kernel."""
    return bool(re.search("warning: (?!perf cannot name)", summary))


def python(script):
    return [PYTHON, "-S", "-c", "import os, sys, time\n" + script]


@contextlib.contextmanager
def nobodys_folder():
    """A folder that anyone may use, and a function that runs a command there as `nobody`."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o777)
        options = {"cwd": folder, "user": "nobody", "capture_output": True, "text": True}
        yield folder, lambda *command: subprocess.run(command, **options)


@contextlib.contextmanager
def started(*command, **popen):
    """A process with pipes for its streams, which does not outlive the block."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), text=True, **{**pipes, **popen}) as process:
        try:
            yield process
        finally:
            process.kill()


def forbidding(build, *syscalls):
    """The start of a command line on which `record` is refused these syscalls."""
    return [build("forbid.c", "-lseccomp"), ",".join(syscalls), BINARY, "record"]


def recording(*arguments, **popen):
    return started(*command_line("record", *arguments), **popen)


def await_attachment(recorder, program):
    """Returns what the recorder said of its choice of a backend."""
    notes = ""
    while re.search("recording with |cannot name files", line := recorder.stderr.readline()):
        notes += line
    assert f"recording process {program.pid};" in line, line
    return notes


@contextlib.contextmanager
def attached(command, *options):
    """A workload that waits at its gate, and a recorder that is ready for it."""
    with started(*command) as program:
        assert program.stderr.readline() == "waiting\n"
        with recording("-p", program.pid, *options) as recorder:
            await_attachment(recorder, program)
            yield program, recorder


def finish(process, status=0):
    """Ends its input, and returns what it then printed to both streams."""
    printed = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, printed
    return printed


# More than the smallest buffers hold, which eBPF joins into one of at most twice their size.
LOSSY_WRITES = 10000 * os.cpu_count()


def record_with_loss(writers):
    """The recorder stands still while tests/workloads/writers.c runs. Returns its summary."""
    options = "--buffer-size", "256K", "--no-throttle"
    with attached([writers, 1, LOSSY_WRITES, "out"], *options) as (process, recorder):
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: "stopped" in open(f"/proc/{recorder.pid}/status").read())
        finish(process)
        recorder.send_signal(signal.SIGCONT)
        return finish(recorder)[1]


def health(database=DB):
    return dict(query(database, "select name, value from health"))


def is_saved():
    with contextlib.suppress(sqlite3.OperationalError):
        return os.path.exists(DB) and health()["unfinished"] == 0


def await_name(path, database=DB):
    """Until a running recorder has stored this name, and so has dealt with all that came before."""
    need_names(os.environ.get("TESTED_BACKEND", "auto"))
    # The recorder's lock keeps SQLite out.
    database = pathlib.Path(database)
    wait_until(lambda: database.exists() and os.fsencode(path) in database.read_bytes())


def pause(name):
    """Shell code that opens a file for `await_name`, and waits for `resume`."""
    return f"read _ 3>{name}"


def resume(process):
    print(file=process.stdin, flush=True)


def facts(database=DB):
    return dict(query(database, "select name, value from facts"))


def written(*options):
    need_names()
    return fold("writes", "--by", "file", *options, DB)


def written_by_threads():
    """The calls of tests/workloads/writers.c."""
    folded = fold("write", "--weight", "calls", DB)
    return sum_by_function(folded, ["write_at_full_speed"])["write_at_full_speed"]
