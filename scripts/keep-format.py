#!/usr/bin/python3
"""Adds to testdata a build's recordings and baselines, and what that build answers about each.

usage: keep-format.py BINARY

Run it when a format version is released; it needs the right to record. It replaces no file, since
those of earlier versions prove that they still open.
"""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTDATA = ROOT / "testdata"
WORK = Path("/tmp/syscollapse-fixture")
EVENTS = "syscalls:sys_enter_openat,syscalls:sys_exit_openat,syscalls:sys_enter_read"

QUESTIONS = [
    "--strict io syncs --weight calls --by comm,pid,syscall,file,stack",
    "reads --by syscall,file",
    "writes --by syscall,file",
    "io --weight requested --by syscall",
    "io syncs --weight errors --by syscall",
    "io syncs --weight time --by syscall",
    "report --format json",
    "diff --format json baselines/version-1.json",
]
QUESTIONS_FOR_RECORDINGS = ["export --format csv -o - --ignore in_thread"]


def run(*command: str | Path) -> bytes:
    return subprocess.check_output(["env", "-i", *command], cwd=WORK / "empty")


def record_every_call(binary: Path, backend: str) -> Path:
    """Leaves the workload's ledger beside the recording."""
    shutil.rmtree(WORK / "empty", ignore_errors=True)
    (WORK / "empty").mkdir()
    recording = WORK / f"{backend}.db"
    ledger = run(binary, "record", "-q", "--backend", backend, "-o", recording, "../every_call")
    recording.with_suffix(".ledger").write_bytes(ledger)
    return recording


def record(binary: Path) -> dict[str, Path]:
    """By how the name ends: each family through two backends; and perf's samples and fields."""
    WORK.mkdir()
    source = ROOT / "tests" / "workloads" / "every_call.c"
    compiler = ["cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-ffile-prefix-map={ROOT}/="]
    subprocess.run([*compiler, "-o", WORK / "every_call", source], check=True)
    made = {"": record_every_call(binary, "bpf"), "-ptrace": record_every_call(binary, "ptrace")}
    perf = [shutil.which("perf") or "perf", "record", "-q", "-N", "-o", "perf.data"]
    run(*perf, "--call-graph", "dwarf", "-e", EVENTS, "/bin/cat", "t0", "t1")
    run(binary, "export", "-q", "perf.data", "-o", "../exported.db")
    return {**made, "-exported": WORK / "exported.db"}


def keep(file: Path, folder: str, name: str) -> None:
    kept = TESTDATA / folder / name
    if not kept.exists():
        shutil.copyfile(file, kept)


def keep_recording(binary: Path, ending: str, recording: Path) -> None:
    with contextlib.closing(sqlite3.connect(recording, isolation_level=None)) as connection:
        connection.execute("UPDATE facts SET value = 'fixture' WHERE name = 'host'")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    keep(recording, "recordings", f"version-{version}{ending}.db")
    baseline = recording.with_suffix(".json")
    extras = []
    if not ending:
        keep(recording.with_suffix(".ledger"), "recordings", f"version-{version}.ledger")
        extras = ["--keep", "times,retries,pids"]
    run(binary, "export", "-q", *extras, recording, "-o", baseline)
    version = json.loads(baseline.read_text())["syscollapse_baseline"]
    keep(baseline, "baselines", f"version-{version}{ending}.json")


def answers_about(binary: Path, file: Path) -> str:
    answers = []
    for question in QUESTIONS + (QUESTIONS_FOR_RECORDINGS if file.suffix == ".db" else []):
        words = [*question.split(), str(file.relative_to(TESTDATA))]
        done = subprocess.run([binary, *words], cwd=TESTDATA, capture_output=True, text=True)
        output = json.loads(done.stdout) if done.stdout.startswith("{") else done.stdout
        answers.append({"arguments": words, "status": done.returncode, "output": output})
    return "".join(json.dumps(answer) + "\n" for answer in answers)


def main(binary: Path) -> None:
    try:
        for ending, recording in record(binary).items():
            keep_recording(binary, ending, recording)
    finally:
        shutil.rmtree(WORK)
    for file in [*TESTDATA.glob("recordings/*.db"), *TESTDATA.glob("baselines/*.json")]:
        if not file.with_suffix(".answers").exists():
            file.with_suffix(".answers").write_text(answers_about(binary, file))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
