"""Fixtures that build workloads and record them with the real perf."""

import functools
import hashlib
import os
import pathlib
import pty
import re
import resource
import shutil
import subprocess

import pytest

from browser import chromium, firefox
from harness import MAY_RECORD, ROOT, run
from ledger import RECIPES
from recorder import BACKENDS
from skips import pytest_configure  # noqa: F401
from trino import trino

# A test that uses one of these fixtures gets that mark. setup.cfg explains them.
MARKS = {
    "may_record": "timed",
    "engine": "trino",
    "browser": "browser",
    "checkers": "integration",
}
# The tests of each share a worker, and start first. The rest are dealt out by file.
GROUPS = "timed", "trino", "browser"

# Ubuntu and Fedora set it for everyone. Names must not depend on the network.
os.environ.pop("DEBUGINFOD_URLS", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKS.keys() & item.fixturenames:
            item.add_marker(MARKS[fixture])
        if item.get_closest_marker("trino"):
            item.add_marker("integration")
        group = next(filter(item.get_closest_marker, GROUPS), item.path.stem)
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: [not item.get_closest_marker(group) for group in GROUPS])


def pytest_runtest_setup(item):
    """The timed tests take longest. Their worker has them first, and the others give way to it."""
    if "PYTEST_XDIST_WORKER" in os.environ and not item.get_closest_marker("timed"):
        os.nice(max(0, 10 - os.nice(0)))


def pytest_generate_tests(metafunc):
    """RECORD_WITH narrows the backends of the tests that take each."""
    marker = metafunc.definition.get_closest_marker("backends")
    if marker:
        wanted = os.environ.get("RECORD_WITH", " ".join(BACKENDS)).split()
        chosen = [name for name in marker.args if name in wanted] or marker.args[:1]
        metafunc.parametrize("backend", chosen, indirect=True)


class Recorder:
    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def new_path(self, suffix):
        self.count += 1
        return self.folder / f"{self.count}{suffix}"

    def record(self, events, command, options=("--call-graph", "dwarf,16384"), **popen):
        """Returns the path of the perf.data, and what the command printed."""
        data = self.new_path(".data")
        done = subprocess.run(
            ["perf", "record", "-q", "-N", "--no-bpf-event", "-m", "64M", "-o", data, *options]
            + ["-e", ",".join(events), "--", *command],
            capture_output=True,
            check=True,
            **popen,
        )
        return data, done.stdout.decode()

    @staticmethod
    def script(data, *options, stderr=subprocess.DEVNULL):
        command = ["perf", "script", "-i", data, *options]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, check=True).stdout


@functools.cache
def refusal(backend):
    """Why this machine lets nothing record in that way; or nothing."""
    done = subprocess.run([MAY_RECORD, backend], stdout=subprocess.PIPE, text=True)
    assert done.returncode == bool(done.stdout)
    return done.stdout.strip()


@pytest.fixture(scope="session")
def perf(tmp_path_factory):
    if refusal("perf"):
        pytest.skip(refusal("perf"))
    return Recorder(tmp_path_factory.mktemp("recordings"))


@pytest.fixture(scope="session")
def may_record():
    if all(map(refusal, BACKENDS)):
        pytest.skip("; ".join(map(refusal, reversed(BACKENDS))))


def need_backend(name):
    if name != "auto" and refusal(name):
        pytest.skip(refusal(name))


@pytest.fixture(scope="session")
def all_backends():
    for name in BACKENDS:
        need_backend(name)


@pytest.fixture(autouse=True)
def backend(request, monkeypatch):
    """In a test that is marked with backends, the one that `run` and `recording` give `record`."""
    name = getattr(request, "param", None)
    if name:
        need_backend(name)
        monkeypatch.setenv("TESTED_BACKEND", name)
    return name


@pytest.fixture
def here(may_record, tmp_path, monkeypatch):
    """An empty working folder, for tests that run `record`."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def on_disk(here):
    """As `here`, where the kernel counts what is fetched from storage."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_inblock
    with open("probe", "wb+", buffering=0) as file:
        file.write(b"x" * 4096)
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.pread(file.fileno(), 1, 0)
    if resource.getrusage(resource.RUSAGE_SELF).ru_inblock == before:
        pytest.skip("the temporary folder is not on a disk")
    return here


