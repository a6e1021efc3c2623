"""Loads into a real Trino, and runs the queries of docs/sql.md there and on SQLite."""

import os
import re

import pytest

from consumers import ODD_NAMES, VALID_NAMES, totals
from harness import LOGIN_NAME, ROOT, TESTDATA, entry, fold, leave, query, run
from trino import HOST, PASSWORD, USER

VERSION_1 = TESTDATA / "recordings" / "version-1.db"
QUERIES = {
    (section.split("\n")[0], dialect): statement
    for section in re.split(r"^##+ ", (ROOT / "docs" / "sql.md").read_text(), flags=re.M)
    for dialect, statement in re.findall(r"```sql\n-- (\w+)\n(.*?)```", section, re.S)
}


def test_a_row_has_every_column(engine):
    text = entry(ids="5/6", stack=ODD_NAMES, comm="o'k") + leave(result=5, ids="5/6", time=812.2)
    name = 'odd"; drop table x -- /é'
    url = engine.url("memory/default/odd%22;%20drop table x -- %2Fé")
    done = run("export", "read", "-o", url, "--load-id", "it's", stdin=text)
    table = 'memory.default."{}"'.format(name.replace('"', '""'))
    assert (
        done.out == f"{table}\n" and f"1 row went into {table} under the load id it's" in done.err
    )
    assert engine.query(f"select * from {table}") == [
        ("syscalls:sys_enter_read", 812_100_000_000, "o'k", VALID_NAMES[::-1])
        + (["[unknown]"] * len(ODD_NAMES), 5, 6, "read", 3, "[fd 3]", 8, 5, 100_000_000, 1)
        + (os.uname().nodename, "it's", None, None, None)
    ]


def test_many_rows_and_deep_stacks_go_in_several_statements(engine):
    stacks = [[f"frame_{n}_{depth}_{'x' * 40}" for depth in range(1000)] for n in range(30)]
    text = "".join(entry(count=n + 1, stack=stack) for n, stack in enumerate(stacks))
    text += entry(stack=()) * 40_000
    table = run("export", "-o", engine.url(), stdin=text).out.strip()
    assert re.fullmatch(r"memory\.default\.syscollapse_\w+", table)
    rows = engine.query(
        f"select array_join(comm || stack, ';'), sum(requested) from {table} group by 1"
    )
    assert dict(rows) == fold(stdin=text)


def test_microperfs_table_is_appended_to(engine):
    columns = "event varchar, timestamp bigint, comm varchar, stack array(varchar)"
    engine.query(f"create table five ({columns}, srclines array(varchar))")
    engine.query(f"create table four ({columns})")
    for _ in range(2):
        done = run("export", "-o", engine.url("memory/default/five"), stdin=entry())
    assert "no such columns: pid, tid," in done.err and "load id" not in done.err
    assert engine.query("select comm, stack from five") == [("kiln", ["main", "read"])] * 2
    done = run("export", "-o", engine.url("memory/default/four"), stdin=entry(), status=2)
    assert "is some other table: it lacks srclines" in done.err


def test_the_engines_errors_are_shown(engine):
    done = run("export", "-o", engine.url("memory/nowhere/t"), stdin=entry(), status=2)
    assert re.search("NOT_FOUND: .*nowhere", done.err) and done.out == ""
    columns = "event varchar, comm varchar, stack array(varchar), srclines array(varchar)"
    engine.query(f"create table mistyped ({columns}, timestamp boolean)")
    done = run("export", "-o", engine.url("memory/default/mistyped"), stdin=entry(), status=2)
    assert "TYPE_MISMATCH" in done.err and done.err.endswith(
        "; 0 rows went into memory.default.mistyped\n"
    )


def test_https_with_a_password_or_a_token(engine):
    def export(*options, status=0, **secret):
        url = f"trino+https://{HOST}:{engine.https_port}/memory/default/guarded"
        arguments = "export", "-o", url, "--user", USER, *options
        return run(*arguments, stdin=entry(), status=status, env={**os.environ, **secret}).err

    trust = "--cacert", engine.folder / "ca.pem"
    export(*trust, TRINO_PASSWORD=PASSWORD)
    export(*trust, TRINO_TOKEN=engine.token())
    assert "HTTP 401" in export(*trust, status=2, TRINO_PASSWORD="wrong")
    assert "--cacert" in export(status=2, TRINO_PASSWORD=PASSWORD)
    assert engine.query("select count(*) from guarded") == [(2,)]


def senders_to(engine, table):
    """The users and sources that the server saw in the INSERTs into a table."""
    inserts = f"""query like 'INSERT INTO "memory"."default"."{table}"%'"""
    return engine.query(f"select distinct user, source from system.runtime.queries where {inserts}")


@pytest.mark.parametrize("family", ["trino", "presto"])
def test_either_family_of_headers_names_the_user(engine, family):
    table = f"headers_of_{family}"
    url = f"{family}://{HOST}:{engine.port}/memory/default/{table}"
    run("export", "-o", url, stdin=entry())
    assert senders_to(engine, table) == [(LOGIN_NAME, "syscollapse")]


