"""Ten million calls over a million files, and a tenth of that, each under `ulimit -v`."""

import contextlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, race

SIZES = 100_000, 1_000_000
CALLS_OF_A_FILE = 10
ADDRESS_LIMIT = 1 << 30
ROOM = "room under this limit"
EXPORTS = "db", "csv", "parquet", "h5", "pb.gz", "nflxprofile", "json"


@contextlib.contextmanager
def folder_in_memory() -> Iterator[Path]:
    """So that the times are not those of a disk."""
    folder = Path("/dev/shm/syscollapse-bench")
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def measure(binary: Path, title: str, words: Callable[[int], Command], target: str) -> None:
    limited: Command = ["prlimit", f"--as={ADDRESS_LIMIT}", binary]
    entrants = [
        Entrant(f"{size:,} files", [*limited, *words(size)], reference_lacks=ROOM) for size in SIZES
    ]
    entrants[1].rounds = 3
    small, large = race(f"Many files: {title}", entrants).values()
    growth = (large.megabytes - small.megabytes) * 1e6 / (SIZES[1] - SIZES[0])
    print(f"  time {large.seconds / small.seconds:.1f}x,", end="")
    print(f" memory {large.megabytes / small.megabytes:.1f}x  (target: at most 12x)")
    print(f"  {large.megabytes * 1e6 / SIZES[1]:.0f} bytes a file in all,", end="")
    print(f" {growth:.0f} for each further one{target}")


def check_complete(binary: Path, recording: Path, files: int) -> None:
    command: Command = [binary, "report", "--format=json", "--top=1", "--file=*.dat", recording]
    report = json.loads(subprocess.check_output(command))
    verdict, calls = report["health"]["verdict"], report["totals"]["calls"]
    print(f"  {calls:,} of {files * CALLS_OF_A_FILE:,} calls were recorded; {verdict}")


def tenfold(binary: Path, inputs: Inputs) -> None:
    workload = inputs.workload("many_files")
    target = "  (target: 400)"
    with folder_in_memory() as tree, tempfile.TemporaryDirectory(dir=inputs.folder) as made:

        def file(size: int, suffix: str = "recording") -> Path:
            return Path(made) / f"{size}.{suffix}"

        recorded: Command = [workload, tree]
        measure(binary, "record", lambda n: ["record", "-o", file(n), *recorded, str(n)], target)
        check_complete(binary, file(SIZES[1]), SIZES[1])
        measure(binary, "report", lambda n: ["report", file(n)], target)
        measure(binary, "report as JSON", lambda n: ["report", "--format=json", file(n)], target)
        for command, suffix in [("flame", "html"), *(("export", suffix) for suffix in EXPORTS)]:
            title = f"{command} to .{suffix}"
            measure(binary, title, lambda n: [command, file(n), "-o", file(n, suffix)], target)
        measure(binary, "diff of a baseline", lambda n: ["diff", file(n, "json"), file(n)], "")
