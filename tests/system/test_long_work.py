"""Long replies come in pieces, and long work holds up nobody else."""

import csv
import http.client
import io
import json
import os
import random
import select
import socket
import threading

import pytest
from harness import PATIENCE, as_bytes, built_with, connect, free_ports, wait_for

UNITS = 250


def many_units(fleet):
    """Its `get` is several times what a socket holds. Its names try the client's reading."""
    names = [f'{unit:060}\\"}},{{\\' for unit in range(UNITS)]
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["x"], "by": "id"}},
                         interval="1h")
    daemon.send([{"id": name, "x": x} for x in range(5) for name in names])
    return daemon, [f"m/{name}" for name in names]


def test_the_client_reads_a_long_reply_in_parts(fleet):
    daemon, names = many_units(fleet)
    assert sorted(json.loads(daemon.ctl("--json", "get").stdout)["models"]) == names
    rows = list(csv.DictReader(io.StringIO(daemon.ctl("--format", "csv", "get").stdout)))
    assert sorted(f"m/{row['instance']}" for row in rows) == sorted(2 * names)
    assert daemon.ctl("get").stdout.count("\n\nm/") == UNITS - 1
    overview = daemon.ctl("why", "m").stdout.splitlines()
    assert len(overview) == 1 + 2 * UNITS + 1 and "instance" in overview[0]


def test_a_reply_outlasts_a_reload_and_a_reset_and_their_events_follow_it(fleet):
    daemon, names = many_units(fleet)
    with connect(daemon.control) as client, client.makefile("rb") as replies:
        client.sendall(as_bytes([{"command": "watch"}, {"command": "get"}]))
        assert json.loads(replies.readline()) == {"watching": True}
        replies.peek(1)
        assert daemon.request("reload") == {"reloaded": True}
        assert daemon.request("reset", model="m") == {"reset": "m"}
        assert set() < set(json.loads(replies.readline())["models"]) < set(names)
        assert json.loads(replies.readline())["event"] == "reset"


FIELDS = [f"x{i}" for i in range(8)]
ENDLESS = {"type": "mixture", "fields": FIELDS, "components": 32, "combine": "diffusion",
           "window": 513, "iterations": 1000, "outliers": "keep",
           "parameters": {name: {"share": "never"} for name in ("mean", "covariance", "weights")}}


def start_long_work(daemon, **options):
    """Returns a client whose `get` takes minutes: half a million passes over the window."""
    generator = random.Random(1)
    # A start from saved state takes the only step of this hour before it reads a line. The second
    # batch is then just too short for the model to take it in unasked.
    for count in 512, 511:
        daemon.stop()
        daemon.start(**options).send([",".join(FIELDS)] + [
            ",".join(f"{generator.gauss(0, 1):.3f}" for _ in FIELDS) for _ in range(count)])
    client = connect(daemon.control)
    client.sendall(as_bytes([{"command": "get", "model": "large"}]))
    daemon.status()  # by now that has begun
    return client


def test_queries_are_answered_during_long_work_and_changes_wait(fleet):
    address = built_with("MICROHTTPD") and f"127.0.0.1:{free_ports(1)[0]}" or None
    daemon = fleet.add(interval="1h", http=address,
                       models={"small": {"type": "normal", "fields": ["x0"]}, "large": ENDLESS})
    try:
        with start_long_work(daemon) as slow, connect(daemon.control) as changer:
            changer.sendall(as_bytes([{"command": "reset", "model": "small"}]))
            assert daemon.status()["lines"]["accepted"] == 1023
            assert daemon.request("alerts")["alerts"] == []
            assert daemon.request("get", model="small")["models"]["small"]["observations"] == 1023
            assert "log_density" in daemon.request("score", model="small", values={"x0": 1})
            for path in ("/", "/status", "/get?model=small") if address else ():
                browser = http.client.HTTPConnection(address, timeout=PATIENCE)
                browser.request("GET", path)
                assert b"small" in browser.getresponse().read()
            assert select.select([slow, changer], [], [], 0)[0] == []
    finally:
        daemon.kill()


@pytest.mark.skipif(not built_with("SYSTEMD"), reason="built without libsystemd")
def test_long_work_feeds_the_watchdog(fleet):
    daemon, messages = fleet.add(interval="1h", models={"large": ENDLESS}), []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(fleet.folder / "notify"))
        listener = threading.Thread(
            target=lambda: messages.extend(iter(lambda: manager.recv(256), b"")))
        listener.start()
        try:
            watched = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "30000"}
            with start_long_work(daemon, env=os.environ | watched):
                before = len(messages)
                wait_for(lambda: messages[before:].count(b"WATCHDOG=1") > 20)
        finally:
            daemon.kill()
            manager.shutdown(socket.SHUT_RD)
            listener.join()
