"""The gate's verdicts and explanations, on inputs whose every number is chosen."""

import json
import re
from xml.etree import ElementTree

import pytest

from harness import TESTDATA, entry, leave, run, sample
from made_up import LOST, calls, exported, syncs

RECORDING = TESTDATA / "recordings" / "version-1.db"


@pytest.fixture
def facts(diff):
    return lambda *given, **status: json.loads(diff(*given, "--format", "json", **status).out)


@pytest.mark.parametrize(
    "base, new, options, status",
    [
        (calls(1000), calls(1100), [], 0),
        (calls(1000), calls(1101), [], 1),
        (calls(1000), calls(1101), ["--threshold", "10.2%"], 0),
        (calls(1, 1), calls(1, 16385), [], 0),
        (calls(1, 1), calls(1, 16386), [], 1),
        (calls(1, 1), calls(1, 16386), ["--min-bytes", "16.5KiB"], 0),
        (calls(1, 1), calls(101, 1), [], 0),
        (calls(1, 1), calls(102, 1), [], 1),
        (calls(1, 1), calls(3, 1), ["--min-calls", "1"], 1),
        (calls(1, 1), calls(102, 1), ["--weight", "bytes"], 0),
        (calls(1), calls(1) + calls(102, result=-5), ["--weight", "errors"], 1),
        (syncs(1), syncs(11), [], 0),
        (syncs(1), syncs(12), [], 1),
        (calls(1) + syncs(1), calls(1) + syncs(12), ["reads"], 0),
        (calls(1, 9, result=5), calls(1, 99999, result=5), [], 0),
        (calls(1, 9, result=5), calls(1, 99999, result=5), ["sys_enter_read"], 1),
        (calls(1000), calls(1), [], 0),
    ],
    ids=range(17),
)
def test_growth_must_pass_the_threshold_and_the_floor(diff, base, new, options, status):
    assert diff(base, new, *options, status=status).out.startswith(["Pass", "Regression"][status])


def test_one_sites_gain_cannot_hide_anothers_loss(diff, facts):
    base = calls(500, stack="main;load") + calls(500, stack="main;scan")
    new = calls(900, stack="main;load") + calls(100, stack="main;scan")
    diff(base, new)
    diff(base, new, "--focus", "^load$", status=1)
    diff(base, new, "--ignore", "scan", status=1)
    result = facts(base, new, "--per-site", status=1)
    assert [(each["function"], each["calls"]["difference"]) for each in result["grew"]] == [
        ("load", 400)
    ]
    assert [each["function"] for each in result["shrank"]] == ["scan"] and result["moved"] == []


def test_the_explanation_has_the_cause_and_where_its_stack_parts(diff):
    base = calls(100, stack="main;run;start;load") + calls(5, stack="main;run;tidy")
    new = base + calls(300, stack="main;run;refresh;again;load") + calls(1, stack="main;run;tidy")
    printed = diff(base, new, status=1).out
    assert printed.startswith("Regression: read bytes, read calls grew by more than 10%\n")
    assert re.search(r"read calls +105 +406 +\+301 \(\+286.7%\) +regression\n", printed)
    assert "\nGrew\n1. again, through load\n   read bytes 0 B to 293 KiB, +293 KiB (new)" in printed
    assert "after run: refresh > again > load > read\n" in printed and "tidy" not in printed


def test_many_small_changes_are_explained_too(facts):
    base, new = ("".join(calls(n, stack=f"main;f{i}") for i in range(50)) for n in (10, 12))
    assert len(facts(base, new, "--top", "3", status=1)["grew"]) == 3


def jit(name, pid=7):
    return f"{name}+0x4 (/tmp/perf-{pid}.map)"


