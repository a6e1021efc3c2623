"""HDF5 files as pandas reads them, and the Python module."""

import json
import os
import re
import shutil
import subprocess

import pandas
import pytest

import perf_data
import syscollapse
from consumers import ODD_NAMES, VALID_NAMES, read_hdf5_frames
from harness import BINARY, ROOT, TESTDATA, entry, leave, run, sample

HANDLER = """
import json
def trace_unhandled(event, context, fields):
    del fields["common_callchain"]
    print(json.dumps([event, {k: v for k, v in fields.items() if not k.endswith("_val")}]))
"""


@pytest.fixture
def h5(tmp_path):
    return tmp_path / "a.h5"


@pytest.fixture(autouse=True)
def program(monkeypatch):
    monkeypatch.setenv("SYSCOLLAPSE", os.path.abspath(BINARY))


def test_tables_equal_what_perfs_python_handlers_get(perf, h5, tmp_path):
    events = ["sched:sched_switch", "syscalls:sys_enter_write", "kmem:kmalloc"]
    data, _ = perf.record(events, ["sh", "-c", "sleep 0.01; echo a; echo bc"], options=["-g"])
    (tmp_path / "handler.py").write_text(HANDLER)
    try:
        printed = perf.script(data, "-s", tmp_path / "handler.py")
    except subprocess.CalledProcessError:
        pytest.skip("this perf has no Python")
    expected = {}
    for event, fields in map(json.loads, printed.splitlines()):
        # perf gives a negative int without its sign.
        fields.update({"node": -1} if fields.get("node") == 2**32 - 1 else {})
        expected.setdefault(event, []).append(fields)

    run("export", data, "-o", h5)
    with pandas.HDFStore(h5, "r") as store:
        assert set(store) == {f"/{name}" for name in [*expected, "stacks", "frames"]}
        assert store.get_storer("kmem__kmalloc").table.filters.complib == "zlib"
    assert len(expected) == len(events)
    for event, rows in expected.items():
        table = pandas.read_hdf(h5, event).sort_index()
        assert table[list(rows[0])].to_dict("records") == rows
        seconds = [row["common_s"] + row["common_ns"] / 1e9 for row in rows]
        assert list(table.index) == seconds and (table["stack"] > 0).all()
    assert list(pandas.read_hdf(h5, "syscalls__sys_enter_write", where="count > 2")["count"]) == [3]


