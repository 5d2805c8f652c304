"""Real daemons on loopback: links, keys, replays and namesakes."""

import contextlib
import os
import random
import signal
import socket
import time

import pytest

from harness import PATIENCE, SANITIZERS, free_ports, run, wait_for
from sharing import (ALWAYS, counters, feed, known, mean, state, wait_agreement, wait_known,
                     wait_state, wait_until)
from wire import BUS_GREETING, Relay, close_then_reset, dial, frame, messages_in, port_of

QUICK = {"heartbeat": "200ms"}


def pair(fleet, names=("a", "b")):
    """The first dials the second. Neither is started."""
    return fleet.network(names, [names], models=ALWAYS, gossip=QUICK)


def change(daemon, **keys):
    gossip = {**daemon.config["gossip"], **keys}
    daemon.configure(gossip={key: value for key, value in gossip.items() if value is not None})


def reload(daemon):
    assert "error" not in (reply := daemon.request("reload")), reply


def test_nodes_that_only_dial_meet_through_a_hub_with_no_models(fleet):
    a, hub, b = fleet.network(["a", "hub", "b"], [("a", "hub"), ("b", "hub")], models=ALWAYS)
    hub.configure(models={})
    for daemon, centre in (a, 1), (b, 2):
        change(daemon, listen=None)
        feed(daemon.start(), centre)
    hub.start()
    assert 1 < wait_agreement([a, b]) < 2
    assert (state(a, "hub"), state(a, "b")) == ("alive", "relayed")
    (link,) = a.request("peers")["links"]
    assert (link["direction"], link["state"], link["node"]) == ("out", "alive", "hub")
    assert link["bytes_sent"] > 0 and link["bytes_received"] > 0

    assert "error" not in b.request("reset", model="m")
    wait_known(a)


def test_ipc_needs_no_key_and_one_list_of_peers_serves_all(fleet, folder):
    addresses = [f"ipc://{folder}/{name}.bus" for name in "ab"]
    daemons = [
        fleet.start(name, models=ALWAYS, gossip={"listen": address, "peers": addresses})
        for name, address in zip("ab", addresses)
    ]
    for daemon in daemons:
        feed(daemon)
    wait_agreement(daemons)
    status = counters(daemons[0])
    assert (status["peers"], status["rejected"], status["name_clash"]) == (1, 0, False)


def test_a_host_name_is_dialled(fleet):
    a, b = pair(fleet)
    change(a, peers=[f"tcp://localhost:{port_of(b)}"])
    b.start()
    wait_state(a.start(), "b", "alive")


def test_a_taken_port_is_an_error(fleet):
    a, _ = pair(fleet)
    with socket.create_server(("127.0.0.1", port_of(a))):
        assert a.launch().wait() != 0
    assert "Address in use" in a.log()


def test_history_follows_the_name_to_a_new_address(fleet):
    a, b = (daemon.start() for daemon in pair(fleet))
    feed(b)
    wait_known(a, "b")
    b.stop()
    wait_state(a, "b", "stale")
    assert known(a) == {"b"}
    change(b, listen=f"tcp://127.0.0.1:{free_ports(1)[0]}")
    change(a, peers=[b.config["gossip"]["listen"]])
    b.start()
    reload(a)
    wait_state(a, "b", "alive")
    peers = a.request("peers")
    assert len(peers["nodes"]) == len(peers["links"]) == 1


def test_keys_rotate_with_no_downtime(fleet):
    daemons = fleet.network(["a", "b"], [("a", "b")], models=ALWAYS, gossip={"heartbeat": "30s"})
    old, new = fleet.key_file().read_text(), run("diffestctl", "keygen").stdout
    for daemon in daemons:
        change(daemon, key_file=fleet.key_file(daemon.name + ".key"))
        daemon.config["gossip"]["key_file"].write_text(old)
        feed(daemon.start())
    wait_agreement(daemons)
    for text in old + new, new + old, new:
        for daemon in daemons:
            daemon.config["gossip"]["key_file"].write_text(text)
            reload(daemon)
            heard = [counters(each)["messages_received"] for each in daemons]
            for each, before in zip(daemons, heard):
                wait_until(each, lambda: counters(each)["messages_received"] > before)
    feed(daemons[0], 1)
    wait_until(daemons[1], lambda: mean(daemons[1]) > 0.05)
    for daemon in daemons:
        assert (counters(daemon)["rejected"], counters(daemon)["peers"]) == (0, 1)
        assert "has not answered" not in daemon.log()

    stranger = fleet.start("c", gossip={"peers": daemons[0].config["gossip"]["peers"],
                                        "key_file": fleet.key_file()})
    wait_until(daemons[1], lambda: "wrong_key" in counters(daemons[1])["rejected_by_reason"])
    assert state(daemons[1], "c") is None
    wait_until(stranger, lambda: "another key" in str(stranger.status()["problems"]))
    assert daemons[1].status()["healthy"]


