"""Names, inlined frames and unwind tables, in each form that toolchains and distributions ship."""

import os
import pathlib
import re
import shutil
import socket
import subprocess
import urllib.request

import pytest

from harness import run, wait_until
from recorder import EACH_BACKEND, started
from stacks import DWARF, WORKLOADS, is_whole, move_under, only_stack, read_stacks, recorded, shell

CC = "gcc -O2 $W/layers.c"
FULL = "main;outer;folded_in;save;write"
WITHOUT_INLINED = "main;outer;save;write"
SPLIT_OFF = """
objcopy --only-keep-debug app app.debug && strip app && objcopy --add-gnu-debuglink=app.debug app
"""
MINI = f"""
{CC} -o app
objcopy --only-keep-debug app mini && objcopy -S -K main -K outer -K save mini && xz mini
strip app && objcopy --add-section .gnu_debugdata=mini.xz app && rm mini.xz
"""


def dwz(options="-M ../shared/common", then=""):
    return f"""
    {CC} -g -o app && {CC} -g -O1 -o twin && mkdir .debug shared
    objcopy --only-keep-debug app .debug/app.debug && objcopy --only-keep-debug twin .debug/twin
    dwz -m shared/common {options} .debug/app.debug .debug/twin
    {then}
    strip app && objcopy --add-gnu-debuglink=.debug/app.debug app
    """


def split(compiler, then=""):
    return f"""
    {compiler} -O2 -gsplit-dwarf -c $W/layers.c -DSECOND_UNIT -o second.o
    {compiler} -O2 -gsplit-dwarf -c $W/layers.c -o first.o && gcc -o app second.o first.o
    {then}
    """


PACKED = "llvm-dwp second.dwo first.dwo -o app.dwp; rm *.dwo"
FORMS = {
    "zlib": (f"{CC} -g -gz=zlib -o app", FULL),
    "zdebug": (f"{CC} -g -o app && objcopy --compress-debug-sections=zlib-gnu app", FULL),
    "zstd": (f"{CC} -g -Wl,--compress-debug-sections=zstd -o app", FULL),
    "mini": (MINI, WITHOUT_INLINED),
    "dwz": (dwz(), FULL),
    "dwz-absolute": (dwz("-M $PWD/shared/common"), FULL),
    "dwz-dwarf-5": (dwz("-5 -M ../shared/common"), FULL),
    "dwz-zstd": (dwz(then="objcopy --compress-debug-sections=zstd shared/common"), FULL),
    "dwo": (split("gcc -g"), FULL),
    "dwp-4": (split("gcc -gdwarf-4", "dwp -e app; rm *.dwo"), FULL),
    "dwp-5": (split("clang -gdwarf-5", PACKED), FULL),
    "no-sections": (f"{CC} -rdynamic -o app && llvm-objcopy --strip-sections app", WITHOUT_INLINED),
    "debug-frame": (f"{CC} -g -fno-asynchronous-unwind-tables -o app", FULL),
    "debug-frame-apart": (f"{CC} -g -gz -fno-asynchronous-unwind-tables -o app {SPLIT_OFF}", FULL),
}


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """A folder with a program of each form in a folder of its own, and a script that runs all."""
    top = tmp_path_factory.mktemp("forms")
    for name, (script, _) in FORMS.items():
        shell(f"mkdir {top}/{name} && cd {top}/{name}\n{script}\nln -s app {name[-15:]}")
    return top, ["sh", "-ec", "; ".join(f"{top}/{name}/{name[-15:]}" for name in FORMS)]


def assert_each_form_is_read(stacks):
    assert stacks.notes == ""
    for name, (script, ending) in FORMS.items():
        own = [stack for stack in stacks.folded if stack.startswith(f"{name[-15:]};")]
        endings = [ending]
        if "SECOND_UNIT" in script:
            endings.append("second_main;second_outer;second_folded_in;second_save;write")
        assert [sum(is_whole(stack, each) for stack in own) for each in endings] == [1] * len(own)
        assert len(own) == len(endings), name


@EACH_BACKEND
def test_each_form_is_read(here, forms):
    recorded(*forms[1])
    assert_each_form_is_read(read_stacks("writes", "--by", "comm,stack", "syscollapse.db"))


def test_each_form_is_read_under_symfs(perf, forms, tmp_path, monkeypatch):
    data, _ = perf.record(["syscalls:sys_enter_write"], forms[1])
    monkeypatch.chdir(forms[0])
    root = move_under(tmp_path)
    try:
        for options in [], ["--plain-unwind"]:
            assert_each_form_is_read(
                read_stacks("writes", "--by", "comm,stack", "--symfs", root, *options, data))
        lines = read_stacks("writes", "--by", "comm,stack", "--lines", "--symfs", root, data)
    finally:
        shell(f"mv {root}{forms[0]}/* .")
    inlined = [stack for stack in lines.folded if ";folded_in " in stack]
    assert len(inlined) == sum(ending == FULL for _, ending in FORMS.values())
    source = ["", *(WORKLOADS / "layers.c").read_text().splitlines()]
    outer, inner = (source.index(f"    NAME({callee})(fd);") for callee in ("folded_in", "save"))
    calls = f";outer (layers.c:{outer});folded_in (layers.c:{inner});"
    assert [stack for stack in inlined if calls not in stack] == []