@pytest.mark.parametrize(
    "old, new",
    [
        ("load.constprop.0", "load.isra.3"),
        ("load.part.0.cold", "load.llvm.123456789"),
        ("load@@LIBX_1.2", "load@LIBX_2"),
        ("run()::{lambda(int)#1}::operator()", "run()::{lambda(int)#2}::operator()"),
        ("main::$_0::operator()", "main::$_3::operator()"),
        ("app::run::{closure#0}", "app::run::{closure#4}"),
        ("main.serve.func1.2", "main.serve.func3.1"),
        ("[unknown] (/lib/libdb.so.5.3)", "[unknown] (/lib/libdb.so.6)"),
        ("[unknown] (/lib/libz-1.2.so)", "[unknown] (/lib/libz.so.1)"),
        ("[unknown] (/tmp/perf-7.map)", "[unknown] (/tmp/perf-88.map)"),
        (jit("JS:*load /a.js:3:1"), jit("LazyCompile:~load /a.js:9", 8)),
        (jit("App$$Lambda$14/0x00007f01::run"), jit("App$$Lambda$7/0x00007fab::run")),
        (jit("App::lambda$main$0"), jit("App::lambda$main$2")),
        ("__GI___libc_pread64+0x1 (/lib/libc.so.6)", "pread+0x1 (/lib/libc.so.6)"),
    ],
)
def test_noise_in_names_does_not_part_stacks(diff, old, new):
    sides = calls(1, stack=f"main;{old}", comm="w-1"), calls(1, stack=f"main;{new}", comm="w-22")
    assert re.fullmatch(r"w-N;main;[^\n]* 1000 1000\n", diff(*sides, "--format", "folded").out)


def test_real_differences_in_names_do(diff):
    for old, new in ("sha1", "sha256"), ("a.part.load", "a.part.save"), ("f<1>", "f<2>"):
        sides = calls(1, stack=f"main;{old}"), calls(1, stack=f"main;{new}")
        assert len(diff(*sides, "--format", "folded").out.splitlines()) == 2


@pytest.mark.parametrize(
    "old, new, moves",
    [
        ({"main;load": 500}, {"main;fetch": 500}, {("load", "fetch", 500)}),
        ({"main;load;get": 500}, {"main;load": 500}, {("get", "load", 500)}),
        ({"main;load": 500}, {"main;load;get": 500}, {("load", "get", 500)}),
        (
            {"main;a;get": 300, "main;b;get": 200, "main;b": 1},
            {"main;a": 300, "main;b": 201},
            {("get", "a", 300), ("get", "b", 200)},
        ),
        ({"main;old;load": 500}, {"main;new;load": 500}, set()),
    ],
)
def test_io_that_only_moved_is_shown_as_moved(facts, old, new, moves):
    sides = ("".join(calls(n, stack=stack) for stack, n in side.items()) for side in (old, new))
    result = facts(*sides, "--per-site")
    assert {
        (each["from"], each["function"], each["calls"]["after"]) for each in result["moved"]
    } == moves
    assert result["grew"] == result["shrank"] == []


def test_a_move_does_not_cover_growth(facts):
    (grown,) = facts(calls(500, stack="main;a;get"), calls(900, stack="main;a"), status=1)["grew"]
    assert (grown["function"], grown["calls"]["before"], grown["calls"]["after"]) == ("a", 500, 900)
    steady = calls(500, stack="main;b")
    facts(calls(200, stack="main;a") + steady, calls(700, stack="main;b"), "--per-site", status=1)


def test_retries_and_wake_ups_are_shown_apart(diff):
    made = sample("syscalls:sys_enter_close", "fd: 0x00000009") + leave("close", 0)
    made += sample("syscalls:sys_enter_eventfd2", "count: 0x0, flags: 0x0") + leave("eventfd2", 9)
    base, new = (made + calls(9) + calls(n, result=-11) + calls(2 * n, 8, fd=9) for n in (1, 500))
    printed = " ".join(diff(base, new).out.split())
    assert "interrupted calls 1 to 500; eventfd and timerfd wake-ups 2 to 1,000" in printed


@pytest.mark.parametrize(
    "base, new, status",
    [
        (calls(1000), calls(1000) + LOST.format(100), 0),
        (calls(1000), calls(1000) + LOST.format(101), 3),
        (calls(1000), calls(2000) + LOST.format(5000), 1),
        (calls(1000) + LOST.format(200), calls(1000), 0),
        (calls(1000) + LOST.format(5000), calls(1000), 3),
        (calls(1000) + LOST.format(5000), calls(2000), 3),
        (calls(1000) + LOST.format(500), calls(2000), 1),
        (calls(1000), calls(1000) + "\0garbage\n\n" + calls(1), 3),
    ],
    ids=range(8),
)
def test_it_is_inconclusive_only_if_the_loss_could_change_the_verdict(diff, base, new, status):
    printed = diff(base, new, "reads", status=status).out
    assert printed.startswith({0: "Pass", 1: "Regression", 3: "Inconclusive"}[status])
    assert re.search("Warning: (base|new)", printed)


