"""Naming descriptors where a recording is incomplete: a name or none, but never a wrong one."""

import pytest

from harness import entry, fold, leave, run, sample

CWD = 0xFFFFFF9C


def call_with(name, result, payload, **header):
    text = sample(f"syscalls:sys_enter_{name}", payload, (), **header)
    return text + leave(name, result, **header)


def call(name, result, *arguments, **header):
    payload = ", ".join(f"arg: 0x{value:08x}" for value in arguments)
    return call_with(name, result, payload, **header)


def opens(fd, path, flags="O_RDONLY", folder=CWD, **header):
    name = f' "{path}"' if path else ""
    payload = f"dfd: 0x{folder:08x}, filename: 0x00001000{name}, flags: {flags}, mode: 0000"
    return call_with("openat", fd, payload, **header)


def closes(fd, **header):
    return call("close", 0, fd, **header)


def enters(path, result=0):
    return call_with("chdir", result, f'filename: 0x00001000 "{path}"')


def reads(fd, **header):
    return entry(fd=fd, count=1, **header) + leave(result=1, **header)


def side_band(record):
    return f"kiln  4100 [001]   812.100000: PERF_RECORD_{record}\n"


# As every dynamically linked program starts.
START = opens(3, "/etc/ld.so.cache") + closes(3)
EXEC = call("execve", 0, 1)
FORK = 0x1200011
CHILD = {"ids": 4200}
CASES = {
    "inherited": (reads(7), "[fd 7]"),
    "standard": (reads(0), "[stdin]"),
    "redirected": (opens(3, "a") + call("dup2", 0, 3, 0) + reads(0), "a"),
    "replaced-by-unknown": (opens(3, "a") + call("dup2", 3, 9, 3) + reads(3), "[fd 3]"),
    "dup2-onto-itself": (opens(3, "a") + call("dup2", 3, 3, 3) + reads(3), "a"),
    "closed": (opens(3, "a") + closes(3) + reads(3), "[fd 3]"),
    "failed-open": (opens(3, "a") + opens(-2, "b") + reads(3), "a"),
    "open-without-entry": (opens(3, "a") + leave("openat", 3) + reads(3), "[fd 3]"),
    "after-loss": (opens(3, "a") + side_band("LOST lost 1") + reads(3), "[fd 3]"),
    "folder-after-loss": (enters("/x") + side_band("LOST lost 1") + opens(3, "a") + reads(3),
                          "[cwd]/a"),
    "failed-chdir": (enters("/x") + enters("y", -2) + opens(3, "../a") + reads(3), "/x/../a"),
    "unknown-dirfd": (opens(3, "a", folder=9) + reads(3), "[fd 9]/a"),
    "odd-name": (opens(3, 'a;"b", flags: c') + reads(3), 'a:"b", flags: c'),
    "tmpfile": (opens(3, "/tmp", "O_RDWR|O_DIRECTORY|0x400000") + reads(3), "[tmpfile]"),
    "exec-keeps": (opens(3, "a") + EXEC + reads(3), "a"),
    "exec-closes": (opens(3, "a", "O_RDONLY|O_CLOEXEC") + EXEC + reads(3), "[fd 3]"),
    "failed-exec": (opens(3, "a", "O_RDONLY|O_CLOEXEC") + call("execve", -2, 1) + reads(3), "a"),
    "setfd": (opens(3, "a") + call("fcntl", 0, 3, 2, 1) + EXEC + reads(3), "[fd 3]"),
    "fioclex": (opens(3, "a") + call("ioctl", 0, 3, 0x5451, 0) + EXEC + reads(3),
                "[fd 3]"),
    "pipe-in-free-number": (call("pipe2", 0, 1, 0) + reads(3), "[pipe]"),
    "pipe-or-inherited": (call("pipe2", 0, 1, 0) + reads(4), "[fd 4]"),
    "socketpair": (closes(4) + call("socketpair", 0, 1, 1, 0, 1) + reads(4), "[socket]"),
    "child-after-parent": (
        opens(3, "a") + call("clone", 4200, FORK) + closes(3) + leave("clone", 0, **CHILD)
        + reads(3, **CHILD), "a"),
    "child-before-parent": (
        opens(3, "a") + sample("syscalls:sys_enter_vfork", "", ()) + leave("vfork", 0, **CHILD)
        + reads(3, **CHILD) + leave("vfork", 4200), "a"),
    "childs-close-is-its-own": (
        opens(3, "a") + side_band("FORK(4200:4200):(4100:4100)") + closes(3, **CHILD) + reads(3),
        "a"),
    "threads-close-is-shared": (
        opens(3, "a") + side_band("FORK(4100:4200):(4100:4100)") + closes(3, **CHILD)
        + opens(3, "b", **CHILD) + reads(3), "b"),
    "thread-or-process-unknown": (
        opens(3, "a") + closes(3, **CHILD) + opens(3, "b", **CHILD) + reads(3), "[fd 3]"),
    "unrelated-process": (opens(3, "a") + opens(3, "b", **CHILD) + closes(3, **CHILD) + reads(3),
                          "a"),
    "folder-of-unknown-child": (enters("sub") + opens(3, "a", **CHILD) + reads(3, **CHILD),
                                "[cwd]/a"),
    "exec-seen-by-new-name": (opens(3, "a", "O_RDONLY|O_CLOEXEC") + reads(3, comm="tr"), "[fd 3]"),
    "exec-seen-by-reuse": (
        opens(3, "a", "O_RDONLY|O_CLOEXEC") + opens(4, "b", "O_RDONLY|O_CLOEXEC") + opens(3, "c")
        + reads(4), "[fd 4]"),
    "clone3-hides-its-flags": (
        opens(3, "a") + call("clone3", 4200, 0x1000, 0x58) + leave("clone3", 0, **CHILD)
        + reads(3, **CHILD), "[fd 3]"),
    "clone3-with-pids": (
        opens(4, "a", ids="9/9") + sample("syscalls:sys_enter_clone3", "a: 0x1", (), ids="9/9")
        + leave("clone3", 0, ids="12/12") + reads(4, ids="12/12"), "a"),
    "clone3-with-pids-parent-first": (
        opens(4, "a", ids="9/9") + call("clone3", 12, 0x1000, 0x58, ids="9/9")
        + leave("clone3", 0, ids="12/12") + reads(4, ids="12/12"), "a"),
    "same-pid": (opens(4, "a", ids="9/10") + reads(4, ids="9/11"), "a"),
    "other-pid": (opens(4, "a", ids="9/10") + reads(4, ids="12/12"), "[fd 4]"),
}


