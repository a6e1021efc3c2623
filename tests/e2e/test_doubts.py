"""Each cause of doubt, in the gate and in the other commands."""

import json
import random
import re

import pytest

from harness import ROOT, TESTDATA, entry, fold, leave, query, run, sample
from made_up import LOST, calls, exported, on_file

RECORDING = TESTDATA / "recordings" / "version-1.db"
CUT = "/home/runner/work/some-project/some-project/build/test-output/a"
TRUNCATED = "\tffffffffffffffff [unknown] ([unknown])\n"
STRIPPED = "[unknown] (/opt/kiln/kiln)"


def saving(count, name="a.log", stack="main;save", **how):
    return on_file(name, count, stack=stack, **how)


def baseline_with(text, *options, statuses=(0,), **health):
    baseline = json.loads(exported(*options, stdin=text))
    baseline["health"].update({"uninterrupted_runs": 1, **health})
    return json.dumps({**baseline, "exit_statuses": statuses})


def marked(**health):
    return lambda seen, unseen: baseline_with(saving(seen), **health)


def hidden(**how):
    return lambda seen, unseen: saving(seen) + saving(unseen, **how)


def ignored_too(**how):
    """The calls that a filter should drop are there in addition, and it cannot tell."""
    return lambda seen, unseen: saving(seen + unseen) + saving(unseen, **how)


def sampled(seen, unseen):
    stands_for_more = entry(count=1000).replace(": syscalls", f": {unseen + 1} syscalls")
    return saving(seen - 1) + stands_for_more + leave(result=1000)


def with_repeated_lines(seen, unseen):
    return re.sub(r'(?m)^({"comm".*})', r"\1,\n\1", exported(stdin=saving(seen + unseen)))


ASKS_FOR_ALL = calls(1, 2**62, result=0)
FILE = ["--file", "*.log"]
# The cause's name, the gate's options, and what an input shows of a run of `seen + unseen` calls.
KINDS = [
    ("lost_events", [], lambda seen, unseen: saving(seen) + LOST.format(2 * unseen)),
    ("lost_events", [], lambda seen, unseen: exported(stdin=saving(seen) + LOST.format(unseen))),
    ("lost_events", FILE, lambda seen, unseen: saving(seen) + LOST.format(1) + calls(unseen)),
    ("unsampled_events", [], sampled),
    ("counted_syscalls", [], marked(counted_syscalls=1)),
    ("uncounted_loss", [], marked(lost_chunks=1)),
    ("narrow_programs", [], marked(narrow_programs=1)),
    ("guarded_programs", [], marked(guarded_programs=1)),
    ("unseen_async", [], marked(unseen_io_uring=1)),
    ("unseen_async", [], marked(unseen_aio=1)),
    ("unanswered_requests", [], marked(unanswered_requests=3)),
    ("unseen_mapped_io", [], marked(unseen_mapped_io=1)),
    ("damage", [], lambda seen, unseen: saving(seen) + "\0garbage\n\n"),
    ("open_end", [], lambda seen, unseen: saving(seen) + entry()[:-1]),
    ("signal", [], marked(statuses=[139])),
    ("exit_status", [], marked(statuses=[1])),
    ("exit_status", [], lambda seen, unseen: baseline_with(saving(seen * 9), statuses=[2])),
    ("stopped_early", [], marked(stopped_early=1, statuses=[])),
    ("time_limit", [], marked(attachments=1, attachment_limit_ns=10**9, statuses=[])),
    ("interrupted", [], marked(interrupted_runs=1, uninterrupted_runs=0)),
    ("outliving_processes", [], marked(outliving_processes=1)),
    ("unfollowed_processes", [], marked(unfollowed_processes=5)),
    ("unseen_files", FILE, hidden(name=CUT + "...")),
    ("unseen_files", FILE, hidden(name=None)),
    ("unseen_files", ["--ignore-file", "*.tmp"], ignored_too(name=None)),
    ("unseen_callers", ["--focus", "save"], hidden(stack=f"{TRUNCATED};put")),
    ("unseen_callers", ["--ignore", "^log$"], ignored_too(stack=f"{TRUNCATED};put")),
    ("unseen_functions", ["--focus", "save"], lambda a, b: saving(a + b, stack=STRIPPED)),
    ("unseen_fields", ["--comm", "kiln"], hidden(comm=":4100")),
    ("unseen_at_export", FILE, lambda a, b: exported(*FILE, stdin=hidden(name=None)(a, b))),
    ("saturated", ["--weight", "requested"], lambda a, b: saving(a + b) + ASKS_FOR_ALL),
    (None, [], with_repeated_lines),
]


