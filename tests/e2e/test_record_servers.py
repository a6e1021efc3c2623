"""Attaching to several processes, and to those whose workers already run."""

import contextlib
import pathlib
import re
import shutil

import pytest

from harness import fold, query, run, wait_until
from postgres import Postgres
from recorder import (
    DB,
    EACH_BACKEND,
    attached,
    await_attachment,
    facts,
    finish,
    health,
    python,
    recording,
    started,
    written,
)

pytestmark = EACH_BACKEND
# A master, a worker and the worker's own: each writes its file when the input ends.
FAMILY = """
import select
name = "master" if os.fork() else "worker" if os.fork() else "helper"
if name == "helper": print("waiting", file=sys.stderr, flush=True)
select.select([0], [], [])
open(name, "w").write(name)
if name != "helper": os.wait()
"""


@pytest.mark.parametrize("form", ["-p {},{}", "-p {} -p {}", "-p {0},{1},{0}"])
def test_every_pid_is_recorded_once(here, build, form):
    program = build("writers.c")
    with started(program, 1, 5, "a") as first, started(program, 2, 5, "b") as second:
        assert first.stderr.readline() == second.stderr.readline() == "waiting\n"
        pids = form.format(first.pid, second.pid).split()
        with recording(*pids) as recorder:
            await_attachment(recorder, first)
            for process in first, second, recorder:
                finish(process)
    assert written("--strict") == {f"{here}/a": 15, f"{here}/b": 30}


def test_every_pid_gives_its_status(here):
    waiting = "sh", "-c", "read _; exit $0"
    with started(*waiting, 0) as first, started(*waiting, 3) as second:
        with recording("-p", f"{first.pid},{second.pid}") as recorder:
            await_attachment(recorder, first)
            # Until they are waited for, every kernel keeps their statuses.
            first.stdin.close()
            second.stdin.close()
            finish(recorder)
    assert facts()["exit_status"] == "0,3"


def test_programs_that_start_during_the_attachment_are_not_taken_for_setuid(here):
    with started("sh", "-c", "while :; do /bin/true; done") as shell:
        for _ in range(8):
            run("record", "-p", shell.pid, "--children", "--duration", "20ms")
            assert health()["guarded_programs"] == 0


def test_a_fork_during_the_attachment_loses_no_call_unreported(here, build):
    with started(build("forker.c")) as forker:
        for _ in range(20):
            run("record", "-p", forker.pid, "--children", "--duration", "20ms")
            rows = query(DB, "select requested from calls where syscall = 'write' and requested")
            sizes = sorted(size for (size,) in rows)
            has_gap = any(b != a + 1 for a, b in zip(sizes, sizes[1:]))
            # A fork that spans the whole attaching is missed, and the recording must say so.
            assert not has_gap or health()["unfollowed_processes"]
            assert health()["lost_events"] == 0


def test_the_calls_at_the_edges_of_an_attachment_are_not_taken_for_lost(here):
    with started("dd", "if=/dev/zero", "of=/dev/null", "bs=1") as busy:
        for _ in range(12):
            run("record", "-p", busy.pid, "--duration", "5ms")
            assert health()["lost_events"] == 0


# The first thread ends as soon as the recorder opens an entry of /proc, and another then writes.
QUITTER = """
import ctypes, select, threading
libc, IN_OPEN = ctypes.CDLL(None), 0x20
watcher = libc.inotify_init()
spares = [os.dup(0) for _ in range(300)]
out = os.open("out", os.O_WRONLY | os.O_CREAT)
def write():
    select.select([0], [], [])
    os.write(out, b"abc")
    os._exit(0)
threading.Thread(target=write).start()
for _ in range(200): threading.Thread(target=threading.Event().wait).start()
libc.inotify_add_watch(watcher, {path}.encode(), IN_OPEN)
print("waiting", file=sys.stderr, flush=True)
select.select([watcher, 0], [], [])
libc.syscall({{"x86_64": 60, "aarch64": 93}}[os.uname().machine], 0)
"""


@pytest.mark.parametrize("entry", ["comm", "fd"])
def test_the_thread_that_proc_is_read_through_may_end(here, entry):
    with attached(python(QUITTER.format(path=f"'/proc/self/{entry}'"))) as (process, recorder):
        finish(process)
        finish(recorder)
    (line,) = fold("write", "--by", "file,stack", DB)
    assert line.startswith(f"{here}/out;") and "[truncated]" not in line


def record_family(*options):
    with started(*python(FAMILY)) as master:
        assert master.stderr.readline() == "waiting\n"
        with recording("-p", master.pid, *options) as recorder:
            await_attachment(recorder, master)
            finish(master)
            return finish(recorder)[1]


def test_children_takes_the_descendants_that_already_run(here):
    assert "syscollapse: complete" in record_family("--children")
    assert written("--strict") == {f"{here}/{name}": 6 for name in ("master", "worker", "helper")}


def test_without_it_they_are_counted_and_the_recording_is_incomplete(here):
    summary = record_family()
    assert "syscollapse: incomplete" in summary and "--children" in summary
    assert health()["unfollowed_processes"] == 2 and written() == {f"{here}/master": 6}
    assert run("report", DB).out.startswith("Incomplete: 2 of the process's descendants")


SYNCS = "fsync,fdatasync,sync_file_range,syncfs,msync,sync"


def children_of(pid):
    for status in pathlib.Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            text = status.read_text(errors="replace")
            if f"PPid:\t{pid}\n" in text and "(zombie)" not in text:
                yield status.parent.name


def serves_a_client(pid):
    with contextlib.suppress(OSError):
        return b"[local]" in pathlib.Path(f"/proc/{pid}/cmdline").read_bytes()


def syncs_by_strace(postgres):
    with postgres.serving(shutil.copytree("first", "traced")) as server:
        # A client's backend ends a little after it, and then strace could not attach.
        wait_until(lambda: not any(map(serves_a_client, children_of(server.pid))))
        pids = [str(server.pid), *children_of(server.pid)]
        with started("strace", "-f", "-otrace", "-e", SYNCS, "-p", ",".join(pids)) as strace:
            for _ in pids:
                assert "attached" in strace.stderr.readline()
            postgres.work(strace)
    with open("trace") as trace:
        names = re.findall(r"(?m)^\d+ +(\w+)\(", trace.read())
    return {name: names.count(name) for name in names}


def test_postgres_gives_the_syncs_that_strace_counts(here, checkers, tmp_path_factory):
    postgres = Postgres(checkers, tmp_path_factory.mktemp("s"))
    expected = syncs_by_strace(postgres)
    assert expected["fdatasync"] >= 200 and expected["fsync"] > 5
    with postgres.serving(shutil.copytree("first", "recorded")) as server:
        with recording("-p", server.pid, "--children") as recorder:
            await_attachment(recorder, server)
            postgres.work(recorder)
    assert fold("syncs", "--strict", "--by", "syscall", DB) == expected
