"""A Trino server on the loopback address, for the tests and the benchmark of loading into it."""

import base64
import contextlib
import hashlib
import hmac
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
USER, PASSWORD = "loader", "open sesame"
PLUGINS = "memory", "hive", "password-authenticators"
START_SECONDS = 300


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class Trino:
    folder: Path
    port: int
    https_port: int

    def url(self, names: str = "memory/default") -> str:
        return f"trino://{HOST}:{self.port}/{names}"

    def token(self) -> str:
        def encode(part: bytes) -> bytes:
            return base64.urlsafe_b64encode(part).rstrip(b"=")

        claims = encode(b'{"alg":"HS256"}') + b"." + encode(json.dumps({"sub": USER}).encode())
        key = base64.b64decode((self.folder / "token.key").read_bytes())
        return (claims + b"." + encode(hmac.digest(key, claims, "sha256"))).decode()

    def query(self, statement: str) -> list[tuple[Any, ...]]:
        headers = {"X-Trino-User": USER, "X-Trino-Catalog": "memory", "X-Trino-Schema": "default"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url, body = f"http://{HOST}:{self.port}/v1/statement", statement.encode()
        rows = []
        while url:
            with opener.open(
                urllib.request.Request(url, body or None, headers), timeout=120
            ) as got:
                page = json.load(got)
            if "error" in page:
                raise RuntimeError(page["error"]["message"])
            rows += [tuple(row) for row in page.get("data", [])]
            url, body = page.get("nextUri"), b""
        return rows


def write_secrets(folder: Path) -> None:
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}"]
        + ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", "key.pem", "-out", "ca.pem"],
        cwd=folder,
        capture_output=True,
        check=True,
    )
    pair = [(folder / name).read_text() for name in ("key.pem", "ca.pem")]
    (folder / "server.pem").write_text("".join(pair))
    salt = os.urandom(16)
    digest = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), salt, 1000)
    (folder / "passwords").write_text(f"{USER}:1000:{salt.hex()}:{digest.hex()}\n")
    (folder / "token.key").write_bytes(base64.b64encode(os.urandom(48)))


def settings_of(server: Trino) -> dict[str, list[str]]:
    folder = server.folder
    addresses = "bind-ip", "internal-address", "external-address"
    return {
        "config.properties": [
            "coordinator=true",
            "node-scheduler.include-coordinator=true",
            f"http-server.http.port={server.port}",
            "http-server.log.enabled=false",
            f"discovery.uri=http://{HOST}:{server.port}",
            f"plugin.dir={folder}/plugins",
            # It then takes either family of headers, and refuses a request that has both.
            "protocol.v1.alternate-header-name=Presto",
            "http-server.https.enabled=true",
            f"http-server.https.port={server.https_port}",
            f"http-server.https.keystore.path={folder}/server.pem",
            "http-server.authentication.type=PASSWORD,JWT",
            f"http-server.authentication.jwt.key-file={folder}/token.key",
            "http-server.authentication.allow-insecure-over-http=true",
            f"internal-communication.shared-secret={os.urandom(32).hex()}",
        ],
        "node.properties": ["node.environment=test", *(f"node.{a}={HOST}" for a in addresses)],
        "password-authenticator.properties": [
            "password-authenticator.name=file",
            f"file.password-file={folder}/passwords",
        ],
        "catalog/memory.properties": ["connector.name=memory", "memory.max-data-per-node=1GB"],
        "catalog/hive.properties": [
            "connector.name=hive",
            "hive.metastore=file",
            f"hive.metastore.catalog.dir=file://{folder}/metastore",
        ],
        "jvm.config": [
            "-Xmx3G",
            "-Dcom.amazonaws.sdk.disableEc2Metadata=true",
            "-Daws.disableEc2Metadata=true",
        ],
    }


def configure(server: Trino, home: Path) -> None:
    write_secrets(server.folder)
    (server.folder / "etc" / "catalog").mkdir(parents=True)
    for name, lines in settings_of(server).items():
        (server.folder / "etc" / name).write_text("\n".join(lines) + "\n")
    (server.folder / "plugins").mkdir()
    for plugin in PLUGINS:
        (server.folder / "plugins" / plugin).symlink_to(home / "plugin" / plugin)


def wait_for(server: Trino, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, RuntimeError):
            server.query("CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one")
            return
        time.sleep(0.5)
    raise RuntimeError(f"Trino did not start:\n{(server.folder / 'log').read_text()[-4000:]}")


@contextlib.contextmanager
def trino(checkers: Path, java_options: str = "") -> Iterator[Trino]:
    """`checkers` is the environment that scripts/checkers makes."""
    home = checkers / "opt" / "trino-server"
    environment = {
        **os.environ,
        "PATH": f"{checkers / 'bin'}:{os.environ['PATH']}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "JAVA_TOOL_OPTIONS": java_options,
    }
    with tempfile.TemporaryDirectory() as name, open(f"{name}/log", "wb") as log:
        server = Trino(Path(name), free_port(), free_port())
        configure(server, home)
        # With `run`, the launcher turns into the server, so its pid is the server's.
        command = [
            f"{home}/bin/launcher",
            "run",
            f"--etc-dir={name}/etc",
            f"--data-dir={name}/data",
        ]
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            try:
                wait_for(server, process)
                yield server
            finally:
                process.kill()
