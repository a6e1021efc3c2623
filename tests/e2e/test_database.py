"""Recording databases: made by `export`, read back as inputs, and queried with plain SQL."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from harness import BINARY, ROOT, TESTDATA, entry, fold, leave, query, run, sample
from ledger import assert_files_match, read_ledger

VERSION_1 = TESTDATA / "recordings" / "version-1.db"
UNWIND = TESTDATA / "unwind"
VIEWS = [
    ["--by", "comm,pid,tid,syscall,fd,file,stack", "--lines", "--all", "--addrs"],
    ["reads", "--by", "file", "--weight", "requested"],
    ["io", "syncs", "--weight", "time", "--no-inline", "--no-demangle"],
    ["io", "syncs", "--weight", "errors", "--by", "syscall,fd"],
    ["sys_enter_read", "--format", "classic"],
    ["sys_enter_write", "--fd", "1", "--strict"],
]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "out.db"


def outcome(*arguments):
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True)
    return done.returncode, done.stdout, done.stderr


def assert_same_answers(db, inputs, views=VIEWS, options=()):
    run("export", "-q", *options, *inputs, "-o", db)
    for view in views:
        assert outcome(*view, db) == outcome(*view, *options, *inputs)


def test_every_text_case_gives_the_same_output_and_notes_through_a_database(db):
    cases = sorted((TESTDATA / "cases").glob("*.txt"))
    for case in cases:
        assert_same_answers(db, [case], [VIEWS[0], VIEWS[4]])
    assert_same_answers(db, cases)


def test_perf_data_does_too(db):
    options = ["--symfs", UNWIND]
    assert_same_answers(db, [UNWIND / "file.data"], options=options)
    assert "is missing" in run("export", UNWIND / "file.data", "-o", db).err
    assert "bare is missing" in run(db).err


def test_a_real_recording_of_every_call_does_too(perf, every_call, db):
    by_name = [
        ["-e", name, "--by", "file,stack"] for name in ("cpu-clock", "syscalls:sys_enter_close")
    ]
    assert_same_answers(db, [every_call], VIEWS + by_name)

    samples = perf.script(every_call, "-G", "-F", "event").split()
    assert query(db, "select count(*) from samples") == [(len(samples),)]


def test_inputs_stay_apart_also_in_a_copy(tmp_path, db):
    (tmp_path / "a").write_text(entry(count=100))
    (tmp_path / "b").write_text(leave(result=1) + entry(count=30) + leave(result=4))
    assert_same_answers(db, [tmp_path / "a", tmp_path / "b"])
    assert fold("--by", "syscall", db) == {"read": 105}
    assert_same_answers(tmp_path / "copy.db", [db, db])
    assert query(tmp_path / "copy.db", "select last_sample from inputs") == [(1,), (4,), (5,), (8,)]


def test_selectors_and_filters_choose_the_rows(db):
    text = entry() + leave() + entry("write", fd=1) + entry("write", fd=2)
    text += sample("syscalls:sys_enter_fsync", "fd: 0x00000002") + sample("cycles", "")
    for arguments, expected in [
        ([], ["enter_read", "exit_read", "enter_write", "enter_write", "enter_fsync", "cycles"]),
        (["reads", "syncs"], ["enter_read", "enter_fsync"]),
        (["--fd", "2"], ["enter_write", "enter_fsync"]),
        (["-e", "cycles"], ["cycles"]),
    ]:
        run("export", *arguments, "-o", db, stdin=text)
        events = query(db, "select replace(event, 'syscalls:sys_', '') from samples")
        assert sorted(event for event, in events) == sorted(expected)
    assert "only what the selectors" in run(db).err
    assert (
        "nothing is selected"
        in run("export", "splice", "--strict", "-o", db, stdin=text, status=3).err
    )


def test_names_are_valid_text_in_sql_and_unchanged_in_folded_output(db):
    names = ["it's\"; drop table names; --", "caf\udce9", "\udced\udca0\udc80\udcc0\udcaf", "é€😀"]
    assert_same_answers(db, [TESTDATA / "cases" / "non-utf8.read.txt"], VIEWS[:1])
    run("export", "-o", db, stdin=entry(stack=names))
    assert fold(db) == fold(stdin=entry(stack=names))
    expected = [name.encode(errors="surrogateescape").decode(errors="replace") for name in names]
    assert [name for name, in query(db, "select symbol from frames order by depth")] == expected


def test_version_1_opens_whole():
    assert query(VERSION_1, "pragma user_version") == [(1,)]
    done = run("--strict", "io", "syncs", "--weight", "calls", "--by", "file,stack", VERSION_1)
    assert done.err == ""
    calls = read_ledger(VERSION_1.with_suffix(".ledger").read_text())
    assert_files_match(VERSION_1, calls, "/tmp/syscollapse-fixture/empty")
    assert re.search(r";copies \(every_call.c:\d+\);", run("--lines", VERSION_1).out)


def test_the_views_agree_with_folded_output():
    def sums(statement):
        return {key: total for key, total in query(VERSION_1, statement) if total}

    assert sums(
        "select folded, sum(bytes) from calls join stacks using (stack) group by 1"
    ) == fold("--by", "stack", VERSION_1)
    assert sums("select file, bytes_read from files") == fold("reads", "--by", "file", VERSION_1)
    assert sums("select file, bytes_written from files") == fold(
        "writes", "--by", "file", VERSION_1
    )
    assert sums(
        "select syscall, sum(duration) from calls where family != 'open' group by 1"
    ) == fold("io", "syncs", "--weight", "time", "--by", "syscall", VERSION_1)


def test_the_manual_describes_every_column_and_its_queries_run(db):
    manual = (ROOT / "docs" / "database.md").read_text()
    run("export", VERSION_1, "-o", db)
    for (name,) in query(db, "select name from sqlite_master"):
        columns = [column for column, in query(db, "select name from pragma_table_info(?)", name)]
        words = [re.sub("^(from|to)_(?!ip|place)", "", word) for word in [name, *columns]]
        assert [word for word in words if f"`{word}`" not in manual] == []
    for table in "health", "facts":
        assert [n for n, in query(db, f"select name from {table}") if f"`{n}`" not in manual] == []
    statements = re.findall(r"```sql\n(.*?)```", manual, re.S)
    assert statements and all(query(db, statement) for statement in statements)


def test_it_is_read_from_a_pipe_compressed_and_under_odd_names(tmp_path):
    expected = run(VERSION_1).out
    assert run(stdin=gzip.compress(VERSION_1.read_bytes())).out == expected
    for name in ":memory:", "file:a?mode=ro":
        run("export", VERSION_1, "--format", "db", "-o", name, cwd=tmp_path)
        assert run(name, cwd=tmp_path).out == expected


def test_on_a_terminal_the_recording_comes_before_perf_data(tmp_path, terminal):
    shutil.copy(VERSION_1, tmp_path / "syscollapse.db")
    shutil.copy(UNWIND / "file.data", tmp_path / "perf.data")
    done = run("read", stdin=terminal[1], cwd=tmp_path)
    assert done == (run("read", VERSION_1).out, "syscollapse: note: reading syscollapse.db\n")


@pytest.mark.parametrize(
    "change, cause",
    [
        (
            "pragma user_version = 3",
            "has format version 3, and syscollapse 0.1.0 reads up to version 2",
        ),
        ("pragma application_id = 0", "is not a syscollapse recording"),
        ("drop table sample_rows", "table sample_rows: no such table"),
    ],
)
def test_other_databases_are_refused_by_name(db, change, cause):
    shutil.copy(VERSION_1, db)
    query(db, change)
    message = run(db, status=2).err
    assert f"{db}: " in message and cause in message


@pytest.mark.parametrize("name", ["io_uring:teleport", "close", "", "\x1b[2J"])
def test_calls_of_an_unknown_syscall_are_counted_as_missing(db, tmp_path, name):
    shutil.copy(VERSION_1, db)
    query(db, "update syscalls set name = ? where name = 'write'", name)
    ((count,),) = query(db, "select count(*) from calls where syscall = ?", name)
    warning = f"as I/O, and leaves out its {count} calls"
    run("export", "-q", db, "-o", tmp_path / "again.db")
    run("export", "-q", db, "-o", tmp_path / "base.json")
    for copy in db, tmp_path / "again.db", tmp_path / "base.json":
        assert warning in run("--strict", copy, status=3).err
        report = run("report", copy).out
        assert report.startswith("Incomplete: ") and "\x1b" not in report
        assert run("diff", VERSION_1, copy, status=3).out.startswith("Inconclusive")


def test_an_unknown_syscall_without_calls_changes_nothing(db):
    shutil.copy(VERSION_1, db)
    query(db, "insert into syscalls values (500, 'io_uring:write', 'write', 1)")
    assert run("--strict", db) == run(VERSION_1)


def test_a_view_in_place_of_a_table_is_never_run(db):
    shutil.copy(VERSION_1, db)
    query(db, "drop table facts")
    query(
        db,
        """create view facts (input, name, value) as
        with recursive n(i) as (select 1 union all select i + 1 from n) select i, i, i from n""",
    )
    done = run(db)
    assert done.out == run(VERSION_1).out and "table facts" in done.err


def test_a_cut_database_gives_what_it_has(db):
    run("export", "-o", db, stdin=(entry() + leave()) * 5000)
    os.truncate(db, db.stat().st_size // 2)
    done = run("--strict", "--by", "syscall", db, status=3)
    assert "table sample_values: database disk image is malformed" in done.err
    assert 8 * 1000 < int(done.out.split()[1]) < 8 * 5000


def test_samples_whose_shape_is_missing_are_counted_as_missing(db):
    run("export", "-o", db, stdin=entry(stack=["read", "kept"]) + entry(stack=["read", "gone"]) * 2)
    query(db, "delete from sample_shapes where id = 2")
    done = run("--strict", db, status=3)
    assert done.out == "kiln;kept;read 8\n" and ": 2 names, threads or stacks" in done.err


def test_more_shapes_than_are_kept_in_memory_lose_nothing(db):
    text = "".join(entry(fd=number % 40000, count=number) for number in range(90000))
    run("export", "-o", db, stdin=text)
    assert query(db, "select count(*) from calls where fd = requested % 40000") == [(90000,)]
    assert run("--by", "fd", db).out == run("--by", "fd", stdin=text).out


def test_the_view_of_rows_has_the_columns_of_version_1s_table(db):
    run("export", "-o", db, stdin=entry())
    columns = "select name, type from pragma_table_info('sample_rows')"
    old = query(VERSION_1, columns)
    assert query(db, columns)[: len(old)] == old


def test_a_missing_frame_cuts_its_stack(db):
    run("export", "-o", db, stdin=entry(stack=["read", "load", "main"]))
    query(db, "delete from frame_rows where symbol = (select id from names where text = 'load')")
    done = run(db)
    assert done.out == "kiln;[truncated];read 8\n" and "are missing" in done.err


DIES_WHILE_WRITING = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("pragma cache_size = 1")
connection.execute("update sample_values set result = 12345678")
os.kill(os.getpid(), 9)
"""


