"""Every form of `perf script` text, and the ways that people save it."""

import gzip
import re
import subprocess

import pytest

from harness import TESTDATA, entry, fold, frame, leave, raw_write, run, sample

CASES = sorted((TESTDATA / "cases").glob("*.txt"))


def compress_zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def as_text(data):
    return data.decode(errors="replace")


SAVED_AS = {
    "printed": lambda data: data,
    "crlf": lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf16": lambda data: as_text(data).replace("\n", "\r\n").encode("utf-16"),
    "utf16be-unmarked": lambda data: as_text(data).encode("utf-16-be"),
    "tabs-expanded": lambda data: data.expandtabs(),
    "tabs-as-one-space": lambda data: data.replace(b"\t", b" "),
    "trailing-blanks": lambda data: data.replace(b"\n", b" \t \n"),
    "indented": lambda data: re.sub(rb"(?m)^(?=.)", b"    ", data),
    "prompt": lambda data: b"ana@db1:~$ sudo perf script\n" + data + b"\nana@db1:~$ ",
    "short-prompt": lambda data: b"$ cat o\n" + data,
    "fenced": lambda data: b"```\n" + data + b"\n```\n",
    "gzip": gzip.compress,
    "gzip-members": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    "zstd": compress_zstd,
    "zstd-frames": lambda data: compress_zstd(data[:99]) + compress_zstd(data[99:]),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_cases(saved_as):
    assert len(CASES) > 20
    for case in CASES:
        expected = case.with_suffix(".expect").read_bytes()
        if saved_as.startswith("utf16"):
            expected = b"".join(sorted(as_text(expected).encode().splitlines(keepends=True)))
        selector = "sys_enter_" + case.suffixes[-2][1:]
        result = run(selector, stdin=SAVED_AS[saved_as](case.read_bytes()))
        assert not re.search(r":\d+: ", result.err), case.name
        assert result.out.encode(errors="surrogateescape") == expected, case.name


def test_clean_input_is_silent():
    assert run("sys_enter_read", stdin=entry()) == ("kiln;main;read 8\n", "")


@pytest.mark.parametrize(
    "payload",
    [
        "fd: 0x00000001, buf: 0x10, count: 0x00000021",
        "fd: 0x0001, buf: 0x10, count: 0x0021",
        "fd: 0x00000001, buf: 0x10 ({0x6f,0xa}), count: 0x00000021",
        'fd: 0x00000001, buf: 0x10 ({0x6f} "a"), count: 0x99\t\r\\n"), count: 0x00000021',
        'fd: 0x00000001, buf: 0x10 ({0x6f} "     7fa242db8350 ghost (/x)"), count: 0x00000021',
        "[FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x10 count=33 __buf_val=ARRAY[6f, 6b, 0a]",
        "[FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x0 count=33 __buf_val=\x02",
    ],
)
def test_write_payloads(payload):
    text = sample("syscalls:sys_enter_write", payload, ("write", "main"))
    assert fold("sys_enter_write", "--fd", 1, stdin=text) == {"kiln;main;write": 33}
    one_line = text.split("\n")[0] + "\n"
    assert fold("sys_enter_write", stdin=one_line) == {"kiln": 33}


@pytest.mark.parametrize("printed", ["", "ab", "one\ntwo\n", "\n", "x\n\n\ny"])
def test_a_nul_in_the_buffer_costs_no_frame_and_no_sample(printed):
    counts = range(len(printed) + 1, 300)
    stack = ("write", "f", "main")
    text = "".join(raw_write(printed, n, stack) + leave("write", n) for n in counts)
    assert run("write", stdin=text) == (f"kiln;main;f;write {sum(counts)}\n", "")


UNNAMED = "[unknown] (/lib/libc.so.6)"
# How a write's stack starts from glibc 2.41: with one thread, with several, and when stripped.
HELPERS = ["__internal_syscall_cancel", "__syscall_cancel"]
NEWER_LEAVES = [HELPERS, ["__syscall_cancel_arch", *HELPERS], [UNNAMED] * 2]


@pytest.mark.parametrize("leaves", NEWER_LEAVES)
def test_a_nul_in_the_buffer_costs_none_of_libcs_helpers(leaves):
    # Without offsets and binaries, a line is short enough for the length to land on its end.
    stack = [f"\t{0x1A2B:16x} {name}\n" for name in (*leaves, "write", "main")]
    text = "".join(raw_write("z" * size, n, stack) for size in range(8) for n in range(9, 70))
    names = ";".join(leaves[::-1]).replace(UNNAMED, "[libc.so.6]")
    assert run("writes", "--weight", "calls", stdin=text) == (f"kiln;main;write;{names} 488\n", "")


@pytest.mark.parametrize("leaves", NEWER_LEAVES)
def test_a_written_frame_is_told_from_libcs_helpers(leaves):
    text = raw_write("x\n" + frame("ghost")[:-1], stack=[*leaves, "write"])
    names = ";".join(leaves[::-1]).replace(UNNAMED, "[libc.so.6]")
    assert run("writes", "--weight", "calls", stdin=text) == (f"kiln;write;{names} 1\n", "")


@pytest.mark.parametrize("capture", [0, 20, 165])
def test_kernels_that_capture_more_or_less(capture):
    data = "at:\n" + frame("ghost") * 5
    text = raw_write(data[:capture], len(data)) * 2
    assert fold("sys_enter_write", stdin=text) == {"kiln;main;write": 2 * len(data)}


@pytest.mark.parametrize("saved_as", ["tabs-expanded", "trailing-blanks"])
def test_a_nul_in_the_buffer_of_edited_text(saved_as):
    text = "".join(raw_write("ab", count) for count in range(3, 70)).encode()
    assert fold("writes", stdin=SAVED_AS[saved_as](text)) == {"kiln;main;write": sum(range(3, 70))}


@pytest.mark.parametrize("printed", ["id\n\t5\n", "x\n00003fe8 d _GLOBAL\n", "\n 812.2: ev: x\n"])
def test_data_in_one_line_samples_is_never_a_frame(printed):
    text = raw_write(printed, 40, stack=(), comm=f"{'kiln':>16}")[:-1] * 2
    assert fold("writes", "--strict", stdin=text) == {"kiln": 80}


def test_a_warning_inside_a_raw_buffer():
    warning = "Warning:\nProcessed 9 events and lost 2 chunks!\n\nCheck IO/CPU overload!\n\n"
    data = "hello\nworld\n"
    for at in range(len(data) + 1):
        result = run("sys_enter_write", stdin=raw_write(data[:at] + warning + data[at:], len(data)))
        assert result.out == "kiln;main;write 12\n"
        assert "lost 2 chunks" in result.err


@pytest.mark.parametrize(
    "printed, count",
    [("a line\n", 7), ("12345678\x02", 8), ("one\ntwo\n", 40), ("", 63), ("ARRAY[fe]", 1)],
)
@pytest.mark.parametrize("times", [1, 3])
def test_addr2lines_timeout_after_a_raw_buffer(printed, count, times):
    warning = f"addr2line /usr/lib/debug/.build-id/93/{'f' * 38}: could not read first record\n"
    text = raw_write(printed + warning * times, count) * 2
    assert run("sys_enter_write", "--strict", stdin=text) == (f"kiln;main;write {2 * count}\n", "")


@pytest.mark.parametrize("comm", ["dd", "C2 CompilerThre", "1234", "ABI:x"])
@pytest.mark.parametrize("columns", ["  812.100000:", "     250000 cpu-clock:"])
def test_one_line_samples_of_threads_named_like_an_address(comm, columns):
    line = f"{comm:>16}  4100 {columns}      7f44a0542f38 spin+0x158 (/opt/kiln)\n"
    assert fold("--weight", "calls", "--by", "stack", stdin=line * 3) == {"spin": 3}


def test_doubt_between_data_and_leaf_is_reported():
    result = run("sys_enter_write", stdin=raw_write("x\n" + frame("ghost")[:-1], stack=["put"]))
    assert result.out.startswith("kiln;put ")
    assert "cannot be told" in result.err


def test_written_warnings_are_not_loss():
    text = raw_write("Warning:\nProcessed 5 events and lost 3 chunks!\n")
    assert run("sys_enter_write", "--strict", stdin=text).err == ""


def test_perfs_warnings_are_loss():
    warning = "Warning:\nProcessed 9 samples and lost 12.50%!\n\n"
    result = run("sys_enter_read", "--strict", stdin=entry() + warning, status=3)
    assert result.out == "kiln;main;read 8\n"
    assert "lost 12.50%" in result.err


@pytest.mark.parametrize(
    "comm, shown",
    [
        ("x;y", "x:y"),
        ("#hash", "#hash"),
        (" lead", "_lead"),
        ("trail ", "trail"),
        ("\tab cd", "_ab_cd"),
        ("a\nb", "a_b"),
        ("echoed\n", "echoed_"),
        ("a: b: [3]", "a:_b:_[3]"),
        ("beef", "beef"),
    ],
)
def test_thread_names(comm, shown):
    text = entry() + entry(comm=comm, ids=7, count=1) * 2
    result = run("sys_enter_read", "--by", "comm", stdin=text)
    assert (sorted(result.out.splitlines()), result.err) == (sorted(["kiln 8", f"{shown} 2"]), "")


@pytest.mark.parametrize(
    "ending", [" ABI:2    AX:0x1    BX:0x2 \n", "\n|12           return read(fd);\n"]
)
def test_lines_that_other_fields_add(ending):
    text = (entry()[:-1] + ending) * 2
    assert run("sys_enter_read", stdin=text) == ("kiln;main;read 16\n", "")


@pytest.mark.parametrize(
    "text, expected",
    [
        ("            kiln  4100   812.100000:     250000 cpu-clock:      7f44a0542f38 "
         "spin+0x158 (/opt/kiln)\n", "kiln;spin 250000\n"),
        ("            kiln  ffffffff823f21ec spin\n", "kiln;spin 1\n"),
        ("kiln  4100   812.100000:         70 \n" + frame("spin") + "\n", "kiln;spin 70\n"),
        ("kiln  4100/4101  \n" + frame("spin") + "\n", "kiln;spin 1\n"),
        ("kiln \n" + frame("spin") + "\n", "kiln;spin 1\n"),
        ("kiln\t4100/4101 [001] 812.100000: 9 cpu-cycles:\n" + frame("spin") + "\n",
         "kiln;spin 9\n"),
    ],
)
def test_cpu_samples(text, expected):
    result = run(stdin=text)
    assert result.out == expected
    assert "first event" in result.err


def test_deferred_user_frames_join_their_samples():
    def kernel_part(cookie, tid):
        stack = ["vfs_read ([kernel.kallsyms])", frame("(cookie) ([unknown])", cookie)]
        return sample("cycles", "", stack, ids=tid)

    user_part = "kiln  4100   812.200000: DEFERRED CALLCHAIN [cookie: b06]\n" + frame("main") + "\n"
    text = kernel_part(0xB06, 4100) * 2 + kernel_part(0xC01, 4101) + user_part
    assert fold(stdin=text) == {"kiln;main;vfs_read": 2, "kiln;[truncated];vfs_read": 1}


def test_threads_and_pipes_give_the_same_output(tmp_path):
    counts = range(30000)
    text = "".join(entry(count=n, stack=("read", f"f{n % 5000}", "main")) for n in counts)
    path = tmp_path / "big.txt"
    path.write_text(text)
    expected = {f"kiln;main;f{k};read": sum(counts[k::5000]) for k in range(5000)}
    outputs = {run("sys_enter_read", "-j", jobs, path).out for jobs in (1, 2, 7)}
    assert outputs == {run("sys_enter_read", stdin=text).out}
    assert fold("sys_enter_read", path) == expected


def test_sums_survive_the_caches_being_emptied():
    names = [f"f{n}_" + "x" * 2000 for n in range(12000)]
    text = "".join(entry(count=1, stack=("read", name)) for name in names) * 2
    assert fold("sys_enter_read", "-j1", stdin=text) == {f"kiln;{n};read": 2 for n in names}
