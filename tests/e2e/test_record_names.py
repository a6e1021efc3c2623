"""The names that `record` gives to files and frames, while both come and go."""

import errno
import os
import pathlib
import platform
import resource
import shutil
import subprocess

import pytest

from harness import fold, ledger_of, query, run, sum_by_function
from recorder import (
    DB,
    EACH_BACKEND,
    attached,
    await_name,
    finish,
    has_warning,
    need_names,
    pause,
    python,
    recording,
    resume,
    written,
    written_by_threads,
)

pytestmark = EACH_BACKEND
LONG = "n" * 70


def test_inherited_descriptors(here):
    with open("kept", "w") as kept, open("gone", "w") as gone, open("out", "w") as out:
        os.unlink("gone")
        reader, writer = os.pipe()
        counter = os.eventfd(0)
        sizes = {kept.fileno(): 1, gone.fileno(): 2, writer: 4, counter: 8, 2: 16}
        script = f"for fd, size in {sizes}.items(): os.write(fd, bytes(size))\n"
        script += f"os.dup2({out.fileno()}, 1); os.write(1, bytes(32))"
        run("record", *python(script), pass_fds=[*sizes, out.fileno()])
    for fd in reader, writer, counter:
        os.close(fd)
    assert written() == {
        f"{here}/kept": 1,
        f"{here}/gone": 2,
        "[pipe]": 4,
        "[eventfd]": 8,
        "[stderr]": 16,
        f"{here}/out": 32,
    }


def test_the_first_pipe_has_both_its_names(here):
    run("record", "sh", "-c", "echo abc | cat >/dev/null")
    assert written("--comm", "sh") == {"[pipe]": 4}


def test_an_attachment_reads_the_descriptors_and_the_folder(here):
    script = """
os.mkdir("sub"); os.chdir("sub")
before = os.open("before", os.O_WRONLY | os.O_CREAT)
print("waiting", file=sys.stderr); __import__("select").select([0], [], [])
os.write(before, b"a")
os.write(os.open("after", os.O_WRONLY | os.O_CREAT), b"bc"); sys.stdin.read()
"""
    with attached(python(script)) as (process, recorder):
        resume(process)
        await_name(here / "sub" / "after")
        finish(process)
        finish(recorder)
    assert written() == {f"{here}/sub/before": 1, f"{here}/sub/after": 2}


@pytest.mark.parametrize("name", [LONG, "файл"])
def test_names_that_the_kernel_spoils_are_completed(here, name):
    script = f"""
os.mkdir("d{name}"); os.chdir("d{name}")
os.write(os.open("short", os.O_WRONLY | os.O_CREAT), b"a")
os.write(os.open("{name}", os.O_WRONLY | os.O_CREAT), b"bc"); sys.stdin.read()
"""
    with recording(*python(script)) as recorder:
        await_name(here / f"d{name}" / name)
        finish(recorder)
    assert written() == {f"{here}/d{name}/short": 1, f"{here}/d{name}/{name}": 2}


@pytest.mark.parametrize("name", [LONG, "файл"])
def test_a_name_on_the_stack_is_whole_even_if_the_open_fails(here, build, name):
    run("record", build("writers.c"), 0, 0, f"none/{name}")
    need_names()
    failed = query(DB, "select file, errno from calls where file like '%/none/%'")
    assert failed == [(f"{here}/none/{name}", errno.ENOENT)]


def test_a_reused_descriptor_never_gives_its_new_name_to_old_calls(here):
    # Each file's size is its number, and their lives range around the time that a look takes.
    run(
        "record",
        *python(
            f"""
for size in range(1, 400):
    fd = os.open("{LONG}%d" % size, os.O_WRONLY | os.O_CREAT)
    os.write(fd, bytes(size))
    time.sleep(size % 16 / 1000 if size % 3 == 0 else 0)
    os.close(fd) if size % 2 else os.dup2(0, fd) and os.close(fd)
"""
        ),
    )
    whole = {name: size for name, size in written().items() if name[-1].isdigit()}
    assert whole and all(name == f"{here}/{LONG}{size}" for name, size in whole.items())


def reads_of(printed):
    expected = ledger_of(printed, "read")
    assert expected
    return expected, sum_by_function(fold("sys_enter_read", DB), expected)


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "none"])
def test_a_deleted_binary_resolves(here, build, flags):
    shutil.copy(build("asker.c", "-O2", "-g", *flags), "app")
    done = run("record", "sh", "-c", "./app; rm app")
    expected, actual = reads_of(done.out)
    assert actual == expected and not has_warning(done.err)


