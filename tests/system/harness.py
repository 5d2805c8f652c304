"""Real daemons for the system tests, and ways to talk to them."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from random import SystemRandom

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DIFFESTD_BUILD", ROOT)).resolve()
DATA = Path(os.environ.get("DIFFESTD_DATA", ROOT.parent / "shared" / "data")).resolve()
SANITIZERS = os.environ.get("DIFFESTD_SANITIZERS", "")
PATIENCE = float(os.environ.get("DIFFESTD_PATIENCE", 60))  # seconds; only a failure waits this long
NORMAL = {"m": {"type": "normal", "fields": ["x"]}}
PORT_CLAIMS = ExitStack()
only_as_built = pytest.mark.skipif(
    bool(SANITIZERS), reason="a long run for a figure, through code that shorter tests also run")


def program(name):
    return str(BUILD / "daemon" / name / name)


def run(name, *arguments, **options):
    """Runs one of the three programs to its end."""
    options.setdefault("timeout", PATIENCE)
    command = [program(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def built_with(feature):
    """Whether configure found SYSTEMD, MOSQUITTO or MICROHTTPD."""
    return f"#define HAVE_{feature} 1" in (BUILD / "config.h").read_text()


def public_data(name):
    """The path of a public data set. Skips the test if it is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent; set DIFFESTD_DATA")
    return DATA / name


def wait_for(condition, what="", timeout=PATIENCE):
    """Returns the first true result of condition(). `what` is text, or a function giving it."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting: {what() if callable(what) else what or condition}")
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return result


def free_ports(count):
    """Distinct loopback ports that stay free until the test ends. They lie below those that the
    kernel hands to outgoing connections, and a socket named after each keeps other tests off it."""
    lowest_outgoing = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    ports = []
    while len(ports) < count:
        port = SystemRandom().randrange(lowest_outgoing // 2, lowest_outgoing)
        with suppress(OSError):
            PORT_CLAIMS.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0diffestd-test-{port}")
            socket.create_server(("127.0.0.1", port)).close()
            ports.append(port)
    return ports


def connect(path):
    client = socket.socket(socket.AF_UNIX)
    try:
        client.connect(str(path))
    except OSError:
        client.close()
        raise
    client.settimeout(PATIENCE)
    return client


def read_reply(client):
    with client.makefile("rb") as replies:
        return json.loads(replies.readline())


def as_bytes(lines):
    """Bytes or text as they are; a list of texts or of dictionaries as one line each."""
    if isinstance(lines, bytes):
        return lines
    if not isinstance(lines, str):
        lines = "".join((x if isinstance(x, str) else json.dumps(x)) + "\n" for x in lines)
    return lines.encode()


def append(path, lines):
    with open(path, "ab") as file:
        file.write(as_bytes(lines))


class Daemon:
    """One diffestd in a folder of its own. Keywords are top-level keys of its configuration."""

    def __init__(self, folder, name, **settings):
        self.folder = folder
        self.name = name
        self.config_file = folder / "diffestd.yaml"
        self.control = folder / "control.sock"
        self.ingest = folder / "ingest.sock"
        self.state = folder / "state"
        self.log_file = folder / "log"
        self.command = [program("diffestd")]
        self.process = None
        self.config = {
            "node": name,
            "control": str(self.control),
            "state": str(self.state),
            "interval": "20ms",
            "inputs": [{"socket": str(self.ingest)}],
            "models": NORMAL,
        }
        folder.mkdir(exist_ok=True)
        self.configure(**settings)

    def configure(self, **settings):
        """Rewrites the configuration file. None removes a key."""
        self.config = {k: v for k, v in {**self.config, **settings}.items() if v is not None}
        plain = json.loads(json.dumps(self.config, default=str))
        self.config_file.write_text(yaml.safe_dump(plain, sort_keys=False))

    def launch(self, prefix=(), **options):
        """Starts the process, under the command `prefix` if given, and does not wait."""
        command = [*prefix, *self.command, "--config", str(self.config_file)]
        with open(self.log_file, "ab") as log:
            self.process = subprocess.Popen(command, stderr=log, **options)
        return self

    def start(self, prefix=(), **options):
        """Starts the process and waits until it answers."""
        self.launch(prefix, **options)
        wait_for(self.answers, self.log)
        return self

    def answers(self):
        assert self.process.poll() is None, self.log()
        try:
            return "node" in self.status()
        except (FileNotFoundError, ConnectionError):
            return False

    def stop(self):
        """Stops it as systemd would. Any sanitizer report fails the test here."""
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            assert self.wait() == 0, self.log()

    def kill(self):
        if self.process:
            self.process.kill()
            self.wait()

    def wait(self):
        status = self.process.wait(PATIENCE)
        self.process = None
        return status

    def restart(self):
        self.stop()
        return self.start()

    def log(self):
        return self.log_file.read_text()

    def request(self, command, **keys):
        with connect(self.control) as client:
            client.sendall(as_bytes([{"command": command, **keys}]))
            return read_reply(client)

    def status(self):
        return self.request("status")

    def model(self, name="m"):
        """A model's or an instance's entry in `get`."""
        return self.request("get")["models"][name]

    def parameter(self, name, model="m"):
        return self.model(model)["parameters"][name]

    def send(self, lines, to=None):
        """Feeds an ingest socket, and returns the counts once the models have the lines."""
        with connect(to or self.ingest) as client:
            client.sendall(as_bytes(lines))
            client.shutdown(socket.SHUT_WR)
            return read_reply(client)

    def wait_observations(self, count, model="m"):
        """Waits until the model has that many observations, and checks that it has no more."""
        wait_for(
            lambda: self.model(model)["observations"] >= count,
            lambda: f"{count} observations\n{self.status()}\n{self.log()}",
        )
        assert self.model(model)["observations"] == count, self.log()

    def ctl(self, *arguments, **options):
        return run("diffestctl", "--socket", self.control, *arguments, **options)


class Fleet:
    """The daemons of one test."""

    def __init__(self, folder):
        self.folder = folder
        self.daemons = []

    def add(self, name="a", **settings):
        """A daemon that is configured but not started."""
        self.daemons.append(Daemon(self.folder / name, name, **settings))
        return self.daemons[-1]

    def start(self, name="a", **settings):
        return self.add(name, **settings).start()

    def key_file(self, name="network.key"):
        """A private file with a network key, made on first use."""
        path = self.folder / name
        if not path.exists():
            path.touch(0o600)
            path.write_text(run("diffestctl", "keygen", check=True).stdout)
        return path

    def network(self, names, links, **settings):
        """Daemons, not yet started, on loopback tcp. In each link (a, b), a dials b."""
        ports = dict(zip(names, free_ports(len(names))))
        address = {name: f"tcp://127.0.0.1:{port}" for name, port in ports.items()}
        common = {"key_file": self.key_file(), **settings.pop("gossip", {})}
        daemons = []
        for name in names:
            peers = [address[b] for a, b in links if a == name]
            gossip = {"listen": address[name], "peers": peers, **common}
            daemons.append(self.add(name, gossip=gossip, **settings))
        return daemons

    def ring(self, names, **settings):
        return self.network(names, list(zip(names, [*names[1:], names[0]])), **settings)

    def close(self):
        try:
            for daemon in self.daemons:
                daemon.stop()
        finally:
            for daemon in self.daemons:
                daemon.kill()