def test_strict_fails_on_any_loss_and_on_an_empty_selection(diff):
    diff(calls(1000), calls(1000) + LOST.format(1), "reads", "--strict", status=3)
    assert (
        "nothing is selected" in diff(calls(1), calls(1), "--strict", "--focus", "x", status=3).out
    )


def test_a_new_side_that_did_nothing_is_pointed_out(diff):
    sides = calls(500), calls(1, stack="main")
    assert "did its workload run?" in diff(*sides, "--strict", "--focus", "load", status=3).out


def test_requested_bytes_are_never_compared_with_moved_ones(diff):
    printed = diff(calls(100, 4096, result=10), entry(count=4096) * 100).out
    assert "comparing bytes requested, not moved, for read" in printed
    assert re.search("read bytes +400 KiB +400 KiB", printed)


def test_text_cannot_tell_a_new_syscall_from_a_newly_recorded_one(diff):
    base, new = calls(100), calls(100) + syncs(50)
    assert "the verdict depends on fsync" in diff(base, new, status=2).err
    diff(base, new, "io", "syncs", status=1)
    assert "left out" in diff(base, calls(100) + syncs(1)).out


def test_only_the_syscalls_that_both_recorded_are_compared():
    only_reads = TESTDATA / "unwind" / "file.data"
    printed = run("diff", "--min-calls", "50", only_reads, RECORDING).out
    assert "only one side recorded them: pread64" in printed and "write calls" not in printed
    assert (
        "no selected syscall in common"
        in run("diff", "writes", only_reads, RECORDING, status=2).err
    )


def test_folded_stacks_and_samples(diff):
    diff("a;b 100\n", "a;b 110\n")
    assert "1. b\n   weight 100 to 200" in diff("a;b 100\n", "a;b 200\n", status=1).out
    diff("a;b 100\n", "a;b 200\n", "--weight", "bytes")
    assert "give the selector" in diff("a;b 100000\n", calls(100), status=2).err
    diff("a;b 100000\n", calls(100), "reads")
    diff("a;b 100000\n", calls(200), "reads", status=1)
    diff(sample("cycles", "") * 10, sample("cycles", "") * 20, status=1)
    assert (
        "has cycles, and new has faults"
        in diff(sample("cycles", ""), sample("faults", ""), status=2).err
    )
    assert "no I/O calls" in diff(sample("cycles", ""), calls(1), status=2).err


def test_a_recording_equals_its_own_folded_output_at_every_site():
    exact = ["--per-site", "--threshold", "0", "--min-bytes", "0"]
    printed = run("diff", "io", *exact, "-", RECORDING, stdin=run(RECORDING).out).out
    assert not re.search("Grew|Shrank|Moved", printed)


BEFORE = calls(100, stack="main;load") + calls(30, stack="main;old")
AFTER = calls(200, stack="main;load")


def test_two_columns_of_folded_stacks(diff):
    done = diff(
        BEFORE, AFTER, "--format", "folded", "--weight", "calls", "--min-calls", "5", status=1
    )
    assert done.out == "kiln;main;load;read 100 200\nkiln;main;old;read 30 0\n"
    assert "Regression" in done.err


def test_the_picture_shows_what_vanished(diff, tmp_path):
    diff(BEFORE, AFTER, "--weight", "calls", "-o", "diff.svg")
    boxes = {
        box[0].text: box[1].attrib
        for box in ElementTree.parse(tmp_path / "diff.svg").iterfind("{*}g")
    }
    gone = boxes["old (30 calls before, 0 calls after)"]
    assert float(gone["width"]) == pytest.approx(1180 * 30 / 230, abs=1)
    assert gone["fill"].startswith("hsl(208,")
    assert boxes["load (100 calls before, 200 calls after)"]["fill"].startswith("hsl(4,")


