"""Names with several addresses, slow lookups and addresses that come late. Each test has a network
and an /etc/hosts of its own."""

import os
import subprocess
import sys

import pytest
from brokers import MOSQUITTO, connected
from harness import PATIENCE, built_with, wait_for

needs_http = pytest.mark.skipif(not built_with("MICROHTTPD"), reason="built without libmicrohttpd")


class Machine:
    """Namespaces with only a loopback, which last as long as the processes started in them."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        script = "ip link set lo up && hostname pi-7 && echo && exec cat"
        holder = self.start("unshare", "-rmnu", "sh", "-c", script, stdin=subprocess.PIPE)
        self.ready = bool(holder.stdout.readline())
        self.enter = ["nsenter", "-t", str(holder.pid), "-U", "-m", "-n", "-u",
                      "--preserve-credentials"]

    def start(self, *command, **options):
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, **options))
        return self.processes[-1]

    def run(self, *command):
        return subprocess.run([*self.enter, *command], check=True, capture_output=True, text=True,
                              timeout=PATIENCE).stdout

    def set_hosts(self, text):
        """With None, every lookup waits for ever."""
        if text is None:
            os.mkfifo(self.folder / "hosts")
        else:
            (self.folder / "hosts").write_text(text)
        (self.folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (self.folder / "host.conf").write_text("multi on\n")
        for name in "hosts", "nsswitch.conf", "host.conf":
            self.run("mount", "--bind", self.folder / name, f"/etc/{name}")

    def swallow(self, address, port):
        """Makes a port that neither accepts nor refuses, by filling its queue."""
        script = (f"import socket, signal; at = ('{address}', {port})\n"
                  "held = socket.create_server(at, backlog=0), socket.create_connection(at)\n"
                  "print(flush=True); signal.pause()")
        assert self.start(*self.enter, sys.executable, "-c", script).stdout.readline()

    def fetch(self, address, host):
        """The status code of a request with that Host header."""
        script = (f"import http.client; client = http.client.HTTPConnection('{address}', 7371)\n"
                  f"client.request('GET', '/get', headers={{'Host': '{host}'}})\n"
                  "print(client.getresponse().status)")
        return int(self.run(sys.executable, "-c", script))

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()


@pytest.fixture
def machine(folder):
    machine = Machine(folder)
    try:
        if not machine.ready:
            pytest.skip("needs user namespaces and iproute2")
        yield machine
    finally:
        machine.close()


def node(fleet, machine, name, key="network.key", **gossip):
    return fleet.add(name, gossip={"key_file": fleet.key_file(key), **gossip}).start(machine.enter)


def wait_peer(daemon):
    wait_for(lambda: daemon.status()["gossip"]["peers"] == 1, daemon.log)


@pytest.mark.parametrize("first", ["refuses", "has another key"])
def test_every_address_of_a_peer_is_dialled(fleet, machine, first):
    machine.set_hosts("127.0.0.2 hub\n127.0.0.3 hub\n")
    if first == "has another key":
        node(fleet, machine, "stranger", "other.key", listen="tcp://127.0.0.2:7370")
    node(fleet, machine, "hub", listen="tcp://127.0.0.3:7370", heartbeat="200ms")
    wait_peer(node(fleet, machine, "a", peers=["tcp://hub:7370"], heartbeat="200ms"))


def test_a_name_may_be_listened_on(fleet, machine):
    machine.set_hosts("127.0.0.2 hub\n")
    node(fleet, machine, "hub", listen="tcp://hub:7370")
    wait_peer(node(fleet, machine, "a", peers=["tcp://127.0.0.2:7370"]))


@pytest.mark.parametrize("listen", ["tcp://127.0.0.1:7372", "tcp://slow:7372"])
def test_lookups_that_never_end_hold_nothing_up(fleet, machine, listen):
    machine.set_hosts(None)
    node(fleet, machine, "hub", listen="tcp://127.0.0.1:7370")
    peers = [*(f"tcp://slow-{n}:7370" for n in range(12)), "tcp://127.0.0.1:7370"]
    wait_peer(node(fleet, machine, "a", peers=peers, listen=listen))


@pytest.mark.skipif(not built_with("MOSQUITTO") or not MOSQUITTO, reason="needs Mosquitto")
def test_a_silent_address_of_a_broker_is_passed_over(fleet, machine, folder):
    machine.set_hosts("127.0.0.2 broker\n127.0.0.3 broker\n")
    machine.swallow("127.0.0.2", 1883)
    (folder / "broker.conf").write_text(
        "user root\nlog_dest none\nlistener 1883 127.0.0.3\nallow_anonymous true\n")
    machine.start(*machine.enter, MOSQUITTO, "-c", folder / "broker.conf")
    daemon = fleet.add(inputs=[{"mqtt": {"broker": "broker", "topics": ["s"]}}])
    connected(daemon.start(machine.enter))


@needs_http
def test_the_web_server_waits_for_its_address(fleet, machine):
    daemon = fleet.add(http="192.0.2.7:7371").start(machine.enter)
    assert "192.0.2.7 port 7371: no interface has" in daemon.status()["problems"][0]
    assert daemon.request("reload") == {"reloaded": True}
    machine.run("ip", "address", "add", "192.0.2.7/32", "dev", "lo")
    wait_for(lambda: daemon.status()["healthy"], daemon.log)
    assert machine.fetch("192.0.2.7", "192.0.2.7:7371") == 200


@needs_http
def test_the_machines_own_names_are_served(fleet, machine):
    machine.set_hosts("127.0.1.1 pi-7.example.org pi-7\n127.0.0.1 blocked.example\n")
    fleet.add(http="127.0.0.1:7371").start(machine.enter)
    codes = {"pi-7": 200, "pi-7.local": 200, "pi-7.example.org": 200, "pi-7.example": 403,
             "blocked.example": 403}
    assert {host: machine.fetch("127.0.0.1", host) for host in codes} == codes
