"""What the frames of Python and Java cost `syscollapse record`."""

import contextlib
import sqlite3
import subprocess
from pathlib import Path

from inputs import ROOT, Inputs
from measure import Command, Entrant, print_ratio, race
from recording import Recorders, added_by, label_of

WORKLOADS = ROOT / "tests" / "workloads"
# A recorder that reads no frames is not cheaper for it, so these are counted too.
CALLS_WITH_OWN_FRAMES = """
SELECT count(*) FROM calls WHERE file = '/dev/null' AND stack IN (
    SELECT stack FROM frames WHERE function LIKE '%nest' GROUP BY stack HAVING count(*) = 19)
"""


def race_recorders(name: str, each: Recorders, calls: int, backends: list[str]) -> None:
    named: dict[str, list[int]] = {backend: [] for backend in backends}

    def entrant(backend: str) -> Entrant:
        def count_named() -> None:
            with contextlib.closing(sqlite3.connect(each.folder / "bench.db")) as database:
                named[backend] += database.execute(CALLS_WITH_OWN_FRAMES).fetchone()

        return Entrant(label_of(backend), each.ours(backend), before=each.clean, after=count_named)

    alone = Entrant("alone", each.workload, before=each.clean)
    results = race(f"Recording {calls} writes, 20 frames deep in {name}",
                   [alone, *map(entrant, backends)])
    each.clean()
    for backend in backends:
        print(f"  {backend}: {added_by(results, label_of(backend), calls):.2f} us added to each"
              f" call; at least {min(named[backend])} had all their own frames")
    print_ratio(results, label_of("perf"), label_of("bpf"), "over 1x" if name == "Python" else "")


def cost(binary: Path, inputs: Inputs) -> None:
    subprocess.run(["javac", "-d", inputs.folder, WORKLOADS / "Nested.java"], check=True)
    commands: dict[str, Command] = {
        "Python": ["/usr/bin/python3", WORKLOADS / "nested.py"],
        "Java": ["java", "-cp", inputs.folder, "Nested"],
    }
    for name, command in commands.items():
        for calls, backends in (1_000_000, ["perf", "bpf"]), (30_000, ["ptrace"]):
            each = Recorders(binary, inputs.folder, [*command, str(calls)])
            race_recorders(name, each, calls, backends)
