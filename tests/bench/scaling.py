"""Everything else that users call, small and at ten times the size. All times are CPU time."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import brokers
import harness
import rig
import workload
from workload import Job

Times = dict[str, float]
INTERVAL = 0.05
LONG_STALL = 0.1  # seconds
# Growth is flagged past this many times the job's own, which allows for caches and for noise.
SLACK = 2
NOTICEABLE = 3e-3  # seconds; a shorter call is mostly the cost of waking and of the disk


@dataclass
class Case:
    name: str
    small: Job
    size: str  # the attribute of the job that grows
    large: int
    timer: Callable[[Job], Times]
    power: int = 1  # of the size, by which the job grows
    powers: dict[str, int] = field(default_factory=dict)  # where a measure's differs

    def run(self) -> tuple[Times, Times, set[str]]:
        """Both sizes' times, and the measures that grew too fast or stalled too long."""
        changes: dict[str, Any] = {self.size: self.large}
        small, large = self.timer(self.small), self.timer(replace(self.small, **changes))
        growth = self.large / getattr(self.small, self.size)

        def allowed(key: str) -> float:
            if key == "stall":
                return LONG_STALL
            fair = SLACK * small[key] * growth ** self.powers.get(key, self.power)
            return float(fair if key == "row" else max(fair, NOTICEABLE))

        return small, large, {key for key in large if large[key] > allowed(key)}


def time_queries(daemon: Any, job: Job) -> Times:
    pid, model = daemon.process.pid, "m0/0" if job.instances else "m0"
    reading = {name: float(cells[0]) for name, cells in job.table(1).columns.items()
               if name in (*job.names(), "y")}
    given = {name: reading[name] for name in job.names()} if "y" in reading else {}
    calls: dict[str, dict[str, Any]] = {
        "get": {}, "why": {}, "predict": {"model": model, "values": given},
        "score": {"model": model, "values": reading}}
    with rig.asking(daemon) as ask:
        ask("get")
        daemon.send(job.table(max(job.instances, 1), 1).csv())
        times = {"regroup": rig.cost(pid, lambda: ask("get"))}
        times |= {command: rig.cost(pid, lambda: ask(command, **keys), 2)
                  for command, keys in calls.items()}
    if "http" in daemon.config:
        times["metrics"] = rig.cost(pid, lambda: rig.scrape(daemon))
    return times


def longest_stall(daemon: Any, others: list[Any], job: Job, data: bytes) -> float:
    """The most work that a request waits for during a reload, and as peers and rows then come."""
    stalls = [0.0]

    def probe() -> None:
        before = rig.cpu(daemon.process.pid)
        daemon.request("peers")
        stalls.append(rig.cpu(daemon.process.pid) - before)

    daemon.configure(interval=f"{INTERVAL}s", http=rig.web_address())
    with rig.repeating(probe, 0.002):
        daemon.request("reload")
        for draw, other in enumerate(others, 2):
            other.start().send(job.table(max(60 * job.instances, 1000), draw).csv())
        harness.wait_for(lambda: daemon.status()["gossip"]["nodes"] == job.origins)
        daemon.send(data)
        time.sleep(12 * INTERVAL)
    return max(stalls)


def exercise(job: Job) -> Times:
    """A daemon's day. It steps only while it meets its peers, so no other figure holds a step."""
    names = [f"n{i}" for i in range(job.origins + 1)]
    data = job.table(job.rows).csv()
    with rig.daemons() as fleet:
        daemon, *others = fleet.network(names, [(name, "n0") for name in names[1:]],
                                        models=job.configured(), interval=f"{INTERVAL}s")
        daemon.configure(interval="1h")
        pid = daemon.start().process.pid
        times = {"row": rig.cost(pid, lambda: rig.pour(daemon.ingest, [data], job.rows)) / job.rows,
                 "save": rig.cost(pid, lambda: daemon.request("save"))}
        with rig.asking(daemon.restart()) as ask:
            ask("get")
        times["start"] = rig.cpu(daemon.process.pid)
        times["stall"] = longest_stall(daemon, others, job, data)
        for other in others:
            other.kill()
        daemon.configure(interval="1h")
        daemon.request("reload")
        time.sleep(2 * INTERVAL)
        return times | time_queries(daemon, job)


