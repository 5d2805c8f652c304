"""The longest that each request waits, in the CPU time of the daemon's loop, in the hardest setups.

A wait lasts until the first byte of the reply, or from one byte to the next.
"""

import math
import multiprocessing
import os
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from typing import Any

import harness
import numpy as np
import rig
from workload import Job

TARGET = 0.05  # seconds
INTERVAL = 0.25
PHASES = ["rows", "peers", "steps", "get", "why", "alerts", "metrics", "page", "save", "reload",
          "renew"]
KINDS = ["status", "alerts", "change", "line", "model"]
REST = 0.004  # seconds between two requests of a kind, besides what the first one took


@dataclass
class Setup:
    name: str
    job: Job
    keys: dict[str, Any] = field(default_factory=dict)  # of each model
    wild: bool = False  # the first instance of each model sets a reading aside
    failing: bool = False  # all units but ten fall silent half way
    # At the peak, up to and with a whole `get`. It then has no `http`, whose plots take memory too.
    most_megabytes: float | None = None


def setups() -> Iterator[Setup]:
    yield Setup("wait-mixture", Job("mixture", rows=3000, fields=32, components=32, origins=0),
                wild=True)
    yield Setup("wait-window", Job("mixture", rows=66_000, fields=32, components=4, origins=0),
                {"window": 65536})
    yield Setup("wait-diffusion", Job("mixture", "diffusion", 1500, 32, 16, origins=0))
    for kind in "logistic", "regression":
        yield Setup(f"wait-{kind}", Job(kind, rows=20_000, fields=32, instances=8), wild=True)
    yield Setup("wait-models", Job(rows=25_600, fields=1, instances=256, models=20, origins=0),
                wild=True)
    yield Setup("wait-instances", Job(rows=200_000, fields=1, instances=4000, origins=0),
                most_megabytes=64)
    yield Setup("wait-mixtures", Job("mixture", rows=100_000, instances=512, origins=0), wild=True)
    yield Setup("wait-wide", Job(rows=25_600, fields=32, instances=256, origins=0))
    yield Setup("wait-peers", Job("mixture", rows=2000, fields=4, components=4, origins=64))
    yield Setup("wait-backlog", Job(rows=800_000, fields=1, instances=1000, origins=0),
                {"period": "1m"})
    yield Setup("wait-alerts", Job(rows=320_000, fields=1, instances=4000, models=3, origins=0),
                failing=True)
    yield Setup("wait-signal", Job("signal", rows=400_000, instances=4000, origins=0),
                {"period": "1m"})


