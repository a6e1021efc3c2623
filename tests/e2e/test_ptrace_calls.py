"""What the ptrace backend counts: against ledgers, and against the perf backend."""

import errno
import json
import os
import re
import shutil

import pytest

from harness import BINARY, fold, query, run
from ledger import IO, actual_sums, assert_files_match, expected_sums, read_ledger, weights_for
from recorder import DB, PTRACE, PYTHON, attached, facts, finish, nobodys_folder, python, written

LONG = "n" * 70


def test_as_nobody_the_ledger_matches_by_function_and_whole_path(build, as_root):
    with nobodys_folder() as (folder, as_nobody):
        program = shutil.copy(build("every_call.c"), folder)
        done = as_nobody(shutil.copy(BINARY, folder), "record", *PTRACE, program)
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
        calls, recording = read_ledger(done.stdout), folder / DB
        assert facts(recording)["backend"] == "ptrace"
        assert {call.syscall for call in calls} == set(IO)
        for weight, weigh in weights_for(recording).items():
            folded = fold(
                "io", "syncs", "--strict", "--weight", weight, "--by", "syscall,stack", recording
            )
            assert actual_sums(folded, calls) == expected_sums(calls, weigh, lambda c: c.syscall)
        assert_files_match(recording, calls, folder)


def test_an_attachment_matches_the_ledger(here, build):
    with attached([build("every_call.c"), "wait"], *PTRACE) as (process, recorder):
        calls = read_ledger(finish(process)[0])
        assert "warning" not in finish(recorder)[1]
    assert_files_match(DB, calls, here)


def record_with_both(here, *command):
    for backend in "perf", "ptrace":
        shutil.rmtree("work", ignore_errors=True)
        os.mkdir("work")
        options = ["--backend", backend, "--stack-size", "64K", "-o", here / f"{backend}.db"]
        run("record", *options, *command, cwd="work")


@pytest.mark.parametrize("name", ["sqlite3", "threads", "pipeline"])
def test_both_backends_give_the_same_stacks(here, all_backends, build, name):
    rows = "create table t(a);" + "insert into t values (zeroblob(9000));" * 20
    command = {
        "sqlite3": lambda: ["sqlite3", "a.db", rows],
        "threads": lambda: [build("writers.c"), 4, 500, "out"],
        # One write fits a pipe, so the number of reads does not depend on timing.
        "pipeline": lambda: ["sh", "-c", "seq 900 | sort -r | tr 1 2 | cat >out"],
    }[name]()
    record_with_both(here, *command)
    for weight in "bytes", "calls":
        # libselinux reads /proc/mounts, whose size can change.
        options = ["io", "syncs", "--strict", "--weight", weight, "--ignore", "selinux"]
        options += ["--by", "comm,syscall,stack"]
        assert fold(*options, "ptrace.db") == fold(*options, "perf.db") != {}


def changes(*arguments, status=0):
    options = ["--per-site", "--threshold", "0", "--min-bytes", "0", "--min-calls", "0"]
    return json.loads(run("diff", *options, "--format", "json", *arguments, status=status).out)


@pytest.mark.parametrize("weights", [[], ["--weight", "requested"]])
def test_the_gate_passes_between_the_backends(here, all_backends, build, weights):
    record_with_both(here, build("every_call.c"))
    run("export", "ptrace.db", "-o", "ptrace.json")
    for sides in ["perf.db", "ptrace.db"], ["ptrace.json", "perf.db"]:
        result = changes(*weights, *sides)
        assert result["grew"] == result["shrank"] == []
        assert re.search("sendmmsg[^;]* left out, since only one side has them", str(result))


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
    data, _ = perf.record(["syscalls:sys_enter_openat"], writing({f"{LONG}.log": 1}), options=())
    seen = perf.script(data).decode(errors="replace")
    if LONG[:20] not in seen or f"{LONG}.log" in seen:
        pytest.skip("this kernel gives no cut name")
    sizes = {f"a{LONG}.log": 1, f"b{LONG}.log": 2, f"b{LONG}.dat": 4, f"c{LONG}.dat": 8}
    record_with_both(here, *writing(sizes))
    assert any(name.endswith("...") for name in fold("--by", "file", "perf.db"))
    assert gated_bytes("--file", "a*.log", "perf.db", "ptrace.db", status=3)[:2] == (1, 1)
    base, new, text = gated_bytes("--file", "*.log", "ptrace.db", "perf.db", status=3)
    assert base == new and base in (3, 7) and (base == 3 or "all that begin alike" in text)

    run("record", *PTRACE, *writing({f"a{LONG}.log": 50}), cwd="work")
    assert gated_bytes("--file", "a*.log", "perf.db", f"work/{DB}", status=1)[:2] == (1, 50)
    assert f"a{LONG}.log" in gated_bytes("--file", "a*.log", f"work/{DB}", "perf.db", status=3)[2]


