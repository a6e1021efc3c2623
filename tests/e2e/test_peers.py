"""The peers of sockets, and the report's tables of peers, processes and times."""

import json
import math
import random
import socket
import subprocess

import pytest

from harness import entry, fold, leave, query, report_of, run, wait_until
from postgres import Postgres
from recorder import DB, attached, finish, only_with, python, started

# Each sender writes a size of its own, and says to whom the socket's own functions say it went.
TALKER = """
import json, socket
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM
peers = {}
def send(peer, end, *address):
    size = 100 + len(peers)
    (end.sendto if address else end.send)(bytes(size), *address)
    peers[size] = peer
def connection(family, address, backlog=5):
    server, client = socket.socket(family), socket.socket(family)
    server.bind(address)
    server.listen(backlog)
    client.setblocking(False)
    client.connect_ex(server.getsockname())
    return client, server.accept()[0]
def has_ipv6():
    try:
        return socket.socket(AF_INET6).bind(("::1", 0)) is None
    except OSError:
        return False
listener = socket.create_server(("127.0.0.1", 0))
older = socket.create_connection(listener.getsockname()), listener.accept()[0]
if sys.argv[1:]:
    print("waiting", file=sys.stderr, flush=True)
    sys.stdin.read()
ends = [older, connection(AF_INET, ("127.0.0.1", 0), backlog=0)]
for client, accepted in ends + ([connection(AF_INET6, ("::1", 0))] if has_ipv6() else []):
    host, port = client.getpeername()[:2]
    host = f"[{host}]" if ":" in host else host
    send(f"tcp {host}:{port}", client.dup())
    send(f"tcp {host} on :{port}", accepted)
for path, shown in ("/".join([os.getcwd(), "s"]),) * 2, (f"\\0{os.getpid()}", f"@{os.getpid()}"):
    client, accepted = connection(AF_UNIX, path)
    send(f"unix {shown}", client)
    send(f"unix on {shown}", accepted)
pair = socket.socketpair()
send("unix [unnamed]", pair[0])
sender, *receivers = (socket.socket(AF_INET, SOCK_DGRAM) for _ in range(3))
for receiver in receivers:
    receiver.bind(("127.0.0.1", 0))
    send("udp %s:%d" % receiver.getsockname(), sender, receiver.getsockname())
for receiver in receivers:
    sender.connect(receiver.getsockname())
    send("udp %s:%d" % receiver.getsockname(), sender)
peers[-1] = "udp %s:%d" % receiver.recvmsg(999)[3]
print(json.dumps(peers))
"""


def assert_peers_match(printed):
    expected = {int(size): peer for size, peer in json.loads(printed).items()}
    sizes = "select iif(family = 'read', -1, bytes), peer from calls where file = '[socket]'"
    rows = query(DB, sizes)
    assert dict(rows) == expected
    return expected


@only_with("bpf", "ptrace")
def test_each_socket_has_its_peer(here):
    expected = assert_peers_match(run("record", *python(TALKER)).out)
    assert {peer["name"] for peer in report_of(DB)["peers"]} == set(expected.values())
    port = expected[100].rpartition(":")[2]
    for glob in expected[100], expected[100].split()[1], f"tcp *:{port[:-1]}?":
        assert fold("--strict", "--peer", glob, "--by", "peer", DB)[expected[100]] == 100
    for size, peer in expected.items():
        if peer.startswith("tcp [::1]:"):
            assert fold("--peer", "[::1]:*", "--by", "peer", DB) == {peer: size}
    (size,) = [size for size, peer in expected.items() if peer.startswith("unix on /")]
    assert fold("--peer", "unix on /*", "--by", "file", DB) == {"[socket]": size}


@only_with("bpf", "ptrace")
def test_so_has_one_that_was_connected_before_an_attachment(here):
    with attached([*python(TALKER), "wait"]) as (process, recorder):
        printed = finish(process)[0]
        finish(recorder)
    assert_peers_match(printed)


@only_with("bpf", "ptrace")
def test_a_baseline_forgets_the_ports_that_the_kernel_picked(here):
    for name in "base.db", DB:
        (here / "s").unlink(missing_ok=True)
        expected = json.loads(run("record", "-o", name, *python(TALKER)).out)
    run("export", "base.db", "-o", "base.json")
    done = run("diff", "writes", "--format", "json", "--peer", expected["100"], "base.json", DB)
    result = json.loads(done.out)
    assert result["gates"][0]["before"] == result["gates"][0]["after"] == 202


def test_a_filter_on_peers_doubts_sockets_that_have_none():
    text = entry("sendto") + leave("sendto")
    assert "peers need --backend bpf" in run("--strict", "--peer", "*", stdin=text, status=3).err


def percentile(times, percent):
    return sorted(times)[math.ceil(len(times) * percent / 100) - 1]


def assert_percentiles_match(syscall, times):
    assert syscall["max_ns"] == max(times)
    for percent in 50, 99:
        assert syscall[f"p{percent}_ns"] == pytest.approx(percentile(times, percent), rel=0.008)


@pytest.mark.parametrize("seed", range(5))
def test_percentiles_and_the_slowest_calls(seed):
    chance = random.Random(seed)
    times = [int(10 ** chance.uniform(0, 5.9)) for _ in range(chance.randrange(1, 500))]
    text = "".join(entry(time=n) + leave(time=n + time / 1e6) for n, time in enumerate(times))
    report = report_of(stdin=text)
    times = [1000 * time for time in times]
    assert_percentiles_match(report["syscalls"][0], times)
    assert [call["duration_ns"] for call in report["slowest"]] == sorted(times, reverse=True)[:20]


@only_with("bpf", "perf", "ptrace")
def test_waiting_on_a_pipe_does_not_outrank_work(here):
    run("record", "sh", "-c", "sleep 0.8 | cat; dd if=/dev/zero of=data bs=64K count=200")
    report = report_of(DB)
    assert report["processes"][0]["name"] == "dd" and len(report["processes"]) == 4
    slowest = max(call["duration_ns"] for call in report["slowest"])
    assert slowest < 400e6 < report["totals"]["time_ns"]
    assert "cat" not in report["sites"][0]["site"] + report["sites"][1]["site"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@only_with("bpf", "ptrace")
def test_a_client_of_redis_and_postgres(here, checkers, build, tmp_path_factory):
    storefront = build("storefront.c", "-O2", "-g", "-lhiredis", "-lpq")
    postgres = Postgres(checkers, tmp_path_factory.mktemp("s"))
    port = free_port()
    redis = "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""
    with postgres.serving("first"), started(*redis, stdout=subprocess.DEVNULL):
        wait_until(lambda: is_listening(port))
        run("record", storefront, port, env=postgres.env)
    report = report_of(DB)
    database = f"unix {postgres.env['PGHOST']}/.s.PGSQL.5432"
    assert [peer["name"] for peer in report["peers"]] == [database, f"tcp 127.0.0.1:{port}"]
    (finding,) = report["findings"]
    assert (finding["rule"], finding["peer"], finding["calls"]) == ("n-plus-one", database, 300)
    assert finding["function"] in ("ask", "load_each_order")
    for syscall in report["syscalls"]:
        times = query(DB, "select duration from calls where syscall = ?", syscall["name"])
        assert_percentiles_match(syscall, [time for (time,) in times])