@pytest.mark.parametrize("case", CASES)
def test_names(case):
    text, name = CASES[case]
    assert fold("reads", "--by", "file", stdin=START + text) == {name: 1}


def test_a_read_keeps_the_file_that_it_began_on():
    other = {"ids": "9/11"}
    text = (
        START + opens(4, "a", **other) + entry(fd=4, ids="9/10") + closes(4, **other)
        + opens(4, "b", **other) + leave(ids="9/10")
    )
    assert fold("reads", "--by", "file", stdin=text) == {"a": 8}


@pytest.mark.parametrize(
    "text, cause",
    [
        (reads(3), "sys_enter_openat"),
        (opens(3, None, "0x00080000") + closes(9) + reads(3), "6.19"),
        (opens(3, "a") + opens(3, "b") + reads(3), "sys_enter_close"),
        (START + opens(3, "a") + reads(3, **CHILD), "-F+pid"),
    ],
)
def test_missing_names_are_explained(text, cause):
    result = run("reads", "--by", "file", stdin=text)
    assert result.out == "[fd 3] 1\n"
    assert cause in result.err


@pytest.mark.parametrize(
    "glob, names",
    [
        ("*.db", ["/var/t.db"]),
        ("t.db", ["/var/t.db"]),
        ("/var/*", ["/var/t.db"]),
        ("[stdin]", ["[stdin]"]),
        ("[st]*", ["/var/t.db", "s"]),
    ],
)
def test_file_globs(glob, names):
    text = START + opens(3, "/var/t.db") + opens(4, "s") + reads(0) + reads(3) + reads(4)
    assert list(fold("reads", "--by", "file", "--file", glob, stdin=text)) == names