@pytest.mark.parametrize("name", [LONG, "файл", "a\tb", "d/" * 1500 + "x"], ids=lambda n: n[:4])
def test_names_are_whole_even_if_the_open_fails(here, name):
    run("record", *PTRACE, *python(f"os.open({'none/' + name!r}, 0)"), status=1)
    failed = query(DB, "select file, errno from calls where file like '%/none/%'")
    assert failed == [(f"{here}/none/{name}", errno.ENOENT)]


def test_pipes_sockets_and_received_descriptors_have_names(here):
    script = """
import socket
for fd in range(3, 200): os.dup2(0, fd)
reader, writer = os.pipe(); os.write(writer, bytes(1))
left, right = socket.socketpair(); os.write(left.fileno(), bytes(2)); right.recv(2)
socket.send_fds(left, [bytes(4)], [os.open("sent", os.O_WRONLY | os.O_CREAT), writer])
for size, fd in zip([8, 16], socket.recv_fds(right, 9, 2)[1]): os.write(fd, bytes(size))
"""
    run("record", *PTRACE, *python(script))
    assert written() == {"[pipe]": 17, "[socket]": 6, f"{here}/sent": 8}


def test_a_cut_datagram_counts_what_was_copied(here):
    script = """
import socket
left, right = socket.socketpair(type=socket.SOCK_DGRAM)
left.send(bytes(100)); right.recvmsg_into([bytearray(7), bytearray(3)], 0, socket.MSG_TRUNC)
"""
    run("record", *PTRACE, *python(script))
    assert query(DB, "select requested, bytes from calls where syscall = 'recvmsg'") == [(10, 10)]


def test_messages_keep_their_bytes_in_every_store(here, build):
    run("record", *PTRACE, build("every_call.c"))
    assert query(DB, "select bytes, result from calls where syscall like '%mmsg'") == [(72, 2)] * 2
    for copy in "copy.db", "copy.json":
        run("export", DB, "-o", copy)
        options = ["--weight", "bytes", "--by", "syscall", copy]
        assert fold("sendmmsg", "recvmmsg", *options) == {"sendmmsg": 72, "recvmmsg": 72}


def test_stacks_go_beyond_any_dump_and_across_a_signal_stack(here, build):
    run("record", *PTRACE, build("conduct.c"), "deep_stack")
    (stack,) = fold("writes", "--strict", DB)
    frames = stack.split(";")
    assert frames[1] == "_start" and frames.count("descend") == 3000 and "on_signal" in frames


def test_threads_go_by_their_new_names(here, build):
    run("record", *PTRACE, build("conduct.c"), "renames")
    assert fold("writes", "--by", "comm", "--file", "out", DB) == {"by_another": 2, "by_itself": 4}


def test_times_are_called_inflated_wherever_they_show(here):
    assert "times are inflated" in run("record", *PTRACE, PYTHON, "-c", "print()").err
    assert "times are inflated" in run("report", DB).out
    assert "times are inflated" in run("--weight", "time", DB).err
    assert "times are inflated" in run("diff", "--weight", "time", DB, DB).out
    assert "times are inflated" in run("export", DB, "-o", "a.parquet").err
    assert b"times are inflated" in (here / "a.parquet").read_bytes()
    assert run(DB).err == ""


def test_a_process_that_hides_its_memory_is_still_counted(here):
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0); os.write(1, b'abc')"
    summary = run("record", *PTRACE, *python(script)).err
    assert written() == {"[stdout]": 3}
    assert os.geteuid() == 0 or "does not let its memory be read" in summary
