"""Hostile inputs end quickly and clearly, under a cap on memory and on processor time."""

import gzip
import os
import resource
import shutil
import sqlite3
import struct
import subprocess

import pytest

from harness import TESTDATA, entry, is_built_with, query, run

RECORDING = TESTDATA / "recordings" / "version-1.db"
UNWIND = TESTDATA / "unwind"
BOMB = "expands over 4,096 times"
IS_SANITIZED = is_built_with("asan") or is_built_with("tsan")


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (100 if IS_SANITIZED else 20,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (256 << 20,) * 2)
    # A sanitizer reserves terabytes.
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)


def capped(*arguments, status=0, **options):
    return run("-j2", *arguments, status=status, preexec_fn=cap, **options)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


def write(name, data):
    with open(name, "wb") as out:
        out.write(data)
    return name


@pytest.mark.parametrize(
    "start, filling, status",
    [
        (b"", b"\n", 2),
        (b'{"a": [', b"0,", 2),
        (b"a;b 1\n" * 4, b"a" * 200 + b";b 1\n", 0),
        (RECORDING.read_bytes(), b"\0", 0),
        ((UNWIND / "file.data").read_bytes(), b"\0", 0),
    ],
    ids=["text", "baseline", "folded", "database", "perf.data"],
)
def test_a_decompression_bomb(start, filling, status):
    frame = zstd(filling * ((32 << 20) // len(filling)))
    done = capped(write("bomb", zstd(start) + frame * 1000), status=status)
    assert BOMB in done.err


def test_one_bomb_inside_another():
    inner = zstd(b"a;b 1\n" * 4) + zstd(b"a" * (32 << 20)) * 10000
    assert BOMB in capped(write("bomb", gzip.compress(inner))).err


def test_a_bomb_in_the_compressed_records_of_a_perf_data():
    unknown_record = struct.pack("<IHH", 63, 0, 1 << 15).ljust(1 << 15, b"\0")
    frame = zstd(unknown_record * 1024)
    compressed_record = struct.pack("<IHH", 81, 0, 8 + len(frame)) + frame
    data = (UNWIND / "pipe.data").read_bytes() + compressed_record * 1000
    assert BOMB in capped(write("bomb", data)).err


@pytest.mark.parametrize("device", ["/dev/zero", "/dev/urandom"])
def test_a_device_as_input(device):
    assert f"{device}: it is a device" in capped(device, status=2).err


def test_a_fifo_as_input_needs_a_writer():
    os.mkfifo("fifo")
    assert "nothing writes to this FIFO" in capped("fifo", status=2).err
    with subprocess.Popen(["sh", "-c", "(sleep 3.5; echo 'a;b 1') >fifo"]):
        assert capped("fifo").out == "a;b 1\n"


@pytest.mark.parametrize("make", [os.mkfifo, lambda name: os.symlink("/dev/zero", name)])
def test_a_fifo_or_a_device_as_a_binary(make):
    make("bare")
    done = capped("--symfs", ".", UNWIND / "pipe.data")
    assert "bare" in done.err and "have no names" in done.err and done.out.endswith(" 3230\n")


def test_a_fifo_as_the_shared_debug_file_of_a_binary():
    os.mkfifo("shared")
    write("link", os.path.abspath("shared").encode() + bytes(21))
    add = ["objcopy", "--add-section", ".gnu_debugaltlink=link", UNWIND / "bare", "bare"]
    subprocess.run(add, check=True)
    folded = capped("--lines", "--symfs", ".", UNWIND / "pipe.data").out
    assert "bare.c" in folded
    assert folded == run("--lines", "--symfs", UNWIND, UNWIND / "pipe.data").out


def altered(script):
    shutil.copy(RECORDING, "altered.db")
    connection = sqlite3.connect("altered.db")
    connection.executescript(script)
    connection.close()
    return "altered.db"


ENDLESS = "with recursive r(i) as (select 1 union all select i + 1 from r) select"


@pytest.mark.parametrize(
    "script, cause",
    [
        (f"create view problems as {ENDLESS} i as kind, i as message from r", "table problems: "),
        (
            f"create view v as {ENDLESS} i as rowid, i as kind, i as message from r;"
            "create virtual table problems using fts5(kind, message, content=v)",
            "no such module",
        ),
    ],
    ids=["view", "virtual table"],
)
def test_a_database_whose_table_is_a_program(script, cause):
    done = capped(altered(f"drop table problems; {script}"))
    assert done.out == run(RECORDING).out and cause in done.err


def test_a_database_with_a_generated_column():
    script = "drop table problems; create table problems(kind, message as (zeroblob(kind)))"
    assert "table problems has a generated column" in capped(altered(script), status=2).err


def test_the_triggers_of_a_database_never_run():
    database = altered(
        "".join(
            f"create trigger on_{act} before {act} on health begin {ENDLESS} max(i) from r; end;"
            for act in ("insert", "update", "delete")
        )
    )
    assert capped(stdin=open(database, "rb").read()).out == run(RECORDING).out
    run("export", database, "-o", "copy.db", preexec_fn=cap)
    assert query("copy.db", "select name from sqlite_master where type = 'trigger'") == []


@pytest.mark.parametrize("suffix", ["-journal", "-wal"])
def test_a_fifo_beside_a_database(suffix):
    os.mkfifo(altered("") + suffix)
    assert capped("altered.db").out == run(RECORDING).out


def test_a_journal_cannot_name_a_file_to_delete():
    victim = os.path.abspath(write("victim", b"kept")).encode()
    magic = bytes.fromhex("d9d505f920a163d7")
    header = (magic + struct.pack(">5I", 0, 0, os.path.getsize(RECORDING) // 4096, 512, 4096))
    pointer = bytes(4) + victim + struct.pack(">2I", len(victim), sum(victim)) + magic
    write(altered("") + "-journal", header.ljust(512, b"\0") + pointer)
    assert capped("altered.db").out == run(RECORDING).out and os.path.exists("victim")


def earlier(number):
    """A C++ name's reference to one of its own parts."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return f"S{digits[number // 36].strip('0')}{digits[number % 36]}_"


def doubling(template, first):
    return "".join(f"{template}I{earlier(part) * 2}E" for part in range(first, first + 55))


@pytest.mark.parametrize(
    "symbol",
    [
        f"_Z1fI1AIiiE{doubling('S0_', 1)}Evv",
        f"_Z1fIDp1BI1AIiiE{doubling('S1_', 2)}EEvv",
        "_D1aFHiiHQeQg" + "HQgQi" * 60 + "Zv",
    ],
    ids=["long", "silent", "D"],
)
def test_a_demangling_bomb_stays_mangled(symbol):
    assert capped("-q", stdin=entry(stack=[symbol])).out == f"kiln;{symbol} 8\n"


@pytest.mark.parametrize("unwinder", [[], ["--plain-unwind"]])
def test_a_cyclic_stack_is_truncated(perf, build, unwinder):
    program = build("cycle.c", "-O0", "-fno-omit-frame-pointer")
    data = perf.record(["syscalls:sys_enter_write"], [program])[0]
    (line,) = capped("-q", *unwinder, data).out.splitlines()
    assert line.startswith("cycle;[truncated];") and line.count(";") < 8


def test_a_cyclic_stack_is_truncated_under_ptrace(may_record, build):
    program = build("cycle.c", "-O0", "-fno-omit-frame-pointer")
    run("record", "--backend", "ptrace", program, preexec_fn=cap)
    (line,) = capped("-q", "writes", "syscollapse.db").out.splitlines()
    assert line.startswith("cycle;[truncated];") and line.count(";") < 8
