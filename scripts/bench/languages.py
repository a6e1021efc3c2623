"""What the frames of Python and Java cost `syscollapse record`."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from inputs import ROOT, Inputs
from measure import Command, Entrant, print_ratio, race
from recording import Recorders, added_by, label_of

WORKLOADS = ROOT / "tests" / "workloads"
# Losing frames would be cheap, so they are counted.
CALLS_WITH_OWN_FRAMES = """
SELECT count(*) FROM calls WHERE file = '/dev/null' AND stack IN (
    SELECT stack FROM frames WHERE function LIKE '%nest%' GROUP BY stack HAVING count(*) = 20)
"""


def race_recorders(each: Recorders, calls: int, backends: list[str]) -> None:
    named: dict[str, list[int]] = {backend: [] for backend in backends}

    def entrant(backend: str) -> Entrant:
        def count_named() -> None:
            with contextlib.closing(sqlite3.connect(each.folder / "bench.db")) as database:
                named[backend] += database.execute(CALLS_WITH_OWN_FRAMES).fetchone()

        return replace(each.entrant(backend), after=count_named, after_reference=lambda: None)

    alone = Entrant("alone", each.workload, before=each.clean)
    results = race(f"Recording {calls} writes, 20 frames deep in {each.workload[0]}",
                   [alone, *map(entrant, backends)])
    each.clean()
    for backend in backends:
        print(f"  {backend}: {added_by(results, label_of(backend), calls):.2f} us added to each"
              f" call; at least {min(named[backend])} had all their own frames")
    print_ratio(results, label_of("perf"), label_of("bpf"), "over 1x for Python")


def cost(binary: Path, inputs: Inputs) -> None:
    subprocess.run(["javac", "-d", inputs.folder, WORKLOADS / "Nested.java"], check=True)
    pythons = os.environ.get("PYTHONS", sys.executable).split()
    commands: list[Command] = [[python, WORKLOADS / "nested.py"] for python in pythons]
    commands.append(["java", "-cp", inputs.folder, "Nested"])
    for command in commands:
        for calls, backends in (1_000_000, ["perf", "bpf"]), (30_000, ["ptrace"]):
            each = Recorders(binary, inputs.folder, [*command, str(calls)])
            race_recorders(each, calls, backends)