def loop_cpu(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def requests(job: Job) -> dict[str, list[Any]]:
    """Each kind has a client, which asks these in turn. `model` is the one being worked on. The
    `change` is refused, but only in its turn: the reply to a real one also waits for the disk."""
    model = "m0" + "/0" * bool(job.instances)
    row = {name: 20 for name in job.names()} | ({"y": 1} if "response" in job.model() else {})
    given = {name: 20 for name in job.names() if "y" in row}
    return {"status": [{"command": "status"}, {"command": "peers"}],
            "alerts": [{"command": "alerts"}], "change": [{"command": "reset", "model": "none"}],
            "line": [""],
            "model": [{"command": "get", "model": model}, {"command": "why", "model": model},
                      {"command": "predict", "model": model, "values": given},
                      {"command": "score", "model": model, "values": row}]}


def probe(daemon: Any, job: Job, phase: Any, longest: Any) -> None:
    """It shares the daemon's core and goes first, so the daemon does not run while it measures."""
    pid, core = daemon.process.pid, {max(os.sched_getaffinity(0))}
    os.sched_setaffinity(0, core)
    os.sched_setaffinity(pid, core)
    os.setpriority(os.PRIO_PROCESS, pid, 10)
    lines = {kind: cycle(turns) for kind, turns in requests(job).items()}
    due = dict.fromkeys(KINDS, 0.0)
    asked: dict[socket.socket, tuple[str, float, float]] = {}
    while (index := phase.value) < len(PHASES):
        for kind in (kind for kind in KINDS if due[kind] < time.monotonic()):
            client = harness.connect(daemon.ingest if kind == "line" else daemon.control)
            client.sendall(harness.as_bytes([next(lines[kind])]))
            client.shutdown(socket.SHUT_WR)
            asked[client], due[kind] = (kind, time.monotonic(), loop_cpu(pid)), math.inf
        for client in select.select(asked, [], [], REST)[0]:
            (kind, start, before), now = asked.pop(client), loop_cpu(pid)
            cell = KINDS.index(kind) * len(PHASES) + index
            longest[cell] = max(longest[cell], now - before)
            if not client.recv(1 << 20).endswith(b"\n"):
                asked[client] = kind, start, now
                continue
            client.close()
            due[kind] = 2 * time.monotonic() - start + REST


def readings(setup: Setup, draw: int = 0) -> bytes:
    job, units = setup.job, max(setup.job.instances, 1)
    table = (Job(fields=1, instances=job.instances) if job.type == "signal" else job).table(
        job.rows, draw)
    if setup.wild:
        table.columns["x0"][(job.rows // units - 5) * units] = 1e6
    table.columns["t"] = 1_500_000_000 + 60 * (np.arange(job.rows) // units)
    if setup.failing:
        table.columns["unit"][job.rows // 2:] %= 10
    return table.csv()


def fetch(daemon: Any, *paths: str) -> None:
    for path in paths if "http" in daemon.config else ():
        with closing(HTTPConnection(daemon.config["http"])) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            assert reply.status == 200 and reply.read(), path


def measure(setup: Setup) -> tuple[dict[str, tuple[float, str]], float]:
    """Each kind's longest wait with its phase, and the peak megabytes up to the end of `get`."""
    job = setup.job
    names = [f"n{i}" for i in range(job.origins + 1)]
    settings = {"interval": f"{INTERVAL}s",
                "models": {name: model | setup.keys for name, model in job.configured().items()}}
    with rig.daemons() as fleet:
        daemon, *others = fleet.network(names, [(name, "n0") for name in names[1:]], **settings)
        log = fleet.folder / "readings.csv"
        timed = {"time": "t"} if "period" in setup.keys or setup.failing else {}
        daemon.configure(http=None if setup.most_megabytes else rig.web_address(),
                         inputs=[{"file": log, **timed}, {"socket": daemon.ingest}])
        (fleet.folder / "next").write_bytes(readings(setup))
        pid = daemon.start().process.pid

        def read_file() -> None:
            (fleet.folder / "next").rename(log)
            while daemon.status()["lines"]["accepted"] < job.rows:
                time.sleep(INTERVAL)

        def meet_peers() -> None:
            for draw, other in enumerate(others, 1):
                other.start().send(job.table(2000, draw).csv())
            harness.wait_for(lambda: daemon.status()["gossip"]["nodes"] == job.origins)

        def renew() -> None:
            """Reloads with a change to the model in hand, which keeps its evidence."""
            models = daemon.config["models"]
            daemon.configure(models=models | {"m0": models["m0"] | {"outliers": "keep"}})
            ask("reload")

        phase: Any = multiprocessing.Value("i", 0)
        longest: Any = multiprocessing.Array("d", len(KINDS) * len(PHASES))
        prober = multiprocessing.Process(target=probe, args=(daemon, job, phase, longest),
                                         daemon=True)
        prober.start()
        with harness.connect(daemon.control) as client, client.makefile("rb") as replies:
            def ask(command: str) -> None:
                client.settimeout(None)
                client.sendall(harness.as_bytes([{"command": command}]))
                reply = replies.readline()
                assert not reply.startswith(b'{"error"'), reply
                if command == "alerts" and setup.failing:
                    assert reply.count(b'"silent"') > job.instances

            phases: dict[str, Callable[[], object]] = {
                "rows": read_file, "peers": meet_peers, "steps": lambda: time.sleep(9 * INTERVAL),
                "renew": renew,
                "metrics": lambda: fetch(daemon, "/metrics"),
                "page": lambda: fetch(daemon, "/", "/?model=m0" + "/0" * bool(job.instances))}
            for name in PHASES:
                phases.get(name, partial(ask, name))()
                if name == "get":
                    peak = rig.memory(rig.status_of(pid)).peak
                if name == PHASES[-1]:
                    time.sleep(2 * INTERVAL)
                phase.value += 1
        prober.join()
        assert prober.exitcode == 0
        for member in daemon, *others:
            member.kill()
        table = np.reshape(longest[:], (len(KINDS), -1))
        return {kind: max(zip(row, PHASES)) for kind, row in zip(KINDS, table)}, peak
