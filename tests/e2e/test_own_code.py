"""Sites and causes are in the user's own code, whatever library or wrapper lies below."""

import json
import re

import pytest

from harness import entry, report_of, run
from made_up import calls, exported, on_file
from recorder import DB

FLAGS = "-O2", "-g", "-fno-optimize-sibling-calls"
OWN_FUNCTIONS = "^(main|execute|load_stock|import_users)$"
LIBDB = "db_get+0x1 (/usr/lib/libdb.so.5.3)"


def record_both(program):
    run("record", "-o", "good.db", program)
    run("export", "good.db", "-o", "good.json")
    run("record", program, "mistake")


def assert_import_users_is_the_one_cause(*options):
    for base in "good.db", "good.json":
        text = run("diff", *options, base, DB, status=1).out
        [cause] = re.findall(r"^\d+\. (.*)", text.split("Grew")[1], re.M)
        assert re.fullmatch(r"import_users \(users\.c:\d+\), through \w+", cause)
        result = json.loads(run("diff", "--format", "json", *options, base, DB, status=1).out)
        [cause] = result["causes"]
        assert cause["function"] == "import_users"
        assert {"write", "sync"} <= {each["family"] for each in cause["families"]}
        # The members of format version 1 still go by site and family.
        assert {each["function"] for each in result["grew"]} == {"execute"}


def test_above_an_installed_library(here, build):
    record_both(build("users.c", *FLAGS, "-lsqlite3"))
    report = report_of("syncs", DB)
    assert {site["function"] for site in report["sites"]} == {"execute"}
    assert any(re.fullmatch(r"execute \(users\.c:\d+\), through sqlite3PagerCommitPhaseOne",
                            site["site"]) for site in report["sites"])
    assert_import_users_is_the_one_cause()


def test_app_decides_for_a_library_that_is_compiled_in(here, build):
    record_both(build("users.c", *FLAGS, "-l:libsqlite3.a", "-lm"))
    assert "execute" not in {site["function"] for site in report_of("syncs", DB)["sites"]}
    for app in r"^users\.c$", OWN_FUNCTIONS:
        sites = report_of("syncs", "--app", app, DB)["sites"]
        assert {site["function"] for site in sites} == {"execute"}
        assert all(site["through"] for site in sites)
    assert_import_users_is_the_one_cause("--app", OWN_FUNCTIONS)
    # What other callers go through unchanged is no cause, so here the guess needs no help.
    assert "Grew\n1. import_users (users.c:" in run("diff", "good.json", DB, status=1).out


@pytest.mark.parametrize(
    "stack, options, site",
    [
        ([LIBDB, "load", "main"], [], "load [kiln], through db_get"),
        (["[unknown] (/usr/lib/libdb.so.5)", "load"], [], "load [kiln], through [libdb.so]"),
        (["get+0x1 (/home/a/build/libown.so)", "load"], [], "get [libown.so]"),
        ([LIBDB, "load"], ["--app", "libdb"], "db_get [libdb.so]"),
        (["get", "load", "main"], ["--app", "^load$", "--app", "^main$"],
         "load [kiln], through get"),
        (["get", "load"], ["--app", "nothing"], "get [kiln]"),
        (["log.part.0", "load"], [], "log.part.0 [kiln]"),
        (["os.ReadFile", "go/parser.ParseFile", "main.load"], [], "main.load [kiln]"),
        (["syscall.read", "net/http.(*persistConn).readLoop", "net/http.dial.gowrap1",
          "runtime.goexit.abi0"], [], "net/http.(*persistConn).readLoop [kiln]"),
        (["<std::fs::File as std::io::Read>::read", "<std::fs::File as shop::Rows>::next",
          "shop::main"], [], "<std::fs::File as shop::Rows>::next [kiln]"),
    ],
)
def test_the_guess_and_app(stack, options, site):
    report = report_of(*options, stdin=entry(stack=["read", *stack]))
    assert [row["site"] for row in report["sites"]] == [site]


