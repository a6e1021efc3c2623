"""Builds perf.data by hand, for what perf cannot be made to write on demand."""

import struct
import subprocess

IP, TID, TIME, READ, CALLCHAIN, PERIOD = 1, 2, 4, 0x10, 0x20, 0x100
BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = 0x800, 0x1000, 0x2000, 0x10000
KERNEL, USER, GUEST_USER = 1, 2, 5
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
ROUND = struct.pack("<IHH", 68, 0, 8)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attr(event_id=1, config=0, fields=CALLCHAIN, read_format=0, registers=0):
    """A software event: config 0 is cpu-clock, and 1 is task-clock."""
    fields |= IDENTIFIER | IP | TID | TIME | PERIOD
    flags = 1 << 18 | 1 << 20  # sample_id_all, exclude_guest
    head = struct.pack("<II", 1, 128) + words(config, 1, fields, read_format, flags)
    whole = (head.ljust(80, b"\0") + words(registers)).ljust(128, b"\0")
    return record(64, whole + words(event_id))


def recording(*records):
    return b"PERFILE2" + words(16) + b"".join(records)


def side_band(kind, body, pid, time, misc=USER):
    return record(kind, body + struct.pack("<ii", pid, pid) + words(time, 1), misc)


def comm(pid, name, time, is_exec=False):
    return side_band(3, struct.pack("<ii", pid, pid) + padded(name), pid, time, is_exec << 13)


def mmap(pid, start, size, name, time, protection=5):
    body = struct.pack("<ii", pid, pid) + words(start, size, 0, 0, 0, 0, protection)
    return side_band(10, body + padded(name), pid, time)


def ksymbol(start, size, name, time, is_gone=False):
    return side_band(17, struct.pack("<QIHH", start, size, 1, is_gone) + padded(name), 0, time, 0)


def task(kind, pid, parent, time):
    return side_band(kind, struct.pack("<4i", pid, parent, pid, parent) + words(time), pid, time)


def fork(pid, parent, time):
    return task(7, pid, parent, time)


def end(pid, time):
    return task(4, pid, 1, time)


def sample(pid, time, chain=(), period=1, event_id=1, mode=USER, rest=None):
    ip = next((entry for entry in chain if entry < CONTEXT_DEFERRED), 0x1000)
    head = words(event_id, ip) + struct.pack("<ii", pid, pid) + words(time, period)
    return record(9, head + (words(len(chain), *chain) if rest is None else rest), mode)


def feature(number, text):
    data = padded(text)
    return record(80, words(number) + struct.pack("<I", len(data)) + data + bytes(4))


def compressed(records, kind, piece_size):
    """One zstd stream, cut into records of the old kind (81) or the new one (83)."""
    data = subprocess.run(["zstd", "-c"], input=records, capture_output=True, check=True).stdout
    pieces = (data[at:at + piece_size] for at in range(0, len(data), piece_size))
    if kind == 83:
        pieces = (words(len(piece)) + piece + bytes(-len(piece) % 8) for piece in pieces)
    return b"".join(record(kind, piece) for piece in pieces)
