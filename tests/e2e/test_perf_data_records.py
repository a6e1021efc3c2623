"""The records of perf.data, in recordings built by hand."""

import itertools
import platform
import random

import pytest

from harness import fold, run
from perf_data import (
    CALLCHAIN, CONTEXT_DEFERRED, CONTEXT_KERNEL, CONTEXT_USER, GUEST_USER, KERNEL, READ, REGS_USER,
    ROUND, STACK_USER, attr, comm, compressed, end, feature, fork, ksymbol, mmap, record, recording,
    sample, side_band, words,
)

APP = attr() + comm(7, "app", 1) + mmap(7, 0x1000, 0x3000, "/none/a", 1)


def test_a_mapping_may_arrive_a_round_after_its_sample():
    late = [sample(7, 20, [0x5000]), ROUND, mmap(7, 0x5000, 9, "/none/b", 10), ROUND]
    assert fold(stdin=recording(APP, *late)) == {"app;[b]": 1}


@pytest.mark.parametrize("ending", [ROUND, sample(7, 9)[:20], words(0), attr(2, 1)])
def test_large_rounds_that_a_second_thread_splits_give_the_same(tmp_path, ending):
    dice = random.Random(1)
    records = [APP]
    for round, count in enumerate([150, 2, 3, 0, 150, 150, 4]):
        # Some are later than a round allows, so that their place depends on the rounds' ends.
        for time in sorted(max(2, 1000 * round + dice.randrange(-2500, 999)) for _ in range(count)):
            records.append(sample(7, time, period=time, rest=words(1, 0x1000) + bytes(60000)))
            records.append(comm(7, f"app{time}", time))
        records.append(ROUND)
    data = tmp_path / "perf.data"
    data.write_bytes(recording(*records[:-1], ending, sample(7, 9999)))
    assert run("-j2", data) == run("-j1", data)


def test_equal_times_keep_their_order():
    first = [sample(7, 5, [0x1000]), comm(7, "renamed", 5), sample(7, 9, [0x1000], 100)]
    data = recording(APP, *first, sample(7, 5, [0x1000], 10))
    assert fold(stdin=data) == {"app;[a]": 1, "renamed;[a]": 110}


def test_a_mapping_replaces_only_what_it_covers():
    chain = [0x1FFF, 0x2001, 0x2901, 0x3001]
    data = recording(
        APP,
        sample(7, 2, chain),
        mmap(7, 0x2000, 0x1000, "/none/b", 3),
        mmap(7, 0x2800, 0x200, "/none/data", 3, protection=3),
        sample(7, 4, chain),
    )
    assert fold("--addrs", "--reverse", "--by", "stack", stdin=data) == {
        "[a <fff>];[a <1001>];[a <1901>];[a <2001>]": 1,
        "[a <fff>];[b <1>];[unknown <2901>];[a <2001>]": 1,
    }


def test_fork_copies_exec_drops_and_a_reused_pid_starts_afresh():
    chain = [0x1000, 0x8001]
    data = recording(
        APP,
        fork(8, 7, 2),
        mmap(7, 0x8000, 9, "/none/later", 3),
        sample(8, 4, chain, 1),
        comm(8, "other", 5, is_exec=True),
        mmap(8, 0x8000, 9, "/none/other", 6),
        sample(8, 7, chain, 10),
        end(8, 8),
        sample(8, 9, chain, 100),
        fork(8, 7, 10),
        sample(8, 11, chain, 1000),
    )
    expected = {"app;[unknown];[a]": 1, "other;[other];[unknown]": 110, "app;[later];[a]": 1000}
    assert fold(stdin=data) == expected


def test_guest_code_is_not_named_from_the_host():
    data = recording(APP, sample(7, 2, [0x1000], mode=GUEST_USER))
    assert fold(stdin=data) == {"app;[unknown]": 1}


@pytest.mark.parametrize("kind", [81, 83])
def test_records_straddle_compressed_records(kind):
    dice = random.Random(kind)
    periods = [dice.randrange(10**9) for _ in range(40000)]
    samples = b"".join(sample(7, 2 + n, [0x1000], period) for n, period in enumerate(periods))
    data = recording(APP, compressed(samples, kind, 1001))
    assert fold("--strict", stdin=data) == {"app;[a]": sum(periods)}


def test_a_round_larger_than_the_memory_bound_is_still_ordered(tmp_path):
    filler = record(30, bytes(60000) + words(0, 50, 1))
    data = recording(APP, sample(7, 20, [0x1000]), filler * 900, comm(7, "early", 10))
    data += sample(7, 60, [0x1000]) + filler * 100 + comm(7, "late", 55)
    for folder in tmp_path, tmp_path / "missing":
        assert fold(stdin=data, env={"TMPDIR": str(folder)}) == {"early;[a]": 1, "late;[a]": 1}
    assert not list(tmp_path.iterdir())


def test_events_differ_in_layout():
    data = recording(
        APP,
        attr(event_id=2, config=1, fields=0),
        sample(7, 2, [0x1000, 0x1001], 3),
        sample(7, 3, period=40, event_id=2, rest=b""),
    )
    assert fold("-e", "cpu-clock", stdin=data) == {"app;[a];[a]": 3}
    assert fold("-e", "task-clock", stdin=data) == {"app;[a]": 40}


