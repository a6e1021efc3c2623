"""Opens, metadata and offsets: recorded, selected, reported and gated."""

import collections
import json
import re
import subprocess

import pytest

from harness import ROOT, TESTDATA, fold, query, report_of, run, sample
from operations import assert_operations_match, read_operations, recorded_operations
from recorder import DB, EACH_BACKEND, PYTHON, need_names, only_with, python

# Without the page faults, which come whenever a program is not in the cache.
CALLS = "io", "syncs", "opens", "metadata", "--weight", "calls"


@pytest.fixture(scope="module")
def paths(build):
    return build("paths.c")


@only_with("bpf", "ptrace")
def test_every_call_has_its_paths_result_and_offset(here, paths):
    printed = run("record", paths).out
    assert_operations_match(printed)
    known = query(DB, "select name from syscalls where family = 'metadata' and name not like '%:%'")
    made = {operation.kind for operation in read_operations(printed)}
    listed = re.findall(r"\w+", (ROOT / "docs/usage.md").read_text())
    assert {name for (name,) in known} <= made & set(listed)


@only_with("perf")
def test_perf_has_the_same_as_far_as_the_kernel_copies_paths(here, paths):
    expected = read_operations(run("record", paths).out)
    actual = recorded_operations(list({each.function for each in expected}))
    assert sorted(each[:3] for each in actual) == sorted(each[:3] for each in expected)
    need_names()
    assert {each.kind for each in set(actual) - set(expected) if each.file} == set()
    assert len(set(actual) & set(expected)) > 0.9 * len(set(expected))


def test_perf_data_and_its_text_give_the_same(perf, paths, tmp_path):
    names = "openat statx renameat2 linkat symlinkat unlinkat setxattr newfstat close".split()
    events = [f"syscalls:sys_{phase}_{name}" for name in names for phase in ("enter", "exit")]
    data, printed = perf.record(events, [paths], cwd=tmp_path)
    made = [each for each in read_operations(printed) if each.kind in names[1:] + ["fstat"]]
    question = "metadata", "--by", "syscall,errno", "--focus", "^(by_|from_)"
    assert fold(*question, data) == fold(*question, stdin=perf.script(data))
    assert sum(fold(*question, data).values()) == len(made)
    need_names("perf")
    files = collections.Counter(each.file for each in made)
    assert fold("metadata", "--by", "file", "--focus", "^(by_|from_)", data) == files


def strace_counts(command):
    strace = "strace -f -c -U calls,name -o counts".split()
    subprocess.run([*strace, *command], check=True, capture_output=True)
    with open("counts") as lines:
        rows = re.findall(r"(?m)^ *(\d+) (\w+)$", lines.read())
        return {name: int(calls) for calls, name in rows}


def assert_counts_equal_straces(command):
    subprocess.run(command, check=True, capture_output=True)
    counts = strace_counts(command)
    run("record", *command)
    kinds = {name for (name,) in query(DB, "select name from syscalls")}
    expected = {name: counts[name] for name in kinds & counts.keys()}
    assert fold(*CALLS, "--strict", "--by", "syscall", DB) == expected


@EACH_BACKEND
def test_git_status_counts_as_strace_does(here, tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    for number in range(1000):
        path = tree / "src" / f"part{number % 20}" / f"{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    git = ["git", "--no-optional-locks", "-C", tree]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "add", "."], check=True)
    assert_counts_equal_straces([*git, "status", "-s"])
    need_names()
    folder = report_of(DB)["folders"][0]
    assert folder["name"] == f"{tree}/src" and folder["has_subfolders"]
    assert folder["metadata"] >= 1000
    screen = run("report", DB).out
    assert "/src and below" in screen and "No findings" in screen and screen.count("\n") <= 45


@only_with("bpf")
def test_import_pandas_counts_as_strace_does(here):
    assert_counts_equal_straces([PYTHON, "-B", "-c", "import pandas"])
    ((opens,),) = query(DB, "select count(*) from calls where family = 'open'")
    assert sum(folder["opens"] for folder in report_of(DB)["folders"]) == opens
    assert "pandas/core and below" in run("report", DB).out


def renaming(old, new, result=0):
    payload = f'oldname: 0x10 "{old}", newname: 0x20 "{new}"'
    returned = sample("syscalls:sys_exit_rename", hex(result % 2**64))
    return sample("syscalls:sys_enter_rename", payload) + returned


def test_a_rename_is_found_by_either_name():
    text = renaming("/a/draft", "/b/final") + renaming("/a/x", "/a/y", -2)
    for name in "draft", "final":
        assert fold("rename", "--file", name, "--by", "file", stdin=text) == {"/b/final": 1}
    assert fold("all", "--by", "folder,errno", stdin=text) == {"/b;[no error]": 1, "/a;ENOENT": 1}
    assert "Errors: 1 ENOENT\n" in run("report", stdin=text).out


def test_an_input_keeps_a_name_that_has_become_a_selector(tmp_path):
    (tmp_path / "all").write_text("a;b 5\n")
    assert fold("all", cwd=tmp_path) == {"a;b": 5}


@EACH_BACKEND
def test_the_gate_fails_on_new_stats_and_failing_opens(here):
    def regressions(script, status=1):
        run("record", *python(script))
        result = json.loads(run("diff", "--format", "json", "base.json", DB, status=status).out)
        return [gate["family"] for gate in result["gates"] if gate["outcome"] == "regression"]

    run("record", *python(""))
    run("export", DB, "-o", "base.json")
    assert regressions("", status=0) == []
    assert regressions("for _ in range(500): os.stat('.')") == ["metadata"]
    failing = "try: open('absent')\n    except OSError: pass"
    assert regressions(f"for _ in range(500):\n    {failing}") == ["open"]


@only_with("ptrace")
def test_a_base_of_version_1_is_gated_as_it_was(here):
    run("record", *python("for _ in range(500): os.stat('.')"))
    for base in TESTDATA / "recordings/version-1.db", TESTDATA / "baselines/version-1.json":
        done = run("diff", "--format", "json", base, DB, status=None)
        gates = json.loads(done.out)["gates"]
        assert {gate["family"] for gate in gates} == {"read", "write", "sync"}
        assert "format version 1: " in done.err and "newfstatat" in done.err


@EACH_BACKEND
def test_only_narrows_what_is_recorded(here, paths):
    ledger = read_operations(run("record", "--only", "reads,unlinkat", paths).out)
    recorded = set(fold(*CALLS, "--by", "syscall", DB))
    assert recorded - {"pread64"} == {"read", "preadv", "preadv2", "unlinkat"}
    assert "only what record --only chose" in run("report", DB).out
    need_names()
    reads = [each for each in recorded_operations(["at_offsets"])]
    expected = [each[:4] for each in ledger if re.match("p?readv?2?$", each.kind)]
    assert [each[:4] for each in reads] == expected
    assert all(each in ledger for each in reads if each.offset is not None)


def test_only_takes_selectors():
    assert "'raeds' is no selector" in run("record", "--only", "raeds", "true", status=125).err
