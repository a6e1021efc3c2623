"""Selectors, weights, --by and filters."""

import pytest

from harness import entry, fold, leave, parse_folded, run, sample

ENTRIES = (
    entry("read", 100, fd=3, stack=("read", "load", "main"), ids="10/11", time=1)
    + entry("pread64", 20, fd=4, stack=("pread", "seek", "main"), ids="10/12", time=2)
    + entry("write", 3, fd=1, stack=("write", "main"), comm="pool 1", ids="20/20", time=3)
    + sample("syscalls:sys_enter_fsync", "fd: 0x00000004", ("fsync", "main"), ids="10/11", time=4)
    + sample("syscalls:sys_enter_close", "fd: 0x00000004", ("close", "main"), ids="10/11", time=5)
)


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("sys_enter_read", {"read": 100}),
        ("collapse syscalls:sys_enter_write", {"write": 3}),
        ("sys_enter_read sys_enter_write", {"read": 100, "write": 3}),
        ("sys_exit_read", {"read": 100}),
        ("reads", {"read": 100, "pread64": 20}),
        ("reads read", {"read": 100, "pread64": 20}),
        ("writes", {"write": 3}),
        ("", {"read": 100, "pread64": 20, "write": 3}),
        ("syncs", {"fsync": 1}),
        ("--weight calls writes syncs", {"write": 1, "fsync": 1}),
        ("-e syscalls:sys_enter_read", {"syscalls:sys_enter_read": 1}),
        ("-e syscalls:sys_enter_read --weight requested", {"read": 100}),
        ("--event-filter=syscalls:sys_enter_close --fd 4", {"syscalls:sys_enter_close": 1}),
        ("--fd 4 --fd 1", {"pread64": 20, "write": 3}),
        ("--comm ^pool.1$", {"write": 3}),
        ("--comm pool_1", {"write": 3}),
        ("--time 2,3", {"pread64": 20, "write": 3}),
        ("--time ,1.5", {"read": 100}),
        ("--time 2.5,", {"write": 3}),
        ("--focus ^(load|seek)$", {"read": 100, "pread64": 20}),
        ("--focus main --ignore seek --ignore write", {"read": 100}),
    ],
)
def test_what_is_counted(arguments, expected):
    assert fold(*arguments.split(), "--by", "syscall", stdin=ENTRIES) == expected


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("--by pid,tid,fd", {"10;11;3": 100, "10;12;4": 20}),
        ("--by stack,comm", {"main;load;read;kiln": 100, "main;seek;pread;kiln": 20}),
        ("--by comm --pid", {"kiln-10": 120}),
        ("--by comm --tid", {"kiln-10/11": 100, "kiln-10/12": 20}),
    ],
)
def test_parts(arguments, expected):
    assert fold("reads", *arguments.split(), stdin=ENTRIES) == expected


def test_missing_process_ids_are_explained():
    result = run("sys_enter_read", "--tid", stdin=entry())
    assert result.out == "kiln-?/4100;main;read 8\n"
    assert "-F+pid,+ip,+sym,+dso" in result.err


def test_bytes_fall_back_to_requested_with_a_note():
    text = entry("read", 100) + leave("read", 7) + entry("write", 3)
    result = run("--by", "syscall", stdin=text)
    assert parse_folded(result.out) == {"read": 7, "write": 3}
    assert "syscalls:sys_exit_write" in result.err
    assert "sys_exit_read" not in result.err
    assert fold("sys_enter_read", stdin=text) == {"kiln;main;read": 100}


@pytest.mark.parametrize(
    "arguments, text, remedy",
    [
        ("read --weight time", entry(), "syscalls:sys_exit_read"),
        ("read --weight errors", entry(), "syscalls:sys_exit_read"),
        ("read --weight requested", leave(), "syscalls:sys_enter_read"),
        ("sys_enter_writev", entry("writev"), "syscalls:sys_exit_writev"),
        ("sys_enter_read", sample("syscalls:sys_enter_read", ""), "+trace"),
        ("--weight bytes", sample("cycles", ""), "syscalls:sys_enter_read"),
        ("--time 1,2", "kiln  4100 cycles:\n1a2b f (/x)\n\n", "+time"),
    ],
)
def test_a_weight_that_the_input_cannot_give(arguments, text, remedy):
    result = run(*arguments.split(), stdin=text, status=2)
    assert result.out == ""
    assert remedy in result.err


def test_default_prefers_io_to_an_earlier_event():
    result = run(stdin=sample("cycles", "", stack=()) + entry() + leave())
    assert result == ("kiln;main;read 8\n", "")


def test_empty_selection_lists_what_there_is():
    result = run("sys_enter_write", stdin=entry() * 2)
    assert result.out == ""
    assert "syscalls:sys_enter_read (2)" in result.err
    assert run("sys_enter_write", "--strict", "-q", stdin=entry(), status=3) == ("", "")


def test_zero_weights_are_left_out():
    assert run("sys_enter_read", stdin=entry(count=0)) == ("", "")


def test_sums_saturate():
    text = entry(count=2**64 - 1) + entry(count=2**63 - 1, stack=("read+0x1 (/x)", "main"))
    result = run("sys_enter_read", stdin=text)
    assert result.out == f"kiln;main;read {2**63 - 1}\n"
    assert "saturated" in result.err


def test_inputs_add_up(tmp_path):
    (tmp_path / "read").write_text(entry(count=1))
    folded = fold("./read", "read", "-", "./read", stdin=entry(count=10), cwd=tmp_path)
    assert folded == {"kiln;main;read": 12}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--nope", "--nope"),
        ("--rev", "--rev"),
        ("-x", "-x"),
        ("--weight", "needs a value"),
        ("--weight period", "requested"),
        ("--by comm,comm", "twice"),
        ("--by colour", "colour"),
        ("--by fd --format classic", "classic"),
        ("--format xml", "folded"),
        ("--focus (", "regular expression"),
        ("--fd three", "three"),
        ("--time 3", "START,END"),
        ("--time 3,2", "before"),
        ("--time +3,+2", "before"),
        ("--time +,+2", "START,END"),
        ("--time 812.5,+2", "+ on only one end"),
        ("-j 0", "from 1"),
        ("reads syncs", "--weight"),
        ("sys_enter_nanosleep", "-e syscalls:sys_enter_nanosleep"),
        ("no-such-file", "no-such-file: No such file"),
    ],
)
def test_bad_usage(arguments, cause):
    result = run(*arguments.split(), stdin=entry(), status=2)
    assert result.out == ""
    assert cause in result.err


def test_help_and_version():
    assert "--weight" in run("--help").out
    assert run("--version").out.startswith("syscollapse 0.")
