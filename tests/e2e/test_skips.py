"""The check that keeps CI from passing by skipping."""

import os
import subprocess
import sys

import pytest

from harness import ROOT

LISTED = "test_public_branch_stacks_equal_perf_script"
REASON = "another project's file, not in this one"


@pytest.mark.parametrize(
    "source, section, passes",
    [
        (f"def {LISTED}(): pytest.skip({REASON!r})", "root", True),
        (f"def {LISTED}(): pytest.skip('bored')", "root", False),
        (f"@pytest.mark.skip({REASON!r})\ndef test_other(): pass", "root", False),
        ("def test_other(): pytest.skip('tracepoints carry names from Linux 6.19')", "root", True),
        ("def test_other(): pytest.xfail('bored')", "root", False),
        ("pytest.skip('bored', allow_module_level=True)", "root", False),
        ("def test_other(): pytest.skip('bored')", "", True),
    ],
    ids=["listed", "other reason", "other test", "any test", "xfail", "whole file", "outside CI"],
)
def test_only_a_listed_skip_passes(tmp_path, source, section, passes):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    command = [sys.executable, "-m", "pytest", "-p", "skips"]
    env = {"PYTHONPATH": str(ROOT / "tests" / "e2e"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env = {**os.environ, **env, "PYTEST_ADDOPTS": "", "EXPECTED_SKIPS": section}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == passes, done.stdout + done.stderr
    assert ("1 skipped" if passes else "not under [root]") in done.stdout
