"""Ten times the input: time may grow in proportion, and memory only with distinct stacks."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, oldest_build, print_ratio, race

EVENTS = 1_000_000


def tenfold(binary: Path, inputs: Inputs) -> None:
    def made(words: list[str], source: Path, suffix: str) -> Path:
        command: Command = [oldest_build(binary), *words, "-q", source, "-o"]
        name = source.with_suffix(suffix).name
        return inputs.kept(name, lambda path: subprocess.run([*command, path], check=True))

    def events(scale: int) -> Path:
        return inputs.dd_data(scale * EVENTS)

    def database(scale: int) -> Path:
        return made(["export", "--format", "db"], events(scale), ".db")

    def baseline(scale: int) -> Path:
        return made(["export", "--format", "baseline"], inputs.unique_text(scale), ".json")

    parquet = inputs.folder / "out.parquet"
    cases: dict[str, Callable[[int], Command]] = {
        "few stacks: collapse a perf.data": lambda scale: [events(scale)],
        "few stacks: report on a recording": lambda scale: ["report", database(scale)],
        "few stacks: flame": lambda scale: ["flame", "--format=html", "-o-", events(scale)],
        "few stacks: Parquet": lambda scale: ["export", events(scale), "-o", parquet],
        "distinct stacks: collapse (target: 250 MB)": lambda scale: [inputs.unique_text(scale)],
        "distinct stacks: report": lambda scale: ["report", inputs.unique_text(scale)],
        "distinct stacks: diff (target: 400 MB)": lambda scale: ["diff", *[baseline(scale)] * 2],
    }
    for title, words in cases.items():
        entrants = [Entrant(f"{scale}x", [binary, *words(scale)], rounds=3) for scale in (1, 10)]
        print_ratio(race(title, entrants), "10x", "1x", "at most 12x")
