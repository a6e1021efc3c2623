"""Times commands side by side, and prints how they compare."""

import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

Command = list[str | Path]
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
# The path of the build under test -> that of another build, which takes each turn beside it.
REFERENCES: dict[str, str] = {}


@dataclass
class Entrant:
    label: str
    command: Command
    feeder: Command | None = None  # Its output is piped into the command.
    rounds: int = ROUNDS
    before: Callable[[], object] = lambda: None  # These two run around each turn, untimed.
    after: Callable[[], object] = lambda: None
    after_reference: Callable[[], object] | None = None  # For its twin, in place of `after`.
    reference_lacks: str = ""  # An option that keeps it from having a twin.


@dataclass
class Measurement:
    seconds: float
    megabytes: float  # Peak resident memory.
    reference: "Measurement | None" = None


def run_once(entrant: Entrant) -> Measurement:
    # GNU time gives the command's own peak; a child of Python would inherit Python's.
    with tempfile.NamedTemporaryFile("r") as report:
        line = shlex.join(map(str, ["time", "-f", "%M", "-o", report.name, *entrant.command]))
        feed = shlex.join(map(str, entrant.feeder)) + " | " if entrant.feeder else ""
        start = time.perf_counter()
        subprocess.run(
            f"{feed}env {line}", shell=True, check=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        )
        return Measurement(time.perf_counter() - start, int(report.read()) * 1024 / 1e6)


def oldest_build(binary: Path) -> Path:
    """The one to store inputs with, since a reference cannot read a later format."""
    return Path(REFERENCES.get(str(binary), binary))


def with_reference(entrant: Entrant) -> list[Entrant]:
    """The entrant, and then its twin on the reference if it runs the build under test."""
    words = list(map(str, entrant.command))
    twin: Command = list(words)
    for binary, reference in REFERENCES.items():
        twin = [word.replace(binary, reference) for word in words]
    if twin == words or entrant.reference_lacks:
        return [entrant]
    label, after = f"{entrant.label} (reference)", entrant.after_reference or entrant.after
    return [entrant, replace(entrant, label=label, command=twin, after=after)]


def race(title: str, entrants: list[Entrant]) -> dict[str, Measurement]:
    """Takes turns, so that noise hits all alike. Gives the median time and the highest peak."""
    print(f"\n{title}", flush=True)
    runs: dict[str, list[Measurement]] = {}
    lacks = {entrant.label: entrant.reference_lacks for entrant in entrants}
    entrants = [each for entrant in entrants for each in with_reference(entrant)]
    for entrant in entrants:
        if shutil.which(entrant.command[0]):
            runs[entrant.label] = []
        else:
            print(f"  {entrant.label:<34} skipped: {entrant.command[0]} is not on PATH")
    for turn in range(ROUNDS):
        for entrant in entrants:
            if entrant.label in runs and turn < entrant.rounds:
                entrant.before()
                runs[entrant.label].append(run_once(entrant))
                entrant.after()

    results = {}
    for label, measurements in runs.items():
        seconds = statistics.median(each.seconds for each in measurements)
        results[label] = Measurement(seconds, max(each.megabytes for each in measurements))
    for label in [label for label in lacks if label in results]:
        result, twin = results[label], results.pop(f"{label} (reference)", None)
        line = f"  {label:<34} {result.seconds:8.3f} s {result.megabytes:8.1f} MB"
        result.reference = twin
        if lacks[label] and REFERENCES:
            line += f"  reference: skipped, since it has no {lacks[label]}"
        if twin:
            line += f"  reference: {result.seconds / twin.seconds:.2f}x its time"
            line += f", {result.megabytes / twin.megabytes:.2f}x its memory"
        print(line, flush=True)
    return results


def print_ratio(results: dict[str, Measurement], slower: str, faster: str, target: str) -> None:
    if slower in results and faster in results:
        ratio = results[slower].seconds / results[faster].seconds
        print(f"  {slower} / {faster} = {ratio:.1f}x" + (f"  (target: {target})" if target else ""))
