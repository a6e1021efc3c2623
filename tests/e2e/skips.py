"""A plugin: with EXPECTED_SKIPS=PASS, a test fails if it is skipped and .ci/skips.ini, under
that pass, does not have its name for that reason."""

import configparser
import os

import pytest

from harness import ROOT

LIST = ROOT / ".ci" / "skips.ini"


def pytest_configure(config):
    if name := os.environ.get("EXPECTED_SKIPS"):
        passes = configparser.ConfigParser(delimiters="=")
        passes.optionxform = str
        passes.read_string(LIST.read_text())
        if name not in passes:
            raise pytest.UsageError(f"{LIST} has no [{name}]")
        config.pluginmanager.register(ExpectedSkips(passes[name]))


class ExpectedSkips:
    def __init__(self, section):
        self.section = section

    def judge(self, report, test):
        if not report.skipped:
            return
        reason = getattr(report, "wasxfail", None)
        if reason is None:
            reason = report.longrepr[2].removeprefix("Skipped: ")
        listed = self.section.items()
        allowed = [tests.split() for start, tests in listed if reason.startswith(start)]
        if not any(test in tests or tests == ["*"] for tests in allowed):
            vars(report).pop("wasxfail", None)
            report.outcome = "failed"
            report.longrepr = f"Skipped, and not under [{self.section.name}] in {LIST}: {reason}"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item):
        self.judge((yield).get_result(), item.originalname)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        self.judge((yield).get_result(), collector.name)
