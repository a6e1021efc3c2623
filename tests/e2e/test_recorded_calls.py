"""Bytes, calls, errors and files of real recordings, against a ledger and against strace."""

import collections
import os
import pathlib
import re
import subprocess

import pytest

from harness import BINARY, ROOT, fold, run, sum_by_function
from ledger import FILE_OF, IO, RECIPES, WEIGHTS, Call, actual_sums, expected_sums, read_ledger
from recorder import need_names


def follow_recipe(script, folder, app):
    """Runs lines of docs/perf.md, and returns what the program and syscollapse printed."""
    (folder / "app").symlink_to(app)
    path = f"{pathlib.Path(BINARY).parent}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "HOME": str(folder)}
    # After exec, perf script unwinds by the old mappings. Without ASLR, those are still right.
    shell = ["setarch", "-R", "bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(shell, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "syscollapse: warning" not in re.sub(r".*mmsg are left out.*", "", done.stderr)
    return done.stdout


def record_ledger(tmp_path_factory, build, script):
    folder = tmp_path_factory.mktemp("ledger")
    printed = follow_recipe(script, folder, build("every_call.c"))
    assert ";copies;" in printed
    return folder / "perf.data", read_ledger(printed)


@pytest.fixture(scope="module")
def with_files(perf, build, tmp_path_factory):
    listing_of_events = RECIPES[0].partition("perf record")[0]
    return record_ledger(tmp_path_factory, build, listing_of_events + RECIPES[2])


@pytest.fixture(scope="module", params=["named", "raw", "both"])
def without_files(request, perf, build, tmp_path_factory):
    both = RECIPES[1].replace("./app", "-e 'syscalls:sys_*_read,syscalls:sys_enter_write' ./app")
    script = {"named": RECIPES[0], "raw": RECIPES[1], "both": both}[request.param]
    return record_ledger(tmp_path_factory, build, script)


def both_inputs(perf, data, *options):
    return [{"stdin": data.read_bytes()}, {"stdin": perf.script(data, "--no-inline", *options)}]


def test_every_syscall_matches_the_ledger(perf, without_files):
    data, calls = without_files
    assert {call.syscall for call in calls} == set(IO)
    for source in both_inputs(perf, data):
        for weight in WEIGHTS:
            folded = fold("io", "syncs", "--weight", weight, "--by", "syscall,stack", **source)
            expected = expected_sums(calls, weight, lambda call: call.syscall)
            assert actual_sums(folded, calls) == expected


def test_time_is_exit_minus_entry(perf, with_files):
    text = perf.script(with_files[0], "--ns", "-G").decode(errors="replace")
    stamps = re.findall(r"(\d+)\.(\d{9}): +syscalls:sys_(?:enter|exit)_fsync:", text)
    entry, leave = (int(seconds + nanoseconds) for seconds, nanoseconds in stamps)
    for source in both_inputs(perf, with_files[0], "--ns"):
        assert fold("fsync", "--weight", "time", "--by", "syscall", **source) == {
            "fsync": leave - entry
        }


@pytest.mark.parametrize("family", FILE_OF)
def test_every_file_matches_the_ledger(perf, with_files, family):
    data, calls = with_files
    need_names("perf")
    chosen = [call for call in calls if FILE_OF[family](call) != "-"]
    for source in both_inputs(perf, data, "--show-task-events"):
        for weight in ["calls"] if family == "syncs" else WEIGHTS:
            folded = fold(family, "--weight", weight, "--by", "file,stack", **source)
            assert actual_sums(folded, calls) == expected_sums(chosen, weight, FILE_OF[family])


@pytest.mark.parametrize("options", [[], ["-F+pid,+ip,+sym,+dso"]])
def test_text_without_task_events_has_no_wrong_name(perf, with_files, options):
    data, calls = with_files
    need_names("perf")
    text = perf.script(data, "--no-inline", *options)
    actual = actual_sums(fold("writes", "--by", "file,stack", stdin=text), calls)
    expected = expected_sums([c for c in calls if c.target != "-"], "bytes", FILE_OF["writes"])
    assert sum(actual.values()) == sum(expected.values())
    named = {key: n for key, n in actual.items() if not key[1].startswith(("[fd ", "[cwd]/"))}
    assert all(size <= expected[key] for key, size in named.items())
    assert named["writes_a_file", "data"] == expected["writes_a_file", "data"]
    if options:
        assert named["in_thread", "shared"] == expected["in_thread", "shared"]
    else:
        assert "-F+pid" in run("--by", "file", stdin=text).err


def test_a_short_list_of_events_is_pointed_out(perf, with_files):
    need_names("perf")
    events = ["syscalls:sys_*_openat", "syscalls:sys_enter_close", "syscalls:sys_*_read"]
    data, _ = perf.record(events, ["true"])
    assert "dup3, chdir, fchdir, which were not recorded" in run("--by", "file", data).err
    assert "not recorded" not in run("--by", "file", with_files[0]).err


def test_file_filter(perf, with_files):
    need_names("perf")
    folded = fold("writes", "--file", "sub/*", "--file", "[memfd]", with_files[0])
    functions = ["changes_folders", "uses_nameless_files"]
    assert sum(folded.values()) == 44
    assert sum_by_function(folded, functions) == dict(zip(functions, [11, 33]))


ROWS = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000)"


@pytest.mark.parametrize(
    "command",
    [
        ["sqlite3", "t.db", f"create table t(a); {ROWS} insert into t select randomblob(99) from n;"
         "delete from t where rowid % 2; vacuum; select count(*) from t"],
        ["tar", "cf", "src.tar", "-C", ROOT, "src"],
        ["cp", "-r", ROOT / "src", "copy"],
    ],
    ids=lambda command: command[0],
)
def test_totals_equal_straces_on_the_same_run(perf, tmp_path, command):
    traced = ["strace", "-f", "-s0", "-o", "log", "-e", "trace=" + ",".join(IO), *command]
    events = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
    data, _ = perf.record(events, traced, options=[], cwd=tmp_path)

    expected = {weight: collections.Counter() for weight in ("bytes", "calls", "errors")}
    log = (tmp_path / "log").read_text()
    for name, result in re.findall(r"(?m)^\d+ +(\w+)\(.* = (-?\d+)", log):
        for weight, sums in expected.items():
            sums[name] += WEIGHTS[weight](Call("", name, 0, int(result), "", ""))
    assert sum(expected["bytes"].values()) > 100000

    arguments = ["io", "syncs", "--strict", "--by", "syscall", "--comm", f"^{command[0]}$"]
    for source in both_inputs(perf, data):
        for weight, sums in expected.items():
            assert fold(*arguments, "--weight", weight, **source) == +sums
