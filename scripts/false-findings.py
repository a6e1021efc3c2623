#!/usr/bin/python3
"""Records healthy real programs, and prints each finding and doubt about them.

usage: false-findings.py BINARY [BACKEND [PROGRAM...]]

It fails on any but those that are listed in it. It needs: scripts/packages install alarms demo
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from real_programs import COMMANDS, record

# What the program's author could mend.
DESERVED = {
    # Both commit each row.
    "sqlite3": {"sync-per-write"},
    "unittest": {"sync-per-write"},
}


def has_false_finding(binary: Path, backend: str, name: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        record(binary, backend, COMMANDS[name], Path(folder))
        command = [str(binary), "report", "-q", "--format", "json", "new.db"]
        report = json.loads(subprocess.check_output(command, cwd=folder))
    print(f"{name}: {len(report['findings'])} findings", *report["health"]["doubts"], flush=True)
    for finding in report["findings"]:
        print(f"    {finding['rule']} in {finding['site']}: {finding['evidence']}")
    rules = {finding["rule"] for finding in report["findings"]}
    # Go's linker writes through a mapping, and git reads through some, which may be cold.
    doubts = set(report["health"]["doubts"]) - {"unseen_mapped_io"}
    return bool(rules - DESERVED.get(name, set()) or doubts)


def main(binary: str, backend: str = "auto", *names: str) -> bool:
    tool = Path(binary).resolve()
    return not sum(has_false_finding(tool, backend, name) for name in names or COMMANDS)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if len(sys.argv) >= 2 else __doc__)