def mqtt(job: Job) -> Times:
    if not harness.built_with("MOSQUITTO") or not brokers.MOSQUITTO:
        return {}
    with rig.daemons() as fleet:
        broker = brokers.Broker(fleet.folder).start()
        try:
            daemon = fleet.start(models=job.configured(), interval="1s", inputs=broker.inputs())
            harness.wait_for(lambda: daemon.status()["healthy"])

            def publish() -> None:
                broker.publish("s/a", job.table(job.rows).json().decode().splitlines())
                harness.wait_for(lambda: daemon.status()["lines"]["accepted"] == job.rows)

            return {"row": rig.cost(daemon.process.pid, publish) / job.rows}
        finally:
            broker.stop()


def score_stream(job: Job) -> Times:
    """Counts the client's time with the daemon's."""
    with rig.daemons() as fleet:
        daemon = fleet.start(models=job.configured(), interval="1s")
        path = fleet.folder / "rows.csv"
        path.write_bytes(job.table(job.rows).csv())
        daemon.send(path.read_bytes())
        before = rig.cpu(daemon.process.pid)
        output, client, _ = rig.run_to_end(harness.program("diffestctl"), "--socket",
                                           daemon.control, "--json", "score", "m0", path)
        assert output.count(b"log_density") == job.rows
        return {"row": (client + rig.cpu(daemon.process.pid) - before) / job.rows}


def replay(job: Job) -> Times:
    with rig.daemons() as fleet:
        config, nodes = fleet.folder / "config.yaml", range(job.origins + 1)
        config.write_text(json.dumps({"models": job.configured()}))
        for node in nodes:
            (fleet.folder / f"{node}.csv").write_bytes(job.table(job.rows, node).csv())
        _, seconds, _ = rig.run_to_end(
            harness.program("diffest-sim"), "replay", "--json", "--config", config, "--topology",
            "ring", *(f"n{node}={fleet.folder}/{node}.csv" for node in nodes))
        return {"row": seconds / job.rows / len(nodes)}


def cases() -> Iterator[Case]:
    for combine in "pool", "diffusion":
        rows = 20_000 if combine == "pool" else 2000
        for kind in workload.TYPES:
            yield Case(f"{kind}-{combine}", Job(kind, combine, rows), "rows", 10 * rows,
                       exercise, 0)
        # A covariance has d squared elements, and a factorisation takes d cubed steps.
        for kind in workload.TYPES[:4]:
            yield Case(f"fields-{kind}-{combine}", Job(kind, combine, rows), "fields", 32, exercise,
                       2, {"regroup": 3})
        for kind in "mixture", "categorical":
            yield Case(f"components-{kind}-{combine}", Job(kind, combine, rows), "components", 32,
                       exercise, 1, {"regroup": 2})
    yield Case("columns", Job(columns=20), "columns", 200, exercise, 0, {"row": 1})
    for kind in "normal", "regression":
        yield Case(f"instances-{kind}", Job(kind, rows=200_000, instances=400), "instances", 4000,
                   exercise)
    # Up to 65, each instance is compared with every other.
    pairs = dict.fromkeys(["regroup", "get", "metrics", "start"], 2)
    yield Case("instances-mixture", Job("mixture", rows=100_000, instances=26), "instances", 256,
               exercise, 1, pairs)
    yield Case("instances-wide", Job(rows=50_000, fields=32, instances=26), "instances", 256,
               exercise, 1, pairs)
    yield Case("models", Job(models=5), "models", 50, exercise)
    yield Case("origins", Job("mixture", origins=6), "origins", 64, exercise, 1, {"regroup": 2})
    yield Case("mqtt", Job(rows=2000), "rows", 20_000, mqtt, 0)
    yield Case("score-stream", Job("mixture", rows=2000), "rows", 20_000, score_stream, 0)
    yield Case("replay-rows", Job("mixture", rows=1000, origins=5), "rows", 10_000, replay, 0)
    yield Case("replay-nodes", Job("mixture", rows=1000, origins=5), "origins", 50, replay)
