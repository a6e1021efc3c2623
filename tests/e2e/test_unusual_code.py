"""Stacks through code that has no unwind tables, or no file, or whose file does not last."""

import os
import shutil
import subprocess

import pytest

from harness import fold, ledger_of, run, sum_by_function
from recorder import DB, EACH_BACKEND, attached, finish, only_with
from stacks import (DWARF, assert_last_words_are_whole, is_whole, move_under, only_stack, only_x86,
                    read_stacks, recorded, shell)

pytestmark = only_x86

WRITE = ["syscalls:sys_enter_write"]
SAVING = "save_often;save;write"
GENERATED = f"save_through;generated;{SAVING}"
# What each asks to read.
PLUGINS = {"first_plugin": 1, "other_plugin": 100}


@pytest.fixture
def unusual(build):
    return build("unusual.c", "-O2", "-g", "-fno-omit-frame-pointer")


@pytest.fixture
def without_frame_pointers(build):
    return build("unusual.c")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def assert_saved_through(stacks, ending):
    assert [is_whole(stack, ending) for stack in stacks.folded] == [True], stacks
    assert sum(stacks.folded.values()) == 3 * 4321


def copy_plugins(build, *flags):
    for name, function in zip(["a.so", "b.so"], PLUGINS):
        defined = f"-DPLUGIN_FUNCTION={function}", f"-DPLUGIN_BYTES={PLUGINS[function]}"
        options = "-O2", "-shared", "-fPIC", *defined, *flags
        shutil.copy(build("plugins.c", *options), name)