@pytest.mark.parametrize("family", ["trino", "presto"])
def test_a_token_alone_says_who_the_user_is(engine, family):
    table = f"token_of_{family}"
    url = f"{family}+https://{HOST}:{engine.https_port}/memory/default/{table}"
    arguments = "export", "-o", url, "--cacert", engine.folder / "ca.pem"
    environment = {**os.environ, f"{family.upper()}_TOKEN": engine.token()}
    run(*arguments, stdin=entry(), env=environment)
    done = run(*arguments, "--user", "another", stdin=entry(), env=environment, status=2)
    assert f"User {USER} cannot impersonate user another" in done.err
    assert senders_to(engine, table) == [(USER, "syscollapse")]


@pytest.fixture(
    params=["SQLite", *(pytest.param(kind, marks=pytest.mark.trino) for kind in ("Trino", "Hive"))]
)
def load(request, tmp_path):
    """Takes inputs by their load ids, and gives a function that runs a query of the manual."""
    kind = request.param

    def load_inputs(**inputs):
        if kind == "SQLite":
            for name, path in inputs.items():
                run("export", path, "--host", f"{name}-host", "-o", tmp_path / f"{name}.db")
            run("export", *(tmp_path / f"{name}.db" for name in inputs), "-o", tmp_path / "all.db")
            return lambda title: query(tmp_path / "all.db", QUERIES[title, kind])

        engine = request.getfixturevalue("engine")
        schema = re.sub(r"\W", "", tmp_path.name).lower()
        table = f"hive.{schema}.events" if kind == "Hive" else f"memory.default.{schema}"
        (tmp_path / "events").mkdir()
        loads = {name: f"file://{tmp_path}/events/{name}.parquet" for name in inputs}
        for name, path in inputs.items():
            target = [engine.url(table.replace(".", "/")), "--load-id", loads[name]]
            if kind == "Hive":
                target = [loads[name].removeprefix("file://"), "--stacks", "inline"]
            run("export", path, "--host", f"{name}-host", "-o", *target)
        if kind == "Hive":
            definition = QUERIES["The bulk route", kind].replace("/data", str(tmp_path))
            for statement in definition.replace(".perf", f".{schema}").split(";"):
                engine.query(statement)
            loads = {
                name: path
                for path, in engine.query(f"select distinct load_id from {table}")
                for name in inputs
                if path.endswith(f"/{name}.parquet")
            }

        def ask(title):
            statement = QUERIES[title, "Trino"].replace("FROM events", f"FROM {table}")
            return engine.query(re.sub("'(before|after)'", lambda m: f"'{loads[m[1]]}'", statement))

        return ask

    return load_inputs


def test_the_queries_on_io(load, tmp_path):
    after = tmp_path / "more"
    after.write_text(entry(count=10**6) + leave(result=10**6))
    ask = load(before=VERSION_1, after=after)
    assert dict(ask("Folded stacks across hosts")) == {
        f"{name}-host;{line}": total
        for name, path in (("before", VERSION_1), ("after", after))
        for line, total in fold(path).items()
    }
    files = ask("Top files")
    expected = sorted(fold("--by", "file", VERSION_1, after).values(), reverse=True)[:20]
    assert [total for _, _, total in files if total] == expected and files[0][0] == "[fd 3]"
    changes = {line: -total for line, total in fold("--by", "stack", VERSION_1).items()}
    assert dict(ask("Change between two loads")) == {**changes, "main;read": 10**6}


def is_copy(name):
    while re.search("<[^<>]*>", name):
        name = re.sub("<[^<>]*>", "", name)
    parts = name.split("::")
    return len(parts) > 1 and parts[-1] in ("operator=", parts[-2])


def test_microperfs_analyses(load, cpu_samples):
    ask = load(only=cpu_samples)
    lines = fold("--by", "stack", "--lines", "--weight", "calls", cpu_samples)
    stacks = [
        (
            [
                re.fullmatch(r"(.*?)(?: \((\S+:\d+)\))?", part).groups("[unknown]")
                for part in line.split(";")
            ],
            count,
        )
        for line, count in lines.items()
    ]
    whole = sum(lines.values())
    rules = {"Tree containers": lambda name: name.startswith("std::_Rb_tree"), "Copies": is_copy}
    for title, rule in rules.items():
        cut = totals(
            (tuple(map(";".join, zip(*frames[: matches.index(True) + 1]))), count)
            for frames, count in stacks
            if any(matches := [rule(name) for name, _ in frames])
        )
        top = sorted(cut.items(), key=lambda item: (-item[1], item[0]))[:20]
        assert len(top) > 1
        assert ask(title) == [(n, pytest.approx(100 * n / whole), *key) for key, n in top]

    matching = sum(n for line, n in lines.items() if "operator" in line and "_Rb_tree" not in line)
    assert ask("The share of samples that match") == [(pytest.approx(100 * matching / whole),)]
