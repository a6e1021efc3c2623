"""Python's frames, against what the interpreter says of its own stack and its own headers."""

import pathlib
import shutil
import struct
import subprocess

import pytest

from harness import ROOT, fold, query, report_of, run
from recorder import DB, PYTHON, attached, finish, only_with, python
from runtimes import BOTH_RECORDERS, PYTHONS, WORKLOADS, assert_same_stacks, notes_of

OWN_STACK = WORKLOADS / "own_stack.py"
EVALUATOR = "_PyEval_EvalFrameDefault"


@pytest.fixture(params=PYTHONS)
def each_python(request):
    if request.param == "newest":
        return request.getfixturevalue("checkers") / "newest-python" / "bin" / "python"
    return pathlib.Path(request.param)


def ask(interpreter, expression):
    script = f"import sys, sysconfig; print({expression})"
    return subprocess.check_output([interpreter, "-c", script], text=True).strip()


def record_own_stack(*command):
    assert_same_stacks(run("record", "--", *command, OWN_STACK).out, "mark", 600)


@BOTH_RECORDERS
def test_the_recorded_stacks_are_the_scripts_own(here, each_python):
    record_own_stack(each_python)
    # Under a throw() through `yield from`, 3.9's own chain of frames ends at the generator.
    whole = ["--ignore", "^_gen_throw$"] if ask(each_python, "sys.version_info[1]") == "9" else []
    assert "Python" not in notes_of(*whole)
    folded = fold("pwrite64", *whole, DB)
    assert not [stack for stack in folded if EVALUATOR in stack]
    # Native frames stay where they are among Python's.
    [sorting] = [stack.split(";") for stack in folded if "qsort" in stack]
    places = [next(i for i, name in enumerate(sorting) if name.startswith(wanted))
              for wanted in ("Py_RunMain", "from_c", "ffi_call", "qsort", "mark")]
    assert places == sorted(places)


def members_of(minor, is_free_threaded):
    """Each member of struct python_layout, and how the headers give it."""
    frame = "PyFrameObject" if minor < 11 else "_PyInterpreterFrame"
    has_cframe = minor in (11, 12)

    def at(kind, member, is_there=True):
        return f"offsetof({kind}, {member})" if is_there else "0"

    return {
        "thread_key": at("_PyRuntimeState", "gilstate.autoTSSkey" if minor < 12 else "autoTSSkey"),
        "thread.id": at("PyThreadState", "thread_id"),
        "thread.frame": at("PyThreadState",
                           "frame" if minor < 11 else "cframe" if has_cframe else "current_frame"),
        "cframe.frame": at("_PyCFrame", "current_frame", has_cframe),
        "cframe.previous": at("_PyCFrame", "previous", has_cframe),
        "frame.previous": at(frame, "f_back" if minor < 11 else "previous"),
        "frame.code": at(frame, "f_code" if minor < 13 else "f_executable"),
        "frame.instruction": at(
            frame, "f_lasti" if minor < 11 else "prev_instr" if minor < 13 else "instr_ptr"),
        "frame.owner": at(frame, "owner", minor >= 11),
        "frame.copy_index": at(frame, "tlbc_index", minor >= 14 and is_free_threaded),
        "frame.size": at(frame, "f_lasti") + " + 4" if minor < 11 else at(frame, "owner") + " + 1",
        "code.first_line": at("PyCodeObject", "co_firstlineno"),
        "code.texts[CODE_NAME]": at("PyCodeObject", "co_name" if minor < 11 else "co_qualname"),
        "code.texts[CODE_FILE]": at("PyCodeObject", "co_filename"),
        "code.texts[CODE_LINES]": at("PyCodeObject", "co_lnotab" if minor < 10 else "co_linetable"),
        "code.version": at("PyCodeObject", "co_version", minor >= 12),
        "code.first_traceable": at("PyCodeObject", "_co_firsttraceable", minor >= 11),
        "code.copies": at("PyCodeObject", "co_tlbc", minor >= 14 and is_free_threaded),
        "code.size": at("PyCodeObject", "co_zombieframe" if minor < 11 else "co_code_adaptive"),
        "object.type": at("PyObject", "ob_type"),
        "object.length": f"{at('PyASCIIObject', 'length')} & {at('PyVarObject', 'ob_size')}",
        "object.state": f"{at('PyASCIIObject', 'state')} & {at('PyBytesObject', 'ob_sval')}",
        "object.width_bit": "__builtin_ctz(*(unsigned *)&(PyASCIIObject){.state.kind = 1}.state)",
        "object.ascii_data": "sizeof(PyASCIIObject)",
        "object.wide_data": "sizeof(PyCompactUnicodeObject)",
    }