def verdict(folder, base, new, options):
    (folder / "base").write_text(base)
    (folder / "new").write_text(new)
    command = "diff", "reads", "--format", "json", *options, "base", "new"
    done = run(*command, cwd=folder, status=None)
    return json.loads(done.out) if done.out else {"verdict": "refused"}


@pytest.mark.parametrize("number", range(len(KINDS)), ids=[str(kind[0]) for kind in KINDS])
def test_no_doubt_hides_a_regression_or_fakes_one(tmp_path, number):
    cause, options, damage = KINDS[number]
    chance = random.Random(number)
    for per_site in [], [], ["--per-site"]:
        before = chance.randrange(150, 400)
        for after, wrong in (int(before * chance.uniform(2, 4)), "pass"), (before, "regression"):
            for side in 0, 1:
                count = (before, after)[side]
                unseen = chance.choice([1, count // 2, count - 2, chance.randrange(1, count - 1)])
                sides = [baseline_with(saving(before)), baseline_with(saving(after))]
                sides[side] = damage(count - unseen, unseen)
                if cause == "saturated":
                    sides[1 - side] = damage((after, before)[side], 0)
                result = verdict(tmp_path, *sides, options + per_site)
                assert result["verdict"] != wrong
                if cause:
                    assert cause in result["doubts"][("before", "after")[side]]
                else:
                    assert result["verdict"] == "refused"


def test_every_cause_is_tried_and_is_in_the_manual():
    source = (ROOT / "src/analysis/doubt.c").read_text()
    table = set(re.findall(r'\[CAUSE_\w+\] = {"(\w+)"', source))
    tried_below = {"damaged_sums", "not_set_apart", "rounded", "unexplained_disk"}
    assert table == {kind[0] for kind in KINDS if kind[0]} | tried_below
    assert table == set(re.findall(r"(?m)^\| `(\w+)` ", (ROOT / "docs/health.md").read_text()))


ONLY_IN_DIFF = None, "exit_status", "time_limit", "interrupted", "saturated"


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind[0] not in ONLY_IN_DIFF])
def test_the_other_commands_tell_the_same_doubt(kind):
    cause, options, damage = kind
    text = damage(10, 10)
    health = json.loads(run("report", "io", "--format", "json", *options, stdin=text).out)["health"]
    assert health["verdict"] == "incomplete" and cause in health["doubts"]
    words = health["summary"].removeprefix("Incomplete: ")
    assert words in run("--strict", *options, stdin=text, status=3).err
    page = run("flame", "io", "--format", "html", "-o", "-", *options, stdin=text).out
    assert json.dumps(health["summary"]).replace("<", "\\u003c") in page


def test_a_doubt_that_cannot_turn_the_verdict_leaves_it(diff):
    little = saving(1000) + saving(5, name=None)
    assert "6 of 1007 calls (0.6%)" in " ".join(diff(saving(1000), little, *FILE).out.split())
    diff(saving(100), little, *FILE, status=1)
    diff(saving(1000), little, *FILE, "--strict", status=3)
    gate = json.loads(diff(saving(1000), little, *FILE, "--format", "json").out)["gates"][1]
    assert (gate["before_range"], gate["after_range"]) == ([1000, 1000], [1000, 1005])


