"""Output files, pipes and terminals."""

import os
import resource
import select
import subprocess

import pytest

from harness import BINARY, entry, run

MANY_STACKS = "".join(entry(stack=[f"function_{n}"]) for n in range(20000)).encode()


def test_output_file_replaces_the_target_of_a_link(tmp_path):
    (tmp_path / "real").write_text("earlier")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    assert run("sys_enter_read", "-o", tmp_path / "link", stdin=entry()) == ("", "")
    assert (tmp_path / "real").read_text() == "kiln;main;read 8\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]


def test_output_never_replaces_an_input(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text(entry())
    os.link(path, tmp_path / "alias")
    assert "also an input" in run(path, "-o", tmp_path / "alias", status=2).err
    with path.open() as stdin:
        assert subprocess.run([BINARY, "-o", path], stdin=stdin).returncode == 2
    assert path.read_text() == entry()


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run("sys_enter_read", "-o", path, stdin=MANY_STACKS, status=2, preexec_fn=limit)
    assert f"cannot write {path}: File too large" in result.err
    assert path.read_text() == "earlier"
    assert os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize("text", [entry().encode(), MANY_STACKS], ids=["short", "long"])
def test_a_full_disk_is_an_error(text):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([BINARY], input=text, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"No space left" in done.stderr


def test_a_missing_folder_is_an_error(tmp_path):
    assert "No such file" in run("-o", tmp_path / "no" / "out", stdin=entry(), status=2).err


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [BINARY, "sys_enter_read"], input=MANY_STACKS, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_progress_shows_on_a_terminal_only(terminal):
    def start(stderr):
        command = [BINARY, "sys_enter_read"]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stderr, bufsize=0
        )

    ours, theirs = terminal
    unseen, seen = start(subprocess.PIPE), start(theirs)
    for _ in range(600):
        for process in unseen, seen:
            process.stdin.write(entry().encode())
        if select.select([ours], [], [], 0.1)[0]:
            break
    seen.communicate()
    shown = b""
    while select.select([ours], [], [], 0.1)[0]:
        shown += os.read(ours, 4096)
    assert b" MB" in shown
    assert unseen.communicate()[1] == b""


def test_a_terminal_as_input_gets_the_usage(terminal, tmp_path):
    done = subprocess.run([BINARY], stdin=terminal[1], capture_output=True, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(b"Usage:")


@pytest.mark.parametrize(
    "command",
    ["-", "- --format classic", "diff in in --format folded", "export --format csv -o - in"],
)
def test_names_cannot_drive_a_terminal_and_reach_a_pipe_as_they_are(terminal, tmp_path, command):
    name = "\x1b]0;title\x07\x1b[31mred\x9b"
    text = entry(stack=[name])
    (tmp_path / "in").write_text(text)
    arguments = command.split() + (["--stacks", "inline"] if "csv" in command else [])
    assert "\x1b]0" in run(*arguments, stdin=text, cwd=tmp_path).out
    ours, theirs = terminal
    subprocess.run([BINARY, *arguments], input=text.encode(), stdout=theirs, cwd=tmp_path)
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    assert b"\\x1b[31mred" in shown and not set(shown.decode()) & set("\x1b\x07\x9b")
