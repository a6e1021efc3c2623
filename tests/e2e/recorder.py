"""Runs `syscollapse record` beside a test."""

import contextlib
import os
import pathlib
import sqlite3
import subprocess
import tempfile

from harness import BINARY, fold, query, sum_by_function, wait_until

DB = "syscollapse.db"
PYTHON = "/usr/bin/python3"
PTRACE = ("--backend", "ptrace")
BACKENDS = ("auto", "ptrace")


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


def recording(*arguments, **popen):
    return started(BINARY, "record", *arguments, **popen)


def await_attachment(recorder, program):
    line = recorder.stderr.readline()
    if "recording with ptrace" in line:
        line = recorder.stderr.readline()
    assert f"recording process {program.pid};" in line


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
    printed = process.communicate(timeout=120)
    assert process.returncode == status, printed
    return printed


def health(database=DB):
    return dict(query(database, "select name, value from health"))


def is_saved():
    with contextlib.suppress(sqlite3.OperationalError):
        return os.path.exists(DB) and health()["unfinished"] == 0


def await_name(path, database=DB):
    """Until a running recorder has stored this name, and so has dealt with all that came before."""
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
    return fold("writes", "--by", "file", *options, DB)


def written_by_threads():
    """The calls of tests/workloads/writers.c."""
    folded = fold("write", "--weight", "calls", "--file", "out", DB)
    return sum_by_function(folded, ["write_at_full_speed"])["write_at_full_speed"]
