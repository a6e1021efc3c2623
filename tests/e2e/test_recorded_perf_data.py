"""perf.data of real programs, against their ledgers, plain unw_step, and perf script."""

import collections
import os
import platform
import re
import shutil
import signal
import subprocess
import time

import pytest

from harness import ROOT, fold, ledger_of, parse_folded, run, sum_by_function, to_wrapper

READ = ["syscalls:sys_enter_read"]
DWARF = ["--call-graph", "dwarf,16384"]
ROOTS = ("_start", "__libc_start_main.*", "clone", "clone3", "__clone3", "thread_start")
CHAIN_LIMIT = 127
only_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="holds x86-64 machine code")

BUILDS = {
    "O0": ["-O0", "-g"],
    "O2": ["-O2", "-g"],
    "static": ["-O2", "-g", "-static", "-Wl,--no-eh-frame-hdr"],
    "stripped": ["-O2", "-s"],
    "lld": ["-O2", "-g", "-fuse-ld=lld"],
    "fixed-address": ["-O2", "-g", "-no-pie"],
    "split-dwarf": ["-O2", "-g", "-gsplit-dwarf"],
    "no-cfi": ["-O1", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer"],
}


def addresses(arguments, **options):
    """For each sequence of addresses, leaf first, how many samples have it."""
    folded = fold(*arguments, "--weight", "calls", "--format", "classic", "--no-inline", **options)
    counts = collections.Counter()
    for stack, count in folded.items():
        counts[tuple(part.rsplit(" ", 1)[1] for part in stack.split(";")[:-1])] += count
    return counts


def text_with_positions(perf, data):
    """Newer perfs print addresses in memory, and the positions in the files only as `dsoff`."""
    fields = subprocess.run(["perf", "script", "-h"], capture_output=True)
    if b"dsoff" not in fields.stdout + fields.stderr:
        return perf.script(data, "--no-inline")
    text = perf.script(data, "--no-inline", "-F+ip,+sym,+symoff,+dso,+dsoff")
    return re.sub(rb"(?m)^\t *\w+( .*\+0x(\w+)\))$", lambda m: b"\t%16s%s" % (m[2], m[1]), text)


def assert_equals_plain_unwinding(data, *selector):
    classic = [*selector, "--format", "classic", data]
    assert run(*classic).out == run(*classic, "--plain-unwind").out != ""


def assert_has_perfs_complete_stacks(perf, data, selector):
    """Where perf did not get to the root it is wrong, in the ways that docs/input.md lists."""
    ours = addresses([selector, data])
    theirs = addresses([selector, "--focus", f"^({'|'.join(ROOTS)})$"],
                       stdin=text_with_positions(perf, data))
    assert theirs
    assert {stack: min(ours[stack], count) for stack, count in theirs.items()} == theirs


@pytest.fixture(scope="module", params=BUILDS)
def shapes(request, perf, build):
    data, printed = perf.record(READ, [build("shapes.c", *BUILDS[request.param])])
    return request.param, data, ledger_of(printed, "read")


def test_shapes_equal_plain_unwinding(shapes):
    assert_equals_plain_unwinding(shapes[1], "sys_enter_read")


def test_shapes_equal_perf_script(perf, shapes):
    if shapes[0] != "static":
        assert_has_perfs_complete_stacks(perf, shapes[1], "sys_enter_read")
    ours = fold("sys_enter_read", "--by", "comm,tid", shapes[1])
    assert ours == fold("sys_enter_read", "--by", "comm,tid", stdin=perf.script(shapes[1]))


def test_shapes_match_the_ledger(shapes):
    kind, data, ledger = shapes
    folded = fold("sys_enter_read", "--strict", data)
    truncated = sum(size for stack, size in folded.items() if "[truncated]" in stack)
    assert truncated == ledger["beyond_the_dump"]
    if kind == "stripped":
        return
    if "-g" not in BUILDS[kind]:
        ledger = {name.replace("inlined_helper", "calls_inlined"): n for name, n in ledger.items()}
    assert sum_by_function(folded, ledger) == ledger

    callers = {"in_handler": "gets_signalled", "after_exec": "main", "in_child": "starts_children"}
    for function, caller in callers.items():
        assert sum_by_function(fold("sys_enter_read", "--focus", f"^{function}$", data),
                               [caller]) == {caller: ledger[function]}
    stacks = list(map(to_wrapper, folded))
    (deep,) = (stack.split(";") for stack in stacks if "at_the_bottom" in stack)
    assert (deep.count("recurses"), deep[-1]) == (41, "read")
    assert all(stack.endswith(";in_thread;read") for stack in stacks if "in_thread" in stack)


def test_code_without_cfi_or_frame_pointers_has_the_stacks_that_cfi_gives(perf, build):
    def stacks(tables):
        data, _ = perf.record(READ, [build("shapes.c", "-O1", "-fomit-frame-pointer", tables)])
        return fold("sys_enter_read", data)

    assert stacks("-fno-asynchronous-unwind-tables") == stacks("-fasynchronous-unwind-tables")


@pytest.mark.parametrize(
    "command",
    [
        ["sqlite3", "t.db", "create table t(a); insert into t values (1); select * from t"],
        ["/usr/bin/python3", "-c", "import json, decimal; print(json.dumps(1))"],
    ],
    ids=["sqlite3", "python3"],
)
def test_real_programs(perf, tmp_path, command):
    events = [f"syscalls:sys_enter_{name}" for name in ("read", "write", "pread64", "pwrite64")]
    data, _ = perf.record(events, command, ["--call-graph", "dwarf,65528"], cwd=tmp_path)
    assert_equals_plain_unwinding(data, "io")
    assert_has_perfs_complete_stacks(perf, data, "io")
    assert "[truncated]" not in run(data).out


def test_cxx(perf, build):
    data, _ = perf.record(["syscalls:sys_enter_write"], [build("streams.cpp")])
    assert_equals_plain_unwinding(data, "writes")
    assert_has_perfs_complete_stacks(perf, data, "writes")
    names = ["store::Journal<int>::append", "std::function<void (int)>::operator()", "main"]
    assert sum_by_function(fold("writes", data), names) == dict.fromkeys(names, 40)


@only_x86
@pytest.mark.parametrize("linking", ["", "-s -w"], ids=["whole", "stripped"])
def test_go_functions_without_a_frame_keep_their_callers(perf, tmp_path, linking):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    source, program = ROOT / "tests" / "workloads" / "frameless.go", tmp_path / "frameless"
    subprocess.run(["go", "build", f"-ldflags={linking}", "-o", program, source], check=True)
    data, _ = perf.record(["cpu-clock:u"], [program], [*DWARF, "-F", "5000"])
    assert_equals_plain_unwinding(data)
    # A sample inside runtime.asyncPreempt lacks the caller: docs/stacks.md has that limit.
    stacks = [stack for stack in fold("--no-inline", data) if stack.endswith(";main.leaf")]
    assert stacks
    assert all(";runtime.main;main.main;main.caller;main.leaf" in stack for stack in stacks)


# Newer perfs take a group apart unless its events are of one kind.
@pytest.mark.parametrize("events", ["%s", "{syscalls:sys_enter_read,%s}:S"], ids=["alone", "group"])
def test_sampled_syscalls_are_incomplete(perf, events):
    command = ["dd", "if=/dev/zero", "of=/dev/null", "count=30000"]
    data, _ = perf.record([events % "syscalls:sys_enter_write"], command, ["-F", "1000"])
    assert "only sampled" in run("writes", "--weight", "calls", "--strict", data, status=3).err


def test_syscalls_that_a_group_only_counts_are_incomplete(perf, tmp_path):
    """dd writes once between two reads, so no count is above 1."""
    command = ["dd", "if=/dev/zero", "of=/dev/null", "count=300", "status=none"]
    data, _ = perf.record(["{syscalls:sys_enter_read,syscalls:sys_enter_write}:S"], command)
    run("export", "-o", tmp_path / "all.db", data)
    for source in data, tmp_path / "all.db":
        done = run("writes", "--weight", "calls", "--strict", source, status=3)
        assert "only counted" in done.err
    run("reads", "--weight", "calls", "--strict", data)


def test_a_library_replaced_at_the_same_address(perf, build):
    names = ["first_plugin", "other_plugin"]
    libraries = [build("plugins.c", "-shared", "-fPIC", f"-DPLUGIN_FUNCTION={n}") for n in names]
    data, printed = perf.record(READ, [build("plugins.c"), *libraries, libraries[0]])
    assert len(set(printed.split())) == 1
    assert sum_by_function(fold("reads", data), names) == {"first_plugin": 2, "other_plugin": 1}


@only_x86
def test_jit_code(perf, build):
    data, printed = perf.record(READ, [build("jit.c")])
    try:
        (stack,) = fold("reads", "--jit", "--focus", "called_from_jit", data)
        assert_equals_plain_unwinding(data, "reads")
    finally:
        os.unlink(printed.strip())
    assert stack.startswith("jit;_start;")
    assert to_wrapper(stack).endswith(";main;JS:*step a.js:1_[j];called_from_jit;read")


def test_cpu_samples_through_the_vdso_and_the_kernel(perf, build):
    data, _ = perf.record(["cpu-clock"], [build("spinner.c")], [*DWARF, "-F", "10000"])
    assert_equals_plain_unwinding(data)
    assert run("--lines", "-j2", data) == run("--lines", "-j1", data)
    assert fold("--by", "tid", data) == fold("--by", "tid", stdin=perf.script(data, "-G"))

    in_vdso = perf.script(data, "-G").count(b"([vdso])")
    folded = fold("--focus", "^main$", "--weight", "calls", data)
    below_libc = (n for s, n in folded.items() if ";asks_the_time;clock_gettime;" in s)
    assert sum(below_libc) > 0.8 * in_vdso > 0
    in_kernel = fold("--kernel", "--focus", "sys_getppid", data)
    assert in_kernel
    assert all(";main;asks_the_kernel;getppid;" in stack for stack in in_kernel)


def test_frame_pointer_chains_are_used_as_they_are(perf, build):
    program = build("spinner.c", "-O0", "-fno-omit-frame-pointer")
    data, _ = perf.record(["cpu-clock"], [program], ["-g"])
    # A stray chain in libc can run to the kernel's limit, and only perf.data shows that it was cut.
    chains = collections.Counter(chain[:CHAIN_LIMIT] for chain in addresses([data]).elements())
    assert chains == addresses([], stdin=text_with_positions(perf, data))


@pytest.mark.parametrize("options", [["-z"], ["--buildid-mmap"], ["-o", "-"], ["-z", "-o", "-"]])
def test_forms_of_recording(perf, build, tmp_path, options):
    script = f"{build('shapes.c')} >{tmp_path}/ledger"
    command = ["perf", "record", "-q", "-N", "-m", "64M", "-e", *READ, *DWARF, *options]
    done = subprocess.run([*command, "sh", "-c", script], cwd=tmp_path, capture_output=True)
    folded = fold("reads", "--strict", "-" if done.stdout else "perf.data",
                  stdin=done.stdout, cwd=tmp_path)
    ledger = ledger_of((tmp_path / "ledger").read_text(), "read")
    assert sum_by_function(folded, ledger) == ledger


@pytest.mark.parametrize("options", [[], ["--no-buildid"]])
def test_a_rebuilt_binary_is_not_used(perf, build, options):
    program = build("shapes.c")
    data, _ = perf.record(READ, [program], DWARF + options)
    os.replace(build("shapes.c", "-O0"), program)
    result = run("reads", data)
    assert f"{program} has changed" in result.err
    assert "main" not in result.out.replace("_main", "")


def test_a_killed_recording(perf, tmp_path):
    data = tmp_path / "perf.data"
    command = ["perf", "record", "-q", "-N", "-m", "64", "-e", *READ, *DWARF, "-o", data, "--"]
    recorder = subprocess.Popen(
        [*command, "dd", "if=/dev/zero", "of=/dev/null", "bs=77"], start_new_session=True
    )
    while recorder.poll() is None and not (data.exists() and data.stat().st_size > 2 << 20):
        time.sleep(0.01)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()

    result = run("sys_enter_read", "--fd", 0, "--by", "comm", data)
    assert "never finished" in result.err
    calls, remainder = divmod(parse_folded(result.out)["dd"], 77)
    assert calls > 50
    assert remainder == 0


def test_a_threads_directory_is_explained(perf):
    data, _ = perf.record(READ, ["true"], ["--threads"])
    for path in data, data / "data":
        assert "--threads" in run(path, status=2).err


def test_other_tracepoints_and_their_fields(perf):
    events = ["sched:sched_process_exec", "syscalls:sys_enter_close"]
    data, _ = perf.record(events, ["sh", "-c", "exec 7</dev/null; exec 7<&-; /bin/true"])
    for event in events:
        arguments = ["-e", event, "--by", "comm,fd"]
        assert fold(*arguments, data) == fold(*arguments, stdin=perf.script(data)) != {}
    assert "sh;7" in fold(*arguments, data)


def test_no_perf_is_needed_and_a_terminal_finds_perf_data(perf, terminal, tmp_path):
    shutil.copy(perf.record(READ, ["true"])[0], tmp_path / "perf.data")
    result = run("sys_enter_read", stdin=terminal[1], cwd=tmp_path, env={"PATH": ""})
    assert result.out.startswith("true;")
    assert "reading perf.data" in result.err
