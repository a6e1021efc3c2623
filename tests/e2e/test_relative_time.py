"""--time +A,+B, which counts from the first event of each recording."""

import json
import sqlite3

import pytest

from harness import TESTDATA, entry, fold, leave, query, run
from made_up import calls, exported


def phases(start):
    return (
        calls(1, 1, time=start)
        + calls(2, 10, syscall="write", time=start + 1)
        + calls(3, 100, syscall="write", time=start + 2)
    )


def bytes_in(interval, *arguments, **options):
    return sum(fold("--time", interval, *arguments, **options).values())


@pytest.mark.parametrize(
    "interval, expected", [("+0,+1", 21), ("+1,+1", 20), (",+0.5", 1), ("+1.5,", 300), ("+3,", 0)]
)
def test_both_ends_are_included_and_either_may_be_open(interval, expected):
    assert bytes_in(interval, stdin=phases(812.25)) == expected


def test_selectors_and_filters_do_not_move_the_start():
    assert bytes_in("+1,+1.5", "writes", "--focus", "^write$", stdin=phases(50)) == 20


def test_each_input_has_its_own_start(tmp_path):
    for name, start in ("late", 900), ("early", 7):
        (tmp_path / name).write_text(phases(start))
    run("export", "late", "early", "-o", "both.db", cwd=tmp_path)
    assert bytes_in("+1,+1.5", "late", "early", cwd=tmp_path) == 40
    assert bytes_in("+1,+1.5", "both.db", cwd=tmp_path) == 40


def test_an_input_that_was_exported_with_the_interval_does_not_speak_for_the_next(tmp_path):
    run("export", "--time", "+1,+1.5", "-o", "part.db", stdin=phases(50), cwd=tmp_path)
    run("export", "part.db", "-", "-o", "both.db", stdin=phases(90), cwd=tmp_path)
    assert bytes_in("+1,+1.5", tmp_path / "both.db") == 40
    merged = exported(tmp_path / "both.db")
    assert "no times" in run("--time", "+1,+1.5", stdin=merged, status=2).err


def test_a_missing_plus_is_pointed_out(diff):
    assert "--time +START,+END" in run("--time", "1,2", stdin=phases(50)).err
    assert "--time +START,+END" in diff(phases(50), phases(60), "io", "--time", "1,2").out
    assert "--time +START,+END" in diff(phases(50), phases(60), "--time", "1,2", status=2).err
    assert "+START" not in run("--time", "1,50", stdin=phases(50)).err


def test_a_database_starts_with_the_call_that_began_first_and_ended_last(tmp_path):
    waiting = entry("read", 1000, ids=7, time=49) + phases(50) + leave("read", 1000, ids=7, time=60)
    run("export", "-o", "a.db", stdin=waiting, cwd=tmp_path)
    assert bytes_in("+2,+2.5", stdin=waiting) == bytes_in("+2,+2.5", tmp_path / "a.db") == 20
    # A recording that is old or unfinished does not state its start.
    with sqlite3.connect(tmp_path / "a.db") as database:
        assert database.execute("delete from facts where name = 'start_time'").rowcount == 1
    assert bytes_in("+2,+2.5", tmp_path / "a.db") == 20


@pytest.mark.parametrize("narrowing", [["writes"], ["--time", "+0.5,"], ["--ignore", "^read$"]])
def test_an_export_keeps_the_start_of_what_it_was_made_from(tmp_path, narrowing):
    run("export", *narrowing, "-o", "a.db", stdin=phases(50), cwd=tmp_path)
    run("export", "a.db", "-o", "b.db", cwd=tmp_path)
    assert [bytes_in("+1,+1.5", tmp_path / name) for name in ("a.db", "b.db")] == [20, 20]


@pytest.mark.parametrize("name", ["version-1.db", "version-2.db"])
def test_a_real_recording_agrees_with_sql(name):
    recording = TESTDATA / "recordings" / name
    [(start, end)] = query(recording, "select min(time), max(time) from samples")
    half = (end - start) // 2
    later = "select sum(bytes) from calls where family = 'write' and time >= ?"
    [(expected,)] = query(recording, later, start + half)
    by_syscall = fold("--time", f"+{half / 1e9:.9f},", "--by", "syscall", recording)
    writes = query(recording, "select distinct syscall from calls where family = 'write'")
    assert sum(by_syscall.get(syscall, 0) for syscall, in writes) == expected > 0


def test_diff_takes_the_same_phase_of_both_runs(diff):
    baseline = exported("--time", "+1,+1.5", stdin=phases(50))
    for base in phases(50), baseline:
        done = diff(base, phases(7000), "--time", "+1.0,+1.50", "--format", "json")
        gates = {(each["family"], each["weight"]): each for each in json.loads(done.out)["gates"]}
        assert [gates["write", "bytes"][side] for side in ("before", "after")] == [20, 20]
    # Unlike intervals on a run's own clock, it is not enough that they are as long.
    other_phase = exported("--time", "+2,+2.5", stdin=phases(7000))
    assert "--time +1,+1.5" in diff(baseline, other_phase, status=2).err
