"""The benchmark of `syscollapse diff`."""

import subprocess
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, oldest_build, race
from page import STACKS, write_branching_text


def comparing(binary: Path, inputs: Inputs) -> None:
    text = inputs.kept("branching.txt", write_branching_text)
    entrants = []
    kinds = [("baselines", "json", "export"), ("folded files", "folded", "collapse")]
    for kind, suffix, command in kinds:
        base, new = (inputs.folder / f"{side}.{suffix}" for side in ("base", "new"))
        write: Command = [oldest_build(binary), command, "-q", text, "-o", base]
        subprocess.run(write, check=True)
        # One function in a hundred is renamed, so that there is something to explain.
        new.write_text(base.read_text().replace("77;", "77_renamed;"))
        entrants.append(Entrant(kind, [binary, "diff", base, new]))
    race(f"Comparing two profiles of {STACKS} stacks (target: under 1 s)", entrants)
