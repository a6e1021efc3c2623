#!/usr/bin/python3
"""Records identical runs of real programs, and counts the verdicts of the gate on them.

usage: false-alarms.py BINARY [PAIRS [BACKEND]]

Each pair is a baseline and the next run's recording, under `diff --strict`. Any verdict but a pass
is printed, and makes this fail. It needs: scripts/packages install alarms
"""

import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from real_programs import COMMANDS, record

GATED = ["sqlite3", "javac", "unittest", "node"]


def count_verdicts(
    binary: Path, backend: str, command: list[str], pairs: int, folder: Path
) -> collections.Counter[str]:
    verdicts: collections.Counter[str] = collections.Counter()
    record(binary, backend, command, folder)
    for _ in range(pairs):
        subprocess.run([binary, "export", "-q", "new.db", "-obase.json"], cwd=folder, check=True)
        record(binary, backend, command, folder)
        gate = [str(binary), "diff", "--strict", "--format", "json", "base.json", "new.db"]
        done = subprocess.run(gate, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.loads(done.stdout)
        is_doubted = done.returncode and result["verdict"] == "pass"
        verdicts["pass in doubt" if is_doubted else result["verdict"]] += 1
        if done.returncode:
            print(result["summary"], result["doubts"], result["grew"][:1], file=sys.stderr)
    return verdicts


def main(binary: str, pairs: str = "100", backend: str = "auto") -> bool:
    tool = Path(binary).resolve()
    is_quiet = True
    for name in GATED:
        with tempfile.TemporaryDirectory() as folder:
            verdicts = count_verdicts(tool, backend, COMMANDS[name], int(pairs), Path(folder))
        print(f"{name}: {dict(verdicts)}", flush=True)
        is_quiet &= set(verdicts) == {"pass"}
    return is_quiet


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 4 else __doc__)
