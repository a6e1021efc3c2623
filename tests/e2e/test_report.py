"""The report's numbers, its call sites, and how it fits a terminal."""

import collections
import json
import os
import re
import subprocess

import pytest

from harness import BINARY, TESTDATA, entry, fold, frame, leave, run, sample
from ledger import FILE_OF, SYNCS, WEIGHTS, read_ledger

RECORDING = TESTDATA / "recordings" / "version-1.db"
LIBC = "(/usr/lib/libc.so.6)"


def facts(*arguments, **options):
    return json.loads(run("report", "--format", "json", *arguments, **options).out)


def test_sites_and_files_match_the_ledger():
    calls = read_ledger(RECORDING.with_suffix(".ledger").read_text())
    report = facts("--ignore", "flush|^_dl_", RECORDING)
    for weight, weigh in WEIGHTS.items():
        for member, key_of in ("syscalls", "name"), ("sites", "function"):
            expected, actual = collections.Counter(), collections.Counter()
            for call in calls:
                expected[call.syscall if member == "syscalls" else call.function] += weigh(call)
            for row in report[member]:
                actual[row[key_of]] += row[weight] or 0
            assert +actual == +expected

    files = {os.path.basename(row["name"]): row for row in report["files"]}
    for name in "data", "copy", "[pipe]", "shared":
        for member, family in ("bytes_read", "reads"), ("bytes_written", "writes"):
            moved = [WEIGHTS["bytes"](call) for call in calls if FILE_OF[family](call) == name]
            assert files[name][member] == sum(moved)
    assert all(row["bytes"] is None for row in report["syscalls"] if row["name"] in SYNCS)


def test_the_text_has_the_same_facts():
    text = entry(count=4096, stack=["read", "load", "main"]) + leave(result=4096, time=812.1015)
    text = text * 1500 + entry("write", fd=2) + leave("write", -32, time=812.10002)
    lines = [
        re.sub(" {2,}", "|", line.strip()) for line in run("report", stdin=text).out.split("\n")
    ]
    assert lines[0].startswith("Complete: 3,002 events")
    assert "1,500|5.9 MiB|4.0 KiB|2.2 s|1.5 ms|1.5 ms|1.5 ms|0|read" in lines
    assert "1|0 B|0 B|20.0 µs|20.0 µs|20.0 µs|20.0 µs|1|write" in lines
    assert "1,500|5.9 MiB|-|2.2 s|[fd 3]" in lines
    assert "1,500|5.9 MiB|4.0 KiB|2.2 s|read|load [kiln]" in lines
    assert facts(stdin=text)["totals"]["time_ns"] == 1500 * 1_500_000 + 20_000


@pytest.mark.parametrize(
    "sizes, typical", [([100] * 3, 100), ([4096] * 9 + [7, 0], 4096), ([0, 0, 0, 70], 70), ([0], 0)]
)
def test_typical_size(sizes, typical):
    text = "".join(entry(count=9000) + leave(result=size) for size in sizes)
    assert facts(stdin=text)["sites"][0]["typical_size"] == typical


def jit(name):
    return f"{name}+0x4 (/tmp/perf-7.map)"


