"""Every output, when writing goes wrong: no partial file, and no earlier file lost."""

import os
import pathlib
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import BINARY, TESTDATA, run

RECORDING = TESTDATA / "recordings" / "version-1.db"
STREAMED = {
    "out.folded": ["collapse", "io", "syncs", "--weight", "calls"],
    "out.classic": ["collapse", "--format", "classic"],
    "out.txt": ["report", "--format", "text"],
    "out.json": ["report", "--format", "json"],
    "out.html": ["flame", "--format", "html"],
    "out.svg": ["flame", "--format", "svg"],
    **{
        f"diff.{name}": ["diff", RECORDING, "--format", name]
        for name in ("text", "markdown", "json", "folded", "html", "svg")
    },
    "baseline.json": ["export", "--format", "baseline"],
    "out.pb.gz": ["export", "--format", "pprof"],
    "out.nflxprofile": ["export", "--format", "nflxprofile"],
    "inline.csv": ["export", "--format", "csv", "--stacks", "inline"],
    "inline.parquet": ["export", "--format", "parquet", "--stacks", "inline"],
}
OUTPUTS = {
    **{name: [*words, RECORDING] for name, words in STREAMED.items()},
    **{name: ["export", RECORDING] for name in ("out.csv", "out.parquet", "out.h5", "out.db")},
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(params=OUTPUTS)
def job(request, tmp_path):
    """A command, the folder that it writes to, and earlier files under all the names it uses."""
    folder = tmp_path / "folder"
    folder.mkdir()
    words = [*OUTPUTS[request.param], "-q", "-o", request.param]
    run(*words, cwd=folder)
    for path in folder.iterdir():
        path.write_text("earlier")
    return [BINARY, *map(str, words)], folder, contents(folder)


def on_small_disk(job, preparation):
    command, folder, earlier = job
    script = f"""
        set -e; mkdir ../disk; mount -t tmpfs -o size=64K none ../disk; cp * ../disk; cd ../disk
        {preparation}
        {shlex.join(command)} || echo $?
        cp -r . {folder}
    """
    done = subprocess.run(
        ["unshare", "-m", "sh", "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.stdout == "2\n" and command[-1].partition(".")[0] in done.stderr
    assert {name: data for name, data in contents(folder).items() if name != "fill"} == earlier
    return done.stderr


def test_a_full_disk(job, as_root):
    assert "No space left" in on_small_disk(job, "cat /dev/zero >fill 2>/dev/null || true")


def test_a_read_only_folder(job, as_root):
    assert "Read-only file system" in on_small_disk(job, "mount -o remount,ro .")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_with_all_written_but_not_yet_renamed(job, number):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    command, folder, earlier = job
    injection = f"inject=/^rename:signal={number.name}:error=EINTR"
    done = subprocess.run(
        ["strace", "-f", "-o", os.devnull, "-e", "trace=/^rename", "-e", injection, *command],
        cwd=folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    left = contents(folder)
    drafts = {name for name in left if name.startswith(".syscollapse-")}
    assert done.returncode == -number and bool(drafts) == (number == signal.SIGKILL)
    assert {name: left[name] for name in left.keys() - drafts} == earlier


@pytest.mark.parametrize("name", STREAMED)
def test_a_closed_pipe(name, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [BINARY, *OUTPUTS[name], "-q", "-o", "-"]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"") and not list(pathlib.Path(tmp_path).iterdir())
