"""Entries joined to exits, and never the wrong two."""

import collections
import random

import pytest

from harness import entry, fold, leave, parse_folded, run, sample

LOST = "kiln  4100 [001]   812.100000: PERF_RECORD_LOST lost 2\n"
ENDED = "kiln  4100 [001]   812.100000: PERF_RECORD_EXIT(4100:4100):(1:1)\n"


def test_all_five_weights():
    text = (
        entry(count=100, time=1) + leave(result=30, time=1.5)
        + entry(count=100, time=2) + leave(result=-11, time=2.25)
    )
    sums = {"bytes": 30, "requested": 200, "calls": 2, "time": 750_000_000, "errors": 1}
    for weight, total in sums.items():
        assert run("read", "--weight", weight, stdin=text) == (f"kiln;main;read {total}\n", "")


@pytest.mark.parametrize(
    "between",
    [LOST, ENDED, entry("write", 0) + leave("write", 0), sample("syscalls:sys_exit_futex", "0x0")],
    ids=["loss", "thread-end", "other-io", "other-syscall"],
)
def test_what_parts_an_entry_from_an_exit(between):
    result = run("read", stdin=entry(count=100) + between + leave(result=30))
    assert result.out == "kiln 30\n"
    assert "2 calls are unpaired" in result.err


@pytest.mark.parametrize(
    "exit_text, expected",
    [
        (leave(result=101), {"kiln": 101}),
        (leave(result=30, stack=("read", "other")), {"kiln;other;read": 30}),
        (leave(result=30, ids=4101), {"kiln": 30}),
    ],
    ids=["more-than-asked", "other-caller", "other-thread"],
)
def test_an_exit_that_cannot_be_the_entrys(exit_text, expected):
    assert fold("read", stdin=entry(count=100) + exit_text) == expected


def test_a_restarted_call():
    in_handler = entry(count=1, stack=("read", "handler")) + leave(result=1)
    text = entry(count=100) + leave(result=-512) + in_handler + entry(count=100) + leave(result=30)
    assert run("read", stdin=text) == ("kiln;handler;read 1\nkiln;main;read 30\n", "")
    assert fold("read", "--weight", "errors", stdin=text) == {"kiln;main;read": 1}


def test_a_32_bit_kernels_error():
    text = entry() + leave(result=0xFFFFFFF7)
    assert fold("read", "--weight", "errors", stdin=text) == {"kiln;main;read": 1}


def test_a_truncated_datagram_counts_what_was_copied():
    arguments = "fd: 0x3, ubuf: 0x10, size: 0x10, flags: 0x20, addr: 0x0, addr_len: 0x0"
    text = sample("syscalls:sys_enter_recvfrom", arguments) + leave("recvfrom", 900)
    assert fold("reads", stdin=text) == {"kiln;main;read": 16}


def test_calls_do_not_pair_across_inputs(tmp_path):
    (tmp_path / "first").write_text(entry() + leave() + entry(count=100))
    assert fold("read", tmp_path / "first", "-", stdin=leave(result=30)) == {
        "kiln;main;read": 8,
        "kiln": 30,
    }


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_interleaved_threads_across_chunks(jobs):
    dice = random.Random(7)
    waiting, expected, pieces = {}, collections.Counter(), []
    for _ in range(40000):
        tid = dice.randrange(100, 130)
        if tid in waiting:
            function, count = waiting.pop(tid)
            result = dice.choice([-11, count, dice.randrange(count)])
            expected[f"kiln;{function};read"] += max(result, 0)
            pieces.append(leave(result=result, ids=tid))
        else:
            waiting[tid] = function, count = f"f{dice.randrange(50)}", dice.randrange(1, 9000)
            pieces.append(entry(count=count, stack=("read", function), ids=tid))
    result = run("read", "-j", jobs, stdin="".join(pieces))
    assert parse_folded(result.out) == expected
    assert f"{len(waiting)} calls are unpaired" in result.err
