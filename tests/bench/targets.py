"""The figures that have a target, each beside its peer."""

import fcntl
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import footprint
import harness
import numpy as np
import peers
import rig
import sharing
import traffic
import workload
from brokers import MOSQUITTO, Broker
from peers import Peer
from rig import duration, figure
from workload import Job

ORIGINS = 64
THREE_MODELS: dict[str, dict[str, Any]] = {
    "normal": {"type": "normal", "fields": ["x0", "x1"]},
    "mixture": {"type": "mixture", "fields": ["x0", "x1"], "components": 3},
    "regression": {"type": "regression", "fields": ["x0", "x1"], "response": "x2"}}
THREE_MODES = Job("mixture")


@dataclass
class Row:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None without a target, or without the peer that it names


def faster(work: str, seconds: float, peer: Peer, times: float | None = None) -> Row:
    target = f"{times} times as fast" if times else ""
    if peer.seconds is None:
        return Row(work, duration(seconds), f"{peer.name}: absent", "", target)
    ratio = peer.seconds / seconds
    return Row(work, duration(seconds), f"{peer.name}: {duration(peer.seconds)}", figure(ratio),
               target, ratio >= times if times else None)


def mixture() -> Iterator[Row]:
    for fields, components, times in (2, 3, 50), (8, 8, 12):
        points = workload.points(1024, fields, components)
        seconds = 1e-9 * float(subprocess.check_output(
            [peers.HELPERS / "iterate", str(fields), str(components)], input=points.tobytes()))
        work = f"mixture iteration, {fields} fields, {components} components, a point"
        yield faster(work, seconds, peers.library("sklearn", points, components), times)
        yield faster(work, seconds, peers.library("bayespy", points, components))


def through_socket(job: Job, data: bytes, rows: int) -> float:
    with rig.daemons() as fleet:
        daemon = fleet.start(models=job.configured(), interval="1s")
        return rig.cost(daemon.process.pid,
                        lambda: rig.pour(daemon.ingest, rig.in_writes(data), rows), 5) / rows


def from_file(job: Job, data: bytes, rows: int) -> float:
    with rig.daemons() as fleet:
        daemon = fleet.start(models=job.configured(), interval="1s",
                             inputs=[{"file": fleet.folder / "*.log"}])
        files = itertools.count(1)

        def read_one() -> None:
            number = next(files)
            (fleet.folder / "next").write_bytes(data)
            (fleet.folder / "next").rename(fleet.folder / f"{number}.log")
            harness.wait_for(lambda: daemon.status()["lines"]["accepted"] == number * rows)

        return rig.cost(daemon.process.pid, read_one, 5) / rows


def ingest() -> Iterator[Row]:
    job, rows = Job(fields=2), 1_000_000
    table = job.table(rows)
    csv = table.csv()
    for form, data, times in ("table", csv, 100), ("JSON", table.json(), 25):
        for way, timer in ("socket", through_socket), ("file", from_file):
            yield faster(f"{form} from a {way} into normal, 2 fields, a row",
                         timer(job, data, rows), peers.collectd(), times)
    with rig.daemons() as fleet, peers.bare_reader(fleet.folder) as (pid, path):
        bare = rig.cost(pid, lambda: rig.pour(path, rig.in_writes(csv), rows + 1), 5) / rows
    yield faster("table from a socket into normal, 2 fields, a row", through_socket(job, csv, rows),
                 Peer("bare reader", bare))


def periods() -> Iterator[Row]:
    """A reading every 6 seconds, with a formula, averaged by the minute."""
    rows, rounds = 1_000_000, 5
    columns = Job(fields=2).table(rows).columns
    # Each round goes on in time, since lines for a period that has closed would be rejected.
    tables = (workload.Table({"t": 1_500_000_000 + 6 * np.arange(k * rows, (k + 1) * rows),
                              **columns}).csv() for k in itertools.count())
    with rig.daemons() as fleet:
        daemon = fleet.add(
            interval="1s", fields={"product": {"formula": "x0 * x1 / 100"}},
            models={"m": {"type": "normal", "fields": ["x0", "product"], "period": "1m"}})
        daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
        seconds = rig.cost(daemon.start().process.pid, lambda: rig.pour(
            daemon.ingest, rig.in_writes(next(tables)), rows), rounds) / rows
    yield Row("table from a socket with a formula and a period, a row", duration(seconds),
              target="3 million a second", met=seconds <= 1 / 3e6)


