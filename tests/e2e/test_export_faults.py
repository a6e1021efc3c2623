"""What the client for Trino does about faults, which a mock on the loopback address makes."""

import http.server
import json
import os
import re
import signal
import ssl
import threading
import time

import pytest

from harness import BINARY, LOGIN_NAME, entry, run, wait_until
from recorder import started
from trino import HOST, free_port, write_secrets

pytestmark = pytest.mark.timed

COLUMNS = [[name] for name in "event timestamp comm stack srclines load_id".split()]
TWO_STATEMENTS = entry() * 30_000
HANG_UP, STALL = "hang up", "stall"
# What Presto 0.284 and Trino 434 say when no header of their own family names a user.
PRESTO_REFUSAL = 400, b"User must be set"
TRINO_REFUSAL = 401, b"Basic authentication or X-Trino-Original-User or X-Trino-User must be sent"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, step, page):
        self.server.seen.append(step)
        self.server.headers.append({k: v for k, v in self.headers.items() if k.startswith("X-")})
        faults = self.server.faults.get(step)
        fault = faults.pop(0) if faults else None
        if fault == STALL:
            self.server.is_over.wait()
        if fault in (HANG_UP, STALL):
            self.close_connection = True
            return
        status = fault if isinstance(fault, int) else 200
        if isinstance(fault, tuple):
            status, fault = fault
        body = fault if isinstance(fault, bytes) else json.dumps({"id": "q", **page}).encode()
        if isinstance(fault, dict):
            body = json.dumps({"id": "q", **fault}).encode()
        self.send_response(status)
        if fault == 429:
            self.send_header("Retry-After", "1")
        if fault == 307:
            self.send_header("Location", f"{self.server.root}/v1/statement")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        assert len(text) < 1_000_000
        rows = re.search(r"json_parse\('(.*?)'\)", text)
        verb, count = text.split()[0], len(json.loads(rows[1])) if rows else 0
        self.answer(verb, {"nextUri": f"{self.server.root}/{verb}/{count}"})

    def do_GET(self):
        _, verb, count = self.path.split("/")
        self.answer(f"{verb} page", {"data": COLUMNS if verb == "SHOW" else [[int(count)]]})

    def do_DELETE(self):
        self.answer("cancel", {})