def test_what_a_filter_can_see_of_a_cut_name_or_stack_is_no_doubt():
    text = saving(1) + saving(2, name=CUT + "...") + saving(4, stack=f"{TRUNCATED};save")
    for option, count in ("--file=/var/*.log", 0), ("--file=/home/*", 2), ("--focus=save", 7):
        report = json.loads(run("report", "io", "--format", "json", option, stdin=text).out)
        assert report["health"]["doubts"] == []
        assert sum(site["calls"] for site in report["sites"]) == count


@pytest.mark.parametrize(
    "stack", [STRIPPED, "main;run;[unknown] (/lib/libshop.so)", "[unknown] (/lib/libc.so.6)"]
)
def test_a_function_that_only_one_side_can_name(diff, stack):
    both = saving(5, stack="main;load")
    named, hiding = both + saving(200), both + saving(900, stack=stack)
    for focus in ["--focus", "^save$"], ["--focus", "save|load"], ["--focus=save", "--focus=load"]:
        assert "unseen_functions" in diff(named, hiding, *focus, "--format=json", status=3).out
    diff(hiding, both + saving(900), "--focus", "save|load", status=3)
    diff(hiding, both + saving(500, stack="main;load") + saving(400), "--ignore", "save", status=3)
    diff(named + hiding, named + hiding, "--focus", "save", "--strict")


def test_runs_that_fail_alike_are_compared(diff):
    failed = baseline_with(saving(9), statuses=[1])
    diff(failed, failed)
    diff(failed, baseline_with(saving(9), statuses=[]))
    assert "status 1, and on the other side with 0" in " ".join(
        diff(baseline_with(saving(9)), failed, status=3).out.split()
    )
    crashed = baseline_with(saving(9), statuses=[134])
    assert "signal 6" in diff(crashed, crashed, status=3).out


def test_a_lost_share_over_the_threshold_is_no_pass_even_under_the_floors(diff):
    lossy = calls(1) + LOST.format(30)
    for sides in (calls(1), lossy), (lossy, calls(1)), (exported(stdin=lossy), calls(1)):
        assert "lost events" in diff(*sides, "reads", "--min-bytes", "1M", status=3).out
    diff(calls(1), lossy, "reads", "--min-bytes", "1M", "--threshold", "95")


def test_a_saturated_sum_is_no_pass_and_spares_the_other_gates(diff):
    for size in 2**63 - 1, 2**63 - 2**30:
        copy = calls(1, size, result=5)
        sides = copy + calls(10), copy + calls(11)
        assert "saturated" in diff(*sides, "--weight", "requested", status=3).out
        diff(*sides, "--strict")
    assert "saturated" in run("sys_enter_read", "--strict", stdin=copy * 2, status=3).err


def test_folded_sums_with_the_marks_of_a_merge_may_be_too_high_or_too_low(diff):
    merged = "a;c 1\n<<<<<<< ours\na;b 100\n=======\na;b 101\n>>>>>>> theirs\n"
    for sides in (merged, "a;b 180\n"), ("a;b 100\n", merged):
        assert "damaged_sums" in diff(*sides, "--format", "json", status=3).out


def test_rounding_that_could_turn_the_verdict(diff):
    base, new = ("".join(f"a;f{n} {weight}\n" for n in range(40)) for weight in (0.1, 0.4))
    assert "rounded weights" in diff(base, new, status=3).out


def test_calls_on_proc_and_sys_are_counted_apart_unless_asked_for(diff):
    def polling(count, name="/sys/fs/cgroup/memory.max"):
        return saving(9) + on_file(name, count) + on_file("/proc/self/stat", count)

    printed = " ".join(diff(polling(1), polling(500)).out.split())
    assert "calls on /proc and /sys 4 to 1,002" in printed
    diff(exported(stdin=polling(1)), polling(500), "--strict")
    diff(exported(stdin=polling(1)), polling(500), "--file", "/sys/*", status=1)
    diff(*(exported("--file", "/proc/*", stdin=polling(n)) for n in (1, 500)), status=1)
    for name in "/proc/self/fd/7", "/proc/1/root/data", "/sys/../data", "/system/data", "proc/a":
        diff(polling(1, name), polling(500, name), status=1)


