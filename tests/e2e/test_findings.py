"""Each rule of the report, on a real workload that breaks it and on one that nearly does."""

import os
import re

import pytest

from harness import ROOT, entry, leave, report_of, run
from recorder import DB, EACH_BACKEND, PYTHON, need_names, only_with


def findings(*arguments, **options):
    return report_of(*arguments, **options)["findings"]


@pytest.fixture(scope="module")
def habits(build):
    return build("habits.c")


@pytest.mark.parametrize(
    "habit, rule, function, calls, evidence",
    [
        ("tiny_reads", "tiny-reads", "tiny_reads", 1000, "moved 16 B each on average: {}/data"),
        ("tiny_writes", "tiny-writes", "tiny_writes", 1000, "moved 10 B each on average: {}/log"),
        ("sync_per_write", "sync-per-write", "write_and_sync", 20, "100 B written before each"),
        ("rereads", "reread", "load", 49, "49 more times, with no write seen in between"),
        ("spins", "eagain-spin", "spins", 1000, "1,000 calls gave EAGAIN"),
        ("oversized_buffer", "oversized-buffer", "oversized_buffer", 100, "1.0 MiB and got 300 B"),
        ("failing_opens", "failing-opens", "probe", 200, "200 opens failed: {}/absent"),
        ("failing_lookups", "failing-lookups", "failing_lookups", 1000, "{}/absent32 and 999"),
        ("repeated_lookup", "repeated-lookup", "repeated_lookup", 984, "between: {}/settings"),
        ("lookups_in_a_recursion", "repeated-lookup", "visit", 1007, "between: {}/settings"),
        ("reopens", "reopen", "reopens", 984, "times, with no change seen in between: {}/log"),
        ("rescans", "rescan", "scan", 200, "200 reads fetched 800 KiB that had been read before"),
        ("synchronous_writes", "synchronous-writes", "write_through", 20, "20 writes of 100 B"),
        ("round_trips", "n-plus-one", "ask_echo", 1000, "one after the other: unix [unnamed]"),
    ],
)
def test_each_habit_is_found_at_its_line(here, habits, habit, rule, function, calls, evidence):
    summary = run("record", habits, habit).err
    (finding,) = findings(DB)
    assert (finding["rule"], finding["function"], finding["calls"]) == (rule, function, calls)
    assert evidence.format(here) in finding["evidence"]

    name, _, line = finding["source"].partition(":")
    source = (ROOT / "tests" / "workloads" / name).read_text().split("\n")[int(line) - 1]
    assert re.search(r"(read|fflush|fdatasync|open|access|write)\(", source)
    for text in summary, run("report", DB).out:
        assert all(finding[part] in text for part in ["title", "site", "fix"])


@pytest.mark.parametrize(
    "habit",
    [
        "buffered_tiny_reads",
        "tiny_messages",
        "reports_each_file",
        "sync_per_batch",
        "reads_what_changes",
        "drains_until_eagain",
        "large_buffer_for_small_files",
        "a_few_failing_opens",
        "checks_for_a_rare_file",
        "looks_at_what_changes",
        "checks_the_folder_of_each_file",
        "opens_a_new_file_each_time",
        "reads_in_two_passes",
        "large_synchronous_writes",
        "batched_round_trips",
    ],
)
def test_near_misses_are_not_found(here, habits, habit):
    run("record", habits, habit)
    assert findings(DB) == []


@pytest.mark.parametrize(
    "script",
    [
        "cp big copy",
        f"cp -r {ROOT}/src copy",
        "gzip big && gunzip big.gz",
        f"tar cf a.tar -C {ROOT} src && tar xf a.tar",
        f"cat {ROOT}/src/*/*.c | sort >sorted",
        "for n in $(seq 100); do LANG=en_US.UTF-8 ls; done >/dev/null",
    ],
    ids=lambda script: script.split()[0],
)
def test_clean_programs_get_none(here, script):
    (here / "big").write_bytes(os.urandom(1 << 22))
    assert "Findings" not in run("record", "sh", "-c", script).err
    assert run("report", DB).out.endswith("\nNo findings\n")


