"""Names from the kernel's own tables, and how they match those of the other backends."""

import json
import os
import pathlib
import re
import socket
import subprocess

import pytest

from harness import ROOT, command_line, fold, run
from recorder import DB, attached, finish, only_with, python, written

pytestmark = only_with("bpf")
CREATE = "def create(name, **how): return os.open(name, os.O_WRONLY | os.O_CREAT, **how)\n"


def record(script, **popen):
    run("record", *python(CREATE + script), **popen)


def test_every_brief_file_has_its_whole_name(here):
    record(
        """
for size in range(1, 2000):
    name = f"{size:0>100}"
    os.mkdir(name); fd = create(f"{name}/same"); os.write(fd, bytes(size)); os.close(fd)
    os.unlink(f"{name}/same"); os.rmdir(name)
"""
    )
    assert written() == {f"{here}/{size:0>100}/same": size for size in range(1, 2000)}


def test_a_descriptor_that_another_thread_has_replaced(here):
    record(
        """
import concurrent.futures
def replace(size):
    os.close(fd)
    if size % 2: return os.eventfd(0)
    os.mkdir(f"{size}"); new = create(f"{size}/same")
    os.unlink(f"{size}/same"); os.rmdir(f"{size}")
    return new
fd = create("first")
with concurrent.futures.ThreadPoolExecutor(1) as other:
    for size in range(1, 600):
        assert other.submit(replace, size).result() == fd
        os.write(fd, bytes(8 if size % 2 else size))
"""
    )
    expected = {f"{here}/{size}/same": size for size in range(2, 600, 2)}
    assert written() == {**expected, "[eventfd]": 300 * 8}


def test_a_path_beyond_any_limit(here):
    script = """
for _ in range(60): os.mkdir("d" * 200); os.chdir("d" * 200)
out = create("out"); os.write(out, b"a")
"""
    whole = f"{here}/{('d' * 200 + '/') * 60}out"
    record(script)
    assert written() == {whole: 1}

    subprocess.run(["rm", "-r", "d" * 200], check=True)
    wait = 'print("waiting", file=sys.stderr); sys.stdin.read(); os.write(out, b"bc")'
    with attached(python(CREATE + script + wait)) as (process, recorder):
        finish(process)
        finish(recorder)
    assert written("--file", "out") == {whole: 2}
    subprocess.run(["rm", "-r", "d" * 200], check=True)


def test_a_descriptor_from_a_process_that_is_not_recorded(here):
    ours, theirs = socket.socketpair()
    with ours, theirs, open("n" * 200, "w") as sent:
        socket.send_fds(ours, [b"a"], [sent.fileno()])
        script = "from socket import *; os.write(recv_fds(socket(fileno={}), 1, 1)[1][0], b'ab')"
        record(script.format(theirs.fileno()), pass_fds=[theirs.fileno()])
    assert written() == {f"{here}/{'n' * 200}": 2}


def test_the_call_right_after_a_rename_has_the_new_name(here):
    os.makedirs("real/sub")
    os.symlink("real", "link")
    record(
        """
fd = create("link/a.log"); os.write(fd, bytes(1))
os.rename("link/a.log", "link/b.log"); os.write(fd, bytes(2))
os.system("mv real/b.log real/sub/c.log"); os.write(fd, bytes(4))
os.rename("real/sub", "moved"); os.write(fd, bytes(8))
os.unlink("moved/c.log"); os.write(fd, bytes(16))
"""
    )
    names = {"link/a.log": 1, "link/b.log": 2, "real/sub/c.log": 4, "moved/c.log": 24}
    assert written() == {f"{here}/{name}": size for name, size in names.items()}


def test_a_link_does_not_follow_the_rename_of_its_target(here):
    os.mkdir("data")
    os.symlink("data/a.log", "a.log")
    record('fd = create("a.log"); os.rename("data/a.log", "data/b.log"); os.write(fd, bytes(1))')
    assert written() == {f"{here}/data/b.log": 1}


def test_each_opening_of_one_file_has_its_own_name(here):
    os.symlink("real", "one")
    os.symlink("real", "two")
    record(
        """
for name, size in [("one", 1), ("two", 100)] * 50:
    fd = create(name); os.dup2(fd, 9); os.close(fd); os.write(9, bytes(size)); os.close(9)
"""
    )
    assert written() == {f"{here}/one": 50, f"{here}/two": 5000}


@pytest.mark.parametrize("change", ["os.chroot('mount')", "os.system('umount -n -l mount')"])
def test_a_file_keeps_its_name_when_the_mounts_change(here, as_root, change):
    os.mkdir("mount")
    script = f"""
os.system("mount -n -t tmpfs none mount")
fd = create("mount/a.log"); os.write(fd, bytes(1))
{change}; os.mkdir("a"); os.rename("a", "b"); os.write(fd, bytes(2))
"""
    run("record", "unshare", "-m", *python(CREATE + script))
    assert written() == {f"{here}/mount/a.log": 3}


