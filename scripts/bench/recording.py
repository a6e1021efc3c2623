"""The benchmarks of `syscollapse record`, beside `perf record`, bpftrace and strace."""

import contextlib
import functools
import itertools
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from inputs import ROOT, Inputs
from measure import REFERENCES, Command, Entrant, Measurement, print_ratio, race

# All that the workloads call. perf gets its default buffer and dump, and no exits.
SYSCALLS = "read", "write", "pread64", "pwrite64"
PERF_EVENTS = ",".join(f"syscalls:sys_enter_{name}" for name in SYSCALLS)
BPFTRACE_PROBES = ",".join(f"tracepoint:syscalls:sys_exit_{name}" for name in SYSCALLS)
BPFTRACE_PROGRAM = BPFTRACE_PROBES + " /pid == cpid/ { @[ustack] = sum(args->ret); }"
CALL_COUNT = "SELECT count(*) FROM calls WHERE family != 'open'"
MEAN_DEPTH = """
SELECT sum(calls * depth) * 1.0 / sum(calls)
FROM (SELECT stack, count(*) AS calls FROM sample_rows GROUP BY stack)
JOIN (SELECT stack, count(*) AS depth FROM frames WHERE NOT is_inlined GROUP BY stack) USING (stack)
"""


def label_of(backend: str) -> str:
    return f"record --backend {backend}"


def idle(label: str) -> str:
    return f"{label}, of `true`"


@functools.cache
def reference_lacks(binary: Path, backend: str) -> str:
    """The option for this backend, if there is a reference build and its help does not name it."""
    if str(binary) not in REFERENCES:
        return ""
    usage = subprocess.check_output([REFERENCES[str(binary)], "record", "--help"], text=True)
    return "" if re.search(rf"\b{backend}\b", usage) else f"--backend {backend}"


@dataclass
class Recorders:
    """The recorders for one workload, and what each kept in every turn."""

    binary: Path
    folder: Path
    workload: Command
    calls: int = 0
    reference_calls: int = 0  # An older build may record fewer kinds.
    bytes_per_call: float = 0
    depth: float = 0
    losses: int = 0
    perf_samples: list[int] = field(default_factory=list)

    def ours(self, backend: str = "bpf") -> Command:
        options: Command = ["--backend", backend, "-o", self.folder / "bench.db"]
        return [self.binary, "record", *options, "--", *self.workload]

    def entrant(self, backend: str) -> Entrant:
        return Entrant(
            label_of(backend), self.ours(backend), before=self.clean, after=self.inspect_ours,
            after_reference=self.inspect_reference,
            reference_lacks=reference_lacks(self.binary, backend),
        )

    def bpftrace(self) -> Command:
        """It splits its command at spaces, and runs no script by itself."""
        script = self.folder / f"run-{Path(self.workload[0]).name}.sh"
        script.write_text(f"exec {shlex.join(map(str, self.workload))}\n")
        printed = self.folder / "bpftrace.txt"
        return ["bpftrace", "-o", printed, "-e", BPFTRACE_PROGRAM, "-c", f"/bin/sh {script}"]

    def bpftrace_depth(self) -> float:
        """The mean, by bytes."""
        printed = (self.folder / "bpftrace.txt").read_text()
        stacks = re.findall(r"@\[\n(.*?)\]: (\d+)", printed, re.S)
        weighed = [(frames.count("\n"), int(size)) for frames, size in stacks]
        return float(sum(depth * size for depth, size in weighed) / sum(n for _, n in weighed))

    def perf(self) -> Command:
        options = ["-q", "-N", "--no-bpf-event", "--call-graph", "dwarf", "-e", PERF_EVENTS]
        return ["perf", "record", *options, "-o", self.folder / "bench.data", "--", *self.workload]

    def clean(self) -> None:
        for name in "load.db", "bench.db", "bench.data":
            (self.folder / name).unlink(missing_ok=True)
        shutil.rmtree(self.folder / "build", ignore_errors=True)
        # The kernel is still letting go of the last turn's tracepoints.
        time.sleep(0.5)

    def inspect_ours(self) -> None:
        path = self.folder / "bench.db"
        with contextlib.closing(sqlite3.connect(path)) as database:
            [(self.calls,)] = database.execute(CALL_COUNT)
            [(lost,)] = database.execute("SELECT value FROM health WHERE name = 'lost_events'")
            [(self.depth,)] = database.execute(MEAN_DEPTH)
        self.losses += lost
        self.bytes_per_call = path.stat().st_size / self.calls

    def inspect_reference(self) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / "bench.db")) as database:
            [(self.reference_calls,)] = database.execute(CALL_COUNT)

    def inspect_perf(self) -> None:
        command: Command = ["perf", "report", "--stats", "-i", self.folder / "bench.data"]
        report = subprocess.run(command, capture_output=True, text=True).stdout
        self.perf_samples.append(int(re.findall(r"SAMPLE events: +(\d+)", report)[0]))


def dd(count: int) -> Command:
    return ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}"]