def test_a_wrong_key_is_a_problem_only_while_such_messages_come(fleet):
    a, b = fleet.network(["a", "b"], [("a", "b")], gossip={"heartbeat": "100ms"})
    change(b, key_file=fleet.key_file("other.key"))
    for daemon in b, a:
        daemon.start()
    wait_until(a, lambda: "another key" in str(a.status()["problems"]))
    b.stop()
    wait_until(a, lambda: "another key" not in str(a.status()["problems"]))


def test_a_listener_without_the_key_learns_no_name_or_estimate(fleet):
    a, b = pair(fleet, ("roof-north", "roof-south"))
    with Relay(b) as relay:
        change(a, peers=[relay.address])
        for daemon in b, a:
            feed(daemon.start(), 7654321)
        wait_agreement([a, b])
        messages = relay.messages("inward") + relay.messages("outward")
    assert max(map(len, messages)) > 200
    for secret in b"roof-", b"765432", b'"node"', b"m.mean":
        assert not any(secret in message for message in messages)


def test_a_sender_without_the_key_changes_nothing(fleet):
    a, b = (daemon.start() for daemon in pair(fleet))
    feed(b)
    wait_known(a, "b")
    before = a.model()
    junk = [b"", b"x", b'{"v":1,"node":"b","news":0}' * 4, *(os.urandom(99) for _ in range(20))]
    with dial(a) as client:
        client.sendall(b"".join(map(frame, junk)))
        wait_until(a, lambda: counters(a)["rejected"] == len(junk))
    with dial(a) as client:
        client.sendall((1 << 30).to_bytes(8, "big"))
        while client.recv(65536):
            pass
    assert a.model() == before
    assert a.log().count("no key opens") == 1


@pytest.mark.skipif(bool(SANITIZERS), reason="a sanitizer holds on to freed memory")
def test_messages_are_freed_once_read(fleet):
    a, _ = fleet.network(["a", "b"], [], gossip={"heartbeat": "1h"})
    message, count = frame(bytes(100_000)), 400
    with dial(a.start()) as client:
        for sent in range(1, count + 1):
            client.sendall(message)
            wait_until(a, lambda: counters(a)["rejected"] == sent)
    with open(f"/proc/{a.process.pid}/statm") as statm:
        resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    assert resident < 0.75 * count * len(message)


def test_a_link_that_proves_nothing_is_closed(fleet):
    a, _ = pair(fleet)
    stream = b""
    with dial(a.start()) as client:
        while data := client.recv(65536):
            stream += data
    assert messages_in(BUS_GREETING + stream)


def test_idle_strangers_cannot_keep_a_peer_out(fleet):
    a, b = fleet.network(["a", "b"], [("a", "b")], gossip={"heartbeat": "30s"})
    b.start()
    with contextlib.ExitStack() as strangers:
        for _ in range(520):
            strangers.enter_context(dial(b))
        wait_state(a.start(), "b", "alive")
        assert len(b.request("peers")["links"]) == 512


def test_a_replay_changes_nothing_and_keeps_no_one_alive(fleet):
    a, b = pair(fleet)
    b.start()
    with Relay(b) as relay:
        change(a, peers=[relay.address])
        feed(a.start(), 5)
        wait_known(b, "a")
        tape = relay.messages("inward")
        a.request("reset", model="m")
        wait_known(b)
        a.kill()

    def replay():
        """Until the daemon hangs up on it."""
        with contextlib.suppress(ConnectionError), dial(b) as client:
            while client.recv(65536):
                client.sendall(b"".join(map(frame, tape)))
        return counters(b)["duplicates"] >= len(tape)

    wait_until(b, lambda: replay() and state(b, "a") == "stale")
    assert known(b) == set()
    b.restart()
    wait_until(b, replay)
    assert state(b, "a") != "alive" and known(b) == set() and counters(b)["unproven"] > 0


@pytest.mark.parametrize("directions", [{"inward", "outward"}, {"inward"}])
def test_a_dead_link_that_looks_open_is_noticed_and_recovers(fleet, directions):
    a, b = pair(fleet)
    b.start()
    with Relay(b) as relay:
        change(a, peers=[relay.address])
        wait_state(a.start(), "b", "alive")
        wait_state(b, "a", "alive")
        relay.swallowed = directions
        wait_state(b, "a", "stale")
        wait_state(a, "b", "stale" if len(directions) == 2 else "one-way")
        feed(a)
        wait_for(lambda: len(relay.streams["inward"]) > 1, "a new connection")
        relay.swallowed = set()
        wait_known(b, "a")


