"""A PostgreSQL server of a test's own."""

import contextlib
import os
import signal
import subprocess

from harness import wait_until
from recorder import started

# Nothing may sync by the clock, so that two servers make the same syncs for the same work.
SETTINGS = """
listen_addresses= autovacuum=off bgwriter_lru_maxpages=0
wal_writer_delay=10s wal_level=minimal max_wal_senders=0
"""


class Postgres:
    def __init__(self, checkers, folder):
        # The server refuses to run as root, who has another number in a namespace of its own.
        self.prefix = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []
        self.programs = checkers / "bin"
        self.env = {**os.environ, "PGHOST": str(folder), "PGUSER": "test", "PGDATABASE": "postgres"}
        self.run("initdb", "--no-sync", "-U", "test", "first")
        with self.serving("first"):
            self.run("pgbench", "-i", "-q")

    def run(self, program, *words, check=True):
        command = [*self.prefix, self.programs / program, *words]
        return subprocess.run(command, env=self.env, capture_output=True, check=check).returncode

    @contextlib.contextmanager
    def serving(self, data):
        settings = [f"--{setting}" for setting in SETTINGS.split()]
        command = [self.programs / "postgres", "-D", data, "-k", self.env["PGHOST"], *settings]
        with started(*self.prefix, *command, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: self.run("pg_isready", check=False) == 0)
                self.run("psql", "-c", "checkpoint")
                yield server
            finally:
                server.send_signal(signal.SIGINT)
                server.wait(60)

    def work(self, observer):
        self.run("pgbench", "-n", "-t", "200", "--random-seed", "1")
        self.run("psql", "-c", "checkpoint")
        observer.send_signal(signal.SIGINT)
        observer.communicate(timeout=60)
