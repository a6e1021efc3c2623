"""The stacks that the kernel walks and remembers: against ptrace's, and a workload's own."""

import os
import shutil
import subprocess

import pytest

from harness import fold, query, run, to_wrapper
from recorder import DB, PYTHON, only_with, python

pytestmark = only_with("bpf")
BUILDS = {
    "optimised": ["-O2", "-g"],
    "frame pointers": ["-O0", "-fno-omit-frame-pointer"],
    "static": ["-O2", "-static"],
    "no tables": ["-O1", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer"],
    "three segments": ["-O2", "-no-pie", "-Wl,-Ttext=0x600000,--section-start=.fini=0x800000"],
}


def assert_same_as_ptrace(*command, selection=()):
    for backend in "bpf", "ptrace":
        shutil.rmtree("work", ignore_errors=True)
        os.mkdir("work")
        run("record", "--backend", backend, "-o", f"../{backend}.db", *command, cwd="work")
    options = ["io", "syncs", "--strict", "--lines", "--weight", "calls", *selection]
    options += ["--by", "comm,syscall,file,stack"]
    stacks = fold(*options, "bpf.db")
    assert stacks == fold(*options, "ptrace.db") != {}
    return stacks


def again_and_again(*words):
    """The first run is unwound from copies, and the later ones by the kernel."""
    return "sh", "-c", 'for _ in 1 2 3; do "$@" >/dev/null; sleep 0.05; done', "sh", *words


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_signals_threads_forks_and_execs(here, build, flags):
    assert_same_as_ptrace(*again_and_again(build("shapes.c", *flags)))


def test_libraries_that_take_each_others_address(here, build):
    names = "first", "second", "third"
    libraries = [build("plugins.c", "-shared", "-fPIC", f"-DPLUGIN_FUNCTION={n}") for n in names]
    command = build("plugins.c"), *libraries * 100
    assert len(set(run("record", *command).out.split())) == 1
    stacks = assert_same_as_ptrace(*command, selection=["--focus", "plugin_entry"])
    assert sorted(stacks.values()) == [100] * 3
    assert {to_wrapper(stack).split(";")[-2].split()[0] for stack in stacks} == set(names)


def test_a_binary_that_is_written_over_gets_its_own_rules(here, build):
    for number, flags in enumerate(BUILDS.values()):
        shutil.copy(build("shapes.c", *flags), f"build{number}")
    script = "for each in 0 1 0; do cp ../build$each app; ./app; sleep 0.3; ./app; sleep 0.3; done"
    assert_same_as_ptrace("sh", "-c", script + " >/dev/null", selection=["--comm", "app"])


REWRITES = """
import _ctypes, ctypes, pathlib
for library in sys.argv[1:] * 100:
    pathlib.Path("plugin.so").write_bytes(pathlib.Path(library).read_bytes())
    os.utime("plugin.so", ns=(0, time.time_ns()))
    plugin = ctypes.CDLL("./plugin.so"); plugin.plugin_entry(); _ctypes.dlclose(plugin._handle)
"""


def test_a_library_that_is_written_over_at_once_lends_no_other_its_names(here, build):
    names = ["first", "second"]
    libraries = [build("plugins.c", "-shared", "-fPIC", f"-DPLUGIN_FUNCTION={n}") for n in names]
    run("record", "--no-throttle", *python(REWRITES), *libraries)
    calls = "calls join stacks using (stack)"
    stacks = query(DB, f"select folded from {calls} where fd < 0 order by id")
    assert len(stacks) == 200 and "second" in stacks[-1][0]
    for (stack,), other in zip(stacks, names[::-1] * 100):
        assert other not in stack.split(";")


def test_code_that_lies_far_apart(here, build):
    flags = "-O2", "-no-pie", "-Wl,-Ttext=0x20000000,--section-start=.fini=0x40000000"
    command = "sh", "-c", 'sleep 0.5 | "$0" 1 3 out', build("writers.c", *flags)
    assert_same_as_ptrace(*command, selection=["--file", "out"])


def test_real_programs(here):
    rows = "create table t(a);" + "insert into t values (zeroblob(9000));" * 100
    assert_same_as_ptrace("sqlite3", "a.db", rows)
    assert_same_as_ptrace(*again_and_again(PYTHON, "-B", "-c", "import json, ssl, sqlite3"))


def test_node_whose_code_is_in_several_segments(here):
    run("record", "node", "-e", "for (let i = 0; i < 99; i++) fs.writeFileSync('out', 'a')")
    stacks = fold("writes", "--file", "out", DB)
    assert sum(size for stack, size in stacks.items() if "node::Start;" in stack) == 99


GOROUTINES = """
package main
import ("os"; "sync")
func save(depth int) { if depth > 0 { save(depth - 1) } else { os.Stdout.Write([]byte("a")) } }
func main() {
    var all sync.WaitGroup
    for i := 0; i < 100; i++ { all.Add(1); go func(depth int) { save(depth); all.Done() }(i * 3) }
    all.Wait()
}
"""


def test_go_which_has_frame_pointers_only(here):
    (here / "app.go").write_text(GOROUTINES)
    subprocess.run(["go", "build", "app.go"], check=True)
    stacks = assert_same_as_ptrace(*again_and_again(here / "app"), selection=["--comm", "app"])
    assert sum(calls for stack, calls in stacks.items() if "main.save" in stack) == 300


def own_path(size):
    """The frames between `wander` and `put`, by which tests/workloads/lookalikes.c wrote."""
    named = {
        1001: ["low_road", "levels_out"],
        1002: ["high_road", "levels_out"],
        1003: ["descend"] * 600 + ["in_handler"],
        1004: ["leaves_pages_untouched"],
    }
    return named.get(size) or [["left", "right"][int(bit)] for bit in reversed(f"{size:b}"[1:])]


@pytest.mark.parametrize("flags", [["-O2"], ["-O2", "-fno-omit-frame-pointer"]], ids=" ".join)
def test_a_remembered_stack_is_never_given_to_a_call_that_had_another(here, build, flags):
    run("record", build("lookalikes.c", "-fno-stack-clash-protection", *flags), 3)
    rows = query(
        DB,
        "select bytes, folded, count(*) from calls join stacks using (stack)"
        " where syscall = 'write' group by 1, 2",
    )
    own = {name for size in [*range(32, 64), *range(1001, 1005)] for name in own_path(size)}
    for size, folded, _ in rows:
        frames = folded.split(";")
        assert [name for name in frames if name in own] == own_path(size)
        assert "[truncated]" not in frames and {"wander", "put"} < set(frames)
    assert sum(count for _, _, count in rows) == 3 * (3 * 2000 + 20 + 1)