def test_a_side_without_names_cannot_set_them_apart(diff):
    named, unnamed = (saving(9) + on_file(name, 500) for name in ("/proc/stat", None))
    assert "not_set_apart" in diff(named, unnamed, "--format", "json", status=3).out
    diff(unnamed, saving(500) + named, status=3)


def test_ignore_file_drops_calls_by_path_or_base_name(diff):
    text = saving(1, "/a/x.log") + saving(2, "/a/y.tmp") + saving(4, "/b/z.log")
    for options, count in [
        (["--ignore-file", "*.tmp"], 5),
        (["--ignore-file", "y.tmp", "--ignore-file", "/b/*"], 1),
        (["--ignore-file", "/a/*", "--file", "*.log"], 4),
    ]:
        assert fold("--strict", "--by", "comm", *options, stdin=text) == {"kiln": 1000 * count}
    noisy = text + saving(500, "/tmp/tmpab_cdefg")
    diff(text, noisy, status=1)
    diff(text, noisy, "--ignore-file", "/tmp/tmpab_cdefg")


def differences(*arguments, **how):
    gates = json.loads(run("diff", "--format", "json", *arguments, **how).out)["gates"]
    return {gate["difference"] for gate in gates}


@pytest.mark.parametrize("name", ["part.json", "part.db"])
def test_the_filter_of_an_export_is_stored_and_checked(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    made_with = ["--focus", "in_thread", "--focus", "copies", "--ignore-file", "t1"]
    run("export", *made_with, RECORDING, "-o", name)
    run("export", name, "-o", "again.json")
    for part in name, "again.json":
        message = run("diff", part, RECORDING, status=2).err
        assert message.endswith(f"exported with: {' '.join(made_with)}\n")
        for other in ["--comm", "every"], made_with[:4], [*made_with, "--focus", "main"]:
            assert "only a selection" in run("diff", *other, RECORDING, part, status=2).err
        for enough in made_with, [*made_with[2:], "--comm", "every"]:
            assert differences(*enough, part, RECORDING) == {0}
    run("diff", name, "again.json")
    run("export", "--focus", "in_thread", RECORDING, "-o", "other.json")
    run("diff", name, "other.json", status=2)


def test_so_are_the_selectors_of_a_database(tmp_path):
    run("export", "reads", RECORDING, "-o", tmp_path / "a.db")
    assert query(tmp_path / "a.db", "select count(*) from facts where name = 'selection'") == [(1,)]
    for selectors in [], ["writes"], ["io"]:
        run("diff", *selectors, tmp_path / "a.db", RECORDING, status=2)
    for selector in "reads", "pread64":
        run("diff", selector, tmp_path / "a.db", RECORDING)


def test_a_baseline_has_a_copy_for_either_of_its_files():
    options = ["--file", "data"]
    assert differences(*options, "-", RECORDING, stdin=exported(*options, RECORDING)) == {0}


def test_a_selection_of_format_version_1_is_compared_as_before_with_a_warning(diff):
    new = exported("--focus", "save", stdin=saving(9))
    old = re.sub('"selection".*\n', "", new.replace('baseline": 2', 'baseline": 1'))
    diff(old, saving(9), status=2)
    for sides in (old, new), (old, saving(9), "--focus", "save"):
        assert "does not say which" in diff(*sides).out


def test_an_event_that_a_side_did_not_keep_is_refused(diff):
    for event in "syscalls:sys_enter_openat", "syscalls:sys_exit_read":
        message = run("diff", "-e", event, "-", RECORDING, stdin=exported(RECORDING), status=2).err
        assert f"- has no {event}" in message
    diff(sample("cycles", ""), sample("faults", ""), "-e", "cycles", status=2)
    for kept in ["-e", "syscalls:sys_enter_read"], ["--keep", "retries"]:
        options = ["-e", "syscalls:sys_enter_read", "--format", "json"]
        (gate,) = json.loads(diff(exported(*kept, stdin=calls(7)), calls(7), *options).out)["gates"]
        assert (gate["before"], gate["after"]) == (7, 7)