def added_by(results: dict[str, Measurement], label: str, calls: int) -> float:
    """Microseconds for each call."""
    return (results[label].seconds - results["alone"].seconds) / calls * 1e6


def print_reference_cost(
    results: dict[str, Measurement], label: str, each: Recorders, target: str
) -> None:
    """Each build's cost for a call that it records."""
    if not (reference := results[label].reference):
        return
    ours = added_by(results, label, each.calls)
    theirs = (reference.seconds - results["alone"].seconds) / each.reference_calls * 1e6
    print(f"  {label} added {ours:.2f} us to each of {each.calls} calls, and the reference", end="")
    print(f" {theirs:.2f} us to each of {each.reference_calls}: {ours / theirs:.2f}x", end="")
    print(f"  (target: {target})")


def cost(binary: Path, inputs: Inputs) -> None:
    workloads: dict[str, Command] = {
        "dd bs=1": dd(1_000_000),
        "a stack of 35 frames": [inputs.workload("nested"), "2000000"],
        "the sqlite3 load": inputs.sqlite_load(),
        "four threads writing": [inputs.workload("writers"), "4", "500000", "/dev/null"],
    }
    for name, workload in workloads.items():
        each = Recorders(binary, inputs.folder, workload)
        nothing = Recorders(binary, inputs.folder, ["true"])
        entrants = [
            Entrant("alone", workload, before=each.clean),
            each.entrant("perf"),
            each.entrant("bpf"),
            Entrant("perf record", each.perf(), before=each.clean, after=each.inspect_perf),
            *(
                Entrant(idle(label_of(kind)), nothing.ours(kind), before=each.clean,
                        reference_lacks=reference_lacks(binary, kind))
                for kind in ("perf", "bpf")
            ),
            Entrant(idle("bpftrace"), nothing.bpftrace(), before=each.clean),
            Entrant("bpftrace", each.bpftrace(), before=each.clean),
        ]
        results = race(f"Recording {name}", entrants)
        each.clean()
        print_costs(results, each)


def print_costs(results: dict[str, Measurement], each: Recorders) -> None:
    def beyond_start(label: str) -> float:
        start = results[idle(label)].seconds / each.calls * 1e6
        return added_by(results, label, each.calls) - start

    labels = label_of("bpf"), label_of("perf")
    print(f"  {each.calls} calls; events lost in all turns: {each.losses}  (target: 0)")
    for what, (bpf, perf) in {
        "in all": [added_by(results, label, each.calls) for label in labels],
        "beyond the start": [beyond_start(label) for label in labels],
    }.items():
        print(f"  added to each call, {what}: {bpf:.2f} us by bpf, {perf:.2f} us by perf;", end="")
        print(f" bpf / perf = {bpf / perf:.2f}  (target: at most 0.25)")
    for label in labels:
        print_reference_cost(results, label, each, "at most 1x")
    perf_loss = 100 - 100 * sum(each.perf_samples) / len(each.perf_samples) / each.calls
    print(f"  perf record added {added_by(results, 'perf record', each.calls):.2f} us,", end="")
    print(f" and lost {perf_loss:.1f}%")
    if "bpftrace" in results:
        print(f"  bpftrace added {beyond_start('bpftrace'):.2f} us beyond its start;", end="")
        print(f" its stacks had {each.bpftrace_depth():.1f} frames, and ours {each.depth:.1f}")
    print(f"  recording: {each.bytes_per_call:.1f} bytes a call  (target: at most 50)")


def short_processes(binary: Path, inputs: Inputs) -> None:
    settings = f"BUILD={inputs.folder / 'build'}", "CFLAGS=-O0"
    make: Command = ["make", "-s", "-C", ROOT, f"-j{os.cpu_count()}", *settings]
    workloads: dict[str, Command] = {"a parallel build of this project": make, "true": ["true"]}
    for name, workload in workloads.items():
        each = Recorders(binary, inputs.folder, workload)
        alone = Entrant("alone", workload, before=each.clean)
        results = race(f"Recording {name}", [alone, each.entrant("perf"), each.entrant("bpf")])
        each.clean()
        bpf, perf = (added_by(results, label_of(kind), 10**6) for kind in ("bpf", "perf"))
        target = "bpf at most 0.25 s" if name == "true" else "bpf no more than perf"
        print(f"  {each.calls} calls; events lost in all turns: {each.losses}")
        print(f"  added: {bpf:.2f} s by bpf, {perf:.2f} s by perf  (target: {target})")
        if each.reference_calls:
            print(f"  the reference recorded {each.reference_calls} calls")


