"""Unwinding without the right to record, on the recordings of tests/workloads/bare.c."""

import gzip
import os
import platform
import random
import struct
import subprocess

import pytest

from harness import BINARY, TESTDATA, fold, parse_folded, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the dumps are x86-64's")

FIXTURES = TESTDATA / "unwind"
PROGRAM = (FIXTURES / "bare").read_bytes()
READS = ["sys_enter_read", "--symfs", FIXTURES]
EXPECTED = {
    "bare;_start;run;load;ask;call_kernel": 30,
    "bare;_start;run;grow;ask;call_kernel": 200,
    "bare;[truncated];overflow;ask;call_kernel": 3000,
}


@pytest.mark.parametrize("name", ["file.data", "pipe.data", "compressed.data"])
def test_every_form_from_a_file_and_a_pipe(name):
    data = (FIXTURES / name).read_bytes()
    assert fold(*READS, "--strict", FIXTURES / name) == EXPECTED
    assert fold(*READS, "--strict", "--plain-unwind", FIXTURES / name) == EXPECTED
    assert fold(*READS, "--strict", stdin=data) == EXPECTED
    assert fold(*READS, "--strict", stdin=gzip.compress(data)) == EXPECTED


def test_inlined_frames_and_lines():
    stack = min(fold(*READS, "--focus", "load", "--lines", FIXTURES / "file.data")).split(";")
    places = [part.rstrip(")").split(" (bare.c:") for part in stack[2:]]
    assert [name for name, _ in places] == ["run", "load", "ask", "call_kernel"]
    assert "bare;_start;run;load;ask" in fold(*READS, "--no-inline", FIXTURES / "file.data")

    classic = run(*READS, "--focus", "load", "--no-inline", "--format", "classic",
                  FIXTURES / "file.data").out
    addresses = [hex(0x400000 + int(part.split()[1], 16)) for part in classic.split(";")[:3]]
    command = ["addr2line", "-i", "-s", "-e", FIXTURES / "bare", *addresses]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert [f"bare.c:{line}" for _, line in places[::-1]] == [x.split()[0] for x in lines]


def test_a_missing_binary_costs_frames_only():
    result = run("sys_enter_read", FIXTURES / "file.data")
    assert result.out == "bare;[truncated];[bare] 3230\n"
    assert "/bare is missing" in result.err


def test_a_binary_with_another_build_id_is_not_used(tmp_path):
    at = PROGRAM.index(b"GNU\0") + 4
    (tmp_path / "bare").write_bytes(PROGRAM[:at] + b"\1\2\3\4" + PROGRAM[at + 4:])
    result = run("sys_enter_read", "--symfs", tmp_path, FIXTURES / "file.data")
    assert result.out == "bare;[truncated];[bare] 3230\n"
    assert "/bare has changed" in result.err


def test_a_fifo_in_a_binarys_place_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "bare")
    assert "is missing" in run("reads", "--symfs", tmp_path, FIXTURES / "file.data").err


def by_build_id(folder, suffix):
    at = PROGRAM.index(b"GNU\0") + 4
    digits = PROGRAM[at:at + 20].hex()
    path = folder / ".build-id" / digits[:2] / (digits[2:] + suffix)
    path.parent.mkdir(parents=True)
    return path


def test_perfs_build_id_cache(tmp_path):
    by_build_id(tmp_path / ".debug", "/elf").write_bytes(PROGRAM)
    assert fold("sys_enter_read", FIXTURES / "file.data", env={"HOME": str(tmp_path)}) == EXPECTED


@pytest.mark.parametrize("found_by", ["build id", "debuglink"])
def test_separate_debug_files(tmp_path, found_by):
    folder = tmp_path / "tmp" / "syscollapse-fixture"
    folder.mkdir(parents=True)
    debug = folder / "bare.debug"
    if found_by == "build id":
        debug = by_build_id(tmp_path / "usr" / "lib" / "debug", ".debug")
    for options in (
        ["--only-keep-debug", "--compress-debug-sections", FIXTURES / "bare", debug],
        ["--strip-all", f"--add-gnu-debuglink={debug}", FIXTURES / "bare", folder / "bare"],
    ):
        subprocess.run(["objcopy", *options], check=True)
    assert fold("sys_enter_read", "--symfs", tmp_path, FIXTURES / "file.data") == EXPECTED


def test_a_cut_pipe_gives_what_came_before():
    data = (FIXTURES / "pipe.data").read_bytes()
    result = run(*READS, "--strict", stdin=data[:-700], status=3)
    assert sum(parse_folded(result.out).values()) == 230
    assert "offset " in result.err


def test_a_file_cut_before_its_formats_still_counts_samples():
    data = (FIXTURES / "file.data").read_bytes()
    offset, size = struct.unpack_from("<QQ", data, 40)
    result = run("--weight", "calls", "--symfs", FIXTURES, stdin=data[:offset + size - 700])
    assert sum(parse_folded(result.out).values()) == 4
    assert f"offset {offset + size - 700}: the file is cut" in result.err


def damaged(data, dice, start=0):
    data = bytearray(data)
    for _ in range(dice.choice([1, 4, 30])):
        value = dice.choice([0, 1, 0x7F, 0xFF, dice.randrange(256)])
        data[dice.randrange(start, len(data))] = value
    return bytes(data)


@pytest.mark.parametrize("name", ["file.data", "pipe.data", "compressed.data"])
def test_damaged_recordings_end_in_good_order(name):
    data, dice = (FIXTURES / name).read_bytes(), random.Random(name)
    for _ in range(100):
        done = subprocess.run([BINARY, *READS], input=damaged(data, dice, 8), capture_output=True)
        assert done.returncode in (0, 2), done.stderr.decode(errors="replace")


def test_damaged_binaries_cost_frames_and_never_bytes(tmp_path):
    dice = random.Random(1)
    for turn in range(200):
        (tmp_path / "bare").write_bytes(damaged(PROGRAM, dice))
        options = ["--lines", "--plain-unwind"][: 1 + turn % 2]
        folded = fold("sys_enter_read", "--symfs", tmp_path, *options, FIXTURES / "pipe.data")
        assert sum(folded.values()) == 3230