@pytest.fixture
def serve():
    servers = []

    def start(faults=None, certificate=None):
        server = http.server.ThreadingHTTPServer((HOST, 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        place = f"{HOST}:{server.server_port}"
        server.root = f"http{'s' if certificate else ''}://{place}"
        server.url = f"trino{'+https' if certificate else ''}://{place}/c/s/t"
        server.faults, server.seen, server.is_over = faults or {}, [], threading.Event()
        server.headers = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.is_over.set()
        server.shutdown()
        server.server_close()


def export(server, *options, status=0, stdin=entry(), **secret):
    arguments = "export", "-o", server.url, "--load-id", "L", *options
    return run(*arguments, stdin=stdin, status=status, env={**os.environ, **secret}).err


def test_what_may_be_repeated_is(serve):
    starting = {"error": {"errorName": "SERVER_STARTING_UP", "message": "wait"}}
    server = serve(
        {
            "CREATE": [502, HANG_UP, starting],
            "INSERT": [503, 429],
            "INSERT page": [502, 503, 504, HANG_UP],
        }
    )
    start = time.monotonic()
    assert "1 row went into c.s.t under the load id L\n" in export(server)
    assert time.monotonic() - start >= 1
    assert not any(server.faults.values()) and server.seen.count("INSERT") == 3


@pytest.mark.parametrize(
    "step, fault, cause",
    [
        ("INSERT", HANG_UP, "Empty reply"),
        ("INSERT", 502, "HTTP 502"),
        ("INSERT", 504, "HTTP 504"),
        ("INSERT", b"<html>\x1b[2J", "the answer is not JSON"),
        ("INSERT page", 500, "HTTP 500"),
        ("INSERT page", b'{"id": "q", "data": [[', "the answer is not JSON"),
        ("INSERT page", b"[]", "no page of a statement's result"),
        ("INSERT page", b" " * (17 << 20), "larger than 16 MiB"),
        ("INSERT page", {"nextUri": 5}, "no page of a statement's result"),
        ("INSERT page", {"nextUri": "gopher:nonsense"}, "no http or https URL"),
        ("INSERT page", {"data": [[3]]}, "does not count as many"),
        ("INSERT page", STALL, "did not finish in 2.0 s; see --timeout"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_insert_that_may_have_run_is_never_sent_again(serve, step, fault, cause):
    server = serve({step: [None, fault]})
    said = export(server, "--timeout", "2", stdin=TWO_STATEMENTS * 2, status=2)
    counts = re.search(
        r"; (\S+) rows went into c.s.t under the load id L, and perhaps (\S+) more", said
    )
    assert cause in said and "\x1b" not in said and server.seen.count("INSERT") == 2
    assert all(20_000 < int(count.replace(",", "")) < 40_000 for count in counts.groups())


def test_an_error_on_a_later_page_leaves_no_doubt(serve):
    server = serve({"INSERT page": [{"error": {"errorName": "FULL", "message": "no room"}}]})
    assert export(server, status=2).endswith(
        "FULL: no room; 0 rows went into c.s.t under the load id L\n"
    )


def test_retries_and_pages_are_bounded(serve):
    server = serve({"CREATE": [503] * 20})
    assert "HTTP 503" in export(server, status=2) and server.seen == ["CREATE"] * 8
    server = serve()
    server.faults["SHOW page"] = [{"nextUri": f"{server.root}/SHOW/0"}] * 100_000
    assert "see --timeout" in export(server, "--timeout", "300ms", status=2)
    assert "cancel" in server.seen


def headers_of(family, user=LOGIN_NAME):
    return {f"X-{family}-Source": "syscollapse", **({f"X-{family}-User": user} if user else {})}


@pytest.mark.parametrize(
    "scheme, refusal, secret, first, then",
    [
        ("trino", PRESTO_REFUSAL, {}, headers_of("Trino"), headers_of("Presto")),
        ("presto", TRINO_REFUSAL, {}, headers_of("Presto"), headers_of("Trino")),
        (
            "presto",
            PRESTO_REFUSAL,
            {"PRESTO_TOKEN": "t"},
            headers_of("Presto", user=None),
            headers_of("Presto"),
        ),
    ],
    ids=["Presto as trino", "Trino as presto", "Presto with a token"],
)
def test_a_server_that_asks_for_other_headers_gets_them(
    serve, tmp_path, scheme, refusal, secret, first, then
):
    write_secrets(tmp_path)
    server = serve({"CREATE": [refusal]}, tmp_path / "server.pem")
    server.url = server.url.replace("trino", scheme)
    assert "1 row went into" in export(server, "--cacert", tmp_path / "ca.pem", **secret)
    assert server.headers == [first] + [then] * 6


@pytest.mark.parametrize(
    "refusals, tries",
    [([PRESTO_REFUSAL, TRINO_REFUSAL] * 2, 2), ([TRINO_REFUSAL], 1), ([(401, b"Denied")], 1)],
    ids=["each in turn", "the same", "none"],
)
def test_headers_change_once_and_only_to_others_that_were_asked_for(serve, refusals, tries):
    server = serve({"CREATE": list(refusals)})
    assert "HTTP 401" in export(server, status=2) and server.seen == ["CREATE"] * tries


def test_a_closed_port_is_named():
    url = f"presto://{HOST}:{free_port()}/c/s"
    said = run("export", "-o", url, "--timeout", "200ms", stdin=entry(), status=2).err
    assert f"http://{HOST}:" in said and "connect" in said


def test_a_secret_goes_only_to_its_server_and_never_in_clear(serve, tmp_path):
    write_secrets(tmp_path)
    plain, other = serve(), serve(certificate=tmp_path / "server.pem")
    for secret in {"TRINO_PASSWORD": "hunter2"}, {"TRINO_TOKEN": "hunter2"}:
        assert "never sent in clear" in export(plain, status=2, **secret)
        for fault, cause in [
            ({"nextUri": f"{plain.root}/CREATE/0"}, "which is not encrypted"),
            ({"nextUri": f"{other.root}/CREATE/0"}, "goes to no other server"),
            (307, "redirects are not followed"),
        ]:
            server = serve({"CREATE": [fault]}, tmp_path / "server.pem")
            said = export(server, "--cacert", tmp_path / "ca.pem", status=2, **secret)
            assert cause in said and "hunter2" not in said
    assert plain.seen == other.seen == []


def test_an_interrupt_says_what_went_in(serve, tmp_path):
    server = serve({"INSERT page": [None, STALL]})
    (tmp_path / "text").write_text(TWO_STATEMENTS * 2)
    with started(BINARY, "export", tmp_path / "text", "-o", server.url) as process:
        wait_until(lambda: server.seen.count("INSERT page") == 2)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
        assert re.search(r"interrupted; \d\S+ rows went into .*perhaps", process.stderr.read())


def test_progress_shows_on_a_terminal(serve, terminal):
    server = serve({"INSERT": [429]})
    with started(BINARY, "export", "-o", server.url, stderr=terminal[1]) as process:
        process.communicate(entry(), timeout=60)
    assert b"syscollapse: loaded 1 row" in os.read(terminal[0], 4096)


@pytest.mark.parametrize(
    "url, cause",
    [
        ("http://{}/c/s/t", "starts with none of trino://"),
        ("trino://me:hunter2@{}/c/s/t", "put a password into TRINO_PASSWORD"),
        ("trino://{}/c/s/t?password=hunter2", "takes no parameters"),
        ("trino://{}/c", "too few or too many names"),
        ("trino://{}/c/s/t/u", "too few or too many names"),
        ("trino://{}x/c/s/t", "host or port is not valid"),
        ("trino://{}/c/s/%0a", "control character"),
        ("trino://{}/c/s/100%", "a stray %"),
    ],
)
def test_a_bad_url_is_explained_and_not_repeated(serve, url, cause):
    server = serve()
    url = url.format(f"{HOST}:{server.server_port}")
    said = run("export", "-o", url, stdin=entry(), status=2).err
    assert cause in said and "hunter2" not in said and server.seen == []


def test_a_missing_input_makes_no_table(serve):
    server = serve()
    assert "missing: No such file" in export(server, "missing", status=2) and server.seen == []