def test_a_group_leaders_sample_stands_for_each_counter():
    group_with_ids_and_losses = 8 | 4 | 16
    events = [attr(n + 1, n, READ | CALLCHAIN, group_with_ids_and_losses) for n in range(2)]
    samples = [
        sample(7, time, rest=words(2, 10 * time, 1, 0, 500, 2, 0) + words(1, 0x1000))
        for time in (1, 2, 3)
    ]
    both = ["-e", "cpu-clock", "-e", "task-clock"]
    data = recording(*events, *samples)
    assert fold(*both, "--by", "syscall", stdin=data) == {"cpu-clock": 30, "task-clock": 500}


def test_deferred_user_frames():
    in_kernel = [CONTEXT_KERNEL, 0xFFFF0000, CONTEXT_DEFERRED, 0xB06]
    data = recording(
        APP,
        sample(7, 2, in_kernel, mode=KERNEL),
        side_band(22, words(0xB06, 2, CONTEXT_USER, 0x1000), 7, 3),
    )
    assert fold("--kernel", stdin=data) == {"app;[a];[[kernel.kallsyms]]_[k]": 1}


def test_kernel_code_is_named_only_while_it_is_loaded():
    def at(address, time, period):
        return sample(7, time, [CONTEXT_KERNEL, address], period, mode=KERNEL)

    data = recording(
        APP,
        ksymbol(0x9000, 0x100, "first", 2),
        at(0x9010, 3, 1),
        at(0x9100, 3, 2),
        ksymbol(0x9000, 0x100, "first", 4, is_gone=True),
        at(0x9010, 5, 4),
        ksymbol(0x9000, 0x100, "second", 6),
        ksymbol(0x8000, 0x100, "first", 6),
        at(0x9010, 7, 8),
        at(0x8010, 7, 16),
    )
    expected = {"app;first_[k]": 17, "app;second_[k]": 8, "app;[[kernel.kallsyms]]_[k]": 6}
    assert fold("--kernel", stdin=data) == expected


def test_events_that_wait_for_the_kernels_symbols_give_the_same(tmp_path):
    with open("/proc/kallsyms") as symbols:
        functions = [int(line.split()[0], 16) for line in itertools.islice(symbols, 99)]
    dice = random.Random(1)
    records = [APP, feature(4, platform.release()), attr(2, 1), mmap(7, 0x5000, 9, "/none/b", 1)]
    # They are more than can wait at once.
    for time in range(2, 20000):
        chain = [CONTEXT_KERNEL, dice.choice(functions), CONTEXT_USER, 0x1000 + time % 50, 0x5001]
        records.append(sample(7, time, chain, time, 1 + (time == 19000), KERNEL))
        if time % 999 == 0:
            records.append(comm(7, f"app{time}", time))
    data = tmp_path / "perf.data"
    data.write_bytes(recording(*records))
    for command in [["--all", "--addrs"], ["report", "--format", "json"]]:
        assert run(*command, "-j2", data) == run(*command, "-j1", data)


def test_a_chain_at_the_kernels_limit_is_truncated():
    (stack,) = fold(stdin=recording(APP, sample(7, 2, [0x1001] * 127)))
    assert stack.startswith("app;[truncated];")


def test_loss_is_counted_once():
    lost = [side_band(2, words(1, 30), 7, 3), side_band(13, words(30), 7, 4)]
    result = run("--strict", stdin=recording(APP, sample(7, 2, [0x1000]), *lost), status=3)
    assert "lost 30 of 31 events" in result.err


@pytest.mark.parametrize("arch, abi, named", [("ppc64le", 2, "ppc64le"), (None, 1, "32-bit")])
def test_dumps_from_another_architecture(arch, abi, named):
    data = recording(
        attr(fields=REGS_USER | STACK_USER, registers=1),
        feature(6, arch) if arch else b"",
        sample(7, 2, rest=words(abi, 0, 8, 0, 8)),
    )
    result = run(stdin=data)
    assert result.out == ":7;[truncated];[unknown] 1\n"
    assert f"another architecture ({named})" in result.err


def test_a_payload_after_its_record_is_passed():
    trace = record(71, words(24, 0, 0, 0, 0)) + b"\xff" * 24
    assert fold("--strict", stdin=recording(APP, trace, sample(7, 2, [0x1000]))) == {"app;[a]": 1}


@pytest.mark.parametrize(
    "damage, cause, total",
    [
        (sample(7, 3, rest=words(2**61)), "too short", 11),
        (side_band(10, b"", 7, 3), "too short", 11),
        (bytes(8), "not a record", 1),
        (record(81, b"not zstd"), "compressed data is damaged", 11),
    ],
)
def test_damage_names_its_offset(damage, cause, total):
    before = recording(APP, sample(7, 2, [0x1000]))
    result = run("--strict", stdin=before + damage + sample(7, 4, [0x1000], 10), status=3)
    assert result.out == f"app;[a] {total}\n"
    assert f"offset {len(before)}: " in result.err
    assert cause in result.err


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"2ELIFREP" + bytes(200), "big-endian"),
        (b"PERFFILE" + bytes(200), "first version"),
        (b"PERFILE2", "cut"),
        (b"PERFILE2" + words(104) + bytes(200), "list of events"),
        (recording(), "no event"),
    ],
)
def test_refusals_name_the_cause(data, cause):
    assert cause in run(stdin=data, status=2).err
