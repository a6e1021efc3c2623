"""What scripts/test-kernels runs under each kernel. It changes the kernel's settings, so its name
keeps it out of any other run."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from harness import BINARY, fold, ledger_of, sum_by_function
from ledger import assert_files_match, assert_syscalls_match, read_ledger
from operations import EXACT_REQUESTS, assert_operations_match
from recorder import (
    CAPABILITIES,
    DB,
    EACH_BACKEND,
    PERF_NAMES_FILES,
    PYTHON,
    await_attachment,
    facts,
    finish,
    forbidding,
    only_with,
    started,
)
from runtimes import WORKLOADS, assert_same_stacks

assert os.environ.get("IS_GUEST"), "run scripts/test-kernels"
NOBODY = 65534
PARANOIA = pathlib.Path("/proc/sys/kernel/perf_event_paranoid")
YAMA_SCOPE = pathlib.Path("/proc/sys/kernel/yama/ptrace_scope")


@pytest.fixture
def folder(tmp_path_factory, monkeypatch):
    """A working folder that anyone may use, with the tool in its parent."""
    path = tmp_path_factory.mktemp("guest") / "work"
    path.mkdir()
    for each in path, *path.parents[:3]:
        each.chmod(0o777)
    shutil.copy(BINARY, path.parent)
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def paranoia():
    before = PARANOIA.read_text()
    yield PARANOIA
    PARANOIA.write_text(before)


def record(*arguments, user=None, status=0):
    command = ["../syscollapse", "record", *arguments]
    with started(*command, user=user, group=user, extra_groups=[]) as recorder:
        return finish(recorder, status)


def grant(backend, paranoia):
    """All that docs/recording.md asks for."""
    if backend in CAPABILITIES:
        subprocess.run(["setcap", f"{CAPABILITIES[backend]}=ep", "../syscollapse"], check=True)
    if backend == "perf":
        paranoia.write_text("2")
        options = f"remount,mode=750,gid={NOBODY}"
        subprocess.run(["mount", "-o", options, "/sys/kernel/tracing"], check=True)


@EACH_BACKEND
@pytest.mark.parametrize("user", [0, NOBODY], ids=["root", "capabilities"])
def test_the_ledgers_match(folder, build, paranoia, backend, user):
    if user:
        grant(backend, paranoia)
    every_call, shapes = (shutil.copy(build(name), "..") for name in ["every_call.c", "shapes.c"])

    printed, summary = record("--backend", backend, every_call, user=user)
    assert ": complete: " in summary
    calls = read_ledger(printed)
    assert_syscalls_match(DB, calls)
    if backend != "perf" or PERF_NAMES_FILES:
        assert "warning" not in summary
        assert_files_match(DB, calls, folder)
    else:
        assert "cannot name files" in summary

    printed = record("--backend", backend, "--stack-size", "64K", shapes, user=user)[0]
    sizes = ledger_of(printed, "read")
    assert sum_by_function(fold("read", "--strict", DB), sizes) == sizes


@only_with("bpf")
def test_the_ledgers_of_requests_and_paths_match(folder, build):
    requests = build("requests.c", "-O2", "-g", "-luring")
    assert_operations_match(record(requests, *EXACT_REQUESTS)[0])
    shutil.rmtree("sub")
    for name in os.listdir():
        os.unlink(name)
    assert_operations_match(record(build("paths.c"))[0])


@only_with("bpf", "ptrace")
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="Python's frames are read on x86-64")
@pytest.mark.parametrize("user", [0, NOBODY], ids=["root", "capabilities"])
def test_a_scripts_stacks_are_its_own(folder, paranoia, backend, user):
    grant(backend, paranoia)
    script = shutil.copy(WORKLOADS / "own_stack.py", "..")
    assert_same_stacks(record("--backend", backend, PYTHON, script, user=user)[0], "mark", 600)


def attach_to_every_call(build, *recorder):
    """Returns the ledger, and what the recorder said before it began."""
    with started(build("every_call.c"), "wait") as program:
        assert program.stderr.readline() == "waiting\n"
        with started(*recorder, "-p", program.pid) as recorder:
            notes = await_attachment(recorder, program)
            calls = read_ledger(finish(program)[0])
            assert ": complete: " in finish(recorder)[1]
    return calls, notes


def test_by_default_root_attaches_with_ebpf_and_has_every_name(folder, build):
    calls, notes = attach_to_every_call(build, BINARY, "record")
    assert (facts()["backend"], notes) == ("bpf", "")
    assert_files_match(DB, calls, folder)


@pytest.mark.skipif(PERF_NAMES_FILES, reason="this kernel's tracepoints carry names")
def test_without_ebpf_a_command_gets_ptrace_and_an_attachment_a_warning(folder, build):
    with started(*forbidding(build, "bpf"), "true") as recorder:
        summary = finish(recorder)[1]
    assert re.search("recording with ptrace.*eBPF is forbidden.*perf cannot name files", summary)
    assert facts()["backend"] == "ptrace"

    calls, notes = attach_to_every_call(build, *forbidding(build, "bpf"))
    assert facts()["backend"] == "perf" and "warning: perf cannot name files" in notes
    assert_syscalls_match(DB, calls)


@only_with("perf")
@pytest.mark.parametrize("level", [3, 4])
def test_the_remedy_for_debians_paranoia_works(folder, paranoia, level):
    grant("perf", paranoia)
    paranoia.write_text(str(level))
    message = record("--backend", "perf", "true", user=NOBODY, status=125)[1]
    assert f"paranoid is {level}" in message and "setcap" not in message
    subprocess.run(re.search("sudo (sysctl .*)", message)[1].split(), check=True)
    record("--backend", "perf", "true", user=NOBODY)


# Nothing but a restart lowers the scope again, so this is the last test.
def test_the_remedy_for_yamas_highest_scope_works(folder):
    YAMA_SCOPE.write_text("3")
    for user in 0, NOBODY:
        message = record("--backend", "ptrace", "true", user=user, status=125)[1]
        assert "until a restart" in message and "sudo syscollapse record" in message
    assert "ptrace_scope is 3" in record("true", user=NOBODY, status=125)[1]
    record("true")
    assert facts()["backend"] == "bpf"
