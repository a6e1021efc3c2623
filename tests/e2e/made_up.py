"""Runs whose every number is chosen, as perf's text and as baselines."""

from harness import entry, leave, run, sample

LOST = "kiln 4100 [001] 812.2: PERF_RECORD_LOST lost {}\n"


def calls(count, size=1000, stack="main;load", syscall="read", result=None, fd=3, **header):
    frames = [f"{syscall}+0x1 (/lib/libc.so.6)", *reversed(stack.split(";"))]
    result = size if result is None else result
    return (entry(syscall, size, fd, frames, **header) + leave(syscall, result, **header)) * count


def syncs(count):
    begin = sample("syscalls:sys_enter_fsync", "fd: 0x00000003", ["fsync", "commit", "main"])
    return (begin + leave("fsync", 0)) * count


def opened(name, fd):
    payload = f'dfd: 0xffffff9c, filename: 0x1000 "{name}", flags: 0x00000000, mode: 0x00000000'
    return sample("syscalls:sys_enter_openat", payload) + leave("openat", fd)


def closed(fd):
    return sample("syscalls:sys_enter_close", f"fd: 0x{fd:08x}") + leave("close", 0)


def on_file(name, count, **how):
    """If `name` is None the open has none, as before Linux 6.19."""
    begin = opened(name, 3).replace(' "None"', "")
    return begin + calls(count, **how) + closed(3)


def exported(*arguments, **options):
    return run("export", "--format", "baseline", "-o", "-", *arguments, **options).out
