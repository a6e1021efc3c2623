"""What each backend needs, what `auto` does without it, and the remedies."""

import errno
import os
import re
import shutil
import subprocess
import tempfile

import pytest

from harness import BINARY, MAY_RECORD, is_built_with
from recorder import (
    CAPABILITIES,
    DB,
    PERF_NAMES_FILES,
    facts,
    finish,
    forbidding,
    need_names,
    nobodys_folder,
    only_with,
    started,
    written,
)


def in_namespace(script):
    done = subprocess.run(["unshare", "-m", "sh", "-c", script], capture_output=True, text=True)
    return done.returncode, done.stderr


@only_with("perf")
def test_the_remedy_for_a_missing_tracefs_works(here, as_root):
    unmount = "umount -a -l -t tracefs,debugfs"
    status, message = in_namespace(f"{unmount}; {BINARY} record --backend perf touch ran")
    assert status == 125 and os.listdir() == []
    remedy = message.partition("sudo ")[2].partition(" (")[0]
    assert remedy == "mount -t tracefs tracefs /sys/kernel/tracing"
    assert in_namespace(f"{unmount}; {remedy}; {BINARY} record --backend perf true")[0] == 0


@only_with("bpf", "perf")
def test_without_permission_the_remedy_is_given(backend, as_root):
    with nobodys_folder() as (folder, as_nobody):
        if as_nobody(shutil.copy(MAY_RECORD, folder), backend).returncode == 0:
            pytest.skip("anyone may record on this machine")
    with nobodys_folder() as (folder, as_nobody):
        tool = shutil.copy(BINARY, folder)
        done = as_nobody(tool, "record", "--backend", backend, "touch", "ran")
        assert done.returncode == 125 and "sudo syscollapse record" in done.stderr
        assert "paranoid" in done.stderr or f"setcap {CAPABILITIES[backend]}=ep" in done.stderr
        assert os.listdir(folder) == ["syscollapse"]


@only_with("bpf", "perf")
def test_with_capabilities_a_user_records_and_keeps_the_environment(backend, as_root):
    need_names(backend)
    if not shutil.which("setcap"):
        pytest.skip("setcap is not installed")
    if is_built_with("asan"):
        pytest.skip("LeakSanitizer cannot work in a program with capabilities")
    # Copies of the formats stand in for a readable tracefs, whose mode is the whole machine's.
    with tempfile.TemporaryDirectory() as folder:
        status, printed = in_namespace(
            f"""
            set -e; mount -t tmpfs none {folder}; cd {folder}; cp {BINARY} tool; mkdir formats
            setcap {CAPABILITIES[backend]}=ep tool
            (cd /sys/kernel/tracing
                cp --parents --no-preserve=mode events/raw_*/*/format {folder}/formats)
            mount --bind formats /sys/kernel/tracing
            LD_LIBRARY_PATH=/opt/lib setpriv --reuid 65534 --regid 65534 --clear-groups \\
                ./tool record --backend {backend} -q sh -c 'echo $LD_LIBRARY_PATH' >out
            cat out >&2; ./tool writes -q --by file {DB} >&2
        """
        )
    assert (status, printed) == (0, f"/opt/lib\n{folder}/out 9\n")


@only_with("perf")
def test_the_buffer_fits_the_locked_memory_limit(here, as_root):
    # The kernel's own allowance is shared with whatever else the user is recording.
    limited = f"ulimit -l {512 * os.cpu_count()}; setpriv --bounding-set -ipc_lock"
    limited += f" {BINARY} record --backend perf"
    status, message = in_namespace(f"{limited} --buffer-size 64M true")
    assert status == 125 and "ulimit -l" in message
    assert in_namespace(f"{limited} true")[0] == 0


@pytest.mark.parametrize(
    "forbidden, chosen",
    [
        (["kcmp"], "bpf"),
        (["bpf"], "perf" if PERF_NAMES_FILES else "ptrace"),
        (["bpf", "perf_event_open"], "ptrace"),
    ],
)
def test_auto_falls_back_with_one_line(here, all_backends, build, forbidden, chosen):
    with started(*forbidding(build, *forbidden), "sh", "-c", "echo abc") as recorder:
        printed, summary = finish(recorder)
    assert printed == "abc\n" and facts()["backend"] == chosen and written() == {"[stdout]": 4}
    notes = re.findall("recording with (.*)", summary)
    assert len(notes) == (chosen != "bpf")
    for note in notes:
        assert note.startswith(chosen) and "eBPF is forbidden" in note
        assert ("perf is forbidden" in note) == ("perf_event_open" in forbidden)


@pytest.mark.parametrize(
    "syscalls, remedy", [(["ptrace"], "SYS_PTRACE"), (["seccomp", "prctl"], "seccomp syscall")]
)
def test_if_none_is_allowed_all_remedies_are_given(here, build, syscalls, remedy, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # LeakSanitizer needs ptrace too.
    command = forbidding(build, "bpf", "perf_event_open", *syscalls)
    with started(*command, "touch", "ran") as recorder:
        message = finish(recorder, status=125)[1]
    assert remedy in message and re.search("eBPF.*\n.*perf.*\n.*ptrace", message)
    assert os.strerror(errno.EPERM) in message and os.listdir() == []
