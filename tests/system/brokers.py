"""A real Mosquitto for the tests, a link to it that breaks, and the daemon's view of it."""

import contextlib
import getpass
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import threading

from harness import PATIENCE, free_ports, wait_for

MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")


class Broker:
    """A Mosquitto on loopback. The daemon uses `port`, and the test itself an open side door."""

    def __init__(self, folder):
        self.folder = folder
        self.port, self.side_port = free_ports(2)
        self.process = None
        self.listeners = []

    def start(self, *settings, general=()):
        """`settings` are for the daemon's port, and `general` ones for the whole broker."""
        lines = [
            f"user {getpass.getuser()}",
            f"per_listener_settings {str(bool(settings)).lower()}",
            "max_queued_messages 0",
            *general,
            f"listener {self.side_port} 127.0.0.1",
            "allow_anonymous true",
            f"listener {self.port} 127.0.0.1",
            *(settings or ["allow_anonymous true"]),
        ]
        (self.folder / "broker.conf").write_text("\n".join(lines) + "\n")
        with open(self.folder / "broker.log", "ab") as log:
            command = [MOSQUITTO, "-c", self.folder / "broker.conf"]
            self.process = subprocess.Popen(command, stderr=log)
        wait_for(self.answers, "the broker")
        return self

    def answers(self):
        assert self.process.poll() is None, (self.folder / "broker.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        for process in filter(None, [*self.listeners, self.process]):
            process.kill()
            process.wait()

    def client(self, name, *arguments):
        return [name, "-h", "127.0.0.1", "-p", str(self.side_port), *arguments]

    def publish(self, topic, payload, *options):
        """Publishes one message, or one for each item of a list."""
        if isinstance(payload, list):
            options, text = (*options, "-l"), "".join(f"{line}\n" for line in payload)
        else:
            options, text = (*options, "-s" if payload else "-n"), payload
        command = self.client("mosquitto_pub", "-q", "1", "-t", topic, *options)
        subprocess.run(command, input=text, text=True, check=True, timeout=PATIENCE)

    def listen(self, pattern):
        """Subscribes, and returns a function that gives the newest message of each topic."""
        path = self.folder / "heard"
        self.publish("ready", "{}", "-r")
        with open(path, "w") as heard:
            command = self.client("mosquitto_sub", "-F", r"%t\t%p", "-t", pattern, "-t", "ready")
            self.listeners.append(subprocess.Popen(command, stdout=heard))

        def newest():
            lines = path.read_text().split("\n")[:-1]
            return {topic: json.loads(text) for topic, text in (x.split("\t") for x in lines)}

        wait_for(newest, "the subscription")
        return newest

    def inputs(self, host="127.0.0.1", **keys):
        return [{"mqtt": {"broker": f"{host}:{self.port}", "topics": ["s/#"], **keys}}]


class Relay:
    """A link to a broker that can lose what the daemon sends, and be cut."""

    def __init__(self, broker):
        self.broker = broker
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = self.server.getsockname()[1]
        self.losing = False
        self.budgets = []  # for each coming connection, the bytes from the broker before it is cut
        self.connections = 0
        self.near = None
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                self.near, _ = self.server.accept()
                self.connections += 1
                self.losing = False
                with self.near, socket.create_connection(("127.0.0.1", self.broker.port)) as far:
                    with contextlib.suppress(OSError):
                        self.carry(far, self.budgets.pop() if self.budgets else sys.maxsize)

    def carry(self, far, budget):
        while budget:
            source = select.select([self.near, far], [], [])[0][0]
            if not (data := source.recv(min(budget, 4096))):
                return
            if source is far:
                self.near.sendall(data)
                budget -= len(data)
            elif not self.losing:
                far.sendall(data)

    def cut(self):
        with contextlib.suppress(OSError):
            if self.near:
                self.near.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.server.shutdown(socket.SHUT_RDWR)
        self.cut()
        self.thread.join()
        self.server.close()

    def inputs(self, **keys):
        return self.broker.inputs(broker=f"127.0.0.1:{self.port}", **keys)


def link(daemon):
    return next(entry for entry in daemon.status()["inputs"] if entry["kind"] == "mqtt")


def connected(daemon):
    wait_for(lambda: link(daemon)["state"] == "connected", daemon.log)
    return daemon


def wait_problem(daemon, text):
    wait_for(lambda: any(text in problem for problem in daemon.status()["problems"]), daemon.log)
    assert not daemon.status()["healthy"]


def readings(values):
    return [json.dumps({"x": value}) for value in values]
