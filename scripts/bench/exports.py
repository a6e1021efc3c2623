"""The benchmarks of `syscollapse export`."""

import contextlib
import os
import shutil
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, oldest_build, race
from trino import trino

EVENTS = 1_000_000
TARGETS = [
    ["out.db"],
    ["out.parquet"],
    ["out.parquet", "--stacks", "inline"],
    ["out.csv"],
    ["out.h5"],
    ["out.nflxprofile"],
    ["out.pb.gz"],
]
COLLECTOR = """
rows, stacks = [], {}

def trace_unhandled(event, context, fields, details):
    del fields["common_callchain"]
    chain = tuple(
        (frame["ip"], frame.get("dso"), frame.get("sym", {}).get("name"))
        for frame in details["callchain"]
    )
    stack = stacks.setdefault(chain, len(stacks))
    place = details.get("dso"), details.get("symbol")
    rows.append((event, details["sample"], place, fields, stack))
"""


def count_samples(binary: Path, inputs: Inputs, data: Path) -> int:
    database = inputs.folder / "count.db"
    subprocess.run([oldest_build(binary), "export", "-q", data, "-o", database], check=True)
    with contextlib.closing(sqlite3.connect(database)) as connection:
        (count,) = connection.execute("SELECT count(*) FROM samples").fetchone()
    database.unlink()
    return int(count)


def exporters(binary: Path, inputs: Inputs, data: Path, label: str = "") -> list[Entrant]:
    def tidy() -> None:
        for path in inputs.folder.glob("out.*"):
            path.unlink()

    return [
        Entrant(
            " ".join([name, *options]) + label,
            [binary, "export", data, "-o", inputs.folder / name, *options],
            after=tidy,
        )
        for name, *options in TARGETS
    ]


def files(binary: Path, inputs: Inputs) -> None:
    script = inputs.kept("collector.py", lambda path: path.write_text(COLLECTOR))
    for data in inputs.dd_data(EVENTS), inputs.sqlite_data():
        count = count_samples(binary, inputs, data)
        peer = Entrant("perf script -s", ["perf", "script", "-i", data, "-s", script], rounds=1)
        results = race(f"{data.name}: {count} events", [*exporters(binary, inputs, data), peer])
        handler = results.pop(peer.label)
        print("  targets: 500,000 events a second, and 10x the handler")
        for label, result in results.items():
            rate, ratio = count / result.seconds, handler.seconds / result.seconds
            print(f"  {label:<34} {rate:10,.0f} a second {ratio:6.1f}x")


def memory(binary: Path, inputs: Inputs) -> None:
    entrants = []
    for events in EVENTS, 5 * EVENTS:
        entrants += exporters(binary, inputs, inputs.dd_data(events), f", {events // EVENTS}M")
    for entrant in entrants:
        entrant.rounds = 1
    title = "Exports of 1 and 5 million events (target: the same memory, or the output's more)"
    race(title, entrants)
    output = inputs.folder / "out.nflxprofile"
    subprocess.run([binary, "export", "-q", inputs.dd_data(5 * EVENTS), "-o", output], check=True)
    print(f"  the nflxprofile of 5M has {output.stat().st_size / 1e6:.1f} MB")
    output.unlink()


def start_up(binary: Path, inputs: Inputs) -> None:
    print("\nStart-up, the median of 300 (target: under 3 ms)")
    for program in shutil.which("true") or "true", str(binary):
        times = []
        for _ in range(300):
            start = time.perf_counter()
            quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
            child = os.posix_spawn(program, [program, "--version"], os.environ, file_actions=quiet)
            os.waitpid(child, 0)
            times.append(time.perf_counter() - start)
        print(f"  {Path(program).name:<34} {1000 * statistics.median(times):8.2f} ms")


def loading(binary: Path, inputs: Inputs) -> None:
    print("\nLoading into a new Trino (target: 5,000 rows a second)")
    if "SYSCOLLAPSE_CHECKERS" not in os.environ:
        print("  skipped: set SYSCOLLAPSE_CHECKERS=$(scripts/checkers)")
        return
    with trino(Path(os.environ["SYSCOLLAPSE_CHECKERS"])) as server:
        for data in [inputs.sqlite_data()] * 2 + [inputs.cpu_data()] * 2:
            command: Command = [binary, "export", "-q", data, "-o", server.url("memory/default/t")]
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds = time.perf_counter() - start
            ((rows,),) = server.query("SELECT count(*) FROM t")
            server.query("DROP TABLE t")
            print(
                f"  {data.name:<20} {rows:8} rows {seconds:6.1f} s {rows / seconds:8,.0f} a second"
            )