@pytest.mark.parametrize(
    "stack, site",
    [
        (["ksys_read+0x1 ([kernel.kallsyms])", f"inner+0x1 {LIBC}", "load", "main"], "load [kiln]"),
        (["__libc_read", "_IO_new_file_underflow", "fgets", "load"], "load [kiln]"),
        (["read", "std::basic_filebuf<char>::underflow()", "app::parse(int)"], "app::parse [kiln]"),
        (
            ["read", "<&std::fs::File as std::io::Read>::read", "<R as std::io::Read>::read_exact"]
            + ["<app::Log as core::fmt::Write>::write_str"],
            "<app::Log as core::fmt::Write>::write_str [kiln]",
        ),
        (
            ["runtime/internal/syscall.Syscall6", "syscall.read", "internal/poll.(*FD).Read"]
            + ["os.(*File).Read", "bufio.(*Reader).fill", "main.scan", "runtime.main"],
            "main.scan [kiln]",
        ),
        (
            [
                "read",
                "_Py_read+0x1 (/usr/bin/python3.12)",
                jit("py::load:/usr/lib/python3.12/json/a.py"),
            ]
            + [jit("py::start:/srv/app.py")],
            "py::start:/srv/app.py",
        ),
        (["read", "_Py_read+0x1 (/usr/bin/python3.12)", f"x+0x1 {LIBC}"], "_Py_read [python3.12]"),
        (
            ["read", "readBytes+0x1 (/jdk/lib/libjava.so)", jit("Ljava/io/FileInputStream;::read")]
            + [jit("Interpreter"), jit("Lcom/shop/Cart;::load->Ljava/io/Reader;::read")],
            "com/shop/Cart:::load",
        ),
        (
            ["read", "uv__fs_work+0x1 (/usr/bin/node)", jit("JS:*readSync node:fs:704:18")]
            + [jit("JS:~main /srv/a.js:3:1")],
            "JS:main /srv/a.js:3:1",
        ),
        (["read", "PyramidLoad", "main"], "PyramidLoad [kiln]"),
        (["read", "__load_map", "main"], "__load_map [kiln]"),
        (
            ["read", "[unknown] (/usr/lib/libdb.so.5.3)", "db_get+0x1 (/usr/lib/libdb.so.5.3)"],
            "db_get [libdb.so]",
        ),
        (
            [f"write+0x1 {LIBC}", f"fputs+0x1 {LIBC}", "[unknown] (/usr/bin/git)"]
            + [f"__libc_start_main+0x1 {LIBC}", "_start"],
            "fputs, called from [git]",
        ),
    ],
)
def test_the_site_is_the_first_frame_of_the_application(stack, site):
    assert [row["site"] for row in facts(stdin=entry(stack=stack))["sites"]] == [site]


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-static"]], ids=" ".join)
def test_sites_of_a_real_cxx_program_are_its_own(here, build, flags):
    run("record", build("streams.cpp", "-g", *flags))
    sites = facts("writes", "syscollapse.db")["sites"]
    assert sites and all(row["source"].startswith("streams.cpp:") for row in sites)


def test_a_filter_gives_its_share():
    text = entry(count=30, stack=["read", "load"]) + entry(count=10) * 3
    assert (
        "Selected: 50.0% of all bytes, 25.0% of all calls\n"
        in run("report", "--focus", "load", stdin=text).out
    )
    assert facts("--focus", "load", stdin=text)["share"]["calls"] == 0.25
    assert "Selected" not in run("report", stdin=text).out


def test_cpu_samples_give_functions_binaries_and_lines():
    def busy(*stack):
        return sample("cycles", "", stack).replace(": cycles", ": 1000 cycles")

    hot = frame("mix") + "  mix.c:12\n"
    text = busy(hot, "walk", "walk", "main") * 6 + busy(f"memcpy+0x1 {LIBC}", "walk", "main") * 3
    text += busy("main")
    report = facts(stdin=text)
    rows = [
        (row["name"], row["samples"], row["weight_with_callees"]) for row in report["functions"]
    ]
    assert rows == [("mix", 6, 6000), ("memcpy", 3, 3000), ("main", 1, 10000), ("walk", 0, 9000)]
    assert [(row["name"], row["weight"]) for row in report["binaries"]] == [
        ("/opt/kiln/kiln", 7000),
        ("/usr/lib/libc.so.6", 3000),
    ]
    assert [row["name"] for row in report["lines"]] == ["mix.c:12 in mix"]
    printed = run("report", "--focus", "mix", stdin=text).out
    assert "60.0% of the total" in printed and "Syscall" not in printed and "inding" not in printed


def test_loss_comes_first_with_its_remedy():
    text = entry() + "kiln 4100 [001] 812.2: PERF_RECORD_LOST lost 3\n"
    done = run("report", "--strict", stdin=text, status=3)
    assert re.match(r"Incomplete: perf lost 3 of 4 events.*larger\s+buffer", done.out, re.S)
    assert done.err == "" and facts(stdin=text)["health"]["verdict"] == "incomplete"


def crowded():
    return "".join(
        entry("write", 1, fd=n, stack=["write", f"f{n}_" + "界" * 90]) * 300
        + "garbage\n\n"
        + entry(name)
        for n, name in enumerate(["read", "pread64", "pwrite64"] * 10)
    )