@only_with("bpf")
def test_random_reads_are_found_only_where_they_reach_the_disk(on_disk, habits):
    run("record", habits, "random_reads")
    (finding,) = findings(DB)
    assert finding["rule"] == "random-reads"
    assert (finding["function"], finding["calls"]) == ("read_cold", 200)
    run("record", habits, "cold_reads_in_order")
    assert findings(DB) == []


@EACH_BACKEND
def test_every_recorder_sees_rescans_and_synchronous_writes(here, habits):
    run("record", habits, "rescans", "synchronous_writes")
    need_names()
    assert {found["rule"] for found in findings(DB)} == {"rescan", "synchronous-writes"}


def test_what_only_left_out_may_have_changed_the_file(here, habits):
    run("record", "--only", "reads,opens,metadata", habits, "reads_what_changes")
    assert findings(DB) == []


TWO_PEERS = """
import socket, threading
def serve(server):
    end = server.accept()[0]
    while end.send(end.recv(99)):
        pass
def connect():
    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, args=[server], daemon=True).start()
    return socket.create_connection(server.getsockname())
cache, database, other = connect(), connect(), connect()
for end in [cache, database] * 300 + [other]:
    end.send(b"?")
    end.recv(99)
for end in cache, database:
    print("tcp %s:%d" % end.getpeername())
"""


@only_with("bpf", "ptrace")
def test_round_trips_are_counted_for_each_peer(here):
    peers = run("record", PYTHON, "-c", TWO_PEERS).out.splitlines()
    found = [(each["peer"], each["calls"]) for each in findings(DB) if each["rule"] == "n-plus-one"]
    assert sorted(found) == [(peer, 300) for peer in sorted(peers)]


STREAM_READER = """
import asyncio, socket
async def main():
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    for _ in range(100):
        theirs.send(bytes(300))
        await reader.read(300)
asyncio.run(main())
"""


def test_the_buffers_of_a_runtime_and_the_searches_of_the_loader_are_not_the_users(here):
    path = ":".join(f"/absent/{number}" for number in range(60))
    run("record", "env", f"LD_LIBRARY_PATH={path}", PYTHON, "-c", STREAM_READER)
    assert findings(DB) == []


def test_sqlite_syncs_for_each_row_unless_they_share_a_transaction(here):
    rows = "insert into t values (1);" * 30
    run("record", "sqlite3", "a.db", f"create table t(a); {rows}")
    assert findings(DB)[0]["rule"] == "sync-per-write"
    run("record", "sqlite3", "a.db", f"begin; {rows} commit")
    assert findings(DB) == []


def test_a_shell_loop_that_opens_a_file_for_each_line(here):
    (here / "settings").write_text("a\n")
    run("record", "bash", "-c", "for i in {1..300}; do read x <settings; echo $x >>log; done")
    assert {found["rule"] for found in findings(DB)} == {"reread", "tiny-writes"}


def test_findings_follow_the_selection(here, habits):
    run("record", habits, "tiny_reads", "sync_per_write", "failing_opens")
    assert [found["rule"] for found in findings("syncs", DB)] == ["sync-per-write"]
    assert [found["rule"] for found in findings("--focus", "failing", DB)] == ["failing-opens"]


def test_they_rank_by_work_and_not_by_waiting():
    def calls(syscall, count, microseconds):
        return "".join(
            entry(syscall, 1, time=n) + leave(syscall, 1, time=n + microseconds / 1e6)
            for n in range(count)
        )

    found = findings(stdin=calls("read", 300, 900_000) + calls("write", 1000, 20))
    assert [(each["rule"], each["cost_ns"]) for each in found] == [
        ("tiny-writes", 1000 * 20_000),
        ("tiny-reads", 300 * 50_000),
    ]


def test_entries_alone_give_findings_without_a_cost():
    (found,) = findings(stdin=entry("write", 5) * 300)
    assert (found["rule"], found["cost_ns"], found["function"]) == ("tiny-writes", None, "main")
