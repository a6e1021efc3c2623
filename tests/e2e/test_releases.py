"""What a release stored still gives the answers of that release: see scripts/keep-format.py."""

import csv
import io
import json

import pytest

from harness import TESTDATA, query, run
from ledger import assert_files_match, read_ledger

STORED = sorted([*TESTDATA.glob("recordings/*.db"), *TESTDATA.glob("baselines/*.json")])


def known_part(now, then):
    """A later release may add members to an object."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: known_part(now[name], then[name]) for name in then if name in now}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def known_columns(now, then):
    """And it may add columns on the right."""
    now, then = (list(csv.reader(io.StringIO(text))) for text in (now, then))
    return [row[: len(then[0])] for row in now], then


def correct(answer):
    """In place. A release called a baseline's times inflated even if it had none."""
    health = answer.get("health")
    if health and health["summary"].startswith("Complete: the baseline"):
        if answer["totals"]["time_ns"] is None:
            health["notes"] = [each for each in health["notes"] if "inflated" not in each["text"]]


@pytest.mark.parametrize("file", STORED, ids=lambda file: file.name)
def test_a_stored_file_gives_the_answers_of_its_release(file):
    answers = list(map(json.loads, file.with_suffix(".answers").read_text().splitlines()))
    assert answers
    for answer in answers:
        then = answer["output"]
        now = run(*answer["arguments"], status=answer["status"], cwd=TESTDATA).out
        if isinstance(then, dict):
            correct(then)
            now = known_part(json.loads(now), then)
        elif "csv" in answer["arguments"]:
            now, then = known_columns(now, then)
        assert now == then, answer["arguments"]


def test_the_stored_files_of_version_1_cover_every_family():
    families = query(TESTDATA / "recordings/version-1-ptrace.db", "select family from calls")
    assert {family for family, in families} == {"read", "write", "copy", "sync", "open"}
    stacks = json.loads((TESTDATA / "baselines/version-1-ptrace.json").read_text())["stacks"]
    assert {"read", "write", "splice", "fsync", "recvmmsg"} <= {each["syscall"] for each in stacks}


def test_the_stored_files_of_version_2_match_their_workloads_ledger():
    calls = read_ledger((TESTDATA / "recordings/version-2.ledger").read_text())
    recording = TESTDATA / "recordings/version-2.db"
    assert_files_match(recording, calls, "/tmp/syscollapse-fixture/empty")
    assert_files_match(TESTDATA / "baselines/version-2.json", calls, "", made_from=recording)
