"""Floods, stuck clients, a cap on memory, and doing nothing."""

import contextlib
import fcntl
import re
import resource
import signal
import socket
import termios
import threading
import time
from pathlib import Path

import pytest
from harness import SANITIZERS, append, as_bytes, connect, read_reply, wait_for

CLIENTS = 2048
GET = as_bytes([{"command": "get"}])
WIDE = {"m": {"type": "normal", "fields": [f"f{i}" for i in range(16)]}}


@pytest.fixture
def clients():
    """Connects many clients, and closes them at the end."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 3 * CLIENTS:
        pytest.skip("too few descriptors are allowed")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as stack:
        yield lambda path, count: [stack.enter_context(connect(path)) for _ in range(count)]


def capped(fleet, **settings):
    """A gossiping daemon with 64 MB of data memory, unless a sanitizer needs terabytes."""
    (daemon,) = fleet.network(["a"], [], **settings)
    return daemon.start([] if SANITIZERS else ["prlimit", f"--data={64 << 20}"])


def write_what_fits(client, data):
    client.setblocking(False)
    with contextlib.suppress(BlockingIOError, ConnectionError):
        client.send(data)


def was_read(client):
    return not any(fcntl.ioctl(client, termios.TIOCOUTQ, bytes(4)))


@pytest.mark.parametrize("megabytes", [100, pytest.param(1024, marks=pytest.mark.slow)])
def test_an_endless_line_and_1000_clients_that_never_read(fleet, clients, megabytes):
    daemon = capped(fleet, models=WIDE)
    daemon.send([{f"f{i}": (row * (i + 3)) % 23 / 7 for i in range(16)} for row in range(50)])
    for client in clients(daemon.control, 1000):
        write_what_fits(client, GET * (2 if megabytes == 100 else 1000))
    producers = clients(daemon.ingest, 1800)
    for client, ending in zip(producers, [b"\n"] * 800 + [b""] * 1000):
        write_what_fits(client, b"7" * 60_000 + ending)
    wait_for(lambda: all(map(was_read, producers)))
    for path in (daemon.ingest, daemon.control):
        with connect(path) as client:
            for _ in range(megabytes):
                client.sendall(b"7" * (1 << 20))
            client.shutdown(socket.SHUT_WR)
            reply = read_reply(client)
        assert reply == {"accepted": 0, "rejected": 1} or "at most" in reply["error"]
    assert daemon.model()["observations"] == 50
    assert daemon.request("save") == {"saved": True}


def test_a_reply_over_the_limit_outlasts_other_queries(fleet):
    fields = [f"{i:x<250}" for i in range(10, 42)]
    daemon = fleet.start(models={"m": {"type": "normal", "fields": fields, "by": "unit"}})
    daemon.send([{"unit": unit, **dict.fromkeys(fields, 1)} for unit in range(30)])
    with connect(daemon.control) as client:
        client.sendall(GET)
        client.recv(1, socket.MSG_PEEK)
        assert daemon.status()["healthy"]
        assert len(read_reply(client)["models"]) == 30


def test_past_the_limit_a_producer_is_told_and_a_query_still_gets_in(fleet, clients):
    daemon = fleet.start()
    producers = clients(daemon.ingest, CLIENTS + 1)
    assert read_reply(producers[-1]) == {"error": "too many clients"}
    idle = clients(daemon.control, CLIENTS)
    assert daemon.status()["inputs"][0]["clients"] == CLIENTS
    assert idle[0].recv(1) == b""


def test_out_of_descriptors_clients_wait_their_turn(fleet, clients):
    daemon = fleet.add().start(["prlimit", "--nofile=40"])
    producers = clients(daemon.ingest, 60)
    wait_for(lambda: "must wait" in daemon.log())
    for producer in producers:
        producer.sendall(b"x\n1\n")
        producer.shutdown(socket.SHUT_WR)
    assert all(read_reply(producer)["accepted"] == 1 for producer in producers)


def test_a_fast_producer_is_held_back_and_loses_nothing(fleet):
    daemon = fleet.start()
    daemon.process.send_signal(signal.SIGSTOP)
    with connect(daemon.ingest) as client:
        client.setblocking(False)
        data = b"x\n" + b"1\n2\n" * 500_000
        sent = client.send(data)
        assert sent < len(data)
        daemon.process.send_signal(signal.SIGCONT)
        client.setblocking(True)
        client.sendall(data[sent:])
        client.shutdown(socket.SHUT_WR)
        assert read_reply(client) == {"accepted": 1_000_000, "rejected": 0}


def test_floods_starve_neither_queries_nor_other_inputs(fleet):
    path = fleet.folder / "data.csv"
    daemon = fleet.add(models={name: {"type": "normal", "fields": [name]} for name in "xyz"})
    daemon.configure(inputs=[{"socket": daemon.ingest}, {"file": path}])
    daemon.start()
    done = threading.Event()

    def flood():
        with connect(daemon.ingest) as client:
            while not done.is_set():
                client.sendall(b"x\n" + b"1\n2\n" * 16384)

    floods = [threading.Thread(target=flood) for _ in range(4)]
    for thread in floods:
        thread.start()
    try:
        wait_for(lambda: daemon.model("x")["observations"] > 100_000)
        assert daemon.send([{"y": 1}])["accepted"] == 1
        append(path, [{"z": 1}])
        daemon.wait_observations(1, "z")
        assert daemon.request("save") == {"saved": True}
    finally:
        done.set()
        for thread in floods:
            thread.join()


def test_a_watcher_that_never_reads_is_dropped(fleet, clients):
    name = "m" * 250
    daemon = fleet.start(models={name: {"type": "normal", "fields": ["x"]}})
    stuck, *busy = clients(daemon.control, 501)
    stuck.sendall(as_bytes([{"command": "watch"}]))
    for _ in range(5):
        for client in busy:
            client.sendall(as_bytes([{"command": "reset", "model": name}]))
        assert all("reset" in read_reply(client) for client in busy)
    assert len(stuck.makefile("rb").readlines()) < 2500


def counter(pid, file, name):
    return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[1])


@pytest.mark.parametrize("seconds", [0.5, pytest.param(3600, marks=pytest.mark.slow)])
def test_idle_daemons_write_nothing(fleet, seconds):
    """The short run passes through more save intervals than an hour at the default does."""
    path = fleet.folder / "data.csv"
    append(path, ["x", "1", "2", "4"])
    pace = {"interval": None} if seconds > 1 else {"interval": "5ms", "save_interval": "10ms"}
    models = {"m": {"type": "normal", "fields": ["x"], "half_life": "10m"}}
    pair = fleet.network(["a", "b"], [("a", "b")], models=models, inputs=[{"file": path}], **pace)
    for daemon in pair:
        daemon.start()
    for daemon in pair:
        wait_for(lambda: daemon.parameter("mean")["shared_with"])
        daemon.request("save")

    def files():
        stats = [path.stat() for d in pair for path in [d.state, *sorted(d.state.iterdir())]]
        return [(stat.st_ino, stat.st_mtime_ns) for stat in stats]

    before = files()
    time.sleep(seconds)  # the idleness under test
    for daemon in pair:
        daemon.request("get")
        daemon.stop()
    assert files() == before


def test_an_idle_daemon_with_no_timer_due_never_wakes(fleet):
    daemon = fleet.start(interval="1ms")
    daemon.send([{"x": 1}, {"x": 2}])

    def slept_through():
        before = counter(daemon.process.pid, "status", "voluntary_ctxt_switches")
        time.sleep(0.2)  # the idleness under test
        return counter(daemon.process.pid, "status", "voluntary_ctxt_switches") == before

    wait_for(slept_through)
