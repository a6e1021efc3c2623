"""What is particular to the counts of the ptrace backend."""

import os
import shutil

from harness import BINARY, run
from ledger import assert_files_match, assert_syscalls_match, read_ledger
from recorder import DB, PTRACE, PYTHON, facts, nobodys_folder, python, written


def test_as_nobody_the_ledger_matches_by_function_and_whole_path(build, as_root):
    with nobodys_folder() as (folder, as_nobody):
        program = shutil.copy(build("every_call.c"), folder)
        done = as_nobody(shutil.copy(BINARY, folder), "record", *PTRACE, program)
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
        calls, recording = read_ledger(done.stdout), folder / DB
        assert facts(recording)["backend"] == "ptrace"
        assert_syscalls_match(recording, calls)
        assert_files_match(recording, calls, folder)


def test_times_are_called_inflated_wherever_they_show(here):
    assert "times are inflated" in run("record", *PTRACE, PYTHON, "-c", "print()").err
    assert "times are inflated" in run("report", DB).out
    assert "times are inflated" in run("--weight", "time", DB).err
    for kept in [], ["--keep", "times"]:
        run("export", DB, *kept, "-o", "a.json")
        assert ("times are inflated" in run("report", "a.json").out) == bool(kept)
    assert "times are inflated" in run("diff", "--weight", "time", DB, DB).out
    assert "times are inflated" in run("export", DB, "-o", "a.parquet").err
    assert b"times are inflated" in (here / "a.parquet").read_bytes()
    assert run(DB).err == ""


def test_a_process_that_hides_its_memory_is_still_counted(here):
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0); os.write(1, b'abc')"
    summary = run("record", *PTRACE, *python(script)).err
    assert written() == {"[stdout]": 3}
    assert os.geteuid() == 0 or "does not let its memory be read" in summary