@pytest.fixture(scope="module", params=["", "-static"])
def on_musl(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("musl") / "shapes"
    shell(f"musl-gcc -O2 -g -D_GNU_SOURCE {request.param} -o {program} $W/shapes.c")
    return program


def assert_has_the_shapes(printed, *source):
    ledger = ledger_of(printed, "read")
    folded = fold("sys_enter_read", "--ignore", "beyond_the_dump", *source)
    del ledger["beyond_the_dump"]
    assert sum_by_function(folded, ledger) == ledger
    assert not [stack for stack in folded if "[truncated]" in stack or "memset" in stack]
    assert all(";main;" in stack or ";in_thread;" in stack for stack in folded)
    assert all(";gets_signalled;" in stack for stack in folded if ";in_handler;" in stack)


@EACH_BACKEND
def test_musl(here, on_musl):
    assert_has_the_shapes(run("record", on_musl).out, DB)


@EACH_BACKEND
def test_musl_after_main_and_a_thread_have_returned(here):
    shell("musl-gcc -O2 -D_GNU_SOURCE -o app $W/last_words.c")
    assert_last_words_are_whole("./app")


def test_musl_in_perf_data(perf, on_musl):
    data, printed = perf.record(["syscalls:sys_enter_read"], [on_musl])
    assert_has_the_shapes(printed, data)
    assert_has_the_shapes(printed, "--plain-unwind", data)


@EACH_BACKEND
@pytest.mark.parametrize("flags", ["", "-fno-asynchronous-unwind-tables"], ids=["cfi", "no-cfi"])
def test_a_label_without_a_size_names_only_its_own_code(here, flags):
    shell(f"gcc -O2 {flags} -fno-toplevel-reorder -shared -fPIC -s -o libwork.so $W/unsized.c")
    stacks = recorded("env", "LD_PRELOAD=./libwork.so", "true", focus="^entry$")
    assert is_whole(only_stack(stacks), "entry;[libwork.so];labelled_write")


@EACH_BACKEND
@pytest.mark.parametrize("way", ["with_perf_map", "in_memfd", "with_jitdump", "after_unloading"])
def test_generated_code_is_named(here, build, unusual, way):
    copy_plugins(build)
    assert_saved_through(recorded(unusual, way), f"{way};{GENERATED}")


def test_a_jitdump_beside_a_perf_data(perf, folder, unusual):
    shutil.copy(unusual, "app")
    data, _ = perf.record(WRITE, ["./app", "with_jitdump"], [*DWARF, "-k", "1"])
    shell(f"HOME=$PWD perf inject --jit -i {data} -o {data}.jit")
    ending = f"with_jitdump;{GENERATED}"
    in_place = read_stacks("writes", "--focus", "^save$", f"{data}.jit")
    assert_saved_through(in_place, ending)
    assert in_place.notes == ""

    root = move_under(folder.parent / "root")
    for each in data, f"{data}.jit":
        stacks = read_stacks("writes", "--focus", "^save$", "--symfs", root, each)
        assert_saved_through(stacks, ending)

    (dump,) = root.rglob("jit-*.dump")
    dump.write_bytes(dump.read_bytes()[:-20])
    assert ".dump: it is damaged or cut at byte 40" in run("writes", "--symfs", root, data).err


def in_container(script):
    return "unshare", "--mount", "--pid", "--fork", "sh", "-ec", script


@EACH_BACKEND
def test_each_container_has_its_own_perf_map(here, unusual, as_root):
    inside = f"exec 3<{unusual}; mount -t tmpfs none /tmp; exec /dev/fd/3 with_perf_map >&-"
    both = 'NAME=first "$@"; NAME=second "$@"'
    stacks = recorded("sh", "-ec", both, "-", *in_container(inside))
    for name in "first", "second":
        assert is_whole(only_stack(stacks, name), f"save_through;{name};{SAVING}")


def test_a_containers_perf_map_under_symfs(perf, folder, unusual, as_root):
    root = folder.parent / "root"
    (root / "tmp").mkdir(parents=True)
    shutil.copy(unusual, root / "app")
    inside = f"exec 3<{root}/app; mount --bind {root}/tmp /tmp; exec /dev/fd/3 with_perf_map"
    data, _ = perf.record(WRITE, in_container(inside))
    stacks = read_stacks("writes", "--focus", "^save$", "--symfs", move_under(root), data)
    assert_saved_through(stacks, f"with_perf_map;{GENERATED}")
    assert "has no perf map under its pid" in stacks.notes


@EACH_BACKEND
def test_a_program_in_a_memfd(here, build, unusual):
    shutil.copy(build("layers.c"), "app")
    stack = only_stack(recorded(unusual, "run_from_memfd"))
    assert is_whole(stack, "main;outer;folded_in;save;write")


def test_a_program_in_a_memfd_under_symfs(perf, folder, build, unusual):
    shutil.copy(build("layers.c"), "app")
    shutil.copy("app", "memfd:app")
    data, _ = perf.record(WRITE, [unusual, "run_from_memfd"])
    shell("ln -s /usr /lib /lib64 .")
    stack = only_stack(read_stacks("writes", "--symfs", folder, data))
    assert is_whole(stack, "main;outer;folded_in;save;write")
    notes = read_stacks("writes", data).notes
    assert "/memfd:app is missing" in notes and "generated code" not in notes


@EACH_BACKEND
@pytest.mark.parametrize("what", ["move_program", "move_libc"])
def test_code_that_was_moved_for_huge_pages(here, without_frame_pointers, what):
    assert_saved_through(recorded(without_frame_pointers, what, "save_often"), SAVING)


@EACH_BACKEND
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_code_that_was_moved_before_the_attachment(here, build, linker):
    program = build("unusual.c", "-O2", f"-fuse-ld={linker}")
    with attached([program, "move_program", "wait_at_gate", "save_often"]) as (process, recorder):
        finish(process)
        finish(recorder)
    assert_saved_through(read_stacks("writes", "--focus", "^save$", DB), SAVING)


def test_moved_code_and_a_made_stack_in_perf_data(perf, without_frame_pointers):
    data, _ = perf.record(WRITE, [without_frame_pointers, "move_program", "on_made_stack"])
    for options in [], ["--plain-unwind"]:
        assert_saved_through(read_stacks("writes", *options, data), SAVING)


@EACH_BACKEND
def test_a_stack_from_makecontext_is_whole(here, without_frame_pointers):
    stacks = recorded(without_frame_pointers, "on_made_stack")
    assert_saved_through(stacks, SAVING)
    assert "cut short" not in stacks.notes


@EACH_BACKEND
def test_a_stack_from_makecontext_is_whole_without_any_symbol(here, build):
    stacks = recorded(build("unusual.c", "-O2", "-static", "-s"), "on_made_stack", focus=".")
    assert set(only_stack(stacks).split(";")) == {"[unusual]"} and stacks.notes == ""


@EACH_BACKEND
def test_a_caller_is_not_guessed(here, without_frame_pointers):
    stacks = recorded(without_frame_pointers, "through_opaque_code", "through_misleading_code")
    outermost = "opaque", "[unusual]"
    assert set(stacks.folded) == {f"[truncated];{name};{SAVING}" for name in outermost}
    assert "code in unusual has no unwind tables" in stacks.notes
    assert "--stack-size" not in stacks.notes


@only_with("perf")
def test_only_the_causes_of_the_selected_stacks_are_given(here, build, without_frame_pointers):
    script = f"{without_frame_pointers} through_opaque_code; {build('shapes.c')} >/dev/null"
    run("record", "--stack-size", "1K", "sh", "-c", script)
    deep, opaque = "(--stack-size 64K)", "has no unwind tables"
    for selector, causes in ("reads", {deep}), ("writes", {opaque}), ("io", {deep, opaque}):
        notes = run(selector, "--focus", "^(save|in_handler)$", DB).err
        assert {cause for cause in (deep, opaque) if cause in notes} == causes
    run("export", "--format", "baseline", "-o", "base.json", DB)
    assert opaque in run("writes", "base.json").err


@pytest.fixture(scope="module")
def calls_c(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "calls_c"
    shell(f"CGO_ENABLED=1 go build -o {program} $W/calls_c.go")
    return program


@EACH_BACKEND
def test_go_callers_of_c(here, calls_c, backend):
    stack = only_stack(recorded(calls_c))
    assert stack.startswith("runtime.goexit") and ";runtime.main;main.main;main.store;" in stack
    scrambled = read_stacks("writes", "--weight", "calls", "--focus", "^scramble$", DB)
    if backend == "perf":
        assert only_stack(scrambled).startswith("[truncated];runtime.asmcgocall")
        assert "are on different stacks" in scrambled.notes
    else:
        assert ";runtime.main;main.main;main.mix;" in only_stack(scrambled)


def may_hold_programs():
    return subprocess.run(["chrt", "-f", "3", "true"], capture_output=True).returncode == 0


@EACH_BACKEND
@pytest.mark.parametrize("way", ["deleting", "rewriting"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_that_does_not_last(here, build, unusual, backend, way, build_id):
    if backend == "perf" and not may_hold_programs():
        pytest.skip("this needs root, or else real-time priority")
    copy_plugins(build, f"-Wl,--build-id={build_id}")
    # A busy machine can let the program slip away. That may cost a name, but must give no other.
    for _ in range(3):
        run("record", unusual, way)
        stacks, requested = (read_stacks("read", "--weight", weight, "--focus", "_plugin$|p.so", DB)
                             for weight in ("calls", "requested"))
        named = sum_by_function(stacks.folded, PLUGINS)
        assert sum_by_function(requested.folded, PLUGINS) == {
            function: calls * PLUGINS[function] for function, calls in named.items()}
        if "p.so" not in stacks.notes:
            break
    assert named == dict.fromkeys(PLUGINS, 20)
    assert all(";main;" in stack for stack in stacks.folded)


@pytest.mark.parametrize("way", ["deleting", "rewriting"])
def test_perf_data_does_not_give_a_later_builds_names_in_silence(perf, folder, build, unusual, way):
    copy_plugins(build)
    data, _ = perf.record(["syscalls:sys_enter_read"], [unusual, way])
    stacks = read_stacks("sys_enter_read", "--weight", "calls", data)
    if way == "deleting":
        assert sum_by_function(stacks.folded, PLUGINS) == {"other_plugin": 1}
        assert "p.so has changed since the recording" in stacks.notes
    else:
        assert "p.so was written during the recording" in stacks.notes
        os.utime("p.so", ns=(os.stat(data).st_mtime_ns,) * 2)
        assert "p.so was written during the recording" in read_stacks("sys_enter_read", data).notes
