"""The benchmarks of docs/performance.md. usage: run.py BINARY FOLDER [BENCHMARK...]"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import exports
import files
import gate
import languages
import page
import recording
import scale
from inputs import Inputs
from measure import REFERENCES, Command, Entrant, Measurement, print_ratio, race

INFERNO = "inferno-collapse-perf"


def collapsers(binary: Path, inputs: Inputs, text: Path) -> list[Entrant]:
    # inferno takes a tracepoint's payload for a frame, and then rejects every real one.
    bare = inputs.without_payloads(text)
    entrants = [Entrant("wc -l", ["wc", "-l", text])]
    for threads in "12":
        entrants += [
            Entrant(f"syscollapse -j{threads}", [binary, "sys_enter_pread64", "-j", threads, text]),
            Entrant(f"inferno -n{threads}", [INFERNO, "-q", "-n", threads, text]),
            Entrant(f"inferno -n{threads}, no payloads", [INFERNO, "-q", "-n", threads, bare]),
        ]
    return entrants + [Entrant("stackcollapse-perf.pl", ["stackcollapse-perf.pl", text], rounds=1)]


def print_inferno_ratios(results: dict[str, Measurement], threads: int, target: str) -> None:
    for label in f"inferno -n{threads}", f"inferno -n{threads}, no payloads":
        print_ratio(results, label, f"syscollapse -j{threads}", target)


def repeat(binary: Path, inputs: Inputs) -> None:
    entrants = collapsers(binary, inputs, inputs.repeat_text())
    results = race("repeat.txt: few distinct stacks", entrants)
    print_ratio(results, "syscollapse -j1", "wc -l", "at most 4x")
    print_inferno_ratios(results, 1, "at least 10x")
    print_inferno_ratios(results, 2, "at least 8x")
    print_ratio(results, "stackcollapse-perf.pl", "syscollapse -j1", "")


def unique(binary: Path, inputs: Inputs) -> None:
    entrants = collapsers(binary, inputs, inputs.unique_text())
    results = race("unique.txt: every stack distinct", entrants)
    print_ratio(results, "syscollapse -j1", "wc -l", "")
    print_inferno_ratios(results, 1, "at least 5x")


def pipe(binary: Path, inputs: Inputs) -> None:
    text = inputs.repeat_text()
    command: Command = [binary, "sys_enter_pread64"]
    results = race(
        "repeat.txt through a pipe",
        [
            Entrant("once", command, feeder=["cat", text]),
            Entrant("ten times", command, feeder=["cat", *[text] * 10]),
        ],
    )
    print_ratio(results, "ten times", "once", "10x, in the same memory, under 32 MB")


def exits(binary: Path, inputs: Inputs) -> None:
    texts = {"entries alone": inputs.repeat_text(), "with exits": inputs.paired_text()}
    entrants = [Entrant(label, [binary, "-j1", "reads", text]) for label, text in texts.items()]
    results = race("Text with and without exits, one thread", entrants)
    for label, text in texts.items():
        results[label].seconds /= text.stat().st_size
    print_ratio(results, "with exits", "entries alone", "at most 2x the time per byte")


def unwinders(binary: Path, data: Path) -> list[Entrant]:
    profile = data.with_suffix(".json")
    return [
        Entrant("syscollapse", [binary, data]),
        Entrant("perf script", ["perf", "script", "-i", data]),
        Entrant("syscollapse --no-inline", [binary, "--no-inline", data]),
        Entrant("perf script --no-inline", ["perf", "script", "--no-inline", "-i", data]),
        Entrant("samply import", ["samply", "import", "--save-only", "-o", profile, data]),
    ]


def print_unwinder_ratios(results: dict[str, Measurement], targets: list[str]) -> None:
    print_ratio(results, "perf script", "syscollapse", targets[0])
    print_ratio(results, "perf script --no-inline", "syscollapse --no-inline", targets[1])
    print_ratio(results, "samply import", "syscollapse", targets[2])


def sqlite(binary: Path, inputs: Inputs) -> None:
    results = race("sqlite.data: few distinct stacks", unwinders(binary, inputs.sqlite_data()))
    print_unwinder_ratios(results, ["at least 15x", "at least 20x", "at least 5x"])


def cpu(binary: Path, inputs: Inputs) -> None:
    # Looking up this many inlined frames takes perf longer than all the rest together.
    entrants = [e for e in unwinders(binary, inputs.cpu_data()) if e.label != "perf script"]
    results = race("cpu.data: a compiler's CPU samples", entrants)
    print_unwinder_ratios(results, ["", "at least 5x", "at least 3x"])


def processes(binary: Path, inputs: Inputs) -> None:
    entrants = unwinders(binary, inputs.processes_data())
    results = race("processes.data: 800 short processes", entrants)
    print_unwinder_ratios(results, ["at least 15x", "at least 5x", ""])


def memory(binary: Path, inputs: Inputs) -> None:
    race(
        "The sqlite3 load in other forms (target: under 150 MB)",
        [
            Entrant("perf.data through a pipe", [binary], feeder=["cat", inputs.sqlite_data()]),
            Entrant("perf record -o -", [binary], feeder=["cat", inputs.sqlite_data("-o-")]),
            Entrant("perf record -z", [binary, inputs.sqlite_data("-z")]),
        ],
    )


BENCHMARKS: dict[str, Callable[[Path, Inputs], None]] = {
    "repeat": repeat,
    "unique": unique,
    "pipe": pipe,
    "exits": exits,
    "sqlite": sqlite,
    "cpu": cpu,
    "processes": processes,
    "memory": memory,
    "scale": scale.tenfold,
    "files": files.tenfold,
    "page": page.opening,
    "diff": gate.comparing,
    "export": exports.files,
    "export-memory": exports.memory,
    "start-up": exports.start_up,
    "trino": exports.loading,
    "record-cost": recording.cost,
    "record-processes": recording.short_processes,
    "record-bystanders": recording.bystanders,
    "record-pipeline": recording.pipeline,
    "record-memory": recording.memory,
    "record-ptrace": recording.ptrace_cost,
    "record-runtimes": languages.cost,
}


def main(arguments: list[str]) -> None:
    if len(arguments) < 2 or not set(arguments[2:]) <= set(BENCHMARKS):
        sys.exit(f"{__doc__}\nBenchmarks: {' '.join(BENCHMARKS)}")
    binary = Path(arguments[0]).resolve()
    if reference := os.environ.get("BENCH_REFERENCE"):
        REFERENCES[str(binary)] = str(Path(reference).resolve())
    for name in arguments[2:] or BENCHMARKS:
        BENCHMARKS[name](binary, Inputs(Path(arguments[1])))


if __name__ == "__main__":
    main(sys.argv[1:])
