"""A fleet's week, through each way in and each way out, at two sizes. All times are CPU time."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import brokers
import harness
import numpy as np
import pandas as pd
import rig
import workload

Times = dict[str, float]
SIZES = 100, 1000  # units
HOURS = 7 * 24
MQTT_HOURS = 12  # the broker takes far longer over a message than the daemon does
PER_ROW = ["socket", "file", "mqtt", "replay", "rebuild", "predict"]
PER_CALL = ["alerts", "get", "page", "unit", "report"]


def week(units: int) -> Any:
    """Hourly readings under one weather. One unit in 50 reads high from the fifth day."""
    random = np.random.default_rng([workload.SEED, units])
    hour, unit = np.divmod(np.arange(HOURS * units), units)
    y = (20 + 5 * np.sin(np.arange(HOURS) * np.pi / 12) + random.normal(0, 2, HOURS))[hour]
    x = y + random.normal(0, 0.3, len(y)) + 9 * (unit % 50 == 7) * (hour > 100)
    return pd.DataFrame({"t": 1_767_225_600 + 3600 * hour, "unit": unit, "x": x, "y": y}).round(2)


def local_times(rows: Any) -> Any:
    hours = pd.Index(rows.t.unique())
    texts = pd.to_datetime(hours, unit="s").strftime("%d.%m.%Y %H:%M")
    return rows.assign(t=texts[hours.get_indexer(rows.t)])


def narrow(rows: Any) -> Any:
    return rows.melt(["t", "unit"], var_name="what").sort_values("t", kind="stable")


@dataclass
class Feature:
    name: str
    model: dict[str, Any]
    shape: Callable[[Any], Any] = lambda rows: rows
    input: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def configuration(self, **source: Any) -> dict[str, Any]:
        return {"models": {"m": {"by": "unit", **self.model}}, "interval": "1s",
                "inputs": [{**source, "time": "t", **self.input}], **self.settings}


def features() -> list[Feature]:
    level = {"type": "normal", "fields": ["x"]}
    line = {"type": "regression", "fields": ["x"], "response": "y"}
    zoned = {"time_format": "%d.%m.%Y %H:%M", "timezone": "Europe/Berlin", "repeats": "1s"}
    return [
        Feature("by-unit", level),
        Feature("local-times", level, local_times, zoned),
        Feature("wide", level, lambda rows: rows.pivot(index="t", columns="unit", values="x")
                .add_prefix("u").reset_index(), {"wide": {"by": "unit", "field": "x"}}),
        Feature("narrow-period", line | {"period": "1h"}, narrow,
                {"narrow": {"field": "what", "value": "value"}}),
        Feature("formula", level | {"fields": ["z"], "when": "y > 0"},
                settings={"fields": {"z": {"formula": "x * y / 100"}}}),
        Feature("counter", level | {"fields": ["z"]},
                lambda rows: rows.assign(x=rows.groupby("unit").x.cumsum().round(2)),
                settings={"fields": {"z": {"increase_of": "x", "per": "1h"}}}),
        Feature("signal-week", {"type": "signal", "fields": ["x"]}),
        Feature("output-file", line, settings={"outputs": [{"file": "corrected.csv"}]}),
    ]


def absorb(daemon: Any, feed: Callable[[], object], units: int, hours: int = HOURS) -> float:
    """The daemon's time until its model has the readings. A counter's first hour gives no row, and
    the last period stays open."""
    def work() -> None:
        feed()
        harness.wait_for(
            lambda: daemon.status()["models"]["m"]["observations"] >= units * (hours - 2),
            lambda: str(daemon.status()))

    return rig.cost(daemon.process.pid, work)


def client(daemon: Any, *arguments: object) -> float:
    """The client's time with the daemon's."""
    before = rig.cpu(daemon.process.pid)
    command = harness.program("diffestctl"), "--socket", daemon.control, *arguments
    return rig.run_to_end(*command)[1] + rig.cpu(daemon.process.pid) - before


def from_socket(fleet: Any, feature: Feature, log: Path, units: int) -> Times:
    daemon = fleet.start("socket", **feature.configuration(socket="ingest.sock"))
    return {"socket": absorb(daemon, lambda: daemon.send(log.read_bytes()), units)}


def from_file(fleet: Any, feature: Feature, log: Path, units: int) -> Times:
    """Also the ways out. The web server is on only for the pages, since it keeps plots."""
    followed = fleet.folder / "followed.csv"
    daemon = fleet.start("file", **feature.configuration(file=followed))
    times = {"file": absorb(daemon, lambda: os.link(log, followed), units),
             "rebuild": absorb(daemon, lambda: daemon.request("rebuild", model="m"), units),
             "alerts": client(daemon, "alerts"), "get": client(daemon, "get")}
    if "response" in feature.model and "period" not in feature.model:
        times["predict"] = client(daemon, "predict", "m", followed)
    if address := rig.web_address():
        daemon.configure(http=address)
        daemon.request("reload")
        unit = next(iter(daemon.request("get")["models"]))
        for name, path in ("page", "/"), ("unit", f"/?model={unit}"):
            times[name] = rig.cost(daemon.process.pid, lambda: rig.fetch(daemon, path), 2)
    return times


def from_broker(fleet: Any, feature: Feature, table: Any, units: int) -> Times:
    if not harness.built_with("MOSQUITTO") or not brokers.MOSQUITTO or "wide" in feature.input:
        return {}
    rows = table[:len(table) * MQTT_HOURS // HOURS]
    messages = rows.to_json(orient="records", lines=True).splitlines()
    broker = brokers.Broker(fleet.folder).start()
    try:
        daemon = fleet.start("mqtt", **feature.configuration(**broker.inputs()[0]))
        harness.wait_for(lambda: daemon.status()["healthy"])
        spent = absorb(daemon, lambda: broker.publish("s/a", messages), units, MQTT_HOURS)
        return {"mqtt": spent * HOURS / MQTT_HOURS}
    finally:
        broker.stop()


def replayed(folder: Path, feature: Feature, log: Path) -> Times:
    config = folder / "replay.yaml"
    config.write_text(json.dumps(feature.configuration(file=str(log))))
    command = harness.program("diffest-sim"), "replay", "--config", config, f"a={log}"
    return {"replay": rig.run_to_end(*command)[1],
            "report": rig.run_to_end(*command, "--report", folder / "report.html")[1]}


def measure(feature: Feature, units: int) -> Times:
    """For the keys in PER_ROW, the time for one unit's hour, however many lines bring it."""
    rows = week(units)
    table = feature.shape(rows)
    with rig.daemons() as fleet:
        log = fleet.folder / "log.csv"
        table.to_csv(log, index=False)
        times = (from_socket(fleet, feature, log, units) | from_file(fleet, feature, log, units)
                 | from_broker(fleet, feature, table, units) | replayed(fleet.folder, feature, log))
    return {key: spent / len(rows) if key in PER_ROW else spent for key, spent in times.items()}
