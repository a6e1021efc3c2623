"""Inputs in which everything is distinct, large enough to be packed; and a lack of memory."""

import collections
import csv
import gzip
import json
import os
import random
import resource
import subprocess

import pytest

from consumers import pprof_traces
from harness import TESTDATA, command_line, entry, fold, frame, is_built_with, report_of, run

FILES = 2500
BYTES_OF_A_FILE = 64 + 3 * 1024
needs_address_limit = pytest.mark.skipif(
    is_built_with("asan") or is_built_with("tsan"),
    reason="a sanitizer reserves more addresses than any limit allows",
)


def distinct_stacks(place, count=6000):
    """Leaf first. They differ in one frame, and now and then in a second or not at all."""
    dice = random.Random(1)
    bases = [[f"f{dice.randrange(40)}" for _ in range(dice.randint(3, 9))] for _ in range(12)]
    for number in range(count):
        stack = list(dice.choice(bases))
        stack[place] = f"own_{number if number % 50 else number // 500}"
        yield stack + ["extra"] * (number % 97 == 0)


def expected_of(stacks):
    sums = collections.Counter()
    for size, stack in enumerate(stacks, 1):
        sums[";".join(["kiln", *reversed(stack)])] += size
    return sums


def text_of(stacks):
    return "".join(entry(count=size, stack=stack) for size, stack in enumerate(stacks, 1))


@pytest.mark.parametrize("place", [0, 1, -2, -1])
@pytest.mark.parametrize("threads", ["-j1", "-j2"])
def test_stacks_that_differ_in_one_frame(place, threads):
    stacks = list(distinct_stacks(place))
    expected = sorted(f"{stack} {size}" for stack, size in expected_of(stacks).items())
    assert run("-q", threads, "sys_enter_read", stdin=text_of(stacks)).out.splitlines() == expected


def test_odd_lines_among_distinct_stacks_are_read_as_anywhere():
    stacks = list(distinct_stacks(-1, 2000))
    expected = expected_of(stacks)
    cut = expected.pop(";".join(["kiln", *reversed(stacks[1501])]))
    expected[";".join(["kiln", "[truncated]", *reversed(stacks[1501][:-1])])] = cut
    stacks[1501][-1] = "\tffffffffffffffff [unknown] ([unknown])\n"
    stacks[1601][-1] = frame(stacks[1601][-1]).replace(" (", "BFD: bad DWARF\n (")
    stacks[1701][-1] = frame(stacks[1701][-1]).replace("\t    ", "\t")
    stacks[1801].insert(1, "\tno frame at all\n")
    text = text_of(stacks)
    done = run("sys_enter_read", stdin=text)
    assert fold("-q", "sys_enter_read", stdin=text) == expected
    assert f":{text.splitlines().index(stacks[1801][1][:-1]) + 1}: neither a sample" in done.err


@pytest.mark.integration
def test_a_profile_of_megabytes_has_every_stack(checkers, tmp_path):
    stacks = list(distinct_stacks(-1, 40_000))
    profile = tmp_path / "a.pb.gz"
    run("export", "-o", profile, stdin=text_of(stacks))
    assert len(gzip.decompress(profile.read_bytes())) > 2 << 20
    traces = pprof_traces(checkers, profile, "bytes", "B")
    found = {";".join(["kiln", *names]): value for _, value, names in traces}
    assert found == expected_of(stacks)


def test_each_input_settles_its_own_unanswered_bytes(tmp_path):
    stacks = list(distinct_stacks(0))
    (tmp_path / "entries").write_text(text_of(stacks))
    twice = {stack: 2 * size for stack, size in expected_of(stacks).items()}
    assert fold("-q", "reads", tmp_path / "entries", tmp_path / "entries") == twice


@pytest.mark.backends("bpf", "perf", "ptrace")
def test_every_output_has_each_of_many_files(backend, here, build):
    os.mkdir("tree")
    done = run("record", "--backend", backend, build("many_files.c"), "tree", FILES)
    assert int(done.out) == FILES * BYTES_OF_A_FILE
    names = [f"tree/shard-{n // 1000:04}/object-{n:07}.dat" for n in range(FILES)]
    expected = {os.path.abspath(name): BYTES_OF_A_FILE for name in names}
    ours = "syscollapse.db", "--file", "*.dat"

    assert fold("-q", "writes", "--by", "file", *ours) == expected
    report = report_of(*ours)
    assert {file["name"]: file["bytes_read"] for file in report["files"]} == expected
    assert {file["calls"] for file in report["files"]} == {10}
    assert {site["typical_size"] for site in report["sites"]} == {None, 1024}
    run("export", "writes", *ours, "-o", "calls.csv")
    with open("calls.csv") as rows:
        assert collections.Counter(row["file"] for row in csv.DictReader(rows)) == {
            name: 4 for name in expected
        }
    run("export", *ours, "-o", "base.json")
    with open("base.json") as baseline:
        lines = json.load(baseline)["stacks"]
    assert sum(line.get("bytes", 0) for line in lines) == 2 * int(done.out)
    assert sum(line["calls"] for line in lines) == 10 * FILES
    gates = json.loads(run("diff", "base.json", *ours, "--format", "json").out)["gates"]
    assert {(gate["before"], gate["after"]) for gate in gates} - {(0, 0)} == {
        (total, total) for total in (int(done.out), 4 * FILES, FILES)
    }


def limited(megabytes, *arguments):
    return subprocess.run(
        command_line(*arguments),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2),
    )


@needs_address_limit
@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "--format", "json", "stacks.txt"],
        ["flame", "--format", "html", "stacks.txt"],
        ["export", "--format", "db", "stacks.txt"],
        ["--lines", "--symfs", TESTDATA / "unwind", TESTDATA / "unwind" / "compressed.data"],
    ],
    ids=["report", "flame", "export", "perf.data"],
)
def test_without_memory_an_output_is_whole_or_left_alone(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stacks.txt").write_text(text_of(distinct_stacks(-1)))
    run(*arguments, "-o", "out")
    whole = (tmp_path / "out").read_bytes()
    endings = set()
    for megabytes in range(8, 64):
        (tmp_path / "out").write_bytes(b"earlier")
        done = limited(megabytes, *arguments, "-o", "out")
        assert sorted(os.listdir()) == ["out", "stacks.txt"]
        assert (tmp_path / "out").read_bytes() == (b"earlier" if done.returncode else whole)
        endings.add(done.returncode)
        if done.returncode == 0:
            break
        # Below some limit, the system cannot even load the program.
        if 2 in endings:
            assert done.returncode == 2 and "memory" in done.stderr, done.stderr
    assert endings >= {0, 2}


@needs_address_limit
def test_without_memory_a_recording_keeps_its_calls(here, build):
    folder = os.path.join(*["f" * 250] * 14)
    os.makedirs(folder)
    done = limited(100, "record", "--backend", "ptrace", build("many_files.c"), folder, 10**6)
    assert done.returncode == 125
    assert "out of memory under `ulimit -v 102400`; the recording keeps the calls" in done.stderr
    report = report_of("syscollapse.db", "--top", 1)
    assert report["health"]["verdict"] == "incomplete" and report["totals"]["calls"] > 1000