def bystanders(binary: Path, inputs: Inputs) -> None:
    """What a recording of a sleeping process costs another process."""
    calls = 10_000_000
    recorders: list[subprocess.Popen[bytes]] = []

    def start(build: Path, backend: str) -> None:
        command = Recorders(build, inputs.folder, ["sh", "-c", "echo; read _"]).ours(backend)
        pipe = subprocess.PIPE
        recorders.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe))
        assert recorders[0].stdout and recorders[0].stdout.readline()

    def stop() -> None:
        recorders.pop().communicate()
        time.sleep(0.5)

    alone = Entrant("alone", dd(calls // 2))

    def beside(label: str, build: Path, backend: str) -> Entrant:
        before = functools.partial(start, build, backend)
        return replace(alone, label=f"beside {label}", before=before, after=stop)

    entrants = [alone]
    for kind in "bpf", "perf":
        lacks = reference_lacks(binary, kind)
        entrants.append(replace(beside(kind, binary, kind), reference_lacks=lacks))
        if str(binary) in REFERENCES and not lacks:
            entrants.append(beside(f"the reference's {kind}", Path(REFERENCES[str(binary)]), kind))
    results = race("dd bs=1 while another process is recorded", entrants)
    for entrant in entrants[1:]:
        print(f"  {entrant.label}: {added_by(results, entrant.label, calls):.3f} us more a call")


def watched_syscalls(recording: Path) -> str:
    """Those of the table that this machine has, as strace names them. Some stop us less often."""
    declared = "SELECT text FROM event_rows JOIN names ON names.id = name WHERE text LIKE '%enter%'"
    with contextlib.closing(sqlite3.connect(recording)) as database:
        names = [name.partition("sys_enter_")[2] for (name,) in database.execute(declared)]
    renamed = {"sendfile64": "sendfile", **{f"new{n}": n for n in ("stat", "lstat", "fstat")}}
    # The mark lets strace pass over a name that is newer than it.
    return "trace=" + ",".join("?" + renamed.get(name, name) for name in names)


def ptrace_cost(binary: Path, inputs: Inputs) -> None:
    rows = "pragma synchronous = off; create table t(a);" + "insert into t values (1);" * 1500
    workloads: dict[str, Command] = {
        "sqlite3": ["sqlite3", inputs.folder / "load.db", rows],
        "dd bs=1": dd(10_000),
        "four threads writing": [inputs.workload("writers"), "4", "5000", "/dev/null"],
    }
    for name, workload in workloads.items():
        both = Recorders(binary, inputs.folder, workload)
        subprocess.run(both.ours("ptrace"), stdin=subprocess.DEVNULL, capture_output=True)
        watched = watched_syscalls(inputs.folder / "bench.db")
        strace: Command = ["strace", "-f", "-e", watched, "-o", "/dev/null"]
        ours, counting, stacks = label_of("ptrace"), "strace --seccomp-bpf -c", "strace -k"
        entrants = [
            Entrant("alone", workload, before=both.clean),
            both.entrant("ptrace"),
            Entrant(counting, [*strace, "--seccomp-bpf", "-c", *workload], before=both.clean),
            Entrant(stacks, [*strace, "-k", *workload], rounds=2, before=both.clean),
        ]
        results = race(f"Tracing {name}", entrants)
        both.clean()
        print_ratio(results, stacks, ours, "at least 10x")
        print_ratio(results, ours, counting, "at most 1.5x")
        print(f"  {both.calls} calls; {added_by(results, ours, both.calls):.0f} us added to each")
        print_reference_cost(results, ours, both, f"at most {0.5 if name == 'sqlite3' else 1}x")


def shell(template: str, *commands: Command) -> Command:
    return ["sh", "-c", template.format(*(shlex.join(map(str, each)) for each in commands))]


def pipeline(binary: Path, inputs: Inputs) -> None:
    both = Recorders(binary, inputs.folder, inputs.sqlite_load())

    def ours(label: str, backend: str) -> Entrant:
        command = shell("{} && {}", both.ours(backend), [binary, inputs.folder / "bench.db"])
        return replace(both.entrant(backend), label=label, command=command)

    script: Command = ["perf", "script", "-i", inputs.folder / "bench.data"]
    perfs = shell("{} && {} | {}", both.perf(), script, [binary])
    results = race(
        "From the start of the sqlite3 load to folded output",
        [
            ours("record --backend perf, collapse", "perf"),
            ours("record, collapse", "bpf"),
            Entrant("perf record, script, collapse", perfs, before=both.clean,
                    after=both.inspect_perf),
        ],
    )
    both.clean()
    print_ratio(results, "perf record, script, collapse", "record, collapse", "at least 2x")
    print(f"  perf kept at most {max(both.perf_samples)} of the {both.calls} calls")


def memory(binary: Path, inputs: Inputs) -> None:
    writers = inputs.workload("writers")
    workloads: dict[str, Callable[[int], Command]] = {
        "dd": lambda calls: dd(calls // 2),
        "four threads": lambda calls: [writers, "4", f"{calls // 4}", "/dev/null"],
    }
    for backend, (name, workload) in itertools.product(("bpf", "perf"), workloads.items()):
        runs = {n: Recorders(binary, inputs.folder, workload(n)) for n in (10**6, 10**7)}
        race(
            f"Memory of {label_of(backend)} on {name} (target: flat, under 150 MB beyond buffers)",
            [replace(runs[n].entrant(backend), label=f"{n} calls", rounds=1) for n in runs],
        )
        for each in runs.values():
            each.clean()
            print(f"  {each.calls} calls, {each.losses} lost, {each.bytes_per_call:.1f} bytes each")