def test_where_columns_chunks_and_appending(h5):
    text = "".join(
        entry(count=n, comm=f"t{n % 3}", time=1 + n / 8) + leave(result=n // 2, time=1 + n / 8)
        for n in range(5000)
    )
    run("export", "-o", h5, stdin=text)
    key = "syscalls__sys_enter_read"
    table = pandas.read_hdf(h5, key)
    assert list(table["count"]) == list(range(5000))
    assert list(table.call_bytes) == [n // 2 for n in range(5000)]
    where = "common_comm == 't1' & count < 9 & index > 1.2"
    assert pandas.read_hdf(h5, key, where=where, columns=["count"]).to_dict() == {
        "count": {1.5: 4, 1.875: 7}
    }
    with pandas.HDFStore(h5) as store:
        assert [len(part) for part in store.select(key, chunksize=3000)] == [3000, 2000]
        store.append(key, table.iloc[:7])
        assert list(store[key]["count"].iloc[5000:]) == list(range(7))
        assert store.root._v_attrs.syscollapse_health.startswith("Complete")


def test_strings_are_whole_and_names_are_harmless(h5):
    long = "/" + "long/" * 700
    text = sample("a:b", "path=short index=1 _v_x=2 stack=3 mixed=12 big=0xffffffffffffffff")
    text += sample("a:b", f"path={long} mixed=S extra=4 big=1", ODD_NAMES, comm="nan")
    text += sample("a:b", 'path=cos\\u0041"\udcff.', ())
    text += sample("frames", "") + sample("cpu/event=1/u", "")
    run("export", "-o", h5, stdin=text)
    table = pandas.read_hdf(h5, "a__b")
    assert list(table.path) == ["short", long, 'cos\\u0041"\ufffd.']
    assert list(table.mixed) == ["12", "S", ""] and list(table.extra) == [-1, 4, -1]
    assert list(table.big.iloc[:2]) == [2**64 - 1, 1] and table.common_comm.iloc[1] == "nan"
    assert list(table.iloc[0][["index_", "x_v_x", "stack_"]]) == [1, 2, 3]
    frames = read_hdf5_frames(h5)
    assert list(frames[frames["stack"] == table["stack"].iloc[1]].function) == VALID_NAMES
    assert [len(pandas.read_hdf(h5, key)) for key in ("frames_", "cpu_event_1_u")] == [1, 1]


def test_too_many_columns_are_an_error(h5):
    text = sample("a:b", " ".join(f"f{n}=1" for n in range(300)))
    assert "a__b would have over 256 columns" in run("export", "-o", h5, stdin=text, status=2).err
    assert os.listdir(h5.parent) == []


def test_read_samples_gives_all_that_perf_knows(perf, cpu_samples):
    samples = syscollapse.read_samples(cpu_samples, "-q")
    printed = perf.script(cpu_samples, "-G", "--ns", "-F", "time,ip").split()
    assert isinstance(samples, pandas.DataFrame) and samples.index.is_monotonic_increasing
    assert list(samples.index.asi8) == [int(time[:-1].replace(b".", b"")) for time in printed[::2]]
    assert list(samples.ip) == [int(ip, 16) for ip in printed[1::2]]
    assert samples.period.resample("10ms").sum().sum() == samples.period.sum()
    assert samples.events.loc["cpu-clock", "sample_freq"] == 3000
    assert (samples.facts["host"], samples.facts["kernel"]) == os.uname()[1:3]

    # A sample between a function's last pop and its return can have a truncated stack.
    roots = samples.frames.function.groupby(level=0).last()
    is_whole = samples["stack"].isin(roots.index[roots == "_start"])
    own = samples[(samples.source_file == "stl_tree.h").fillna(False) & is_whole]
    chain = own.frames.loc[own["stack"].iloc[0]]
    assert chain.function[0] == own.function.iloc[0] and "in_a_tree" in set(chain.function)
    assert own.stacks[own["stack"].iloc[0]] == ";".join(chain.function[::-1])


def test_fields_become_exact_columns(tmp_path):
    text = entry(count=5) + leave(result=-11, time=812.2) + sample("a:b", "at=0xfffffffffffffffe")
    (tmp_path / "read").write_text(text)
    samples = syscollapse.read_samples(tmp_path / "read").set_index("event")
    assert samples.field_at["a:b"] == 2**64 - 2 and samples.field_at.isna().sum() == 2
    call = samples.loc["syscalls:sys_enter_read"]
    assert (call.field_count, call.result, call.duration) == (5, -11, 100_000_000)
    assert len(syscollapse.read_samples(tmp_path / "read", "-q", "splice")) == 0


def test_branch_stacks_come_too(tmp_path):
    branches = perf_data.words(1, 0xFFFFFFFF81000000, 0x20, 2)
    records = perf_data.attr(fields=perf_data.BRANCH_STACK), perf_data.sample(1, 1, rest=branches)
    (tmp_path / "data").write_bytes(perf_data.recording(*records))
    samples = syscollapse.read_samples(tmp_path / "data", "-q")
    branch = samples.branches.loc[samples.branch_stack.iloc[0], 0]
    assert (branch.from_ip, branch.to_ip, branch.is_predicted) == (0xFFFFFFFF81000000, 0x20, True)


def test_failures_and_health_reach_python(tmp_path, monkeypatch):
    with pytest.warns(syscollapse.RecordingWarning) as caught:
        syscollapse.read_samples(TESTDATA / "unwind" / "file.data")
    assert any("bare is missing" in str(warning.message) for warning in caught)
    with pytest.raises(syscollapse.ReadError, match="^/.*missing: No such file"):
        syscollapse.read_samples(tmp_path / "missing")
    monkeypatch.setenv("SYSCOLLAPSE", str(tmp_path / "nothing"))
    with pytest.raises(syscollapse.ReadError, match="cannot run .*nothing"):
        syscollapse.read_samples(tmp_path)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TESTDATA / "recordings" / "version-1.db", "syscollapse.db")
    run("export", "syscollapse.db", "-o", "app.h5")
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.S
    ):
        exec(example, {})
        assert "_start" in capsys.readouterr().out
