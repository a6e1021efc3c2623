"""Records the benchmark workloads. Each input is made once, and kept."""

import os
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Command

ROOT = Path(__file__).resolve().parents[2]
REPEAT_SIZE = 450_000_000
UNIQUE_STACKS = 90_000
HEAVY_SOURCE = """#include <regex>
bool matches(const char *text) { return std::regex_match(text, std::regex(text)); }
"""
SHORT_PROCESSES = "for n in $(seq 200); do ls /usr | sort | sed 1d | wc -l; done"


def sqlite_statements() -> Iterator[str]:
    """With a cache of 20 pages, nearly every row costs reads and writes."""
    dice = random.Random(1)
    yield "PRAGMA cache_size = 20; PRAGMA synchronous = OFF;"
    yield "CREATE TABLE item(id INTEGER PRIMARY KEY, tag TEXT, size INT);"
    yield "CREATE INDEX by_tag ON item(tag); CREATE INDEX by_size ON item(size);"
    for row in range(15_000):
        if row % 100 == 0:
            yield "BEGIN;"
        tag, size = dice.randbytes(50).hex(), dice.randrange(1_000_000)
        yield f"INSERT INTO item(tag, size) VALUES ('{tag}', {size});"
        if row % 100 == 99:
            yield "COMMIT;"
        if row % 1000 == 99:
            yield "SELECT count(*), max(tag) FROM item WHERE size % 7 = 0;"
            yield "UPDATE item SET size = size + 1 WHERE id % 97 = 0;"


class Inputs:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            draft = path.with_suffix(".draft")
            make(draft)
            draft.rename(path)
            os.sync()  # Or writing it back would disturb the first timings.
        return path

    def record(self, output: Path, options: list[str], command: Command) -> None:
        perf: Command = ["perf", "record", "-q", "-N", "--no-bpf-event", "-m", "256M", "-o", output]
        perf += [*options, "--", *command]
        # With the option -o-, the recording is what perf prints.
        with open(output if "-o-" in options else os.devnull, "wb") as printed:
            subprocess.run(perf, cwd=self.folder, check=True, stdout=printed)

    def sqlite_load(self) -> Command:
        """Remove load.db before each run. A load.sql that is in the folder already is used."""
        script = self.kept("load.sql", lambda path: path.write_text("\n".join(sqlite_statements())))
        return ["sqlite3", self.folder / "load.db", ".output /dev/null", f".read '{script}'"]

    def workload(self, name: str) -> Path:
        source = ROOT / "tests" / "workloads" / f"{name}.c"
        command: Command = ["cc", "-O2", "-D_GNU_SOURCE", "-pthread", source, "-o"]
        return self.kept(name, lambda path: subprocess.run([*command, path], check=True))

    def record_sqlite(self, output: Path, options: list[str]) -> None:
        (self.folder / "load.db").unlink(missing_ok=True)
        self.record(output, options, self.sqlite_load())

    def sqlite_data(self, *more_options: str) -> Path:
        events = ",".join(f"syscalls:sys_enter_{name}" for name in ("pread64", "pwrite64", "read"))
        options = ["--call-graph", "dwarf", "-e", events, *more_options]
        name = f"sqlite{''.join(more_options)}.data"
        return self.kept(name, lambda path: self.record_sqlite(path, options))

    def cpu_data(self) -> Path:
        """A compiler's stacks are deep, and rarely repeat."""
        source = self.kept("heavy.cpp", lambda path: path.write_text(HEAVY_SOURCE))
        options = ["--call-graph", "dwarf", "-e", "cpu-clock", "-F", "8000"]
        command: Command = ["c++", "-O2", "-S", "-o", "/dev/null", source]
        return self.kept("cpu.data", lambda path: self.record(path, options, command))

    def processes_data(self) -> Path:
        events = "syscalls:sys_enter_read,syscalls:sys_enter_write"
        options = ["--call-graph", "dwarf", "-e", events]
        command: Command = ["sh", "-c", SHORT_PROCESSES]
        return self.kept("processes.data", lambda path: self.record(path, options, command))

    def dd_data(self, events: int) -> Path:
        """Entries with frame-pointer stacks and their exits, which perf can record without loss."""
        names = "read", "write"
        chosen = [f"syscalls:sys_enter_{n},syscalls:sys_exit_{n}/call-graph=no/" for n in names]
        options = ["-g", "-e", ",".join(chosen)]
        command: Command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={events // 4}"]
        return self.kept(
            f"dd-{events}.data", lambda path: self.record(path, options, [*command, "status=none"])
        )

    @staticmethod
    def text_of(data: Path) -> bytes:
        command: Command = ["perf", "script", "--no-inline", "-i", data]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def pread_samples(self) -> list[bytes]:
        """Each ends in the line break of its last frame."""
        samples = self.text_of(self.sqlite_data()).split(b"\n\n")
        return [s + b"\n" for s in samples if b" syscalls:sys_enter_pread64: " in s[:100]]

    @staticmethod
    def write_repeated(path: Path, text: bytes) -> None:
        with path.open("wb") as out:
            out.writelines([text] * max(1, REPEAT_SIZE // len(text)))

    def repeat_text(self) -> Path:
        def make(path: Path) -> None:
            self.write_repeated(path, b"\n".join(self.pread_samples()) + b"\n")

        return self.kept("repeat.txt", make)

    def paired_text(self) -> Path:
        """Like repeat.txt, with the exits, which have no stacks."""
        events = "syscalls:sys_enter_pread64,syscalls:sys_exit_pread64/call-graph=no/"
        options = ["--call-graph", "dwarf", "-e", events]
        data = self.kept("paired.data", lambda path: self.record_sqlite(path, options))
        return self.kept("paired.txt", lambda path: self.write_repeated(path, self.text_of(data)))

    def unique_text(self, scale: int = 1) -> Path:
        def make(path: Path) -> None:
            samples = self.pread_samples()
            with path.open("wb") as out:
                for number in range(scale * UNIQUE_STACKS):
                    root = f"\t{number:16x} caller_{number}+0x10 (/opt/bench/app)\n\n"
                    out.write(samples[number % len(samples)] + root.encode())

        return self.kept("unique.txt" if scale == 1 else f"unique-{scale}.txt", make)

    def without_payloads(self, text: Path) -> Path:
        def make(path: Path) -> None:
            path.write_bytes(re.sub(rb"syscalls:(\w+): .*", rb"\1: ", text.read_bytes()))

        return self.kept(f"{text.stem}-bare.txt", make)
