"""Baselines: what they keep, what they leave out, and that every command reads them."""

import gzip
import json
import re
import subprocess

import pytest

from harness import TESTDATA, entry, fold, leave, run, sample
from ledger import assert_files_match, read_ledger
from made_up import calls, exported, opened

RECORDING = TESTDATA / "recordings" / "version-1.db"
VERSION_1 = TESTDATA / "baselines" / "version-1.json"


def test_version_1_opens_whole():
    assert json.loads(VERSION_1.read_text())["syscollapse_baseline"] == 1
    assert_files_match(VERSION_1, read_ledger(RECORDING.with_suffix(".ledger").read_text()), "")
    for weight in "bytes", "requested", "calls", "time", "errors":
        view = ["io", "syncs", "--strict", "--weight", weight, "--by", "comm,pid,syscall,stack"]
        assert run(*view, VERSION_1) == run(*view, RECORDING)


def test_it_has_one_sorted_line_for_each_stack_and_is_its_own_export():
    text = exported(RECORDING)
    lines = text.partition('"stacks": [\n')[2].splitlines()[:-1]
    assert [json.loads(line.rstrip(",")) for line in lines] == json.loads(text)["stacks"]
    assert lines == sorted(lines) and exported(stdin=text) == text
    assert not re.search(r'time_ns|"pid"|"date"|"retry"|\[eventfd|syscollapse-fixture/empty', text)
    assert re.search(r'"date": "20\d\d-', exported("--keep", "date", RECORDING))


def test_report_flame_and_diff_read_it(tmp_path):
    def sites(source):
        report = json.loads(run("report", "--format", "json", source).out)
        return sorted(
            (row["function"] or "", row["family"], row["calls"]) for row in report["sites"]
        )

    def boxes(source):
        return re.findall("<g>.*", run("flame", "--format", "svg", "-o", "-", source).out)

    assert sum(calls for *_, calls in sites(VERSION_1)) == sum(
        calls for *_, calls in sites(RECORDING)
    )
    assert ("copies", "copy", 5) in sites(VERSION_1) and boxes(VERSION_1) == boxes(RECORDING)
    assert "indings" not in run("report", VERSION_1).out
    exact = ["--threshold", "0", "--min-bytes", "0", "--min-calls", "0", "--per-site"]
    for sides in (RECORDING, "-"), ("-", RECORDING):
        for files in [], ["--file", "sub/*"], ["--file", "/tmp/*/data"]:
            # Some of its descriptors have no name, and limits of 0 leave no room for doubt.
            status = 3 if files else 0
            printed = run("diff", *exact, *files, *sides, stdin=exported(RECORDING), status=status)
            assert not re.search("Grew|Shrank|Moved|nothing is selected", printed.out)
    assert "no events" in run("export", VERSION_1, "-o", tmp_path / "a.db", status=2).err


@pytest.mark.parametrize(
    "first, second",
    [
        ("/tmp/tmpab_cdefg/a.txt", "/tmp/tmp0z9y8x7w/a.txt"),
        ("/tmp/ccA1b2C3.s", "/tmp/cczZ9yQx.s"),
        ("/var/tmp/etilqs_4f3a9c01d2e7b6a", "/var/tmp/etilqs_a1b2c3d4e5f60718"),
        (".git/objects/4f/tmp_obj_Ab3dEf", ".git/objects/4f/tmp_obj_9zYxwV"),
        ("out.tmp.4711", "out.tmp.90210"),
        ("/proc/4711/stat", "/proc/12/stat"),
        ("/tmp/hsperfdata_root/4711", "/tmp/hsperfdata_root/12"),
        ("isolate-0x55d0c1a0-4711-v8.log", "isolate-0x7f3e9b20-12-v8.log"),
    ],
)
def test_temporary_names_and_thread_numbers_do_not_vary(first, second):
    def baseline(name, number):
        text = opened(name, 3) + entry(comm=f"pool-{number}") + leave()
        return exported(stdin=text + entry(comm=f"w{number}") + entry(comm=f"w{number + 1}"))

    assert baseline(first, 1) == baseline(second, 35) == exported(stdin=baseline(first, 1))


def test_ordinary_names_stay():
    for name in "/tmp/shop/report.txt", "templates/userProfile2024.csv", "/usr/lib/libc.so.6", "/":
        text = exported(stdin=opened(name, 3) + entry(comm="sqlite3"))
        assert fold("--by", "comm,file", stdin=text) == {f"sqlite3;{name}": 8}


def test_health_and_requested_bytes_are_kept():
    text = exported(stdin=entry() + "kiln 4100 [001] 812.2: PERF_RECORD_LOST lost 3\n")
    done = run("--strict", stdin=text, status=3)
    assert done.out == "kiln;main;read 8\n"
    assert "lost 3 of" in done.err and "requested, not moved" in done.err


def test_a_selection_is_compared_only_as_such(tmp_path):
    run("export", "--focus", "in_thread", RECORDING, "-o", tmp_path / "a.json")
    for selectors in [], ["io"]:
        assert (
            "only a selection"
            in run("diff", *selectors, tmp_path / "a.json", RECORDING, status=2).err
        )
    run("diff", "--focus", "in_thread", tmp_path / "a.json", RECORDING)
    assert (
        "only one side recorded"
        in run("diff", "-", RECORDING, stdin=exported("reads", RECORDING)).out
    )