def test_the_picture_is_of_the_gate_that_failed(diff, tmp_path):
    diff(calls(900) + syncs(2), calls(100) + syncs(40), "-o", "diff.svg", status=1)
    picture = (tmp_path / "diff.svg").read_text()
    assert "base to new, sync calls: 2 calls before, 40 calls after" in picture
    assert "commit" in picture and "load" not in picture


def test_the_picture_marks_frames_that_are_new_gone_or_traded(diff, tmp_path):
    diff(BEFORE, calls(100) + calls(30, stack="main;young", fd=4, size=999), "-o", "diff.svg")
    boxes = ElementTree.parse(tmp_path / "diff.svg").iterfind("{*}g")
    fills = {box.findtext("{*}text"): box[1].get("fill").split(",")[:2] for box in boxes}
    assert fills["[new] young"] == ["hsl(4", "85%"] and fills["[gone] old"] == ["hsl(208", "85%"]
    assert fills["main"] == ["hsl(280", "85%"] and fills["load"][1] == "0%"


FILTERED = calls(10, stack="main;load", time=5) + calls(30, 3000, stack="main;scan", time=7)


@pytest.mark.parametrize("form", ["text", "markdown", "folded", "svg"])
@pytest.mark.parametrize("option", ["--focus load", "--ignore scan", "--time +0,+1"])
def test_every_format_names_the_filter_and_its_share(diff, form, option):
    done = diff(FILTERED, calls(10, time=900), *option.split(), "--format", form)
    said = " ".join((done.err if form == "folded" else done.out).split())
    assert "its floor; only filtered I/O was compared" in said
    assert (
        f"Filtered by {option}: before, 10.0% of all bytes, 25.0% of all calls; "
        "after, 100.0% of all bytes, 100.0% of all calls"
    ) in said


def test_the_json_has_the_filter_and_its_shares(facts):
    assert facts(FILTERED, FILTERED)["filter"] is None
    found = facts(FILTERED, calls(10), "--focus", "^load$", "--fd", "3")["filter"]
    assert found["options"] == "--focus '^load$' --fd 3"
    assert [found["before"][weight] for weight in ("bytes", "calls", "time")] == [0.1, 0.25, None]
    assert found["after"]["calls"] == 1


def test_a_filter_of_the_exports_is_named_too(diff, facts):
    narrowed = exported("--focus", "load", stdin=FILTERED)
    said = " ".join(diff(narrowed, narrowed).out.split())
    assert "Filtered by --focus load: before, an unknown share" in said
    shares = facts(narrowed, FILTERED, "--focus", "load")["filter"]
    assert (shares["before"]["calls"], shares["after"]["calls"]) == (None, 0.25)


def test_selectors_are_named_and_are_no_filter(diff):
    assert diff(FILTERED, FILTERED, "reads").out.split("\n")[:2] == [
        "Pass: no total grew by more than 10% and its floor",
        "Selected: reads",
    ]


def test_names_stay_text_in_markdown(diff):
    name = "a`b``|<img src=x>[l](u)*@all*\x1b"
    printed = diff(calls(1), calls(500, stack=f"main;{name}"), "--format", "markdown", status=1).out
    assert (
        printed.startswith("### Regression")
        and "| read calls | 1 | 500 | +499 (500x) | **reg" in printed
    )
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", printed)
    assert (
        "<img src=x>" in printed
        and not re.search("[<@`\x1b]", outside_code)
        and "\x1b" not in printed
    )


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([RECORDING], "diff takes two inputs"),
        (["-", "-"], "only one input"),
        ([RECORDING, "absent"], "absent: No such file"),
        ([RECORDING, RECORDING, "--threshold", "ten"], "is not a percentage"),
        ([RECORDING, RECORDING, "--min-bytes", "1X"], "is not a size"),
        ([RECORDING, RECORDING, "syncs", "--weight", "bytes"], "syncs move no bytes"),
        ([RECORDING, "-", "--weight", "time"], "- cannot give the weight 'time' for read"),
        ([RECORDING, "-", "--file", "data"], "- has no file names"),
        ([RECORDING, RECORDING, "-o", RECORDING], "it is also an input"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in run("diff", *arguments, stdin=entry(), status=2).err
