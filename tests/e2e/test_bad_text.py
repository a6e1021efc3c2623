"""Damaged text gives all that can be read, and a message with the file, the line and the cause."""

import gzip
import random
import subprocess

import pytest

from harness import entry, frame, parse_folded, run

GOOD = entry()  # Four lines.


@pytest.mark.parametrize(
    "damage, line, cause",
    [
        ("oops\n", 5, "neither a sample nor a frame"),
        ("make: *** [all] Error 2\nand more\n\n", 5, "neither a sample nor a frame"),
        ("\0\1\2\n", 5, "binary data"),
        (frame("lost") + frame("main") + "\n", 5, "no sample header"),
        (entry().replace("count: 0x0", "count: 0xz"), 5, "cannot be read"),
        (entry().replace(", count: 0x00000008", ""), 5, "cannot be read"),
        (entry(count=2**70), 5, "cannot be read"),
        ("x" * (5 << 20) + "\n", 5, "longer than 1 MiB"),
        (entry(stack=("read", "f" * (1 << 20), "main")), 7, "longer than 1 MiB"),
        (entry(stack=["f"] * 70000), 65542, "65,536 frames"),
    ],
    ids=lambda value: str(value)[:20].encode("unicode_escape").decode(),
)
@pytest.mark.parametrize("jobs", [1, 3])
def test_damage_between_samples(tmp_path, damage, line, cause, jobs):
    path = tmp_path / "in.txt"
    path.write_text(GOOD + damage + GOOD)
    result = run("sys_enter_read", "-j", jobs, path)
    assert result.out == "kiln;main;read 16\n"
    (message,) = result.err.splitlines()
    assert f"{path}:{line}: " in message
    assert cause in message
    run("sys_enter_read", "--strict", path, status=3)


def test_line_numbers_hold_across_chunks():
    result = run("sys_enter_read", "-j2", stdin=GOOD * 20000 + "what is this line\n" + GOOD)
    assert "standard input:80001: " in result.err


def test_a_short_stray_first_line_is_no_thread_name():
    result = run("sys_enter_read", stdin="oops\n" + GOOD * 2)
    assert result.out == "kiln;main;read 16\n"
    assert ":1: " in result.err


def test_a_stray_line_between_frames():
    result = run("sys_enter_read", stdin=entry(stack=(frame("read") + "log: hello\n", "main")))
    assert result.out == "kiln;main;read 8\n"
    assert ":3: " in result.err


def test_the_deepest_stack_allowed():
    assert run("sys_enter_read", stdin=entry(stack=["f"] * 65536)).out.count(";f") == 65536


def test_many_problems_take_few_lines():
    result = run("sys_enter_read", stdin=(GOOD + "what is this line\n") * 100)
    assert len(result.err.splitlines()) == 6
    assert "95 more" in result.err


def test_a_cut_at_any_byte_invents_nothing():
    last = entry(count=0x1234, stack=("read", "load", "main"))
    allowed = {"kiln", "kiln;read", "kiln;load;read", "kiln;main;load;read"}
    for size in range(len("kiln ") + 1, len(last)):
        result = run("sys_enter_read", "--strict", stdin=GOOD + last[:size], status=3)
        folded = parse_folded(result.out)
        assert folded.pop("kiln;main;read") == 8
        assert {stack.replace(";[truncated]", "") for stack in folded} <= allowed
        assert set(folded.values()) <= {0x1234}
        assert "warning" in result.err, last[:size]


@pytest.mark.parametrize("tool", ["gzip", "zstd"])
def test_cut_compressed_input(tool):
    text = "".join(entry(count=1, time=n) for n in range(20000)).encode()
    packed = subprocess.run([tool, "-c"], input=text, capture_output=True, check=True).stdout
    result = run("sys_enter_read", stdin=packed[: len(packed) // 2])
    assert 1000 < parse_folded(result.out)["kiln;main;read"] < 20000
    assert f"{tool} data is cut short" in result.err


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\n\n# only a comment\n", "no sample"),
        (b"Dear reader,\nnote 1: this is prose.\n", "standard input:1: "),
        (random.Random(1).randbytes(300000), "binary data"),
        (b"\x1f\x8bnot gzip at all", "gzip data is damaged"),
    ],
    ids=["empty", "empty-gzip", "comment", "prose", "junk", "bad-gzip"],
)
def test_nothing_recognisable(data, cause):
    result = run("sys_enter_read", stdin=data, status=2)
    assert result.out == ""
    assert cause in result.err


def test_endless_junk_ends():
    with open("/dev/zero") as zeros:
        assert "binary data" in run(stdin=zeros.fileno(), status=2).err


def test_names_in_messages_cannot_steer_the_terminal():
    result = run("reads", stdin=GOOD.replace("syscalls:sys_enter_read", "ev\x1b[2J\u009b"))
    assert "ev\\x1b[2J\\u009b" in result.err
