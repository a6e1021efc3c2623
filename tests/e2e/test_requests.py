"""I/O through io_uring and Linux AIO: eBPF records it, and the others say that they cannot."""

import json

import pytest

from harness import fold, query, report_of, run
from operations import EXACT_REQUESTS, assert_operations_match
from recorder import DB, only_with


@pytest.fixture(scope="module")
def requests(build):
    return build("requests.c", "-O2", "-g", "-luring")


@only_with("bpf")
def test_each_request_has_its_stack_file_and_result(here, requests):
    assert_operations_match(run("record", requests, *EXACT_REQUESTS).out)
    report = report_of(DB)
    assert report["health"]["verdict"] == "complete"
    assert {site["function"] for site in report["sites"]} >= set(EXACT_REQUESTS)
    assert fold("aio:pwritev", "--by", "syscall", DB) == {"aio:pwritev": 30}
    untimed = query(DB, "select syscall, bytes from calls where duration is null")
    assert untimed == [("io_uring:write", 70)]


@only_with("bpf")
def test_what_a_kernel_thread_submits_is_marked(here, requests):
    run("record", requests, "polled")
    assert fold("io_uring:write", "--strict", "--by", "stack", DB) == {"[sqpoll]": 123}
    assert "took 1 io_uring request from the ring (SQPOLL)" in run("report", DB).out


@only_with("bpf")
def test_a_result_that_nobody_fetches_is_a_doubt(here, requests):
    run("record", requests, "unfetched")
    assert report_of(DB)["health"]["doubts"] == ["unanswered_requests"]


@only_with("perf", "ptrace")
@pytest.mark.parametrize("work", ["plain", "polled", "aio"])
def test_the_others_say_that_they_cannot_see_it(here, requests, work):
    assert "incomplete" in run("record", requests, work).err
    assert report_of(DB)["health"]["doubts"] == ["unseen_async"]
    run("diff", DB, DB, status=3)


@only_with("perf", "ptrace")
def test_a_ring_that_only_waits_is_no_doubt(here, requests):
    run("record", requests, "idle")
    run("report", "--strict", DB)
    run("record", "node", "-e", "require('http').createServer().listen(0, '127.0.0.1').unref()")
    run("report", "--strict", DB)


def fio(engine, *options):
    words = f"--name=job --filename=data --size=8M --output=/dev/null --ioengine={engine}"
    return ["fio", *words.split(), *options]


@only_with("bpf")
def test_a_move_to_io_uring_is_no_improvement(here):
    run("record", "-o", "base.db", *fio("psync", "--rw=write"))
    run("record", *fio("io_uring", "--rw=write"))
    gates = json.loads(run("diff", "writes", "--format", "json", "base.db", DB).out)["gates"]
    assert [gate["outcome"] for gate in gates] == ["pass", "pass"]


@only_with("bpf")
@pytest.mark.parametrize(
    "job",
    [
        "psync --rw=read",
        "mmap --rw=read",
        "libaio --rw=write --direct=1 --iodepth=8 --iodepth_batch=4",
        "io_uring --rw=write --iodepth=8",
        "io_uring --rw=randread --direct=1 --iodepth=8 --registerfiles --fixedbufs",
    ],
)
def test_fios_engines_give_the_whole_cold_file(on_disk, job):
    size = 8 << 20
    run("record", "--only", "sync", *fio("psync", "--rw=write", "--end_fsync=1"))
    run("record", *fio(*job.split()))
    on_data = "--file", "data", "--by", "comm", DB
    assert fold("io", *on_data) == ({} if "mmap" in job else {"fio": size})
    # A file system fetches and dirties a few blocks of its own.
    (charged,) = fold("io", "faults", "--weight", "disk", "--strict", *on_data).values()
    assert size <= charged <= size + (64 << 10)
