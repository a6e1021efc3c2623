"""SQLite, CSV and Parquet hold what perf prints, and the same as each other."""

import csv
import io
import json
import os
import random
import re
import resource
import shutil
import subprocess

import pytest

import perf_data
from consumers import ODD_NAMES, VALID_NAMES, duckdb, run_in
from harness import BINARY, ROOT, TESTDATA, entry, leave, query, run, sample
from recorder import only_with

VERSION_1 = TESTDATA / "recordings" / "version-1.db"
PUBLIC_BRANCHES = ROOT.parent / "shared" / "public" / "perfdata" / "perf.data.branch-4.14"
FILE_FORMATS = ["db", "csv", "parquet", "h5", "nflxprofile", "pb.gz", "json"]


@pytest.fixture
def out(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_cpu_samples_equal_perf_script(perf, cpu_samples, out):
    run("export", cpu_samples, "-o", "a.db")
    columns = "comm,pid,tid,time,period,event,ip,sym,symoff,dso"
    text = perf.script(cpu_samples, "-G", "--ns", "--no-demangle", "-F", columns).decode()
    pattern = (
        r"(\S+) +(\d+)/(\d+) +(\d+)\.(\d+): +(\d+) (\S+): +(\w+) (\S+?)(?:\+0x(\w+))? \((.*)\)"
    )
    printed = re.findall(pattern, text)
    rows = query(
        "a.db",
        """select comm, pid, tid, time, period, event, printf('%x', ip), binary, is_kernel,
        symbol, symbol_offset, source_file from samples order by time""",
    )
    assert len(rows) == len(printed) > 100
    for row, (comm, pid, tid, s, ns, period, event, ip, symbol, offset, dso) in zip(rows, printed):
        is_kernel = int(ip, 16) >= 2**63
        # perf is not told of an eBPF program that another process loads meanwhile.
        binary = "[kernel.kallsyms]" if is_kernel and dso == "[unknown]" else dso
        expected = comm, int(pid), int(tid), int(s + ns), int(period), event, ip, binary
        assert row[:9] == (*expected, is_kernel)
        if dso.endswith("/containers") and row[9]:
            # Constructors have two symbols for one address.
            assert re.sub("([CD])1", r"\g<1>2", row[9]) == re.sub("([CD])1", r"\g<1>2", symbol)
            # The start-up code has no source lines.
            assert row[10] == int(offset, 16) and (row[11] or not symbol.startswith("_Z"))


@only_with("bpf")
def test_samples_in_ebpf_programs_follow_the_kernels_records(perf, out):
    """perf's names are no guide: it keeps an old program when a new one takes its address."""
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=50000"]
    command = [BINARY, "record", "--backend", "bpf", "--", *copy]
    data, _ = perf.record(["cpu-clock"], command, options=["-F", "3000"])
    pattern = r"(\d+) \S+ \S+ PERF_RECORD_KSYMBOL addr (\w+) len (\d+) .* flags 0x(\d) name (\w+)"
    dump = perf.script(data, "-D").decode(errors="replace")
    changes = [
        (int(time), int(start, 16), int(size), name if flags == "0" else None)
        for time, start, size, flags, name in re.findall(pattern, dump)
    ]
    run("export", data, "-o", "a.db")
    rows = query("a.db", "select time, ip, symbol, symbol_offset, binary from samples")
    checked = 0
    for time, ip, *place in rows:
        expected = None
        for changed_at, start, size, name in changes:
            offset = ip % 2**64 - start
            if changed_at <= time and 0 <= offset < size:
                expected = name and [name, offset, name]
        if expected:
            assert place == expected
            checked += 1
    assert checked


def test_fields_equal_perf_script_from_both_inputs(perf, out):
    events = ["sched:sched_switch", "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
    data, _ = perf.record(events, ["sh", "-c", "sleep 0.01; cat missing; true"], options=())
    text = perf.script(data, "--ns")
    switches = re.findall(rb"prev_comm=(.*) prev_pid=(\d+) .* next_comm=(.*) next_pid=(\d+)", text)
    entries = re.findall(rb"NR (\d+) \((.*)\)", text)
    exits = re.findall(rb"NR (-?\d+) = (-?\d+)", text)
    assert switches and (b"257", b"-2") in exits or os.uname().machine != "x86_64"
    for arguments, stdin in ([data], b""), ([], text):
        run("export", *arguments, "-o", "a.db", stdin=stdin)
        found = {name: [] for name in events}
        for event, fields in query("a.db", "select event, fields from samples order by time"):
            found[event].append(json.loads(fields))
        assert [
            (f["prev_comm"], f["prev_pid"], f["next_comm"], f["next_pid"]) for f in found[events[0]]
        ] == [(a.decode(), int(b), c.decode(), int(d)) for a, b, c, d in switches]
        assert [(f["id"], f["args"]) for f in found[events[1]]] == [
            (int(number), [int(word, 16) for word in args.split(b",")]) for number, args in entries
        ]
        assert [(f["id"], f["ret"]) for f in found[events[2]]] == [
            (int(number), int(result)) for number, result in exits
        ]


def test_what_the_program_sent_reaches_no_export(perf, out):
    program = """import ctypes, os
os.write(os.open("/dev/null", os.O_WRONLY), b"top" + b"secret")
ctypes.CDLL(None).mq_timedsend(-1, b"top" + b"secret", 9, 0, None)"""
    events = ["syscalls:sys_enter_write", "syscalls:sys_enter_mq_timedsend"]
    data, _ = perf.record(events, ["/usr/bin/python3", "-c", program], options=())
    for arguments, stdin in ([data], b""), ([], perf.script(data)):
        printed = run("export", *arguments, "--format", "csv", "-o", "-", stdin=stdin).out
        assert "msg_len" in printed and "secret" not in printed


def test_a_call_keeps_the_fields_of_its_own_entry(out):
    text = entry(count=1, ids=1) + entry(count=2, ids=2) + leave(result=2, ids=2)
    text += entry(count=3, ids=1) + leave(result=3, ids=1) + leave(result=-9, ids=3)
    run("export", "read", "-o", "a.db", stdin=text)
    rows = query("a.db", "select fields ->> 'count', fields ->> 'ret', result from samples")
    assert rows == [(2, None, 2), (1, None, None), (3, None, 3), (None, -9, -9)]


def test_the_flags_follow_the_processors_mode(out):
    samples = [perf_data.sample(7, 10 + mode, mode=mode) for mode in range(6)]
    run("export", "-o", "a.db", stdin=perf_data.recording(perf_data.attr(), *samples))
    assert query("a.db", "select is_kernel, is_guest, is_hypervisor from samples") == [
        (None, None, None), (1, 0, 0), (0, 0, 0), (0, 0, 1), (1, 1, 0), (0, 1, 0),
    ]  # fmt: skip


def branch_recording(program):
    """Samples whose branches run between two functions of a real program."""
    listed = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    start = {line.split()[-1]: int(line[:16], 16) for line in listed.splitlines() if line[0] != " "}
    main, tree = (0x10000 + start[name] for name in ("main", "_Z9in_a_treev"))
    call, back = (main + 4, tree, 0b10 | 7 << 4), (tree + 9, main + 9, 0b01)
    stacks = [[call], [back, call], [call], []]
    return perf_data.recording(
        perf_data.attr(fields=perf_data.BRANCH_STACK),
        perf_data.mmap(7, 0x10000, 0x100000, str(program), 1),
        *(
            perf_data.sample(7, 2 + n, [main], rest=perf_data.words(len(each), *sum(each, ())))
            for n, each in enumerate(stacks)
        ),
    )


def test_branch_stacks_are_resolved_and_stored_once(build, out):
    recording = branch_recording(build("containers.cpp", "-O0", "-g"))
    run("export", "-o", "first.db", stdin=recording)
    run("export", "first.db", "-o", "a.db")
    assert query("a.db", "select branch_stack from samples") == [(1,), (2,), (1,), (None,)]
    assert (
        query(
            "a.db",
            """select branch_stack, position, from_function, from_symbol_offset, to_function,
        to_source_file, is_predicted, is_mispredicted, cycles from branches""",
        )
        == [
            (1, 0, "main", 4, "in_a_tree", "containers.cpp", 1, 0, 7),
            (2, 0, "in_a_tree", 9, "main", "containers.cpp", 0, 1, 0),
            (2, 1, "main", 4, "in_a_tree", "containers.cpp", 1, 0, 7),
        ]
    )
    refusal = run("export", "--format", "csv", "-o", "-", stdin=recording, status=2)
    assert "branch stacks go into a second file" in refusal.err


@pytest.mark.skipif(not PUBLIC_BRANCHES.exists(), reason="another project's file, not in this one")
def test_public_branch_stacks_equal_perf_script(perf, out):
    run("export", PUBLIC_BRANCHES, "-o", "a.csv")
    stacks = {}
    for row in csv_rows("a.branches.csv"):
        flags = "M" if row["is_mispredicted"] == "1" else "P" if row["is_predicted"] == "1" else "-"
        flags += f"/{'-X'[int(row['is_in_transaction'])]}/{'-A'[int(row['is_abort'])]}"
        text = f"{row['from_ip']}/{row['to_ip']}/{flags}/{row['cycles']}/"
        stacks.setdefault(row["branch_stack"], []).append(text)
    printed = perf.script(PUBLIC_BRANCHES, "-F", "brstack").decode().splitlines()
    assert [stacks[row["branch_stack"]] for row in csv_rows("a.csv")] == list(
        map(str.split, printed)
    )


def as_in_sql(name, value):
    """A cell of CSV or Parquet as the database has it."""
    if value in ("", None):
        return None
    if name.endswith(("ip", "address")):
        return (int(str(value), 0) + 2**63) % 2**64 - 2**63
    return value


@pytest.mark.parametrize(
    "extension", ["csv", pytest.param("parquet", marks=pytest.mark.integration)]
)
def test_flat_files_equal_the_databases_views(extension, every_call, build, out, request):
    with open("branches.data", "wb") as file:
        file.write(branch_recording(build("containers.cpp", "-O0", "-g")))
    run("export", every_call, "branches.data", "-o", "a.db")
    run("export", "a.db", "-o", "b.db")
    run("export", "a.db", "-o", f"a.{extension}")
    for view, infix in ("samples", ""), ("frames", ".frames"), ("branches", ".branches"):
        if extension == "csv":
            rows = csv_rows(f"a{infix}.csv")
        else:
            program = "result = pyarrow.parquet.read_table(sys.argv[1]).to_pylist()"
            rows = run_in(request.getfixturevalue("checkers"), program, f"a{infix}.parquet")
        names = [name for name in rows[0] if name != "host"]
        listed = {name for name, in query("b.db", "select name from pragma_table_info(?)", view)}
        assert listed - set(names) <= {"id", "input"}

        def comparable(row):
            return [str(int(cell) if isinstance(cell, bool) else cell) for cell in row]

        actual = [comparable(as_in_sql(name, row[name]) for name in names) for row in rows]
        expected = map(comparable, query("b.db", f"select {', '.join(names)} from {view}"))
        assert sorted(actual) == sorted(expected)


def test_csv_cells_are_never_formulas(out):
    names = ODD_NAMES + ["+x", "-x", "@x", "'x"]
    printed = run("export", "--format", "csv", "-o", "-", stdin=entry(stack=names, comm="=cmd")).out
    (row,) = csv.DictReader(io.StringIO(printed))
    assert row["comm"] == "'=cmd" and row["stack"].startswith("''x;@x;")
    run("export", "-o", "a.csv", stdin=entry(stack=names) + leave(result=-11))
    expected = [f"'{name}" if name[0] in "=+-@'" else name for name in VALID_NAMES + names[-4:]]
    assert [row["function"] for row in csv_rows("a.frames.csv")] == expected
    assert csv_rows("a.csv")[0]["result"] == "-11"


@pytest.mark.parametrize("threads", [1, 2])
def test_parquet_over_many_pages_and_groups(checkers, out, threads):
    dice = random.Random(5)
    rows = []
    for number in range(90_000):
        depth = 1000 if number % 30_000 == 0 else dice.choice([0, 1, 3])
        stack = [f"f{dice.randrange(number + 1)}" for _ in range(depth)]
        rows.append((f"t{number}", stack + ODD_NAMES * (number == 7), dice.randbytes(110).hex()))
    text = "".join(sample("a:b", f"noise=x{noise}", stack, comm) for comm, stack, noise in rows)
    run("export", "-j", threads, "--stacks", "inline", "-o", "a.parquet", stdin=text)
    assert os.listdir() == ["a.parquet"]

    rows[7][1][-len(ODD_NAMES):] = VALID_NAMES
    expected = [(comm, stack[::-1], f'{{"noise":"x{noise}"}}') for comm, stack, noise in rows]
    assert duckdb(checkers, "select comm, stack, fields from 'a.parquet'") == expected
    program = """file = pyarrow.parquet.ParquetFile('a.parquet')
table = pandas.read_parquet('a.parquet')
result = file.num_row_groups, list(map(len, table.srclines)), str(file.metadata.metadata)"""
    groups, depths, metadata = run_in(checkers, program)
    assert groups > 1 and depths == [len(stack) for _, stack, _ in rows] and "Complete" in metadata


def test_an_empty_selection_gives_readable_parquet(checkers, out):
    assert "nothing is selected" in run("export", "splice", "-o", "a.parquet", stdin=entry()).err
    assert duckdb(checkers, "select count(*) from 'a.parquet', 'a.frames.parquet'") == [(0,)]


def test_the_host_is_the_recorded_one_unless_it_is_given(out):
    named = perf_data.recording(
        perf_data.attr(), perf_data.feature(3, "kiln7"), perf_data.sample(1, 1)
    )
    with open("named.data", "wb") as file:
        file.write(named)
    run("export", "named.data", "-", "-o", "both.db", stdin=entry())
    for options, hosts in ([], ["kiln7", ""]), (["--host", "web"], ["web", "web"]):
        run("export", "both.db", *options, "-o", "a.csv")
        assert [row["host"] for row in csv_rows("a.csv")] == hosts


@pytest.mark.parametrize("extension", FILE_FORMATS)
def test_a_full_disk_leaves_the_earlier_files(extension, out):
    names = [f"a.{extension}", f"a.frames.{extension}"]
    for name in names:
        with open(name, "w") as file:
            file.write("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = run("export", VERSION_1, "-o", names[0], status=2, preexec_fn=limit)
    assert re.search(r"cannot write a\..*File too large", done.err)
    assert sorted(os.listdir()) == sorted(names)
    assert [open(name).read() for name in names] == ["earlier"] * 2


def test_a_side_file_never_replaces_an_input(out):
    with open("a.frames.csv", "w") as file:
        file.write(entry())
    assert "it is also an input" in run("export", "a.frames.csv", "-o", "a.csv", status=2).err
    assert os.listdir() == ["a.frames.csv"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["-o", "a.db", "--stacks", "inline"], "--stacks is for Parquet and CSV"),
        (["-o", "a.csv", "--stacks", "flat"], "'flat' is not one of: apart, inline"),
        (["-o", "-", "--format", "csv", "--stacks", "apart"], "writes a second file"),
        (["-o", "-", "--format", "hdf5"], "an HDF5 file must be a regular file"),
        (["-o", "a.csv", "--sample-every", "4K"], "--sample-every is for nflxprofile"),
        (["-o", "a.csv", "--user", "me"], "are for Trino and Presto"),
        ([TESTDATA / "baselines" / "version-1.json", "-o", "a.csv"], "a baseline has sums"),
        ([TESTDATA / "baselines" / "version-1.json", "-o", "a.nflxprofile"], "needs events"),
    ],
)
def test_what_does_not_apply_is_refused(arguments, cause, out):
    assert cause in run("export", *arguments, stdin=entry(), status=2).err
    assert os.listdir() == []


def test_the_main_program_has_no_slow_library_and_names_the_missing_package(tmp_path):
    linked = subprocess.run(["ldd", BINARY], capture_output=True, text=True, check=True).stdout
    assert "libdw" in linked and not re.search("curl|hdf5", linked)
    alone = shutil.copy(BINARY, tmp_path)
    for output, package in (tmp_path / "a.h5", "libhdf5-dev"), ("trino://h/c/s", "libcurl4"):
        done = subprocess.run([alone, "export", VERSION_1, "-o", output], capture_output=True)
        assert done.returncode == 2 and package in done.stderr.decode()