def test_it_fits_one_screen_unless_asked_for_more():
    for source in {"stdin": crowded()}, {"stdin": RECORDING.read_bytes()}:
        lines = run("report", **source).out.splitlines()
        assert len(lines) <= 45 and max(len(line) + line.count("界") for line in lines) <= 100
    whole = run("report", "--top", "30", stdin=crowded()).out
    assert "30. Many tiny writes at f" in whole and "界" * 90 in whole
    assert len(facts("--top", "2", stdin=crowded())["sites"]) == 2


def test_weight_chooses_the_order():
    text = entry(count=1000, stack=["read", "bulk"]) + entry(count=1, stack=["read", "often"]) * 9
    for weight, first in ("bytes", "bulk"), ("calls", "often"):
        assert facts("--weight", weight, stdin=text)["sites"][0]["function"] == first
    assert (
        "cannot give the weight 'time'"
        in run("report", "--weight", "time", stdin=text, status=2).err
    )


def test_names_cannot_command_the_terminal(tmp_path):
    text = entry(stack=["read", 'a\x1b[2J\x9b\udc9b\u202e"b'])
    assert 'a\\x1b[2J\\u009b\\x9b\\u202e"b' in run("report", stdin=text).out
    run("report", "-o", tmp_path / "a.json", stdin=text)
    report = json.loads((tmp_path / "a.json").read_text("ascii"))
    assert report["sites"][0]["function"] == 'a\x1b[2J\x9b\ufffd\u202e"b'


@pytest.mark.parametrize(
    "variables, has_colour", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_only_for_a_terminal_that_wants_it(terminal, variables, has_colour):
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    subprocess.run(
        [BINARY, "report"], input=entry().encode(), stdout=terminal[1], env=env, check=True
    )
    assert (b"\x1b[" in os.read(terminal[0], 4096)) == has_colour
    assert "\x1b" not in run("report", stdin=entry(), env=env).out


FOLDED = "app;main;load;read 300\napp;main;save(int)::{lambda()#1};write 100\napp;main 1\nidle 99\n"


def test_folded_stacks_give_what_they_have():
    printed = run("report", "--weight", "bytes", stdin=FOLDED).out
    assert printed.startswith("Unverified: ") and re.search(r"300 B +60.0% +60.0% +read\n", printed)
    assert not re.search("Samples|Syscall|File|inding", printed)
    shares = {row["name"]: row["weight_with_callees"] for row in facts(stdin=FOLDED)["functions"]}
    assert shares["main"] == 401 and shares["save(int)::{lambda()#1}"] == 100


def test_folded_output_reads_back_unchanged():
    for case in sorted((TESTDATA / "cases").glob("*.txt")):
        once = run("--all", case).out
        if once:
            assert run("--all", "--strict", stdin=once).out == once


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip("\n"),
        lambda text: "# made by hand\n\n" + text.replace("\n", "  \n"),
        lambda text: text.replace(" 300", "\t299.5"),
    ],
)
def test_folded_stacks_as_people_save_them(form):
    assert run(stdin=form(FOLDED)) == ("".join(sorted(FOLDED.splitlines(True))), "")


def test_a_bad_folded_line_is_named_and_the_rest_counts(tmp_path):
    done = run("--strict", stdin=FOLDED + "app;main;lo\napp;main 5\n", status=3)
    assert "standard input:5: this line is not" in done.err and "app;main 6\n" in done.out
    (tmp_path / "a.folded").write_text(FOLDED)
    assert fold(tmp_path / "a.folded", tmp_path / "a.folded")["idle"] == 198
    assert "cannot be added" in run(tmp_path / "a.folded", "-", stdin=entry(), status=2).err
    assert run(stdin="a;b 1\na;c").out == "a;b 1\n"
    assert "found no sample" in run(stdin="name\t1\nother\t2\n", status=2).err


def test_filters_see_the_first_part_of_a_folded_line():
    assert fold("--focus", "^main$", stdin="main;a 1\nidle;b 2\n") == {"main;a": 1}
    assert fold("--ignore", "^main$", stdin="main;a 1\nidle;b 2\n") == {"idle;b": 2}
