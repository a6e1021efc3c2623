"""nflxprofile as protoc decodes it, and pprof as `go tool pprof` shows it."""

import collections
import itertools
import re

import pytest

from consumers import ODD_NAMES, VALID_NAMES, NflxProfile, pprof, pprof_traces, totals
from harness import TESTDATA, entry, fold, leave, run, sample

VERSION_1 = TESTDATA / "recordings" / "version-1.db"
JAVA = "Lcom/a/Outer;::run->Lcom/a/Inner;::step+0x1 (/tmp/perf-1.map)"


@pytest.fixture
def nflx(tmp_path):
    def export(*arguments, **options):
        run("export", *arguments, "-o", tmp_path / "a.nflxprofile", **options)
        return NflxProfile(tmp_path / "a.nflxprofile")

    return export


def test_the_tree_has_parents_children_and_hit_counts(nflx):
    profile = nflx(VERSION_1)
    hits = collections.Counter(profile.fields["samples"])
    assert sum(hits.values()) == sum(fold("--weight", "calls", VERSION_1).values())
    for number, node in profile.nodes.items():
        assert node["hit_count"] == [hits[number]]
        children = [n for n, child in profile.nodes.items() if child["parent"] == [number]]
        assert sorted(node["children"]) == sorted(children)
    assert set(profile.params.values()) == {"true"} and len(profile.params) == 5
    assert "every_call" in profile.fields["title"][0]
    assert profile.fields["description"][0].startswith("Complete")


def test_library_types_and_java_names(nflx):
    inlined = "\t  1a2b helper+0x1 (inlined)\n"
    stack = ["do_read+0x1 ([kernel.kallsyms])", JAVA, inlined, "main"]
    profile = nflx(stdin=entry(stack=stack) + entry(stack=ODD_NAMES))
    first, second = profile.fields["samples"]
    assert list(zip(profile.path(first), profile.path(first, "libtype"))) == [
        ("kiln", ""),
        ("main", "user"),
        ("helper", "inlined"),
        ("com/a/Outer:::run", "jit"),
        ("com/a/Inner:::step", "inlined"),
        ("do_read", "kernel"),
    ]
    assert profile.path(second) == ["kiln", *VALID_NAMES[::-1]]


def test_times_are_in_order_and_start_at_zero(nflx):
    text = entry(count=1, ids="5/6", time=900.5) + entry(count=2, ids="5/7", time=901)
    text += leave(result=2, ids="5/7", time=902) + entry(count=3, ids="5/7", time=903.5)
    text += leave(result=3, ids="5/7", time=904) + leave(result=1, ids="5/6", time=905)
    fields = nflx(stdin=text).fields
    assert list(itertools.accumulate(fields["time_deltas"])) == [0, 0.5, 3]
    assert fields["start_time"] == [0] and 3 < fields["end_time"][0] < 3.1
    assert [fields[f"samples_{name}"] for name in ("value", "cpu", "pid", "tid")] == [
        [1, 2, 3], [1, 1, 1], [5, 5, 5], [6, 7, 7],
    ]  # fmt: skip


def test_values_follow_the_weights_of_folded_output(nflx):
    unpaired = entry(count=9, stack=["lone"]) + entry(count=8) + leave(result=4) + entry("write")
    for arguments in [], ["sys_enter_read"], ["read", "--weight", "calls"], ["--focus", "lone"]:
        assert nflx(*arguments, stdin=unpaired).fold() == fold(*arguments, stdin=unpaired)
    profile = nflx(stdin=sample("cycles", "") + entry())
    assert profile.fold() == {"kiln;main;read": 8} and profile.params["has_samples_pid"] == "false"


def test_idle_stacks_are_left_out_and_counted(nflx):
    stacks = [("swapper", ["intel_idle", "do_idle"])] * 3
    stacks += [("swapper", ["start_kernel"]), ("kiln", ["wait_idle"])]
    profile = nflx(stdin="".join(sample("cycles", "", stack, comm) for comm, stack in stacks))
    assert profile.fields["idle_sample_count"] == [3]
    assert profile.fold() == {"swapper;start_kernel": 1, "kiln;wait_idle": 1}


def test_sample_every_makes_counts_stand_for_bytes(nflx, tmp_path):
    text = (entry(count=300, stack=["small"]) + entry(count=10_000, stack=["large"])) * 100
    profile = nflx("--sample-every", "1K", stdin=text)
    assert profile.fold(counts_samples=True) == {"kiln;small": 29, "kiln;large": 977}
    assert set(profile.fields["samples_value"]) == {1024}
    arguments = "--sample-every", "1", "-o", tmp_path / "b.nflxprofile"
    assert (
        "larger --sample-every"
        in run("export", *arguments, stdin=entry(count=2**40), status=2).err
    )
    assert not (tmp_path / "b.nflxprofile").exists()


@pytest.mark.parametrize(
    "weight, unit",
    [("bytes", "B"), ("requested", "B"), ("calls", "count"), ("time", "ns"), ("errors", "count")],
)
def test_pprof_has_each_weight_with_its_labels(checkers, tmp_path, weight, unit):
    run("export", VERSION_1, "-o", tmp_path / "a.pb.gz")
    lines = (
        (";".join([labels["comm"], labels.get("file", "[no file]"), *names]), value)
        for labels, value, names in pprof_traces(checkers, tmp_path / "a.pb.gz", weight, unit)
    )
    assert totals(lines) == fold(
        "io", "syncs", "--weight", weight, "--by", "comm,file,stack", VERSION_1
    )


def test_pprof_has_peers_and_the_disk(checkers, tmp_path):
    recording = VERSION_1.with_name("version-2.db")
    run("export", recording, "-o", tmp_path / "a.pb.gz")
    for weight, unit in ("calls", "count"), ("disk", "B"):
        traces = pprof_traces(checkers, tmp_path / "a.pb.gz", weight, unit)
        by_peer = totals((labels.get("peer", "[no peer]"), value) for labels, value, _ in traces)
        assert by_peer and by_peer == fold("all", "--weight", weight, "--by", "peer", recording)


def test_pprof_has_lines_and_mappings(checkers, tmp_path):
    run("export", VERSION_1, "-o", tmp_path / "a.pb.gz")
    top = pprof(checkers, "-top", "-lines", "-nodefraction=0", tmp_path / "a.pb.gz")
    assert "File: every_call\n" in top and "Type: bytes\n" in top and "Complete: all" in top
    line = re.search(r";copies \((every_call.c:\d+)\);", run("--lines", VERSION_1).out)[1]
    assert f" copies {line}" in top
    assert re.search(
        r"libc\.so\.6 +\[FN\]\[FL\]\[LN\]\[IN\]", pprof(checkers, "-raw", tmp_path / "a.pb.gz")
    )


def test_pprof_has_only_the_weights_that_were_given(checkers, tmp_path):
    text = entry(stack=[JAVA, *ODD_NAMES, "std::vector<int>::at"]) + entry(count=3, stack=())
    run("export", "-o", tmp_path / "a.pb.gz", stdin=text)
    raw = pprof(checkers, "-raw", tmp_path / "a.pb.gz")
    assert "\nbytes/bytes[dflt] requested/bytes calls/count\n" in raw
    traces = pprof_traces(checkers, tmp_path / "a.pb.gz", "bytes", "B")
    assert {value: names for _, value, names in traces} == {
        8: [
            "std::vector<int>::at",
            *VALID_NAMES[::-1],
            "com/a/Outer:::run",
            "com/a/Inner:::step_[i]",
        ],
        3: ["[no stack]"],
    }