def test_the_offsets_are_those_of_the_headers(tmp_path, each_python):
    minor = int(ask(each_python, "sys.version_info[1]"))
    is_free_threaded = "t" in ask(each_python, "sys.abiflags")
    members = members_of(minor, is_free_threaded)
    frames = ("frameobject.h" if minor < 11 else "pycore_frame.h" if minor < 14
              else "pycore_interpframe_structs.h")
    headers = "Python.h", "pycore_runtime.h", frames, "runtime/python/layout.c"
    source = "".join(f'#include "{name}"\n' for name in headers) + "int main(void) {\n"
    for member, expected in members.items():
        ours = f"python_layout_of({minor}, {int(is_free_threaded)})->{member}"
        source += f'printf("{member} %d %d\\n", {ours}, (int)({expected}));\n'
    folder = ask(each_python, "sysconfig.get_path('include')")
    flags = ["-DPy_BUILD_CORE", f"-I{folder}", f"-I{folder}/internal", f"-I{ROOT}/src"]
    subprocess.run(["cc", *flags, "-o", tmp_path / "check", "-xc", "-"], input=source + "}",
                   text=True, check=True)
    rows = [line.split() for line in subprocess.getoutput(str(tmp_path / "check")).splitlines()]
    assert {name: ours for name, ours, _ in rows} == {name: real for name, _, real in rows}
    assert len(rows) == len(members)


@BOTH_RECORDERS
def test_in_a_program_that_embeds_libpython(here):
    source = "int Py_BytesMain(); int main(int n, char **v) {return Py_BytesMain(n, v);}"
    library = "-lpython" + ask(PYTHON, "sysconfig.get_python_version()")
    subprocess.run(["cc", "-o", "host", "-xc", "-", library], input=source, text=True, check=True)
    record_own_stack("env", "PYTHONHOME=/usr", "./host")


