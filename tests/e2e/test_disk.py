"""Page faults, and what the kernel charges for storage. The workload's getrusage is the judge."""

import contextlib
import json
import mmap
import subprocess

import pytest

from harness import TESTDATA, fold, query, report_of, run, sum_by_function
from recorder import DB, only_with
from runtimes import notes_of

SIZE = 8 << 20


@pytest.fixture
def mapped(on_disk, build):
    (on_disk / "data").write_bytes(b"x" * SIZE)
    program = build("mapped.c", "-O2", "-g", "-llmdb")
    subprocess.run([program, "cools", "scans"], check=True, capture_output=True)
    return program


@contextlib.contextmanager
def cached():
    """What is mapped stays in the cache."""
    with open("data", "rb") as file:
        with mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ):
            yield


def faults(kind, function):
    return sum_by_function(fold(kind, "--file", "data", DB), [function]).get(function, 0)


@only_with("bpf")
def test_faults_have_their_file_function_and_bytes(mapped):
    charged = int(run("record", mapped, "cools", "scans", "dirties").out)
    assert (faults("fault:read", "scans"), faults("fault:write", "dirties")) == (SIZE, SIZE)
    disk = report_of("--strict", DB)["disk"]
    assert disk["charged"] == charged and disk["unexplained"] < 64 << 10
    assert query(DB, "select sum(disk_bytes) from calls") == [(disk["explained"],)]
    offsets = """select min(file_offset), max(file_offset) < ?, count(bytes) from calls
    where syscall = 'fault:write' and file like '%/data'"""
    assert query(DB, offsets, SIZE) == [(0, 1, 0)]


@only_with("bpf")
def test_a_fault_that_a_signal_interrupts_is_whole(mapped):
    run("record", mapped, "cools", "is_interrupted", "scans")
    assert faults("fault:read", "scans") == SIZE


@only_with("bpf")
def test_what_is_cached_has_no_faults(mapped):
    with cached():
        run("record", mapped, "scans")
    assert faults("faults", "scans") == 0


@only_with("bpf")
def test_a_fault_inside_a_call_belongs_to_the_mapped_file(mapped):
    run("record", mapped, "cools", "sends")
    assert faults("fault:read", "sends") == SIZE
    assert sum(fold("write", "--weight", "disk", "--file", "copy", DB).values()) >= SIZE


@only_with("bpf")
def test_what_no_operation_explains_is_shown_and_is_a_doubt_about_the_disk(mapped):
    run("record", mapped, "cools", "populates")
    assert report_of(DB)["health"]["doubts"] == ["unexplained_disk"]
    assert ", and nothing 8.0 MiB" in run("report", DB).out
    run("all", "--strict", DB)
    run("faults", "--strict", DB, status=3)
    run("diff", "--strict", DB, DB)
    run("diff", "--weight", "disk", DB, DB, status=3)
    run("record", "-o", "reads.db", "dd", "if=data", "of=/dev/null", "bs=1M")
    words = " ".join(run("diff", "reads.db", DB).out.split())
    assert "improved" not in words and "more of the disk" in words


@only_with("bpf")
def test_a_cold_scan_of_lmdb_names_the_function_that_scans(mapped):
    run("record", mapped, "fills_lmdb")
    run("record", mapped, "scans_lmdb")
    site = report_of("faults", DB)["sites"][0]
    assert site["function"] == "scans_lmdb" and site["disk_bytes"] > 1 << 20


@only_with("bpf")
def test_the_disk_is_gated_and_kept_only_when_asked(mapped):
    with cached():
        run("record", "-o", "warm.db", mapped, "scans")
    run("record", mapped, "cools", "scans")
    assert "only --weight disk gates it" in " ".join(run("diff", "warm.db", DB).out.split())
    run("diff", "faults", "warm.db", DB, status=1)
    assert "disk" not in run("export", "--format", "baseline", "-o", "-", DB).out
    run("export", "warm.db", "-o", "plain.json")
    assert "--keep disk" in run("diff", "--weight", "disk", "plain.json", DB, status=2).err
    run("export", "warm.db", "--keep", "disk", "-o", "kept.json")
    done = run("diff", "--weight", "disk", "--format", "json", "kept.json", DB, status=1)
    gates = json.loads(done.out)["gates"]
    assert [gate["family"] for gate in gates if gate["outcome"] == "regression"] == ["fault"]


def test_cut_stacks_of_faults_are_warned_of_only_by_themselves():
    fault = {"comm": "a", "stack": "[truncated];f", "syscall": "fault:read", "disk_bytes": 1}
    baseline = json.loads((TESTDATA / "baselines" / "version-2.json").read_text())
    baseline["stacks"].append({**fault, "calls": 1})
    baseline["recorded"].append("fault:read")
    assert "cut short" in run("faults", stdin=json.dumps(baseline)).err
    assert "cut short" not in run("all", stdin=json.dumps(baseline)).err


@only_with("bpf")
def test_unnamed_frames_of_faults_are_warned_of_only_by_themselves(mapped):
    """As if an interpreter had faulted before it linked its frame."""
    subprocess.run(["objcopy", "-g", "--redefine-sym", "scans=_PyEval_EvalFrameDefault", mapped,
                    "interpreter"], check=True)
    run("record", "./interpreter", "cools", "scans")
    only_data = "--file", "*/data", DB
    assert "Python frames" in notes_of("faults", *only_data)
    assert "Python frames" not in notes_of("faults", "reads", *only_data)


@only_with("perf", "ptrace")
@pytest.mark.parametrize(
    "work, doubts",
    [
        ("cools scans", 1),
        ("cools scans_by_windows", 1),
        ("dirties", 1),
        ("scans", 0),
        ("faults_on_a_program", 0),
    ],
)
def test_the_others_say_when_mapped_files_reached_the_disk(mapped, work, doubts):
    with contextlib.nullcontext() if doubts else cached():
        run("record", mapped, *work.split())
    assert report_of(DB)["health"]["doubts"] == ["unseen_mapped_io"] * doubts
    assert "record with --backend bpf" in run("--weight", "disk", DB, status=2).err
    assert "no selected syscall in common" in run("diff", "faults", DB, DB, status=2).err


@only_with("ptrace")
def test_ptrace_notices_a_mapping_that_is_filled_at_once(mapped):
    run("record", mapped, "cools", "populates")
    assert report_of(DB)["health"]["doubts"] == ["unseen_mapped_io"]
    refusal = run("record", "--only", "faults", "true", status=125).err
    assert "ptrace sees none of what --only chose" in refusal
