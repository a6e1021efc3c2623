"""What only `scripts/test-kernels arm64` runs: the unit tests, the stacks of programs with
signed return addresses or without unwind tables, and what else differs on that processor."""

import errno
import pathlib
import platform
import signal
import subprocess

import pytest

from harness import BINARY, ROOT, fold, ledger_of, query, run, sum_by_function
from recorder import DB, EACH_BACKEND, PTRACE, attached, finish, python
from stacks import assert_last_words_are_whole

assert platform.machine() == "aarch64", "run scripts/test-kernels arm64"
CROSS_COMPILED = pathlib.Path(BINARY).parent
SIGNED = "-mbranch-protection=standard"
NO_TABLES = "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
MUSL = "-specs=/usr/lib/aarch64-linux-musl/musl-gcc.specs"
BUILDS = {
    "plain": ["-g"],
    "signed": ["-g", SIGNED],
    "second key": ["-g", "-march=armv8.3-a", "-mbranch-protection=pac-ret+leaf+b-key"],
    "debug frames": ["-g", SIGNED, *NO_TABLES],
    "no tables": [SIGNED, *NO_TABLES],
    "musl": ["-g", SIGNED, MUSL],
}
UNITS = sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c"))


@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    if name == "test_text_splits":
        pytest.skip("this takes minutes under emulation")
    program = CROSS_COMPILED / "tests" / "unit" / name
    done = subprocess.run([program], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def record_thrice(program):
    """eBPF's first run is unwound from copies, and the later ones by the kernel."""
    script = 'for _ in 1 2 3; do "$0"; done'
    return run("record", "--stack-size", "64K", "sh", "-c", script, program).out


@EACH_BACKEND
@pytest.mark.parametrize("kind", BUILDS)
def test_handlers_and_coroutines_have_their_callers(here, build, backend, kind):
    printed = record_thrice(build("interrupted.c", "-O2", *BUILDS[kind])).splitlines()
    assert ("signed" in printed) == (kind != "plain")
    claimed = [(int(size), callers) for size, *callers in map(str.split, printed) if callers]
    own = {name for _, callers in claimed for name in callers}
    calls = "calls join stacks using (stack) where syscall = 'write' and fd > 2"
    recorded = query(DB, f"select bytes, folded from {calls} order by id")
    assert len(recorded) == len(claimed) >= 9
    for (size, callers), (written, folded) in zip(claimed, recorded):
        # perf copies only the stack that the handler is on.
        is_cut = backend == "perf" and size == 3
        frames = folded.split(";")
        assert (written, "[truncated]" in frames) == (size, is_cut), folded
        found = [name for name in frames if name in own]
        assert found == (callers[-len(found):] if is_cut else callers), folded


@EACH_BACKEND
@pytest.mark.parametrize("kind", list(BUILDS)[1:])
def test_every_shape_of_stack_matches_the_ledger(here, build, backend, kind):
    printed = run("record", "--stack-size", "64K", build("shapes.c", "-O2", *BUILDS[kind])).out
    if "-g" not in BUILDS[kind]:
        printed = printed.replace("inlined_helper", "calls_inlined")
    ledger = ledger_of(printed, "read")
    folded = fold("read", "--strict", DB)
    assert sum_by_function(folded, ledger) == ledger
    # perf's copy ends at the first page that was never touched, as in this function's array.
    cut = [stack for stack in folded if "[truncated]" in stack]
    assert all(backend == "perf" and ";main;beyond_the_dump;" in stack for stack in cut), cut
    assert {stack.count("recurses") for stack in folded if "at_the_bottom" in stack} == {41}
    for stack in folded:
        assert "in_handler" not in stack or ";main;gets_signalled;" in stack


@EACH_BACKEND
def test_musl_after_main_and_a_thread_have_returned(here, build):
    assert_last_words_are_whole(build("last_words.c", "-O2", MUSL))


@EACH_BACKEND
def test_go_is_unwound_by_the_sizes_of_its_frames(here):
    assert record_thrice(CROSS_COMPILED / "goroutines") == "a" * 30
    ((stack, size),) = fold("write", "--strict", DB).items()
    own = [name for name in stack.split(";") if name.startswith(("main.", "runtime.goexit"))]
    assert own == ["runtime.goexit", "main.main.func1", "main.large", "main.medium", "main.small"]
    assert size == 30 and "[truncated]" not in stack


@EACH_BACKEND
def test_a_32_bit_program_is_not_misread(here):
    assert "32-bit programs ran" in run("record", CROSS_COMPILED / "narrow_arm").err
    assert query(DB, "select * from calls") == []


SLEEPS_WITH_A_SIGNAL = """
import ctypes, select, signal
signal.signal(signal.SIGUSR1, lambda *_: None)
poller, room = select.epoll(), ctypes.create_string_buffer(64)
wait = ctypes.CDLL(None, use_errno=True).epoll_wait
print("waiting", file=sys.stderr); print(wait(poller.fileno(), room, 1, -1), ctypes.get_errno())
"""


def test_a_wait_that_an_attachment_has_restarted_still_ends_at_a_signal(here):
    with attached(python(SLEEPS_WITH_A_SIGNAL), *PTRACE) as (process, recorder):
        process.send_signal(signal.SIGWINCH)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
        process.send_signal(signal.SIGUSR1)
        assert finish(process)[0] == f"-1 {errno.EINTR}\n"
        finish(recorder)
