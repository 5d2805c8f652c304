"""Real daemons, each in a network namespace of its own, on a network that loses packets."""

import ctypes
import fcntl
import os
import random
import selectors
import shutil
import socket
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sharing import (ALWAYS, counters, feed, known, mean, wait_agreement, wait_known, wait_state,
                     wait_until)

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


def open_tunnel(namespace):
    """Moves the calling thread into the namespace for good."""
    with open(f"/run/netns/{namespace}") as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0) != 0:
            raise OSError(ctypes.get_errno(), "setns")
    tunnel = open("/dev/net/tun", "r+b", buffering=0)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
    return tunnel


class Switch:
    """Carries IP packets between the namespaces' tunnels, since not every kernel has netem."""

    def __init__(self):
        self.namespaces, self.tunnels = {}, {}
        self.loss, self.lost = 0, 0
        self.apart = set()  # these addresses reach only each other
        self.random = random.Random(1)
        self.selector = selectors.DefaultSelector()
        self.running = True
        self.thread = threading.Thread(target=self.carry)
        self.thread.start()

    def add_host(self, address):
        namespace = f"diffestd-{os.getpid()}-{len(self.namespaces)}"
        ip("netns", "add", namespace)
        self.namespaces[address] = namespace
        with ThreadPoolExecutor(1) as visitor:
            self.tunnels[address] = visitor.submit(open_tunnel, namespace).result()
        ip("-n", namespace, "link", "set", "wire", "up")
        self.selector.register(self.tunnels[address], selectors.EVENT_READ, address)

    def give_address(self, address):
        ip("-n", self.namespaces[address], "address", "add", f"{address}/24", "dev", "wire")

    def carry(self):
        while self.running:
            for key, _ in self.selector.select(0.05):
                packet = key.fileobj.read(65536)
                to = socket.inet_ntoa(packet[16:20])
                if to not in self.tunnels or (to in self.apart) != (key.data in self.apart):
                    continue
                if self.random.random() < self.loss:
                    self.lost += 1
                else:
                    self.tunnels[to].write(packet)

    def close(self):
        self.running = False
        self.thread.join()
        for tunnel in self.tunnels.values():
            tunnel.close()
        for namespace in self.namespaces.values():
            ip("netns", "delete", namespace)


ADDRESSES = {name: f"192.0.2.{number}" for number, name in enumerate("abcd", 1)}


@pytest.fixture
def switch():
    if not shutil.which("ip"):
        pytest.skip("needs iproute2")
    switch = Switch()
    try:
        for address in ADDRESSES.values():
            switch.add_host(address)
    except (OSError, subprocess.CalledProcessError) as error:
        switch.close()
        pytest.skip(f"cannot make network namespaces: {error}")
    yield switch
    switch.close()


def start(switch, daemon):
    return daemon.start(["ip", "netns", "exec", switch.namespaces[ADDRESSES[daemon.name]]])


@pytest.fixture
def ring(switch, fleet):
    """Four daemons that agree. They start before their machines have addresses."""
    daemons = []
    for name, after in zip("abcd", "bcda"):
        gossip = {
            "listen": f"tcp://{ADDRESSES[name]}:7370",
            "peers": [f"tcp://{ADDRESSES[after]}:7370"],
            "key_file": fleet.key_file(),
            "heartbeat": "400ms",
        }
        daemons.append(start(switch, fleet.add(name, models=ALWAYS, gossip=gossip)))
        feed(daemons[-1])
    for address in ADDRESSES.values():
        switch.give_address(address)
    for daemon in daemons:
        wait_until(daemon, lambda: counters(daemon)["peers"] == 2)
    assert wait_agreement(daemons) == pytest.approx(0, abs=1e-3)
    return daemons


def wait_shift_everywhere(daemons):
    for daemon in daemons:
        wait_until(daemon, lambda: mean(daemon) > 0.01)
    wait_agreement(daemons)


def test_a_partition_heals(switch, ring):
    a, b, c, d = ring
    switch.apart = {ADDRESSES["a"], ADDRESSES["b"]}
    feed(a, 1)
    wait_state(b, "c", "stale")
    wait_state(d, "a", "stale")
    wait_until(b, lambda: mean(b) > 0.01)
    assert mean(c) == pytest.approx(0, abs=1e-3) and known(c) == {"a", "b", "d"}
    switch.apart = set()
    wait_shift_everywhere(ring)


def test_a_fifth_of_all_packets_is_lost(switch, ring):
    switch.loss = 0.2
    for daemon in ring * 3:
        feed(daemon, 1)
    wait_shift_everywhere(ring)
    ring[0].request("reset", model="m")
    wait_known(ring[2], "b", "d")
    assert switch.lost > 0


def test_a_peer_vanishes_without_a_word_and_returns(switch, ring):
    a, b, c, d = ring
    switch.apart = {ADDRESSES["d"]}
    d.kill()
    wait_state(a, "d", "stale")
    wait_state(c, "d", "stale")
    feed(a, 1)
    wait_until(c, lambda: mean(c) > 0.01)
    start(switch, d)
    switch.apart = set()
    feed(d)
    wait_shift_everywhere(ring)
