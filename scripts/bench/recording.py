"""The benchmarks of `syscollapse record`, beside `perf record` and strace."""

import contextlib
import re
import shlex
import sqlite3
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from inputs import Inputs
from measure import Command, Entrant, print_ratio, race

# All that the workloads call. perf gets its default buffer and dump, and no exits.
PERF_EVENTS = ",".join(
    f"syscalls:sys_enter_{name}" for name in ("read", "write", "pread64", "pwrite64")
)


@dataclass
class Recorders:
    """Both recorders for one workload, and what each kept in every turn."""

    binary: Path
    folder: Path
    workload: Command
    calls: int = 0
    bytes_per_call: float = 0
    our_losses: list[int] = field(default_factory=list)
    perf_samples: list[int] = field(default_factory=list)

    def ours(self, backend: str = "perf") -> Command:
        options: Command = ["--backend", backend, "-o", self.folder / "bench.db"]
        return [self.binary, "record", *options, "--", *self.workload]

    def perf(self) -> Command:
        options = ["-q", "-N", "--no-bpf-event", "--call-graph", "dwarf", "-e", PERF_EVENTS]
        return ["perf", "record", *options, "-o", self.folder / "bench.data", "--", *self.workload]

    def clean(self) -> None:
        for name in "load.db", "bench.db", "bench.data":
            (self.folder / name).unlink(missing_ok=True)
        # The kernel is still letting go of the last turn's tracepoints.
        time.sleep(0.5)

    def inspect_ours(self) -> None:
        path = self.folder / "bench.db"
        with contextlib.closing(sqlite3.connect(path)) as database:
            [(self.calls,)] = database.execute("SELECT count(*) FROM calls WHERE family != 'open'")
            [(lost,)] = database.execute("SELECT value FROM health WHERE name = 'lost_events'")
        self.our_losses.append(lost)
        self.bytes_per_call = path.stat().st_size / self.calls

    def inspect_perf(self) -> None:
        command: Command = ["perf", "report", "--stats", "-i", self.folder / "bench.data"]
        report = subprocess.run(command, capture_output=True, text=True).stdout
        self.perf_samples.append(int(re.findall(r"SAMPLE events: +(\d+)", report)[0]))


def dd(count: int) -> Command:
    return ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}"]


def cost(binary: Path, inputs: Inputs) -> None:
    workloads: dict[str, Command] = {
        "the sqlite3 load": inputs.sqlite_load(),
        "dd bs=1": dd(500_000),
        "four threads writing": [inputs.writers(), "4", "250000", "/dev/null"],
    }
    for name, workload in workloads.items():
        both = Recorders(binary, inputs.folder, workload)
        entrants = [
            Entrant("alone", workload, before=both.clean),
            Entrant("syscollapse record", both.ours(), before=both.clean, after=both.inspect_ours),
            Entrant("perf record", both.perf(), before=both.clean, after=both.inspect_perf),
        ]
        results = race(f"Recording {name}", entrants)
        both.clean()
        added = {
            label: (result.seconds - results["alone"].seconds) / both.calls * 1e6
            for label, result in results.items()
        }
        perf_loss = 100 - 100 * sum(both.perf_samples) / len(both.perf_samples) / both.calls
        print(f"  {both.calls} calls")
        print(f"  events lost in all turns: {sum(both.our_losses)}  (target: 0)")
        print(f"  perf lost on average {perf_loss:.1f}%")
        print(f"  added to each call: {added['syscollapse record']:.1f} us  (target: at most 8)")
        print(f"  perf added {added['perf record']:.1f} us")
        print(f"  recording: {both.bytes_per_call:.0f} bytes a call  (target: at most 64)")


def watched_syscalls(recording: Path) -> str:
    """Those of the table that this machine has, as strace names them. Some stop us less often."""
    declared = "SELECT text FROM event_rows JOIN names ON names.id = name WHERE text LIKE '%enter%'"
    with contextlib.closing(sqlite3.connect(recording)) as database:
        names = [name.partition("sys_enter_")[2] for (name,) in database.execute(declared)]
    return ",".join(name.replace("sendfile64", "sendfile") for name in names)


def ptrace_cost(binary: Path, inputs: Inputs) -> None:
    rows = "pragma synchronous = off; create table t(a);" + "insert into t values (1);" * 1500
    workloads: dict[str, Command] = {
        "sqlite3": ["sqlite3", inputs.folder / "load.db", rows],
        "dd bs=1": dd(10_000),
        "four threads writing": [inputs.writers(), "4", "5000", "/dev/null"],
    }
    for name, workload in workloads.items():
        both = Recorders(binary, inputs.folder, workload)
        subprocess.run(both.ours("ptrace"), stdin=subprocess.DEVNULL, capture_output=True)
        watched = watched_syscalls(inputs.folder / "bench.db")
        strace: Command = ["strace", "-f", "-e", watched, "-o", "/dev/null"]
        ours, counting, stacks = "record --backend ptrace", "strace --seccomp-bpf -c", "strace -k"
        entrants = [
            Entrant("alone", workload, before=both.clean),
            Entrant(ours, both.ours("ptrace"), before=both.clean, after=both.inspect_ours),
            Entrant(counting, [*strace, "--seccomp-bpf", "-c", *workload], before=both.clean),
            Entrant(stacks, [*strace, "-k", *workload], rounds=2, before=both.clean),
        ]
        results = race(f"Tracing {name}", entrants)
        both.clean()
        print_ratio(results, stacks, ours, "at least 10x")
        print_ratio(results, ours, counting, "at most 1.5x")
        added = (results[ours].seconds - results["alone"].seconds) / both.calls * 1e6
        print(f"  {both.calls} calls, and {added:.0f} us added to each")


def shell(template: str, *commands: Command) -> Command:
    return ["sh", "-c", template.format(*(shlex.join(map(str, each)) for each in commands))]


def pipeline(binary: Path, inputs: Inputs) -> None:
    both = Recorders(binary, inputs.folder, inputs.sqlite_load())
    ours = shell("{} && {}", both.ours(), [binary, inputs.folder / "bench.db"])
    script: Command = ["perf", "script", "-i", inputs.folder / "bench.data"]
    perfs = shell("{} && {} | {}", both.perf(), script, [binary])
    results = race(
        "From the start of the sqlite3 load to folded output",
        [
            Entrant("record, collapse", ours, before=both.clean, after=both.inspect_ours),
            Entrant("perf record, script, collapse", perfs, before=both.clean,
                    after=both.inspect_perf),
        ],
    )
    both.clean()
    print_ratio(results, "perf record, script, collapse", "record, collapse", "at least 2x")
    print(f"  perf kept at most {max(both.perf_samples)} of the {both.calls} calls")


def memory(binary: Path, inputs: Inputs) -> None:
    entrants = []
    for count in 500_000, 5_000_000:
        both = Recorders(binary, inputs.folder, dd(count))
        entrants.append(Entrant(f"{2 * count} calls", both.ours(), rounds=1, after=both.clean))
    race("Memory while recording dd (target: under 150 MB beyond the rings, and flat)", entrants)