def damage(file, section):
    return f"""
    at=$(readelf -SW {file} | sed -n 's/.* {section} *[A-Z]* *[0-9a-f]* \\([0-9a-f]*\\) .*/\\1/p')
    head -c 32 /dev/zero | dd of={file} bs=1 seek=$((0x$at + 30)) conv=notrunc status=none
    """


OTHER_BUILD = "gcc -O1 -g $W/layers.c"
UNREADABLE = {
    "zlib": (FORMS["zlib"][0] + damage("app", ".debug_info"), ".debug_info is damaged"),
    "mini": (MINI + damage("app", ".gnu_debugdata"), "MiniDebugInfo .* cannot be read"),
    "dwz-missing": (dwz(then="rm shared/common"), "shared/common: it is missing"),
    "dwz-fifo": (dwz("-M $PWD/fifo", "mkfifo fifo"), "fifo: it is missing"),
    "dwz-other": (dwz(then="cp twin shared/common"), "common is of another build"),
    "dwo-missing": (split("gcc -g", "rm first.dwo"), "first.dwo: it is missing, and there is no"),
    "dwo-other": (split("gcc -g", "cp second.dwo first.dwo"), "first.dwo: it is of another build"),
    "dwp-other": (split("gcc -gdwarf-4", "dwp second.dwo -o app.dwp; rm *.dwo"), "not in the .dwp"),
    "debug-file": (f"{CC} -g -o app {SPLIT_OFF} {OTHER_BUILD} -o app.debug", "of another build"),
}


def test_what_cannot_be_read_gets_a_note(perf, tmp_path):
    for name, (script, _) in UNREADABLE.items():
        shell(f"mkdir {tmp_path}/{name} && cd {tmp_path}/{name}\n{script}\nln -s app {name}")
    script = "; ".join(f"{tmp_path}/{name}/{name}" for name in UNREADABLE)
    data, _ = perf.record(["syscalls:sys_enter_write"], ["sh", "-ec", script])
    for name, (_, note) in UNREADABLE.items():
        others = [tmp_path / other for other in UNREADABLE if other != name]
        for folder in others:
            folder.rename(f"{folder}.away")
        stacks = read_stacks("writes", "--comm", f"^{name}$", data)
        for folder in others:
            os.rename(f"{folder}.away", folder)
        assert re.search(note, stacks.notes), name
        assert not any(";folded_in;" in stack or "[truncated]" in stack for stack in stacks.folded)
        assert "more debug data" not in stacks.notes
    run("export", "-o", tmp_path / "all.db", data)
    for source in data, tmp_path / "all.db":
        *named, last = read_stacks("writes", "--weight", "calls", source).notes.splitlines()
        assert len(named) == 5 and "more debug data than that could not be used" in last


@EACH_BACKEND
def test_a_recording_keeps_the_note(here):
    shell(UNREADABLE["dwz-missing"][0])
    stacks = recorded("./app")
    assert "shared/common: it is missing" in stacks.notes
    assert is_whole(only_stack(stacks), WITHOUT_INLINED)


def build_id(file):
    return re.search(r"Build ID: (\w+)", subprocess.getoutput(f"readelf -n {file}"))[1]


@EACH_BACKEND
def test_debug_files_inside_a_container(here, as_root):
    shell(dwz("-M /usr/lib/debug/.dwz/common"))
    identity = build_id("app")
    script = f"""
    mount -t tmpfs none /usr/lib/debug && cd /usr/lib/debug
    mkdir -p .dwz .build-id/{identity[:2]}
    mv {here}/shared/common .dwz && mv {here}/.debug/app.debug .
    ln -s /usr/lib/debug/app.debug .build-id/{identity[:2]}/{identity[2:]}.debug
    {here}/app
    """
    stacks = recorded("unshare", "--mount", "--pid", "--fork", "sh", "-ec", script)
    assert is_whole(only_stack(stacks), FULL)


def test_absolute_links_under_symfs_stay_in_it(perf, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    shell(f"{CC} -g -o app {SPLIT_OFF} mkdir -p ../root/store && mv app.debug ../root/store")
    data, _ = perf.record(["syscalls:sys_enter_write"], ["./app"])
    os.symlink("/store/app.debug", "app.debug")
    stacks = read_stacks("writes", "--symfs", move_under(tmp_path / "root"), data)
    assert is_whole(only_stack(stacks), FULL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def serves(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status == 200
    except OSError:
        return False


def test_debuginfod(perf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell(dwz("-M /nowhere/common"))
    shell("mkdir served && cp app served && mv .debug/app.debug shared/common served")
    data, _ = perf.record(["syscalls:sys_enter_write"], ["./app"], [*DWARF, "--buildid-mmap"])
    assert "main" not in only_stack(read_stacks("writes", data)).split(";")

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = "debuginfod", "-d", ":memory:", "-p", port, "-F", "served"
    wanted = [f"{build_id('app')}/debuginfo", f"{build_id('app')}/executable",
              f"{build_id('served/common')}/debuginfo"]
    with started(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_until(lambda: all(serves(f"{url}/buildid/{each}") for each in wanted))
        os.unlink("app")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DEBUGINFOD_URLS", url)
        stacks = read_stacks("writes", data)
        assert is_whole(only_stack(stacks), FULL) and stacks.notes == ""

    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert read_stacks("writes", data) == stacks

    shutil.rmtree(pathlib.Path(os.environ["DEBUGINFOD_CACHE_PATH"]))
    monkeypatch.setenv("DEBUGINFOD_URLS", url)
    assert "the servers of DEBUGINFOD_URLS failed" in read_stacks("writes", data).notes
