"""What the eBPF program leaves alone, and what it leaves behind."""

import contextlib
import errno
import json
import pathlib
import re
import signal
import subprocess

import pytest

from harness import query, run, wait_until
from recorder import DB, attached, finish, health, only_with, python, written

pytestmark = only_with("bpf")


def held_by(pid, kind):
    """The ids of a process's eBPF links, programs or maps."""
    text = ""
    for path in pathlib.Path(f"/proc/{pid}/fdinfo").iterdir():
        # The recorder opens and closes binaries meanwhile.
        with contextlib.suppress(FileNotFoundError):
            text += path.read_text()
    return set(map(int, re.findall(rf"(?m)^{kind}_id:\s*(\d+)", text)))


def exists(kind, number):
    command = ["/usr/sbin/bpftool", kind, "show", "id", str(number)]
    # bpftool 7.5 ends with a failure even when it has shown a link.
    return subprocess.run(command, capture_output=True).stdout.startswith(b"%d: " % number)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_all_is_gone_from_the_kernel_afterwards(here, build, number):
    with attached([build("writers.c"), 1, 1, "out"]) as (process, recorder):
        kinds = {"link", "prog", "map"}
        held = [(kind, id) for kind in kinds for id in held_by(recorder.pid, kind)]
        assert {kind for kind, id in held if exists(kind, id)} == kinds
        recorder.send_signal(number)
        recorder.wait()
        wait_until(lambda: not any(exists(*each) for each in held))
        finish(process)


def describe_map(id):
    command = ["/usr/sbin/bpftool", "-j", "map", "show", "id", str(id)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


READS_POSITIONS = """
import ctypes, mmap, struct
call = {"x86_64": 321, "aarch64": 280}[os.uname().machine]
BPF_MAP_GET_FD_BY_ID = 14
request = struct.pack("III", int(sys.argv[1]), 0, 0)
fd = ctypes.CDLL(None).syscall(call, BPF_MAP_GET_FD_BY_ID, request, len(request))
pages = mmap.mmap(fd, 2 * mmap.PAGESIZE, prot=mmap.PROT_READ)
print(*(struct.unpack_from("Q", pages, start)[0] for start in (0, mmap.PAGESIZE)))
"""


def positions_in(ring):
    return map(int, subprocess.check_output([*python(READS_POSITIONS), str(ring)]).split())


def bytes_sent(ring):
    _, sent = positions_in(ring)
    return sent


def unread_bytes(ring):
    read, sent = positions_in(ring)
    return sent - read


def ring_of(pid):
    (ring,) = (id for id in held_by(pid, "map") if describe_map(id)["type"] == "ringbuf")
    return ring


def test_nothing_of_other_processes_leaves_the_kernel(here, build):
    script = "print('waiting', file=sys.stderr); os.read(0, 1); print(flush=True); os.read(0, 1)"
    with attached(python(script)) as (process, recorder):
        ring = ring_of(recorder.pid)
        wait_until(lambda: "sleeping" in open(f"/proc/{process.pid}/status").read())
        before = bytes_sent(ring)
        bystander = f"{build('shapes.c')} >a; {build('every_call.c')} >b; mv a c; cd /"
        subprocess.run(["sh", "-c", bystander], check=True)
        assert bytes_sent(ring) == before
        print(end="a", file=process.stdin, flush=True)
        process.stdout.readline()
        assert bytes_sent(ring) > before
        finish(process)
        finish(recorder)
    assert query(DB, "select distinct pid from calls") == [(process.pid,)]


def test_two_recorders_at_once_see_their_own(here, build):
    with attached([build("writers.c"), 1, 5, "first"], "-o", "first.db") as (process, recorder):
        run("record", build("writers.c"), 1, 7, "out")
        finish(process)
        finish(recorder)
    assert written("--focus", "write_at") == {f"{here}/out": 21}
    assert query("first.db", "select sum(bytes) from calls where family = 'write'") == [(15,)]


def test_a_program_that_changes_user_is_recorded_whole(here, as_root):
    subprocess.run(["install", "-m", "4755", "-o", "nobody", "/bin/echo", "setuid"], check=True)
    assert ": complete" in run("record", "./setuid", "abc").err
    assert written() == {"[stdout]": 4}


def test_a_call_that_seccomp_refuses_is_an_error_on_its_file(here, build):
    (here / "data").touch()
    run("record", build("forbid.c", "-lseccomp"), "fsync", "sync", "data", status=1)
    syncs = query(DB, "select file, errno from calls where syscall = 'fsync'")
    assert syncs == [(f"{here}/data", errno.EPERM)]


def test_a_reader_that_stands_still_does_not_hold_the_program_for_ever(here, build):
    with attached([build("writers.c"), 1, 300000, "out"], "--buffer-size", "256K") as both:
        process, recorder = both
        recorder.send_signal(signal.SIGSTOP)
        finish(process)
        recorder.send_signal(signal.SIGCONT)
        finish(recorder)
    assert health()["events"] + health()["lost_events"] == 300000 > health()["events"]


def test_mappings_that_are_lost_give_no_wrong_stack(here, build):
    script = """
import mmap
print("waiting", file=sys.stderr); os.read(0, 1)
for _ in range(20000 * os.cpu_count()): mmap.mmap(-1, 1, prot=mmap.PROT_EXEC).close()
import ctypes; print(flush=True); os.read(0, 1); os.write(os.open("out", os.O_CREAT | 1), b"abc")
"""
    with attached(python(script), "--buffer-size", "256K", "--no-throttle") as (process, recorder):
        recorder.send_signal(signal.SIGSTOP)
        print(end="a", file=process.stdin, flush=True)
        process.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: unread_bytes(ring_of(recorder.pid)) == 0)
        finish(process)
        assert "incomplete" in finish(recorder)[1]
    stacks = "select folded from calls join stacks using (stack) where bytes = 3 and fd > 2"
    assert query(DB, stacks) == [("[truncated]",)]