@BOTH_RECORDERS
def test_in_a_container(here, as_root):
    script = f'mount -t tmpfs none /mnt && cp {PYTHON} /mnt/app && PYTHONHOME=/usr /mnt/app "$0"'
    record_own_stack("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)


@BOTH_RECORDERS
def test_after_attaching(here):
    with attached([PYTHON, OWN_STACK, "wait"]) as (program, recorder):
        printed = finish(program)[0]
        finish(recorder)
    assert_same_stacks(printed, "mark", 600)


@BOTH_RECORDERS
def test_in_a_virtual_environment_the_site_is_above_its_packages(here):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", "--copies", "env"], check=True)
    [packages] = here.glob("env/lib/*/site-packages")
    (packages / "store.py").write_text("import pathlib\ndef put(text):\n"
                                       "    pathlib.Path('out').write_text(text)\n")
    (here / "job.py").write_text("import store\nclass Orders:\n    def save(self):\n"
                                 "        store.put('x')\nOrders().save()\n")
    run("record", "env/bin/python", "job.py")
    assert [site["site"] for site in report_of("writes", "--file", "*/out", DB)["sites"]] == [
        "Orders.save (job.py:4), through put"]


@only_with("bpf")
def test_processes_in_quick_succession_have_all_their_frames(here):
    run("record", "sh", "-c", f"for n in $(seq 10); do {PYTHON} -S -c 'import json' & done; wait")
    assert query(DB, "select count(distinct pid) from calls join frames using (stack) "
                     "where function = '<module json/__init__.py>'") == [(10,)]
    assert "Python" not in notes_of()


@BOTH_RECORDERS
def test_an_unknown_version_keeps_its_native_frames(here):
    version = int(ask(PYTHON, "sys.hexversion"))
    code = pathlib.Path(shutil.copy(PYTHON, "future")).read_bytes()
    later = code.replace(struct.pack("Q", version), struct.pack("Q", version | 0x400000))
    (here / "future").write_bytes(later)
    run("record", "env", "PYTHONHOME=/usr", "./future", "-Sc", "print(flush=True)")
    assert EVALUATOR in "".join(fold("writes", DB))
    assert f"the frames of Python 3.{(version >> 16 & 0xff) + 64} cannot be read" in notes_of()


@only_with("perf")
def test_the_perf_recorder_says_which_can(here):
    summary = run("record", *python("os.write(1, b'x')")).err
    assert "perf cannot read the heap" in summary and "--backend bpf or ptrace" in notes_of()


JOB = """
import json, logging, pathlib, sys, tempfile
def save_rows(count):
    with open("rows", "wb", buffering=0) as rows:
        for _ in range(count):
            rows.write(json.dumps({"a": 1}).encode())
save_rows(int(sys.argv[1]))
"""


def record_job(name, count, *options):
    pathlib.Path("job.py").write_text(JOB)
    run("record", *options, "-o", f"{name}.db", "--", PYTHON, "-B", "job.py", count)
    run("export", f"{name}.db", "-o", f"{name}.json")
    return pathlib.Path(f"{name}.json").read_text()


@BOTH_RECORDERS
def test_identical_runs_give_identical_baselines(here):
    for name in "rows", "job.py", "a.db", "a.json":
        (here / name).touch()
    first, *others = (record_job("a", 300) for _ in range(4))
    assert ";save_rows (job.py)_[m];" in first
    assert others == [first] * 3


@pytest.mark.parametrize("order", [1, -1])
@only_with("bpf")
def test_a_baseline_without_frames_is_compared_by_native_ones(here, all_backends, order):
    record_job("native", 300, "--backend", "perf", "--stack-size", "64K")
    record_job("same", 300)
    record_job("more", 900)
    result = run("diff", "writes", "--per-site", *["native.json", "same.db"][::order]).out
    assert "native.json has no frames of Python" in result
    assert "Grew" not in result and "Moved" not in result
    assert ", +600 (" in run("diff", "native.json", "more.db", status=1).out.split("Grew")[1]
    run("diff", "--focus", "save_rows", "native.json", "same.db", status=3)


MODELS = """import os
def save(name, first, second):
    fd = os.open(name, os.O_WRONLY | os.O_CREAT)
    for _ in range(first):
        os.write(fd, b"x")
    for _ in range(second):
        os.write(fd, b"x")
"""


def record_shop(folder, orders, users, edit=""):
    """Two files of one name, with one function at the same lines."""
    for package in "orders", "users":
        (folder / package).mkdir(parents=True)
        (folder / package / "models.py").write_text(edit + MODELS)
    (folder / "shop.py").write_text(f"""import orders.models, users.models
orders.models.save("rows", *{orders})
users.models.save("rows", *{users})
""")
    run("record", "-o", "shop.db", "--", PYTHON, "-SB", "shop.py", cwd=folder)
    run("export", "shop.db", "-o", "shop.json", cwd=folder)


@pytest.mark.parametrize("base", ["shop.db", "shop.json"])
@only_with("bpf")
def test_functions_of_one_name_are_told_apart_by_their_files(here, base):
    record_shop(here / "old", orders=(2000, 0), users=(900, 0))
    record_shop(here / "new", orders=(1700, 0), users=(900, 300), edit="\n")
    sites = {site["site"] for site in report_of("writes", f"old/{base}")["sites"]}
    line = ":5" if base == "shop.db" else ""
    assert sites == {f"save (orders/models.py{line})", f"save (users/models.py{line})"}

    run("diff", "writes", f"old/{base}", "new/shop.db")
    text = run("diff", "writes", "--per-site", f"old/{base}", "new/shop.db", status=1).out
    assert "Grew\n1. save (users/models.py:8)\n" in text
    assert "Shrank\n1. save (orders/models.py" in text


@only_with("bpf")
def test_a_script_of_another_name_has_the_same_functions(here):
    for name in "before", "after":
        (here / f"{name}.py").write_text(MODELS + 'save("rows", 500, 0)')
        run("record", "-o", f"{name}.db", "--", PYTHON, "-S", f"{name}.py")
    assert "save" not in run("diff", "writes", "--per-site", "before.db", "after.db").out


@only_with("bpf")
def test_a_stack_of_only_the_standard_library_has_its_site_there(here):
    run("record", "--", *python("""
import pathlib, threading
threading.Thread(target=pathlib.Path("rows").write_text, args=["x"]).start()"""))
    [site] = report_of("writes", "--file", "rows", DB)["sites"]
    assert site["function"] in ("Path.write_text", "PathBase.write_text")  # The second is 3.13's.
