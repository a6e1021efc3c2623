"""Reads perf.data, `perf script` text or a syscollapse recording into pandas.

    samples = syscollapse.read_samples("perf.data")
    samples.groupby("function").period.sum()

The syscollapse program does the reading. It is looked for in $SYSCOLLAPSE, and then on PATH.
"""

import contextlib
import os
import sqlite3
import subprocess
import tempfile
import warnings
from typing import Union

from ._tables import Samples, read_tables

__all__ = ["ReadError", "RecordingWarning", "Samples", "read_samples"]

_PREFIX = "syscollapse: "


class ReadError(Exception):
    """syscollapse could not read the input, or could not be run."""


class RecordingWarning(UserWarning):
    """Something is missing from the input, such as events or binaries."""


def read_samples(path: Union[str, "os.PathLike[str]"], *options: str) -> Samples:
    """Returns a row for each sample, sorted and indexed by time.

    `options` are selectors and filters of `syscollapse export`, as in "writes", "--comm", "app".
    """
    with tempfile.TemporaryDirectory(prefix="syscollapse-") as folder:
        database = os.path.join(folder, "samples.db")
        # As an absolute path, it cannot pass for a selector or an option.
        _export([*options, os.path.abspath(path), "-o", database])
        with contextlib.closing(sqlite3.connect(database)) as connection:
            return read_tables(connection)


def _export(arguments: list[str]) -> None:
    program = os.environ.get("SYSCOLLAPSE") or "syscollapse"
    try:
        done = subprocess.run([program, "export", *arguments], stderr=subprocess.PIPE)
    except OSError as cause:
        raise ReadError(f"cannot run {program}: {cause.strerror}; set SYSCOLLAPSE") from cause
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise ReadError(said.removeprefix(f"{_PREFIX}error: ") or f"{program} was killed")
    for message in f"\n{said}".split(f"\n{_PREFIX}")[1:]:
        warnings.warn(message.partition(": ")[2], RecordingWarning, stacklevel=3)
