"""The benchmarks of docs/performance.md. usage: run.py BINARY FOLDER [BENCHMARK...]"""

import sys
from collections.abc import Callable
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, print_ratio, race

INFERNO = "inferno-collapse-perf"


def collapsers(binary: Path, text: Path) -> list[Entrant]:
    entrants = [Entrant("wc -l", ["wc", "-l", text])]
    for threads in "12":
        entrants += [
            Entrant(f"syscollapse -j{threads}", [binary, "sys_enter_pread64", "-j", threads, text]),
            Entrant(f"inferno -n{threads}", [INFERNO, "-n", threads, text]),
        ]
    return entrants + [Entrant("stackcollapse-perf.pl", ["stackcollapse-perf.pl", text], rounds=1)]


def repeat(binary: Path, inputs: Inputs) -> None:
    results = race("repeat.txt: few distinct stacks", collapsers(binary, inputs.repeat_text()))
    print_ratio(results, "syscollapse -j1", "wc -l", "at most 4x")
    print_ratio(results, "inferno -n1", "syscollapse -j1", "at least 10x")
    print_ratio(results, "inferno -n2", "syscollapse -j2", "at least 8x")
    print_ratio(results, "stackcollapse-perf.pl", "syscollapse -j1", "")


def unique(binary: Path, inputs: Inputs) -> None:
    results = race("unique.txt: every stack distinct", collapsers(binary, inputs.unique_text()))
    print_ratio(results, "syscollapse -j1", "wc -l", "")
    print_ratio(results, "inferno -n1", "syscollapse -j1", "at least 2x")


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


BENCHMARKS: dict[str, Callable[[Path, Inputs], None]] = {
    "repeat": repeat,
    "unique": unique,
    "pipe": pipe,
}


def main(arguments: list[str]) -> None:
    if len(arguments) < 2 or not set(arguments[2:]) <= set(BENCHMARKS):
        sys.exit(f"{__doc__}\nBenchmarks: {' '.join(BENCHMARKS)}")
    for name in arguments[2:] or BENCHMARKS:
        BENCHMARKS[name](Path(arguments[0]).resolve(), Inputs(Path(arguments[1])))


if __name__ == "__main__":
    main(sys.argv[1:])
