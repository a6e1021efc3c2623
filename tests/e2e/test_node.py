"""Node's frames, which come from its perf map."""

import collections
import os
import re

import pytest

from harness import fold, query, report_of, run
from recorder import DB, EACH_BACKEND, need_names, only_with
from stacks import read_stacks, shell

FLAGS = "--perf-basic-prof", "--interpreted-frames-native-stack"
# Each function writes as many bytes as its number, opens a file, and is collected soon after.
SHORT_LIVED = """
const fs = require("fs"), fd = fs.openSync("out", "w");
for (let n = 1; n <= 200; n++) {
    const job = `(function job${n}() {
        fs.writeSync(fd, "x".repeat(${n})); fs.closeSync(fs.openSync("/dev/null")); })()`;
    new Function("fs", "fd", job)(fs, fd);
    if (n % 10 == 0) gc();
}
console.log(process.pid);
"""


def record_short_lived(*options):
    done = run("record", *options, "--", "node", "--expose-gc", *FLAGS, "-e", SHORT_LIVED)
    with open(f"/tmp/perf-{int(done.out)}.map") as lines:
        starts = collections.Counter(line.split()[0] for line in lines if "job" in line)
    os.remove(lines.name)
    if max(starts.values()) == 1:
        pytest.skip("this node reuses no address")
    return done.err


@EACH_BACKEND
def test_reused_addresses_have_the_names_of_their_time(here, backend):
    need_names(backend)
    summary = record_short_lived()
    named = query(DB, """
        select bytes, function from calls join frames using (stack)
        where file like '%/out' and family = 'write' and function like '%job%'""")
    assert [(size, name.split()[0].lstrip("JS:~^*")) for size, name in sorted(named)] == [
        (n, f"job{n}") for n in range(1, 201)]
    assert "several names" not in summary


@only_with("bpf", "ptrace")
def test_entries_that_cannot_be_dated_get_a_warning(here):
    assert "has several names" in record_short_lived("--only", "opens")


@only_with("bpf", "ptrace")
def test_without_flags_they_are_named_and_the_thread_pool_is_labelled(here):
    script = "fs.writeFileSync('now', 'x'); fs.promises.writeFile('later', 'x')"
    summary = run("record", "--", "node", "-e", script).err
    assert "node names nearly all with " + " ".join(FLAGS) in summary
    for file, is_pooled in ("now", False), ("later", True):
        [site] = report_of("writes", "--file", f"*/{file}", DB)["sites"]
        assert site["site"].startswith("thread pool: ") == is_pooled
    assert len(fold("writes", "--file", "*/later", DB)) == 1


def test_compiled_frames_have_their_callers_after_perf_inject(perf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = """const fd = fs.openSync("out", "w");
        function save() { fs.writeSync(fd, "x") }
        (function outer() { for (let i = 0; i < 300; i++) save() })()"""
    command = ["node", "--perf-prof", "--always-sparkplug", "-e", script]
    options = ["--call-graph", "dwarf,32768", "-k", "1"]
    data, _ = perf.record(["syscalls:sys_enter_write"], command, options)
    shell(f"HOME=$PWD perf inject --jit -i {data} -o injected")
    for source in data, "injected":
        stacks = read_stacks("writes", "--focus", "^uv_fs_write$", source)
        assert sum(stacks.folded.values()) == 300 and "cut short" not in stacks.notes
        assert all(re.search(r";node::Start;.*outer .*save ", stack) for stack in stacks.folded)
