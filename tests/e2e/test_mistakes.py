"""Four mistakes, made through the standard libraries of five languages."""

import json
import os
import re
import socketserver
import subprocess
import threading

import pytest

from harness import report_of, run
from recorder import PYTHON, only_with
from runtimes import WORKLOADS, compile_java

SOURCES = WORKLOADS / "mistakes"
PLANTED = {
    "unbuffered": ("tiny-writes", "write_report"),
    "reread": ("reread", "load_settings"),
    "sync": ("sync-per-write", "save_rows"),
    "n+1": ("n-plus-one", "fetch_orders"),
}
COMPILERS = {
    "cpp": ["c++", "-O2", "-g"],
    "rs": ["rustc", "--edition", "2021", "-O", "-g"],
    "go": ["go", "build"],
}


class Answering(socketserver.StreamRequestHandler):
    def handle(self):
        for _ in self.rfile:
            self.wfile.write(b"shipped\n")


@pytest.fixture
def port():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Answering) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_address[1]
        server.shutdown()


def command_in(language, folder):
    if language == "py":
        return [PYTHON, SOURCES / "mistakes.py"]
    if language == "java":
        return ["java", "-cp", compile_java(SOURCES / "Mistakes.java", folder), "Mistakes"]
    subprocess.run([*COMPILERS[language], "-o", "app", SOURCES / f"mistakes.{language}"],
                   env={**os.environ, "CGO_ENABLED": "0"}, check=True)
    return ["./app"]


def plain(function):
    """"save_rows" for "main.saveRows" and for "mistakes::save_rows"."""
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), re.split("[.:]", function)[-1])


@pytest.mark.parametrize("language", [*COMPILERS, "py", "java"])
@only_with("bpf", "ptrace")
def test_each_is_found_at_its_function_and_named_first(here, port, language):
    (here / "settings.txt").write_text("colour = blue\n")
    command = [*command_in(language, here), port]
    run("record", "-o", "good.db", "--", *command)
    run("export", "good.db", "-o", "good.json")
    assert report_of("good.db")["findings"] == []
    for mistake, planted in PLANTED.items():
        run("record", "-o", "bad.db", "--", *command, mistake)
        findings = report_of("bad.db")["findings"]
        assert planted in [(each["rule"], plain(each["function"])) for each in findings]
        assert {plain(each["function"]) for each in findings} == {planted[1]}
        assert all(re.match(r"mistakes\.\w+:\d+$", each["source"], re.I) for each in findings)

        result = json.loads(run("diff", "--format", "json", "good.json", "bad.db", status=1).out)
        assert [plain(cause["function"]) for cause in result["causes"]] == [planted[1]]
        text = run("diff", "good.json", "bad.db", status=1).out
        assert f"Grew\n1. {result['causes'][0]['site']}\n" in text
