"""Replies too long to hold, and running out of memory."""

import contextlib
import http.client
import json
import resource

import pytest
from harness import NORMAL, PATIENCE, SANITIZERS, built_with, free_ports, wait_for

pytestmark = pytest.mark.skipif(bool(SANITIZERS), reason="a sanitizer needs terabytes of addresses")

BY = {**NORMAL["m"], "by": "id"}
SPARE = 16 << 20


def lines(name_bytes):
    return ["id,x"] + [f"{unit:0{name_bytes}},{x}" for x in range(8) for unit in range(256)]


def leave_memory(daemon, spare):
    with open(f"/proc/{daemon.process.pid}/statm") as statm:
        cap = int(statm.read().split()[0]) * resource.getpagesize() + spare
    resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (cap, cap))


def fetch(port, path):
    client = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    client.request("GET", path)
    return client.getresponse().read()


def test_replies_longer_than_the_memory_at_hand_come_whole(fleet):
    """Long names make `get` as long as a hundred models would, at a small part of the work."""
    (port,) = free_ports(1)
    daemon = fleet.start(models={f"m{i}": BY for i in range(4)},
                         http=f"127.0.0.1:{port}" if built_with("MICROHTTPD") else None)
    daemon.send(lines(250))
    daemon.request("get", model="m0")
    leave_memory(daemon, SPARE)
    reply = daemon.request("get")
    assert len(reply["models"]) == 4 * 256 and len(json.dumps(reply)) > SPARE
    assert len(daemon.request("why")["models"]) == 4 * 256
    assert daemon.request("get", model=f"m3/{0:0250}")["models"]
    if built_with("MICROHTTPD"):
        assert json.loads(fetch(port, "/get"))["models"].keys() == reply["models"].keys()
        assert b"diffestd_members_left_out 0" in fetch(port, "/metrics")
        assert b"Beside the other units" in fetch(port, f"/?model=m3/{0:0250}")
        assert b"of 1,024" in fetch(port, "/")
    assert daemon.status()["lines"]["accepted"] == 8 * 256


def test_a_reload_and_a_start_hold_no_model_twice(fleet):
    def peak():
        with open(f"/proc/{daemon.process.pid}/status") as status:
            return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))

    model = {"type": "normal", "fields": list("abcdefgh"), "by": "id", "combine": "none"}
    daemon = fleet.start(models={"m": model})
    daemon.send(["id,a,b,c,d,e,f,g,h"] + [f"{unit}" + f",{x % 5}" * 8
                                          for x in range(48) for unit in range(500)])
    daemon.request("save")
    most = peak() + (daemon.state / "state").stat().st_size // 2
    for settings in {}, {"outliers": "keep"}:
        daemon.configure(models={"m": model | settings})
        assert "error" not in daemon.request("reload")
        assert peak() < most
    assert daemon.restart().request("get", model="m/7")["models"]["m/7"]["observations"] == 48
    assert peak() < most


def test_running_out_of_memory_is_logged_and_loses_no_line(fleet):
    daemon = fleet.start(models={"m": BY, "plain": NORMAL["m"]}, interval="1h")
    leave_memory(daemon, 0)
    with contextlib.suppress(OSError, ValueError):
        daemon.send(lines(3))
        daemon.request("get")
    wait_for(lambda: daemon.process.poll() is not None)
    assert daemon.wait() == 1
    assert "out of memory; saving" in daemon.log()
    assert daemon.start().model("plain")["observations"] == 8 * 256