def test_samples_and_folded_stacks_and_odd_names():
    for text in sample("cycles", "", ['a"\\é', "caf\udce9"]) * 3, "a;b_[k] 5\na;c 7\n":
        expected = run("--all", stdin=text).out.replace("\udce9", "\ufffd")
        assert run("--all", stdin=exported(stdin=text)).out == expected


@pytest.mark.parametrize(
    "form",
    [
        lambda text: json.dumps(json.loads(text)),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: json.dumps(json.loads(text), indent=0),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace('"calls":', '"later_member": [1], "calls":'),
        lambda text: json.dumps(json.loads(text, parse_int=float)),
        lambda text: re.sub(r'(?s){("sys.*?),\n(.*)]}', r"{\2], \1}", text),
    ],
)
def test_it_reads_as_tools_reformat_it(form):
    assert run(stdin=form(VERSION_1.read_text())) == run(VERSION_1)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: text.replace(": 1,", ": 3,", 1), "has format version 3, and syscollapse"),
        (lambda text: text[: text.rindex("\n{")] + "\n", r":\d+: the baseline is cut here"),
        (lambda text: text.replace("},\n", "},\n=======\n", 5), r":\d+: "),
        (lambda text: text.replace('"calls": 1', '"calls": -1'), r":\d+: this line is not a stack"),
        (lambda text: text.replace('"opens": 1', '"lost_events": "9"'), "'lost_events' is of the"),
        (lambda text: re.sub('("health.*\n)', r"\1\1", text), r":\d+: duplicate object key"),
        (lambda text: '{"a": 1}', "is not a syscollapse baseline"),
    ],
)
def test_a_damaged_baseline_is_refused_with_its_place(damage, cause):
    assert re.search(cause, run(stdin=damage(VERSION_1.read_text()), status=2).err)


def merged_keeping_both(folder, form):
    for count in 999, 1000, 1001:
        text = calls(count) + calls(count, stack="main;scan") + calls(5, stack="main;tidy")
        (folder / str(count)).write_text(form(exported(stdin=text)))
    command = ["git", "merge-file", "-p", "--union", "1000", "999", "1001"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_a_merge_that_kept_both_sides_is_refused_with_both_lines(tmp_path):
    merged = merged_keeping_both(tmp_path, str)
    for text in merged, json.dumps(json.loads(merged), indent=1, sort_keys=True):
        message = run("diff", "-", tmp_path / "1000", stdin=text, status=2).err
        second, first = map(int, re.search(r":(\d+): .* also on line (\d+)", message).groups())
        rests = (text.split("\n", line - 1)[-1].strip() for line in (first, second))
        stacks = [json.JSONDecoder().raw_decode(rest)[0] for rest in rests]
        assert first < second and stacks[0]["stack"] == stacks[1]["stack"]


def test_so_is_such_a_merge_of_reformatted_ones(tmp_path):
    merged = merged_keeping_both(tmp_path, lambda text: json.dumps(json.loads(text), indent=2))
    assert re.search(r":\d+: duplicate object key", run(stdin=merged, status=2).err)


@pytest.mark.parametrize(
    "tool",
    [
        ["jq", "."],
        ["jq", "-cS", "."],
        ["node", "-p", "JSON.stringify(JSON.parse(fs.readFileSync(0)))"],
    ],
    ids=" ".join,
)
def test_huge_sums_survive_tools_that_hold_numbers_as_doubles(tool):
    text = calls(2, 2**63 - 1, result=5) + calls(1, 10**17, "main;scan", result=7)
    rewritten = subprocess.check_output(tool, input=exported(stdin=text), text=True)
    for weight in "bytes", "requested":
        assert fold("--weight", weight, stdin=rewritten) == fold("--weight", weight, stdin=text)


@pytest.mark.parametrize(
    "name, pattern",
    [
        ("templates/userProfile.html", "userProfile.html"),
        ("/tmp/run-20240101.log", "run-20240101.log"),
        ("/tmp/run-20240101.log", "/tmp/run-20240101.log"),
        ("out.dat", "*/out.dat"),
    ],
)
def test_filters_in_diff_find_the_names_that_the_user_knows(tmp_path, name, pattern):
    for side, count in ("base", 1), ("new", 500):
        text = opened(name, 3) + (entry(comm="worker-12") + leave()) * count
        (tmp_path / side).write_text(exported(stdin=text))
    for options in ["--file", pattern], ["--comm", "worker-[0-9]+"], ["--comm", "^worker-12$"]:
        run("diff", *options, "base", "new", cwd=tmp_path, status=1)


def test_what_was_left_out_is_never_taken_for_growth(tmp_path):
    text = entry() + leave() + (entry() + leave(result=-11)) * 500
    (tmp_path / "base").write_text(exported(stdin=text))
    assert "(not kept) to 500" in run("diff", tmp_path / "base", "-", stdin=text).out
    assert (
        "--keep retries" in run("diff", tmp_path / "base", "-", stdin=entry() * 501, status=2).err
    )
    assert "leaves out retries" in run(tmp_path / "base").err
