"""The gate on real recordings: reruns, rebuilds, planted regressions, and the CI jobs."""

import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from harness import BINARY, ROOT, run
from recorder import DB, LOSSY_WRITES, PYTHON, only_with, record_with_loss

RERUNS = int(os.environ.get("RERUNS", "3"))
SCRIPT = """
import asyncio, json, tempfile
async def save(number):
    with tempfile.NamedTemporaryFile("w") as out:
        await asyncio.to_thread(json.dump, list(range(20000 + number)), out)
async def main():
    await asyncio.gather(*map(save, range(8)))
asyncio.run(main())
"""
# git reads a file again if it is as young as the index.
HISTORY = """
find . -exec touch -t 202001010000 {} +
git init -q .; git add .; git -c user.name=a -c user.email=a@b.c commit -qm a; git log -p
"""


def record_in(folder, *command):
    folder.mkdir()
    run("record", "-o", folder.with_suffix(".db"), *command, cwd=folder)
    return folder.with_suffix(".db")


def compare(base, new, status=0):
    return json.loads(run("diff", "--per-site", "--format", "json", base, new, status=status).out)


@pytest.mark.parametrize("name", ["ledger", "sqlite3", "git", "python"])
def test_reruns_raise_no_false_alarm(here, build, name):
    if name == "git" and not shutil.which("git"):
        pytest.skip("git is not installed")
    command = {
        "ledger": lambda: [build("every_call.c")],
        "sqlite3": lambda: [
            "sqlite3",
            "a.db",
            "create table t(a);" + "insert into t values (1);" * 40,
        ],
        "git": lambda: ["sh", "-ec", f"cp -r {ROOT}/docs .; {HISTORY}"],
        "python": lambda: [PYTHON, "-B", "-c", SCRIPT],
    }[name]()
    run("export", record_in(here / "base", *command), "-o", "baseline.json")
    for number in range(RERUNS):
        recording = record_in(here / f"rerun{number}", *command)
        assert compare("baseline.json", recording)["grew"] == []


@pytest.fixture
def shop(here, build):
    def record_build(*flags):
        return record_in(here / "".join(flags).replace("-", "_"), build("shop.cpp", *flags))

    return record_build


@pytest.mark.parametrize("flags", [["-O2"], ["-O3", "-g"], ["-Os"]], ids=" ".join)
def test_a_rebuild_passes_with_its_sites_matched_or_moved(shop, flags):
    result = compare(shop("-O0", "-g"), shop(*flags, "-DRENAMED", "-DANOTHER_LAMBDA"))
    assert result["grew"] == result["shrank"] == []
    assert ("write_receipts", "print_receipts") in {
        (m["from"], m["function"]) for m in result["moved"]
    }


@pytest.mark.parametrize(
    "change, function, family, on_the_way",
    [
        ("UNBUFFERED", "write_receipts", "write", "fprintf"),
        ("SYNC_IN_LOOP", "store_orders", "sync", "fdatasync"),
        ("READ_TWICE", "read_blocks", "read", "check_prices > load_catalogue > read_blocks"),
    ],
)
def test_a_planted_regression_fails_with_the_guilty_function_first(
    shop, change, function, family, on_the_way
):
    base, new = shop("-O2", "-g"), shop("-O2", "-g", f"-D{change}")
    first = json.loads(run("diff", "--format", "json", base, new, status=1).out)["grew"][0]
    assert (first["function"], first["family"]) == (function, family)
    assert on_the_way in first["path"] and "(shop.cpp:" in first["site"]
    assert (
        json.loads(run("diff", "--format", "json", new, base).out)["shrank"][0]["function"]
        == function
    )


def test_identical_runs_in_two_folders_give_identical_baselines(here, build):
    program = build("shop.cpp")
    for name in "first", "second":
        run("export", record_in(here / name, program), "-o", f"{name}.json")
    assert (here / "first.json").read_text() == (here / "second.json").read_text()


@only_with("bpf", "perf")
def test_a_lossy_recording_is_inconclusive(here, build):
    run("record", "-o", "whole.db", build("writers.c"), 1, LOSSY_WRITES, "out")
    record_with_loss(build("writers.c"))
    for sides in ("whole.db", DB), (DB, "whole.db"):
        assert compare(*sides, status=3)["verdict"] == "inconclusive"


MANUAL = (ROOT / "docs" / "ci.md").read_text()


def commands_in(heading):
    """The lines of a section's job that run syscollapse."""
    block = re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", MANUAL, re.S)[1]
    lines = re.findall(r"(?m)^ *(?:- )?(?:run: )?(?:sudo )?(syscollapse .*)", block)
    assert len(lines) >= 2
    return lines


def run_section(heading):
    path = f"{pathlib.Path(BINARY).parent}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    command = ["bash", "-eo", "pipefail", "-c", "\n".join(commands_in(heading))]
    return subprocess.run(command, env=env, capture_output=True).returncode


@pytest.mark.parametrize("job, summary", [("GitHub Actions", "summary.md"), ("GitLab", "io.md")])
def test_the_jobs_of_the_manual(here, build, job, summary):
    def follow(heading, *flags):
        shutil.copy(build("shop.cpp", "-O2", *flags), "io-workload")
        return run_section(heading)

    assert follow("Making and updating the baseline") == 0
    assert follow(job) == 0 and "### Pass" in (here / summary).read_text()
    assert follow(job, "-DUNBUFFERED") == 1 and "`write_receipts" in (here / summary).read_text()
    assert "Regression" in (here / "io.html").read_text()
    assert follow("Making and updating the baseline", "-DUNBUFFERED") == 0
    assert follow(job, "-DUNBUFFERED") == 0


@pytest.mark.parametrize("job", ["GitHub Actions", "GitLab"])
def test_the_jobs_do_not_go_green_on_what_was_not_seen(here, build, job):
    program = build("saver.c")
    workload, baseline = here / "io-workload", here / "io-baseline.json"
    workload.touch(0o755)

    def follow(heading, arguments):
        workload.write_text(f"#!/bin/sh\nexec {program} {arguments}\n")
        return run_section(heading)

    assert follow("Making and updating the baseline", "100 crash") != 0 and not baseline.exists()
    assert follow("Making and updating the baseline", 100) == follow(job, 100) == 0
    assert [follow(job, f"500 {end}") for end in ("crash", "fail", "background")] == [137, 7, 1]

    whole = baseline.read_text()
    for old, new, status in [
        ('"health": {', '"health": {"lost_events": 30, "events": 2, ', 3),
        ('"health": {', '"health": {"lost_events": 1, "events": 999, ', 3),
        ('"health": {', '"health": {"stopped_early": 1, ', 3),
        ('"health": {', '"health": {"unfollowed_processes": 1, ', 3),
        ('"health": {', '"health": {"unjudged_dropped_calls": 1, ', 3),
        ('"health": {', '"selection": [["--focus", "save"]], "health": {', 2),
        (r'"exit_statuses": \[0', '"exit_statuses": [1', 3),
        ('"bytes": 100000', f'"bytes": {2**63 - 1}', 3),
        (r'(?m)^({"comm".*,)$', r"\1\n\1", 2),
    ]:
        baseline.write_text(re.sub(old, new, whole))
        assert follow(job, 100) == status, new
