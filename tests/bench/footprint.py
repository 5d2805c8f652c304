"""The peak memory of a daemon with thousands of units, over all that may happen to it."""

import time
from typing import Any

import numpy as np
import rig
from workload import Job, Table

UNITS = 4000
YOUNG, GROWN = 60, 100  # readings of each unit; up to 64 it keeps them whole, for a second look


def peak(daemon: Any) -> float:
    return rig.memory(rig.status_of(daemon.process.pid)).peak


def look_and_save(daemon: Any) -> None:
    with rig.asking(daemon) as ask:
        ask("get")
        ask("save")
    if "http" in daemon.config:
        rig.fetch(daemon, "/")


def live(model: dict[str, Any], change: dict[str, Any], young: Table, rest: Table,
         http: str | None = None) -> dict[str, float]:
    """Megabytes at the peak of each stage. `change` is made to the model at a reload."""
    peaks = {}
    with rig.daemons() as fleet:
        daemon = fleet.add(models={"m": model}, interval="200ms", http=http)
        timed = {"time": "t"} if "t" in young.columns else {}
        daemon.configure(inputs=[{"socket": daemon.ingest, **timed}])
        rig.pour(daemon.start().ingest, rig.in_writes(young.csv()))
        look_and_save(daemon)
        peaks["young"] = peak(daemon)
        rig.pour(daemon.restart().ingest, rig.in_writes(rest.csv()))
        look_and_save(daemon)
        peaks["grown"] = peak(daemon)
        look_and_save(daemon.restart())
        peaks["restart"] = peak(daemon)
        for settings in model, model | change:
            daemon.configure(models={"m": settings})
            assert "error" not in daemon.request("reload")
        look_and_save(daemon)
        peaks["reload"] = peak(daemon)
    return peaks


def normal(fields: int, http: str | None) -> dict[str, float]:
    job = Job(fields=fields, instances=UNITS)
    return live(job.model(), {"half_life": "300d"}, job.table(YOUNG * UNITS),
                job.table((GROWN - YOUNG) * UNITS, 1), http)


def signal(table: Any, period: int) -> dict[str, float]:
    """`table` has a row for each period, and a column for each unit."""
    periods, units = np.indices(table.shape)
    times = int(time.time()) + period * (periods - len(table) - 4)

    def part(rows: slice) -> Table:
        return Table({"t": times[rows].ravel(), "unit": units[rows].ravel(),
                      "x": table[rows].ravel()})

    model = {"type": "signal", "fields": ["x"], "by": "unit", "period": f"{period}s"}
    return live(model, {"grace": "1m"}, part(slice(YOUNG)), part(slice(YOUNG, None)))
