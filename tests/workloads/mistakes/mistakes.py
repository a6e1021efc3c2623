"""usage: mistakes PORT [MISTAKE...]. The programs beside it do the same in other languages."""

import os
import socket
import sys

ROWS = 400


def write_report(is_wrong):
    with open("report.txt", "wb", buffering=0 if is_wrong else 1 << 16) as report:
        for row in range(ROWS * 2):
            report.write(b"row %d\n" % row)


def load_settings():
    with open("settings.txt") as settings:
        return settings.read()


def save_rows(is_wrong):
    with open("rows.txt", "w") as table:
        for row in range(ROWS // 10):
            table.write(f"row {row}\n")
            if is_wrong or row == ROWS // 10 - 1:
                table.flush()
                os.fsync(table.fileno())


def fetch_orders(port, is_wrong):
    with socket.create_connection(("127.0.0.1", port)) as server:
        answers = server.makefile()
        for _ in range(ROWS if is_wrong else 1):
            server.sendall(b"order\n" if is_wrong else b"order " * ROWS + b"\n")
            answers.readline()


write_report("unbuffered" in sys.argv)
for request in range(ROWS if "reread" in sys.argv else 1):
    load_settings()
save_rows("sync" in sys.argv)
fetch_orders(int(sys.argv[1]), "n+1" in sys.argv)
