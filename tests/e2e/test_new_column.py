"""A build with three more columns, each a member, its value and a row, has them in every table."""

import os
import shutil
import subprocess

import pandas
import pytest

import syscollapse
from consumers import duckdb, read_csv
from harness import ROOT, TESTDATA, entry, leave, query, run

pytestmark = pytest.mark.trino

# The file, the text before which to add, and the addition.
ADDITIONS = [
    (
        "model/operation.h",
        "    bool has_exit;",
        "struct optional doubled; string_id caller; bool is_large;",
    ),
    (
        "process/pairing.c",
        "        .has_exit = call->has_exit,",
        """.doubled = known_if(call->has_result, 2 * call->result),
           .caller = call->origin.comm, .is_large = call->result > 100,""",
    ),
    (
        "model/columns.c",
        "};\n/* clang-format on */",
        """{"doubled", 99, IN_ALL, MEMBER(doubled), NULL},
           {"caller", 99, IN_ALL, MEMBER(caller), NULL},
           {"is_large", 99, IN_ALL, MEMBER(is_large), NULL},""",
    ),
]
COLUMNS = ["doubled", "caller", "is_large"]
SELECT = f"select {', '.join(COLUMNS)} from"
TEXT = entry(count=900) + leave(result=500) + entry(comm="oven") + leave(result=7, comm="oven")
EXPECTED = [(1000, "kiln", True), (14, "oven", False)]


@pytest.fixture(scope="module")
def wider(checkers, tmp_path_factory):
    """The path of that build."""
    copy = tmp_path_factory.mktemp("wider")
    for folder in "src", "scripts":
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "Makefile", copy)
    for name, mark, addition in ADDITIONS:
        before, after = (copy / "src" / name).read_text().split(mark)
        (copy / "src" / name).write_text(f"{before}{addition}\n{mark}{after}")
    (copy / "tests").mkdir()
    command = ["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0"]
    subprocess.run(command, cwd=copy, env={"PATH": os.environ["PATH"]}, check=True)
    return copy / "build" / "syscollapse"


@pytest.fixture
def export(wider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYSCOLLAPSE", str(wider))
    (tmp_path / "text").write_text(TEXT)

    def export_to(target, source="text"):
        command = [wider, "export", "-q", "reads", source, "-o", target]
        return subprocess.check_output(command, text=True).strip() or target

    return export_to


def rows(table, prefix=""):
    return list(table[[prefix + name for name in COLUMNS]].itertuples(index=False, name=None))


@pytest.mark.parametrize("is_stored_first", [False, True])
def test_they_reach_every_table(export, checkers, engine, is_stored_first):
    source = export("first.db") if is_stored_first else "text"
    assert query(export("a.db", source), f"{SELECT} calls") == EXPECTED
    assert rows(read_csv(export("a.csv", source))) == EXPECTED
    parquet = duckdb(checkers, f"{SELECT} '{export('a.parquet', source)}'")
    assert list(map(tuple, parquet)) == EXPECTED
    hdf5 = pandas.read_hdf(export("a.h5", source), "syscalls__sys_enter_read")
    assert rows(hdf5, "call_") == EXPECTED
    assert engine.query(f"{SELECT} {export(engine.url(), source)} order by 1 desc") == EXPECTED
    samples = syscollapse.read_samples(source, "-q", "reads")
    assert rows(samples) == EXPECTED
    assert list(map(str, samples[COLUMNS].dtypes)) == ["Int64", "object", "boolean"]


def test_an_older_recording_reads_as_before_with_them_unknown(export):
    old = TESTDATA / "recordings" / "version-1.db"
    run("export", "reads", old, "-o", "before.csv")
    before, after = read_csv("before.csv"), read_csv(export("after.csv", old))
    pandas.testing.assert_frame_equal(after.drop(columns=COLUMNS), before)
    assert list(after)[-3:] == COLUMNS
    assert query(export("a.db", old), f"{SELECT} calls group by 1, 2, 3") == [(None, None, False)]


def test_this_build_refuses_the_newer_recording(export):
    assert "has format version 99" in run(export("a.db"), status=2).err