@pytest.fixture(scope="session")
def as_root(may_record):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("this needs root, to make a mount namespace and to change user")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a file of tests/workloads, and returns the path of a copy that is the caller's."""
    cache = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        cache = cache.parent

    def compile_workload(source, *flags):
        program = tmp_path_factory.mktemp("workload") / source.split(".")[0]
        cached = cache / hashlib.sha256(repr([source, flags]).encode()).hexdigest()
        if not cached.exists():
            compiler = "c++" if source.endswith(".cpp") else os.environ.get("CC", "cc")
            source = ROOT / "tests" / "workloads" / source
            command = [*compiler.split(), "-D_GNU_SOURCE", "-pthread", "-o", program, source]
            subprocess.run(command + list(flags or ["-O2", "-g"]), cwd=program.parent, check=True)
            # Another worker finds it whole or not at all.
            program.replace(cached)
        shutil.copy(cached, program)
        return program

    return compile_workload


@pytest.fixture
def diff(tmp_path):
    def compare(base, new, *options, status=0):
        for name, text in ("base", base), ("new", new):
            (tmp_path / name).write_text(text, errors="surrogateescape")
        return run("diff", *options, "base", "new", cwd=tmp_path, status=status)

    return compare


@pytest.fixture(scope="session")
def chromium_driver():
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="session")
def firefox_driver(checkers):
    with firefox(checkers / "firefox") as driver:
        yield driver


@pytest.fixture
def browser(request):
    """Chromium, unless the test is marked with pages.in_both_browsers."""
    driver = request.getfixturevalue(getattr(request, "param", "chromium") + "_driver")
    yield driver
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []
    # Firefox's driver does not give the console.
    assert driver.name == "firefox" or driver.get_log("browser") == []


def page_at(browser, path):
    from pages import Page  # It needs Selenium, which the arm64 guest lacks.

    return Page(browser, path.as_uri())


@pytest.fixture
def show(browser, tmp_path):
    def open_page(*arguments, stdin=b""):
        run("flame", *arguments, "-o", tmp_path / "io.html", stdin=stdin)
        return page_at(browser, tmp_path / "io.html")

    return open_page


@pytest.fixture
def show_diff(browser, diff, tmp_path):
    def open_page(*arguments, status=0):
        diff(*arguments, "-o", "diff.html", status=status)
        return page_at(browser, tmp_path / "diff.html")

    return open_page


@pytest.fixture
def silent_pipe():
    """Whoever reads it waits until the test has ended."""
    reader, writer = os.pipe()
    yield reader
    os.close(reader)
    os.close(writer)


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


@pytest.fixture(scope="session")
def checkers():
    if "SYSCOLLAPSE_CHECKERS" not in os.environ:
        pytest.skip("this needs programs from conda-forge: run scripts/test --integration")
    return pathlib.Path(os.environ["SYSCOLLAPSE_CHECKERS"])


@pytest.fixture(scope="session")
def engine(checkers):
    # It lives too briefly to gain from Java's optimising compiler.
    with trino(checkers, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1G") as server:
        yield server


@pytest.fixture(scope="session")
def every_call(perf, build, tmp_path_factory):
    """A perf.data of tests/workloads/every_call.c, with every event of docs/perf.md and more."""
    listed = re.findall(r"(?:io|files)=\((.*?)\)", "".join(RECIPES), re.S)
    names = [
        name
        for name in " ".join(listed).split()
        if os.path.isdir(f"/sys/kernel/tracing/events/syscalls/sys_enter_{name}")
    ]
    events = [f"syscalls:sys_{phase}_{name}" for name in names for phase in ("enter", "exit")]
    events += ["raw_syscalls:sys_enter", "cpu-clock"]
    return perf.record(events, [build("every_call.c")], cwd=tmp_path_factory.mktemp("calls"))[0]


@pytest.fixture(scope="session")
def cpu_samples(perf, build):
    options = ["--call-graph", "dwarf,16384", "-F", "3000"]
    return perf.record(["cpu-clock"], [build("containers.cpp", "-O0", "-g")], options)[0]