def corrected() -> Iterator[Row]:
    """Each row is corrected, written and learned from."""
    job, rows, rounds = Job("regression", fields=2), 500_000, 5
    data = job.table(rows).csv()
    for form in "csv", "json", "influx":
        with rig.daemons() as fleet:
            daemon = fleet.start(models=job.configured(), interval="1s",
                                 outputs=[{"file": "corrected", "format": form}])
            seconds = rig.cost(daemon.process.pid, lambda: rig.pour(
                daemon.ingest, rig.in_writes(data), rows), rounds) / rows
            assert daemon.status()["outputs"][0]["written"] == rounds * rows
        yield Row(f"corrected rows to a file as {form}, a row", duration(seconds),
                  target="1 million a second", met=seconds <= 1e-6)


def instances() -> Iterator[Row]:
    """A fleet's first hundred readings each, a whole `get` and a save."""
    def run(count: int) -> dict[str, float]:
        job = Job(fields=1, instances=count)
        data = job.table(100 * count).csv()
        with rig.daemons() as fleet:
            daemon = fleet.start(models=job.configured(), interval="1h")
            rig.pour(daemon.ingest, rig.in_writes(data), 100 * count)
            with rig.asking(daemon) as ask:
                reply = ask("get")
                ask("save")
            pid = daemon.process.pid
            return {"CPU seconds": rig.cpu(pid), "MB in `get`": len(reply) / rig.MEGABYTE,
                    "MB at peak": rig.memory(rig.status_of(pid)).peak}

    # With no steps, since a longer run would have more of them.
    few, many = run(400), run(4000)
    for key in few:
        ratio = many[key] / few[key]
        yield Row(f"4,000 instances, {key}", figure(many[key]), f"400: {figure(few[key])}",
                  figure(ratio), "20 times", ratio <= 20)
    job, rows = Job("regression", fields=2, instances=4000), 1_000_000
    data = job.table(rows).csv()
    with rig.daemons() as fleet:
        daemon = fleet.start(models=job.configured(), interval="1s", outputs=[{"file": "rows"}])
        for part in "first", "second":
            seconds = rig.cost(daemon.process.pid,
                               lambda: rig.pour(daemon.ingest, rig.in_writes(data), rows))
            yield Row(f"4,000 instances corrected, {part} million, a row", duration(seconds / rows))


def replay_signal(folder: Path, table: Any, period: int) -> float:
    """CPU seconds to replay a table of periods by units, written a line for each reading."""
    times, units = np.nonzero(~np.isnan(table))
    log, config = folder / "log.csv", folder / "replay.yaml"
    log.write_bytes(workload.Table({"t": 1_500_000_000 + period * times, "unit": units,
                                    "y": table[times, units]}).csv())
    model = {"type": "signal", "fields": ["y"], "by": "unit", "period": f"{period}s"}
    config.write_text(json.dumps({"interval": "1m", "inputs": [{"file": str(log), "time": "t"}],
                                  "models": {"m": model}}))
    command = harness.program("diffest-sim"), "replay", "--config", config, f"a={log}"
    return rig.run_to_end(*command)[1]


def large_fleet() -> Any:
    """192 periods of 4,000 units in 100 climates."""
    random = np.random.default_rng(workload.SEED)
    climates = random.normal(size=(192, 100)).cumsum(axis=0)
    return (climates[:, np.arange(4000) % 100] + random.normal(500, 0.3, (192, 4000))).round(2)