def test_a_commit_that_was_cut_short_is_undone_on_a_copy(db):
    run("export", "-o", db, stdin=(entry() + leave()) * 5000)
    whole = db.read_bytes()
    assert (
        subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING, db]).returncode == -signal.SIGKILL
    )
    torn = db.read_bytes()
    assert torn != whole
    assert fold("--by", "syscall", db) == {"read": 40000} and db.read_bytes() == torn

    # The journal that is left must not be applied to the next file of that name.
    run("export", VERSION_1, "-o", db)
    assert os.listdir(db.parent) == [db.name] and fold(db) == fold(VERSION_1)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([VERSION_1], "export needs a file to write"),
        ([VERSION_1, "-o", "a.txt"], "a.txt: its extension names no format"),
        ([VERSION_1, "-o", "out.db", "--format", "xml"], "'xml' is not one of: db"),
        ([VERSION_1, "-o", "out.db", "--weight", "calls"], "see syscollapse export --help"),
        ([VERSION_1, "missing", "-o", "out.db"], "missing: No such file"),
        (["out.db", "-o", "out.db"], "it is also an input"),
    ],
)
def test_a_failed_export_leaves_the_earlier_file(db, arguments, cause):
    db.write_text("earlier")
    assert cause in run("export", *arguments, cwd=db.parent, status=2).err
    assert os.listdir(db.parent) == [db.name] and db.read_text() == "earlier"
