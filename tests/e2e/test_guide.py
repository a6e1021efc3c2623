"""Follows docs/guide.md and the README's example: each `bash` block runs, and must print what the
`text` block after it shows."""

import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import PATIENCE, ROOT, command_line, fold
from recorder import PYTHON, finish, only_with, started

BOTH_RECORDERS = only_with("bpf", "ptrace")
TIME = r"\b[\d.]+ [nµm]?s\b"
SIZE = r"\b[\d.]+ (?:[KM]i)?B\b"
# What a page shows, and what may be printed in its place. A cold cache adds the column Disk.
VARYING = {
    TIME: rf"(?:(?:-|{SIZE}) )?{TIME}",
    r"\bTime\b": "(?:Disk )?Time",
    r"\(1 of \d+\)": r"\(1 of \d+\)",
    r"\.\.\.": r"\S+",
}
# A server's reads depend on what its cache holds, and on which worker makes them.
VARYING_IN_A_SERVER = {
    r"\b1\d\d MiB": r"(?:[7-9]\d\.\d|1[0-4]\d) MiB",
    r"\b1\d,\d{3} reads": r"(?:9|1[0-7]),\d{3} reads",
}


class Reader:
    """Someone who has installed syscollapse, and types a page's commands in an empty folder."""

    def __init__(self, folder, programs):
        self.folder, self.programs = folder, programs
        self.exports = ""
        self.env = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        self.env.update(PATH=f"{programs}:{os.environ['PATH']}", HOME=str(folder))
        (programs / "python3").symlink_to(PYTHON)
        record, other = shlex.join(command_line("record")), shlex.join(command_line())
        self.install("syscollapse", other, f'[ "$1" = record ] && shift && exec {record} "$@"')
        # A test that needs privileges is skipped without them.
        self.install("sudo", "")

    def install(self, name, command, first=""):
        (self.programs / name).write_text(f'#!/bin/sh\n{first}\nexec {command} "$@"\n')
        (self.programs / name).chmod(0o755)

    def type(self, commands):
        script = ["bash", "-eo", "pipefail", "-c", f"exec 2>&1\n{self.exports}{commands}"]
        done = subprocess.run(script, **self.shell(), capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0, commands + done.stdout.decode()
        self.exports += "".join(re.findall(r"(?m)^export .*\n", commands))
        return done.stdout.decode()

    def type_in_two_terminals(self, commands):
        attach, load = commands.splitlines()
        with started("bash", "-c", f"exec {attach}", **self.shell()) as recorder:
            assert "recording process" in recorder.stderr.readline()
            self.type(load)
            recorder.send_signal(signal.SIGINT)
            return finish(recorder)[1]

    def shell(self):
        return {"cwd": self.folder, "env": self.env}

    def follow(self, page, heading, varying=()):
        """Returns how many outputs it compared."""
        section = (ROOT / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        varying = {**VARYING, **dict(varying)}
        compared = 0
        for kind, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", section):
            if kind == "bash":
                type_in = self.type_in_two_terminals if "# second terminal" in block else self.type
                printed = type_in(block)
            else:
                assert_shows(block, printed, varying)
                compared += 1
        return compared


def pattern_for(line, varying):
    # The test's folder has a longer name, so paths are printed without their middle.
    line = re.sub(r"/tmp/\S+(\S{12})", r"...\1", line)
    parts = re.split("(" + "|".join(varying) + ")", " ".join(line.split()))
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [
        next(printed for shown, printed in varying.items() if re.fullmatch(shown, part))
        for part in parts[1::2]
    ]
    return rf"(?<!\S){''.join(parts)}(?!\S)"


def assert_shows(shown, printed, varying):
    """The lines that are shown were printed, in that order. Long ones may wrap elsewhere."""
    rest = " ".join(printed.split())
    for line in filter(None, shown.splitlines()):
        found = re.search(pattern_for(line, varying), rest)
        assert found, f"{line!r} is not in:\n{printed}"
        rest = rest[found.end():]


@pytest.fixture
def reader(may_record, backend, tmp_path_factory):
    # A socket's path must be short.
    return Reader(tmp_path_factory.mktemp("g"), tmp_path_factory.mktemp("programs"))


@BOTH_RECORDERS
def test_the_example_of_the_readme(reader):
    assert reader.follow("README.md", "An example") == 2
    assert "sqlite3PagerCommitPhaseOne" in (reader.folder / "io.html").read_text()


@BOTH_RECORDERS
def test_a_slow_start_up(reader):
    assert reader.follow("docs/guide.md", "A slow start-up") == 2
    stacks = fold("reads", "--file", "settings.json", reader.folder / "before.db")
    assert stacks and all(re.search(";load_plugins;.*settings;", stack) for stack in stacks)
    assert "load_plugins" in (reader.folder / "io.html").read_text()


@only_with("bpf")
def test_a_running_database_server(reader, checkers):
    # The server refuses to run as root, who has another number in a namespace of its own.
    prefix = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []
    for name in "initdb", "pg_ctl", "psql", "pgbench":
        reader.install(name, shlex.join([*prefix, str(checkers / "bin" / name)]))
    pid_file = reader.folder / "data" / "postmaster.pid"
    try:
        assert reader.follow("docs/guide.md", "A running database server", VARYING_IN_A_SERVER) == 3
        assert not pid_file.exists()
    finally:
        if pid_file.exists():
            reader.type("pg_ctl stop -D data -m immediate")


@BOTH_RECORDERS
def test_a_regression_caught_in_ci(reader):
    assert reader.follow("docs/guide.md", "A regression caught in CI") == 2
    page = (reader.folder / "diff.html").read_text()
    assert "Regression" in page and "add_entry" in page
