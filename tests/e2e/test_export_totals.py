"""One recording gives the same totals for each stack through every target."""

import os

import pandas
import pytest

import syscollapse
from consumers import NflxProfile, duckdb, fold_tables, pprof_traces, read_csv, read_hdf5_frames
from consumers import run_in, totals
from harness import BINARY, TESTDATA, fold, query, run


@pytest.fixture(params=["perf.data", "text", "recording", "cpu"])
def source(request, tmp_path):
    """An input, and the column that has what folded output sums."""
    if request.param == "recording":
        return TESTDATA / "recordings" / "version-1.db", "bytes"
    if request.param == "cpu":
        return request.getfixturevalue("cpu_samples"), "period"
    data = request.getfixturevalue("every_call")
    if request.param == "text":
        (tmp_path / "text").write_bytes(request.getfixturevalue("perf").script(data, "--no-inline"))
    return tmp_path / "text" if request.param == "text" else data, "bytes"


def through_sqlite(source, weight, export, get):
    sums = f"select folded, {weight} from samples join stacks using (stack)"
    return totals(query(export("a.db"), sums))


def through_pandas(source, weight, export, get):
    get("monkeypatch").setenv("SYSCOLLAPSE", os.path.abspath(BINARY))
    samples = syscollapse.read_samples(source, "-q")
    return fold_tables(samples, samples.frames.reset_index(), weight)


def through_csv(source, weight, export, get):
    path = export("a.csv")
    return fold_tables(read_csv(path), read_csv(path.with_suffix(".frames.csv")), weight)


def through_inline_csv(source, weight, export, get):
    samples = read_csv(export("a.csv", "--stacks", "inline"))
    return totals(zip(samples["stack"], samples[weight]))


def through_hdf5(source, weight, export, get):
    path = export("a.h5")
    column = "common_period" if weight == "period" else f"call_{weight}"
    with pandas.HDFStore(path, "r") as store:
        tables = [store[key] for key in store if key not in ("/stacks", "/frames")]
    samples = pandas.concat([table[["stack", column]] for table in tables if column in table])
    return fold_tables(samples[samples[column] > 0], read_hdf5_frames(path), column)


def through_duckdb(source, weight, export, get):
    path = export("a.parquet")
    statement = f"""select folded, {weight} from '{path}' join (
        select stack, string_agg(function, ';' order by depth desc) as folded
        from '{path.with_suffix(".frames.parquet")}' group by stack) using (stack)"""
    return totals(duckdb(get("checkers"), statement))


def through_pyarrow(source, weight, export, get):
    program = "result = pyarrow.parquet.read_table(sys.argv[1]).to_pydict()"
    table = run_in(get("checkers"), program, export("a.parquet", "--stacks", "inline"))
    return totals(zip(map(";".join, table["stack"]), table[weight]))


def through_nflxprofile(source, weight, export, get):
    lines = NflxProfile(export("a.nflxprofile")).fold()
    assert lines == fold(source)
    return totals((line.partition(";")[2], total) for line, total in lines.items())


def through_pprof(source, weight, export, get):
    sample_type, unit = ("bytes", "B") if weight == "bytes" else ("cpu-clock", "ns")
    traces = pprof_traces(get("checkers"), export("a.pb.gz"), sample_type, unit)
    return totals((";".join(names), value) for _, value, names in traces)


def through_trino(source, weight, export, get):
    table = run("export", source, "-o", get("engine").url()).out.strip()
    return totals(get("engine").query(f"select array_join(stack, ';'), {weight} from {table}"))


TARGETS = {name: value for name, value in globals().items() if name.startswith("through_")}
# These ask for their fixtures too late for conftest.py to see.
MARKS = {f"through_{name}": [pytest.mark.integration] for name in ("duckdb", "pyarrow", "pprof")}
MARKS["through_trino"] = pytest.mark.trino


@pytest.mark.parametrize("target", [pytest.param(t, marks=MARKS.get(t, ())) for t in TARGETS])
def test_totals_per_stack(source, target, tmp_path, request):
    def export(name, *options):
        run("export", source[0], "-o", tmp_path / name, *options)
        return tmp_path / name

    expected = fold("--by", "stack", source[0])
    assert len(expected) > 10
    assert TARGETS[target](*source, export, request.getfixturevalue) == expected


@pytest.mark.parametrize(
    "target", [pytest.param(t, marks=MARKS.get(t, ())) for t in TARGETS if "pro" not in t]
)
@pytest.mark.parametrize("column", ["disk_bytes", "file_offset"])
def test_every_table_has_the_columns_of_version_2(column, target, tmp_path, request):
    source = TESTDATA / "recordings" / "version-2.db"

    def export(name, *options):
        run("export", source, "-o", tmp_path / name, *options)
        return tmp_path / name

    sums = f"select folded, {column} from calls join stacks using (stack)"
    expected = totals(query(source, sums))
    assert expected and TARGETS[target](source, column, export, request.getfixturevalue) == expected