def test_a_rename_by_a_process_that_is_not_recorded(here):
    script = """
fd = create("a.log"); print("waiting", file=sys.stderr)
for size in 1, 2: os.read(0, 1); os.write(fd, bytes(size)); os.write(1, b"\\n")
"""
    with attached(python(CREATE + script)) as (process, recorder):
        os.write(process.stdin.fileno(), b"a")
        process.stdout.readline()
        os.rename("a.log", "a.log.1")
        finish(process)
        finish(recorder)
    assert written("--file", "a.log*") == {f"{here}/a.log": 1, f"{here}/a.log.1": 2}


THROUGH_LINKS = """
def put(fd, size): os.write(fd, bytes(size * 10000))
put(create("current/a.log"), 1)
put(create("alias.log"), 2)
put(create("b.log", dir_fd=os.open("current", os.O_RDONLY)), 3)
put(os.dup(create("current/../c.log")), 4)
os.chdir("current"); put(create("d.log"), 5)
os.dup2(create("e.log"), 3)
os.system("head -c 60000 /dev/zero >&3; head -c 70000 /dev/zero >f.log")
os.fchdir(os.open("../../current", os.O_RDONLY)); put(create("g.log"), 8)
open("/proc/self/status").read(); put(create("/dev/stdout"), 9)
put(os.open(".", os.O_WRONLY | os.O_TMPFILE), 10); put(os.memfd_create("a"), 11)
"""


def test_links_are_named_as_ptrace_names_them(here):
    os.makedirs("releases/42")
    os.symlink("releases/42", "current")
    os.symlink("releases/target.txt", "alias.log")
    for backend in "ptrace", "bpf":
        command = python(CREATE + THROUGH_LINKS)
        run("record", "--backend", backend, "-o", f"{backend}.db", *command)
    options = "io", "--weight", "calls", "--by", "file"
    assert fold(*options, "bpf.db") == fold(*options, "ptrace.db")
    assert sum(fold("writes", "--file", "*/current/*.log", "bpf.db").values()) == 340000

    run("export", "ptrace.db", "-o", "ptrace.json")
    for glob in "*/current/*.log", "alias.log", "/lib/*":
        assert run("diff", "--file", glob, "ptrace.json", "bpf.db").out.startswith("Pass")


@pytest.mark.parametrize("kept", ["version-1.json", "version-1-ptrace.json"])
def test_a_version_1_baseline_matches_through_links(here, build, kept):
    library = "/lib/x86_64-linux-gnu/libc.so.6"
    if not os.path.exists(library) or os.path.realpath(library) == library:
        pytest.skip("the baseline's C library is not behind a link here")
    program, baseline = build("every_call.c"), ROOT / "testdata" / "baselines" / kept
    run("record", program)
    # How much the loader reads depends on the C library, so strace says it for this one.
    strace = "strace", "-f", "-o", here / "reads", "-e", "read,pread64", "-P", library
    os.mkdir("again")
    subprocess.run([*strace, program], cwd="again", capture_output=True, check=True)
    sizes = re.findall(r"\) += (\d+)$", (here / "reads").read_text(), re.M)
    selection = "reads", "--file", "/lib/*"
    done = run("diff", *selection, "--format", "json", baseline, DB, status=None)
    assert [(gate["before"], gate["after"]) for gate in json.loads(done.out)["gates"]] == [
        (4800, sum(map(int, sizes))),
        (6, len(sizes)),
    ]


def test_a_container_has_its_own_paths_and_the_recorder_its_own_ids(here, build, as_root):
    os.mkdir("root")
    script = f"""
        mount -t tmpfs none root; cd root; mkdir old data; cp {build("saver.c", "-static")} app
        pivot_root . old; cd /data; exec /app 3000
    """
    run("record", "unshare", "--mount", "--pid", "--fork", "sh", "-ec", script)
    ((line, size),) = fold("writes", "--by", "pid,file,stack", "--focus", "save", DB).items()
    pid, file, *frames = line.split(";")
    assert file.startswith("/data/") and "main" in frames and size == 3000 * 1000
    assert pid.split()[-1] != "1"


@pytest.mark.parametrize("proc", [[], ["--mount-proc"]], ids=["foreign /proc", "own /proc"])
def test_the_recorder_inside_a_pid_namespace(here, as_root, proc):
    command = command_line("record", "-q", "sh", "-c", "sh -c 'echo $$ >out'; true")
    subprocess.run(["unshare", "--pid", "--fork", *proc, *command], check=True)
    pid = pathlib.Path("out").read_text()
    ((line, size),) = fold("writes", "--strict", "--by", "pid,file,stack", DB).items()
    assert line.split(";")[0].split()[-1] == pid.strip() and size == len(pid)
    assert f";{here}/out;" in line and "__libc_start_main" in line


def test_binaries_and_files_on_overlayfs(here, build, as_root):
    if "overlay" not in pathlib.Path("/proc/filesystems").read_text():
        pytest.skip("this kernel has no overlayfs")
    os.mkdir("layers")
    script = f"""
        mount -t tmpfs none layers; cd layers; mkdir low up work all
        cp {build("writers.c")} low/app
        mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work all; cd all
        {" ".join(command_line("record", "-q", "-o", here / DB))} sh -c './app 1 3 out 4>held'
    """
    subprocess.run(["unshare", "-m", "sh", "-ec", script], stdin=subprocess.DEVNULL, check=True)
    assert written("--focus", "write_at_full_speed") == {f"{here}/layers/all/out": 9}
