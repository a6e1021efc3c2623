#!/usr/bin/python3
"""Runs two builds on the same inputs, and names each command whose results differ in any byte.

usage: compare-builds.py REFERENCE NEW INPUT...
"""

import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Each is given one input.
READINGS = """
sys_enter_read
sys_enter_write --format classic
--by comm,pid,tid,syscall,fd,file,stack --lines --all --addrs
reads --by file --weight requested --strict
io syncs --weight time --by syscall,fd
io syncs --weight errors --file *
-e syscalls:sys_enter_close -e syscalls:sys_enter_read --by fd,file,stack
report
report reads --format json
report --format json --focus main --fd 3
report writes --weight calls --top 30
flame -o out.html
flame sys_enter_read -e syscalls:sys_enter_openat --weight calls -o out.html
flame writes --by file,stack -o out.svg
export -o out.db
export reads syncs --host kiln --comm . -o out.db
export -o out.json
export writes --keep times,retries,pids --fd 1 -o out.json
export -o out.csv
export -e syscalls:sys_exit_read -e syscalls:sys_enter_openat --stacks inline -o out.csv
export -o out.parquet
export -o out.h5
export -o out.pb.gz
export sys_enter_write --weight calls -o out.nflxprofile
export reads -o out.nflxprofile
"""

# Each is given an input and the next.
COMPARISONS = """
diff
diff io syncs --per-site --format json
diff writes --weight bytes --format markdown
diff reads --weight calls --weight errors --file * --format folded
diff io syncs -o out.html
diff sys_enter_write -o out.svg
report --format json
export -o out.db
"""

# libhdf5 stamps each table with the time, so pandas says what such a file holds.
SHOW_HDF5 = """
import pandas, sys
with pandas.HDFStore(sys.argv[1], "r") as store:
    for name in store:
        print(name, store[name].dtypes.to_dict(), store[name].to_csv())
"""


def contents_of(file: Path) -> bytes:
    if file.suffix == ".h5":
        return subprocess.check_output([sys.executable, "-c", SHOW_HDF5, file])
    return file.read_bytes()


def results_of(binary: Path, words: list[str]) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([binary, *words], cwd=folder, capture_output=True)
        files = {file.name: contents_of(file) for file in Path(folder).iterdir()}
    return {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr, **files}


def main(arguments: list[str]) -> None:
    if len(arguments) < 3:
        sys.exit(__doc__)
    reference, new, *inputs = (Path(argument).resolve() for argument in arguments)
    commands = [
        [*line.split(), *map(str, given)]
        for lines, groups in [(READINGS, zip(inputs)), (COMPARISONS, zip(inputs, inputs[1:]))]
        for given in groups
        for line in lines.strip().splitlines()
    ]

    def differs(words: list[str]) -> bool:
        before, after = results_of(reference, words), results_of(new, words)
        names = [name for name in before | after if before.get(name) != after.get(name)]
        if names:
            print(f"{', '.join(names)}: {shlex.join(words)}", flush=True)
        return bool(names)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        differing = sum(pool.map(differs, commands))
    print(f"{differing} of {len(commands)} commands differ")
    sys.exit(differing > 0)


if __name__ == "__main__":
    main(sys.argv[1:])