def test_a_bad_pattern_is_named():
    assert "--app matches no" in run("report", "--app", "^lode$", stdin=calls(1)).out
    assert "--app" not in run("report", "--app", "^load$", stdin=calls(1)).out
    assert "--app" in run("report", "--app", "(", stdin=calls(1), status=2).err


@pytest.mark.parametrize("save", [str, lambda text: exported(stdin=text)], ids=["text", "baseline"])
@pytest.mark.parametrize(
    "more, causes",
    [
        ({"main;users;put;raw": 500}, ["users"]),
        ({"main;users;put;raw": 500, "main;stock;put;raw": 300}, ["raw"]),
        ({"main;users;put;raw": 500, "main;users;put;check": 300}, ["users"]),
        ({"main;users;put;raw": 300, "main;tidy": 500}, ["tidy", "users"]),
    ],
    ids=["one caller", "all callers", "two ways down", "two causes"],
)
def test_the_cause_is_the_deepest_function_that_accounts_for_it(diff, save, more, causes):
    base = "".join(calls(10, stack=f"main;{name};put;raw") for name in ("users", "stock"))
    new = base + "".join(calls(count, stack=stack) for stack, count in more.items())
    result = json.loads(diff(save(base), new, "--format", "json", status=1).out)
    assert [cause["function"] for cause in result["causes"]] == causes


def job_of(*places):
    return "".join(on_file(file, count, stack=f"main;{stack}") for stack, file, count in places)


@pytest.mark.parametrize(
    "base, new, causes",
    [
        ([("job", "x", 5)], [("job;a", "x", 400), ("job;b", "x", 300)], ["job"]),
        ([("job;a", "x", 40), ("job;b", "y", 30)], [("job;a", "x", 400), ("job;b", "y", 300)],
         ["job"]),
        ([("idle", "z", 5)], [("idle", "z", 5), ("job;a", "x", 400), ("job;b", "y", 300)], ["job"]),
        ([("job;a", "x", 10), ("job;b", "y", 30)], [("job;a", "x", 400), ("job;b", "y", 300)],
         ["a", "b"]),
        ([("job;c", "x", 50)], [("job;c", "x", 50), ("job;a", "x", 400), ("job;b", "x", 300)],
         ["a", "b"]),
        ([("job", "x", 5)], [("job;a", "x", 4000), ("job;b", "x", 300)], ["a", "b"]),
        ([("idle", "z", 5)], [("idle", "z", 5), ("a", "x", 400), ("b", "x", 300)], ["a", "b"]),
    ],
    ids=["one file", "one factor", "a new caller", "unlike changes", "a steady callee",
         "one has nearly all", "only main above"],
)
def test_callees_with_one_cause_are_put_down_to_their_caller(diff, base, new, causes):
    result = json.loads(diff(job_of(*base), job_of(*new), "reads", "--format=json", status=1).out)
    assert [cause["function"] for cause in result["causes"]] == causes


def test_a_cause_has_the_file_that_grew(diff):
    busy = "load", "busy", 900
    result = json.loads(diff(job_of(busy), job_of(busy, ("load", "grown", 300)), "reads",
                             "--format", "json", status=1).out)
    assert [cause["file"] for cause in result["causes"]] == ["grown"]
    assert [site["file"] for site in result["grew"]] == ["busy"]


@pytest.mark.parametrize("name", ["{}" + "a" * 200, "a" * 100 + "{}" + "b" * 100, "é" * 200 + "{}",
                                  "a" * 60 + "{0}" + "b" * 70 + "{1}" + "c" * 60])
def test_rows_never_look_alike_because_they_were_shortened(name):
    text = "".join(calls(1, stack="main;" + name.format(f"{x}{y}" if "{}" in name else x, y))
                   for x in "xy" for y in "vw")
    rows = [line for line in run("report", stdin=text).out.splitlines() if "[kiln]" in line]
    sites = [row.split("  read  ")[1] for row in rows if " at " not in row]
    assert len(set(sites)) == len(sites) == 4