@pytest.mark.parametrize("padding", [0, 3 << 20])
@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "none"])
@pytest.mark.parametrize("replace", ["cp", "mv"])
def test_a_rebuilt_binary_keeps_the_names_of_each_build(here, build, replace, flags, padding):
    for name, source in ("first", "writers.c"), ("second", "asker.c"):
        shutil.copy(build(source, "-O2", *flags), name)
        os.truncate(name, os.path.getsize(name) + padding)
    script = f"""
        cp first app; ./app 1 5 out </dev/null; {pause("one")}
        {replace} second app; ./app; {pause("two")}
        cp /bin/true app; rm app; cp first app; ./app 1 2 out </dev/null
    """
    with recording("sh", "-c", script) as recorder:
        for name in "one", "two":
            await_name(here / name)
            resume(recorder)
        expected, actual = reads_of(finish(recorder)[0])
    assert actual == expected
    assert written_by_threads() == 7


def test_a_binary_that_exists_only_in_a_container_resolves(here, build, as_root):
    os.mkdir("inside")
    shutil.copy("/bin/true", "inside/app")
    script = f"mount -t tmpfs none inside && cp {build('asker.c')} inside/app && inside/app"
    done = run("record", "unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    expected, actual = reads_of(done.out)
    assert actual == expected


def test_a_binary_that_was_deleted_before_the_attachment_resolves(here, build, as_root):
    shutil.copy(build("writers.c"), "app")
    with attached(["sh", "-c", "exec 3<app; rm app; exec /dev/fd/3 1 5 out"]) as (
        process,
        recorder,
    ):
        finish(process)
        finish(recorder)
    assert written_by_threads() == 5


def test_jit_frames_are_named_from_the_perf_map(here, build):
    if platform.machine() != "x86_64":
        pytest.skip("the workload is for x86-64")
    flags = ["-O2", "-fno-omit-frame-pointer"]
    pathlib.Path(run("record", build("jit.c", *flags)).out.strip()).unlink()
    (stack,) = fold("sys_enter_read", "--jit", "--focus", "called_from_jit", DB)
    assert ";main;JS:*step a.js:1_[j];called_from_jit;" in stack


def test_the_recording_needs_no_binary_afterwards(here, build):
    shutil.copy(build("asker.c"), "app")
    run("record", "./app", stdin=subprocess.DEVNULL)
    before = run("--lines", DB)
    os.unlink("app")
    assert run("--lines", DB) == before and "main (asker.c:" in before.out


def test_going_back_up_shortens_the_folders_name(here):
    files = [here / f"tree/dir{i}/sub{j}/f.txt" for i in range(8) for j in range(8)]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text("123456789\n")
    script = 'find(sub { if (-f) { open F, $_; <F>; close F } }, "tree")'
    run("record", "perl", "-MFile::Find", "-e", script)
    need_names()
    assert fold("reads", "--by", "file", "--file", "*.txt", DB) == {str(f): 10 for f in files}


def test_going_up_from_a_link_leads_to_the_parent_of_its_target(here):
    os.makedirs("real/inner")
    os.symlink("real/inner", "link")
    run("record", *python("os.chdir('link'); os.chdir('..'); open('out', 'w').write('abc')"))
    assert written() == {f"{here}/real/out": 3} and os.path.exists("real/out")


def test_a_working_folder_that_two_processes_share(here):
    os.mkdir("other")
    clone = {"x86_64": 56, "aarch64": 220}[platform.machine()]
    script = f"""
import ctypes
CLONE_FS, SIGCHLD = 0x200, 17
if ctypes.CDLL(None).syscall({clone}, CLONE_FS | SIGCHLD, 0, 0, 0, 0) == 0:
    os.chdir("other"); os._exit(0)
os.wait(); open("out", "w").write("abc")
"""
    run("record", *python(script))
    assert written() == {f"{here}/other/out": 3} and os.path.exists("other/out")


def test_more_binaries_than_descriptors(here, build):
    program = build("writers.c", "-O2")
    for number in range(150):
        shutil.copy(program, f"program{number}")
        # Each differs, as separate programs do.
        os.truncate(f"program{number}", program.stat().st_size + number)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    script = "for each in program*; do ./$each 1 1 out; done 2>/dev/null"
    done = run("record", "sh", "-c", script, preexec_fn=limit)
    assert "missing" not in done.err and written_by_threads() == 150
