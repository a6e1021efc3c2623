"""What only the backends that read the program's memory and descriptors can tell."""

import errno
import os

import pytest

from harness import fold, query, run
from recorder import DB, only_with, python, written

pytestmark = only_with("bpf", "ptrace")


@pytest.mark.parametrize("name", ["n" * 70, "файл", "a\tb", "d/" * 1500 + "x"], ids=lambda n: n[:4])
def test_names_are_whole_even_if_the_open_fails(here, name):
    run("record", *python(f"os.open({'none/' + name!r}, 0)"), status=1)
    failed = query(DB, "select file, errno from calls where file like '%/none/%'")
    assert failed == [(f"{here}/none/{name}", errno.ENOENT)]


def test_pipes_sockets_and_received_descriptors_have_names(here):
    script = """
import socket
for fd in range(3, 200): os.dup2(0, fd)
reader, writer = os.pipe(); os.write(writer, bytes(1))
left, right = socket.socketpair(); os.write(left.fileno(), bytes(2)); right.recv(2)
socket.send_fds(left, [bytes(4)], [os.open("sent", os.O_WRONLY | os.O_CREAT), writer])
for size, fd in zip([8, 16], socket.recv_fds(right, 9, 2)[1]): os.write(fd, bytes(size))
"""
    run("record", *python(script))
    assert written() == {"[pipe]": 17, "[socket]": 6, f"{here}/sent": 8}


def test_a_cut_datagram_counts_what_was_copied(here):
    script = """
import socket
left, right = socket.socketpair(type=socket.SOCK_DGRAM)
left.send(bytes(100)); right.recvmsg_into([bytearray(7), bytearray(3)], 0, socket.MSG_TRUNC)
"""
    run("record", *python(script))
    assert query(DB, "select requested, bytes from calls where syscall = 'recvmsg'") == [(10, 10)]


def test_a_read_over_its_own_iovec_counts_what_it_moved(here):
    script = """
import ctypes
vector = (ctypes.c_size_t * 8)(); vector[:2] = ctypes.addressof(vector), 64
ctypes.CDLL(None).readv(os.open("/dev/zero", 0), vector, 1)
"""
    run("record", *python(script))
    assert fold("readv", "--weight", "bytes", "--by", "file", DB) == {"/dev/zero": 64}


def test_a_call_that_seccomp_traps_moves_nothing(here, build):
    script = """
import signal; signal.signal(signal.SIGSYS, lambda *_: None)
fd = os.open("out", os.O_WRONLY | os.O_CREAT); os.pwrite(fd, bytes(100), 0); os.write(fd, bytes(3))
"""
    run("record", build("forbid.c", "-lseccomp"), "pwrite64!", *python(script))
    assert written() == {f"{here}/out": os.path.getsize("out")}


def test_a_pipe_stays_a_pipe_through_an_exec_by_another_thread(here):
    script = """
import threading
reader, writer = os.pipe(); os.set_inheritable(reader, True); os.dup2(writer, 1)
threading.Thread(target=os.execl, args=["/bin/sh", "sh", "-c", "echo abc; echo >&2"]).start()
time.sleep(99)
"""
    run("record", *python(script))
    assert written() == {"[pipe]": 4, "[stderr]": 1}


def test_messages_keep_their_bytes_in_every_store(here, build):
    run("record", build("every_call.c"))
    assert query(DB, "select bytes, result from calls where syscall like '%mmsg'") == [(72, 2)] * 2
    for copy in "copy.db", "copy.json":
        run("export", DB, "-o", copy)
        options = ["--weight", "bytes", "--by", "syscall", copy]
        assert fold("sendmmsg", "recvmmsg", *options) == {"sendmmsg": 72, "recvmmsg": 72}


@only_with("ptrace")
def test_stacks_go_beyond_any_dump_and_across_a_signal_stack(here, build):
    run("record", build("conduct.c"), "deep_stack")
    (stack,) = fold("writes", "--strict", DB)
    frames = stack.split(";")
    assert frames[1] == "_start" and frames.count("descend") == 3000 and "on_signal" in frames


def test_threads_go_by_their_new_names(here, build):
    run("record", build("conduct.c"), "renames")
    assert fold("writes", "--by", "comm", "--file", "out", DB) == {"by_another": 2, "by_itself": 4}