def footprints() -> Iterator[Row]:
    def row(work: str, peaks: dict[str, float], most: float | None = None) -> Row:
        return Row(f"peak of 4,000 {work}", f"{max(peaks.values()):.1f} MB",
                   " ".join(f"{stage} {size:.0f}" for stage, size in peaks.items()),
                   target=f"under {most} MB" if most else "",
                   met=max(peaks.values()) < most if most else None)

    for http in dict.fromkeys([None, rig.web_address()]):
        for fields in 1, 2, 3:
            work = f"instances of {fields} field{'s' * (fields > 1)}{' with `http`' * bool(http)}"
            yield row(work, footprint.normal(fields, http), 64)
    yield row("units of a signal", footprint.signal(large_fleet(), 900))


def signals() -> Iterator[Row]:
    """The large fleet's two days hold all its costly periods: the first fits, and the seating."""
    table, period = large_fleet(), 900
    periods, units = table.shape
    with rig.daemons() as fleet:
        few, many = (replay_signal(fleet.folder, table[:, :count], period)
                     for count in (units // 10, units))
        yield Row(f"signal, {units:,} units, two days", duration(many),
                  f"{units // 10}: {duration(few)}", figure(many / few), "20 times",
                  many <= 20 * few)
        share = many / (periods * period)
        yield Row(f"signal, {units:,} units every 15 minutes, of a core", f"{share:.4%}",
                  target="under 1%", met=share < 0.01)
        if (path := harness.DATA / "fleets/beijing-pm25.csv").exists():
            table = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
            seconds = min(replay_signal(fleet.folder, table, 3600) for _ in range(3))
            yield faster("signal, a year of 36 air monitors", seconds, peers.prototype(table), 10)


def regression() -> Iterator[Row]:
    job, rows = Job("regression", fields=4), 1_000_000
    table = job.table(rows)
    river = peers.library("river", np.column_stack(list(table.columns.values()))[:10_000])
    yield faster("regression on 4 fields from a socket, a row",
                 through_socket(job, table.csv(), rows), river, 100)


def until_read(client: socket.socket) -> None:
    while any(fcntl.ioctl(client, termios.TIOCOUTQ, bytes(4))):
        os.sched_yield()


def writes() -> Iterator[Row]:
    """A fast sender's lines are read several at a time; a slow one's wake the reader each."""
    job = Job(fields=2)
    paces = ("at full speed", 100_000, None), ("each read alone", 20_000, until_read)
    for pace, rows, pause in paces:
        lines = job.table(rows).csv().splitlines(keepends=True)
        with rig.daemons() as fleet, peers.bare_reader(fleet.folder) as bare:
            daemon = fleet.start(models=job.configured(), interval="1s")
            rounds = [[rig.cost(pid, lambda: rig.pour(path, lines, after_write=pause)) / rows
                       for pid, path in ((daemon.process.pid, daemon.ingest), bare)]
                      for _ in range(9)]
        ours, theirs = np.median(rounds, axis=0)
        yield Row(f"one write per line, {pace}", duration(ours), f"bare reader: {duration(theirs)}",
                  figure(ours / theirs), "1.5 times its cost", ours <= 1.5 * theirs)


@contextmanager
def busy_network(build: Path = harness.BUILD, http: str | None = None,
                 mqtt: bool = False) -> Iterator[Any]:
    """Gives one daemon of a network of degree 4, in which all others have news every interval."""
    count = ORIGINS + 1
    names = [f"n{i}" for i in range(count)]
    links = [(names[i], names[(i + step) % count]) for i in range(count) for step in (1, 8)]
    models = {name: {**model, "half_life": "200 observations"}
              for name, model in THREE_MODELS.items()}
    with rig.daemons() as fleet, ExitStack() as cleanup:
        first, *others = fleet.network(names, links, models=models, interval="1s")
        first.configure(models=THREE_MODELS, http=http)
        if mqtt:
            broker = Broker(fleet.folder)
            cleanup.callback(broker.stop)
            first.configure(inputs=[*first.config["inputs"], *broker.start().inputs()])
        first.command = [str(build / "daemon/diffestd/diffestd")]
        first.start()
        tables = itertools.cycle([THREE_MODES.table(200, draw).csv() for draw in range(301)])

        def feed_others() -> None:
            for daemon in others:
                daemon.send(next(tables))

        # They stand for other machines, so they must not take this daemon's turn on a core.
        for daemon in others:
            daemon.launch(["chrt", "--idle", "0"])
        for daemon in others:
            harness.wait_for(daemon.answers)
        first.send(THREE_MODES.table(1000).csv())
        with rig.repeating(feed_others, 0.7):
            harness.wait_for(lambda: all(
                len(parameter["shared_with"] or ()) == ORIGINS
                for model in first.request("get")["models"].values()
                for parameter in model["parameters"].values()), "64 origins")
            yield first


def latency() -> Iterator[Row]:
    flood = THREE_MODES.table(200_000).csv()
    waits, spent = [], []
    with busy_network() as daemon, rig.asking(daemon) as ask, \
            rig.repeating(lambda: rig.pour(daemon.ingest, [flood])):
        for pause in np.random.default_rng(workload.SEED).uniform(0, 0.01, 1000):
            time.sleep(pause)
            before, start = rig.cpu(daemon.process.pid), time.monotonic()
            ask("get")
            waits.append(time.monotonic() - start)
            spent.append(rig.cpu(daemon.process.pid) - before)
    median, high = np.quantile(waits, [0.5, 0.99])
    work = f"get under a flood, 3 models, {ORIGINS} origins"
    yield Row(f"{work}, median", duration(median))
    yield Row(f"{work}, 99%", duration(high), target="under 10 ms", met=high < 0.01)
    yield Row("the same in the daemon's CPU time", duration(float(np.quantile(spent, 0.99))))


def sizes(memory: rig.Memory | None) -> str:
    return f"{memory.own:.1f}, {memory.peak:.1f} MB" if memory else "absent"


def memory() -> Iterator[Row]:
    million = THREE_MODES.table(1_000_000).csv()

    def after(daemon: Any, millions: int) -> rig.Memory:
        for _ in range(millions):
            rig.pour(daemon.ingest, [million], 1_000_000)
            daemon.request("get")
            if "http" in daemon.config:
                rig.scrape(daemon)
        return rig.memory(rig.status_of(daemon.process.pid))

    with busy_network() as daemon:
        early, late = after(daemon, 10), after(daemon, 90)
    work = f"own and peak memory, 3 models, {ORIGINS} origins"
    points = workload.points(1024, 2, 3)
    for peer in peers.collectd(), *(peers.library(n, points, 3) for n in ("river", "sklearn")):
        ratios = [figure(ours / theirs) for ours, theirs in zip(early, peer.memory or ())]
        yield Row(work, sizes(early), f"{peer.name}: {sizes(peer.memory)}", ", ".join(ratios))
    yield Row(f"own memory, 3 models, {ORIGINS} origins", f"{early.own:.2f} MB",
              target="under 3 MB", met=early.own < 3)
    growth = late.own - early.own
    yield Row("the same after 100 million rows", sizes(late), f"10 million: {sizes(early)}",
              f"{growth:+.2f} MB", "flat, to 0.35 MB", growth <= 0.35)
    with busy_network(harness.BUILD / "build-minimal") as daemon:
        yield Row("the same with no optional libraries", sizes(after(daemon, 10)))
    if address := rig.web_address():
        with busy_network(http=address) as daemon:
            yield Row("the same with /metrics in use", sizes(after(daemon, 10)))
    if harness.built_with("MOSQUITTO") and MOSQUITTO:
        with busy_network(mqtt=True) as daemon:
            yield Row("the same with an MQTT broker", sizes(after(daemon, 10)))


def idle() -> Iterator[Row]:
    """Each of a pair sends a heartbeat every 30 intervals, which wakes both loops about twice."""
    interval, settling, window = 0.01, 1000, 600
    settings = {"models": THREE_MODELS, "interval": f"{interval}s"}
    with rig.daemons() as fleet:
        alone = fleet.start("alone", **settings)
        pair = [daemon.start() for daemon in fleet.network(["a", "b"], [("a", "b")], **settings)]
        for draw, daemon in enumerate([alone, *pair]):
            daemon.send(THREE_MODES.table(1000, draw).csv())
        sharing.wait_state(pair[0], "b", "alive")

        def woken() -> Any:
            loop = rig.status_of(pair[0].process.pid)
            return np.array([rig.wake_ups(alone.process.pid),
                             rig.status_number(loop, "voluntary_ctxt_switches")])

        time.sleep(settling * interval)
        before = woken()
        time.sleep(window * interval)
        lone, loop = woken() - before
    work, heartbeats = f"idle for {window} intervals", 2 * window // 30
    yield Row(f"{work}, alone", f"{lone} wake-ups", target="none", met=lone == 0)
    yield Row(f"{work}, with a peer", f"{loop} wake-ups", f"heartbeats: {heartbeats}",
              figure(loop / heartbeats), "2.5 a heartbeat", loop <= 2.5 * heartbeats)


def simulated() -> Iterator[Row]:
    def play(nodes: int, runs: int = 1) -> dict[str, float]:
        keys = {"nodes": nodes, "topology": "geometric", "checkpoints": 1, "runs": runs}
        output, seconds, megabytes = rig.run_to_end(
            harness.program("diffest-sim"), "run", "--json", "--rule", "pool", "--set",
            json.dumps(keys), harness.ROOT / "conf" / "scenarios" / "paper-vi-b.yaml")
        pool = json.loads(output)["rules"]["pool"]
        return {"CPU ms": 1000 * seconds / nodes, "MB at peak": megabytes / nodes,
                "MB sent": pool["bytes_per_node"] / rig.MEGABYTE,
                "RMSE": pool["parameters"]["mean"]["rmse"]}

    few, some, many = play(15, 20), play(200), play(1000)
    work = "1,000 simulated nodes"
    yield Row(f"{work}, CPU in all", duration(many["CPU ms"]), target="under 180 s",
              met=many["CPU ms"] < 180)
    for key in "CPU ms", "MB at peak", "MB sent":
        ratio = many[key] / some[key]
        yield Row(f"{work}, {key} a node", figure(many[key]), f"200 nodes: {figure(some[key])}",
                  figure(ratio), "1.3 times", ratio <= 1.3)
    ratio = many["RMSE"] / few["RMSE"]
    yield Row(f"{work}, RMSE of the means", figure(many["RMSE"]),
              f"15 nodes: {figure(few['RMSE'])}", figure(ratio), "no higher", ratio <= 1)


def data_use() -> Iterator[Row]:
    work = f"a day of {traffic.NODES} nodes"
    mean = traffic.hourly_signal()
    yield Row(f"{work}, hourly signal, a node", f"{mean:.2f} MB", target="under 3 MB", met=mean < 3)
    mean, busiest = traffic.mixtures()
    yield Row(f"{work}, mixtures, the busiest", f"{busiest:.1f} MB", f"the mean: {mean:.1f} MB",
              target="under 12.5 MB", met=busiest < 12.5)


def hundred() -> Iterator[Row]:
    test = harness.ROOT / "tests/system/test_gossip.py::test_a_change_crosses_a_hundred_daemons"
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-qs", "-p", "no:cacheprovider",
                           test], stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout
    arrivals = {int(hops): float(intervals)
                for hops, intervals in re.findall(r"(\d+) hops: ([\d.]+) intervals", done.stdout)}
    worst = max(intervals / hops for hops, intervals in arrivals.items())
    yield Row(f"100 daemons, a change crosses {max(arrivals)} hops",
              f"{arrivals[max(arrivals)]} intervals", "", f"{worst:.2f} at worst",
              "1 interval a hop", worst <= 1)


PARTS: list[Callable[[], Iterator[Row]]] = [
    mixture, ingest, periods, corrected, instances, footprints, signals, regression, writes,
    latency, memory, idle, simulated, data_use, hundred]