def test_namesakes_are_reported_on_both_and_count_once(fleet):
    names = ["pi", "left", "right", "clone"]
    daemons = fleet.network(names, list(zip(names, names[1:])), models=ALWAYS, gossip=QUICK)
    first, left, _, clone = daemons
    clone.configure(node="pi")
    for daemon in daemons:
        daemon.start()
    feed(first, 1)
    feed(clone, 2)
    for daemon, centre in (first, 1), (clone, 2):
        wait_until(daemon, lambda: counters(daemon)["name_clash"])
        status = daemon.ctl("status")
        assert status.returncode == 1 and "also named pi" in status.stdout
        assert mean(daemon) == pytest.approx(centre, abs=0.01) and known(daemon) == set()
    wait_known(left, "pi")


def frozen(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)


def test_the_listener_survives_a_reset_during_the_handshake(fleet):
    a, b = pair(fleet)
    frozen(b.start())
    close_then_reset(socket.create_connection(("127.0.0.1", port_of(b))))
    b.process.send_signal(signal.SIGCONT)
    assert b.answers()
    wait_state(a.start(), "b", "alive")
    # NNG may have begun one more accept before the reset reached it.
    a.restart()
    wait_state(a, "b", "alive")


def test_the_dialer_survives_a_reset_during_the_handshake(fleet):
    a, b = pair(fleet)
    address = ("127.0.0.1", port_of(b))
    # A full queue holds the dialer's connection back until the daemon is frozen.
    with socket.create_server(address, backlog=0) as server, socket.create_connection(address):
        server.settimeout(PATIENCE)
        a.start()
        wait_for(lambda: is_connecting(address[1]), "the dialer")
        frozen(a)
        server.accept()[0].close()
        close_then_reset(server.accept()[0])
    a.process.send_signal(signal.SIGCONT)
    b.start()
    wait_state(a, "b", "alive")


def hang_up_in_mid_message(daemon):
    with contextlib.suppress(OSError), dial(daemon, timeout=0.2) as client:
        client.sendall(frame(b"x" * 50) * 3)
        time.sleep(random.random() / 500)  # varies where NNG is when the end comes


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def test_connections_that_break_off_stop_neither_gossip_nor_shutdown(fleet):
    """Under NNG 1.5.2, one of them may leave it unable to release any."""
    a, b = pair(fleet)
    b.configure(interval="1ms")
    feed(b.start())
    for _ in range(400):
        hang_up_in_mid_message(b)
    for _ in range(2):
        wait_known(a.start(), "b")
        a.kill()
    b.stop()


@pytest.mark.slow
def test_descriptors_never_run_out(fleet):
    """Either NNG releases them, or the daemon saves and asks to be started again."""
    _, b = pair(fleet)
    b.configure(interval="1ms")
    feed(b.start(["prlimit", "--nofile=1024"]))
    for _ in range(8000):
        if b.process.poll() is None:
            hang_up_in_mid_message(b)
    wait_for(lambda: b.process.poll() is not None or descriptors(b) < 520, b.log)
    if "only a restart" in b.log():
        assert b.wait() == 1
        b.start()
    assert b.model()["observations"] == 40


def is_connecting(port):
    with open("/proc/net/tcp") as sockets:
        return any(f":{port:04X} 02 " in line for line in sockets)


@pytest.mark.slow
def test_a_change_crosses_a_hundred_daemons(fleet):
    """A torus of degree 4. Prints the slowest hop, which a busy machine may stretch."""
    names = [f"n{i}" for i in range(100)]
    links = [(names[i], names[j]) for i in range(100)
             for j in (i // 10 * 10 + (i + 1) % 10, (i + 10) % 100)]
    daemons = fleet.network(names, links, models=ALWAYS, interval="1s")
    for daemon in daemons:
        feed(daemon.start())
    for daemon in daemons:
        wait_until(daemon, lambda: counters(daemon)["peers"] == 4 and len(known(daemon)) >= 63)

    def distances():
        return {daemon: row["hops"] for daemon in daemons
                for row in daemon.request("peers")["nodes"] if row["node"] == "n0"}

    # 58 nodes lie within five hops, and those at six hops share the last places. A full horizon
    # may still hold distant sources that came first.
    wait_for(lambda: sum(count <= 5 for count in distances().values()) >= 58, "the nearest sources")
    hops = distances()
    assert all(counters(daemon)["records"] <= 64 for daemon in daemons)

    start = time.monotonic()
    feed(daemons[0], 50, 4000)
    arrivals = {}

    def all_arrived():
        for daemon in hops.keys() - arrivals.keys():
            if abs(mean(daemon)) > 1e-3:
                arrivals[daemon] = time.monotonic() - start
        return len(arrivals) == len(hops)

    wait_for(all_arrived, lambda: f"{len(arrivals)} of {len(hops)}")
    for distance in sorted(set(hops.values())):
        slowest = max(arrivals[daemon] for daemon in hops if hops[daemon] == distance)
        print(f"{distance} hops: {slowest:.2f} intervals")
