"""Measures `signal` on real fleets, beside the script that it is meant to replace."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Table = Any  # a data frame of periods by units
Judge = Callable[[Table], Any]  # to an array of the same shape: whether an alert stands

LEARNING, FAULT, REST, FAULTS = 240, 96, 600, 300


@dataclass
class Fleet:
    title: str
    file: str
    unit: str  # of a fault's size; "%" makes it a gain
    sizes: tuple[float, float]


FLEETS = [Fleet("50 weather stations, a month", "brittany-temperature.csv", " °C", (0.1, 6)),
          Fleet("36 air monitors, a year", "beijing-pm25.csv", "%", (3, 200)),
          Fleet("8 rooms of a house, 4 months", "house-temperature.csv", " °C", (0.2, 8))]


def load(file: str) -> Table:
    path = Path(os.environ["DIFFESTD_DATA"], "fleets", file)
    return pd.read_csv(path, index_col=0, parse_dates=True).rename_axis("time")


def replay(table: Table, *arguments: str) -> Any:
    period = (table.index[1] - table.index[0]).total_seconds()
    config = {"interval": "1m",
              "inputs": [{"file": "*.csv", "time": "time", "wide": {"by": "unit", "field": "y"}}],
              "models": {"m": {"type": "signal", "fields": ["y"], "by": "unit",
                               "period": f"{period:.0f}s"}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config").write_text(json.dumps(config))
        table.to_csv(f"{folder}/log.csv")
        command = [sys.argv[1], "replay", "--json", "--config", f"{folder}/config", *arguments]
        return json.loads(subprocess.check_output([*command, f"a={folder}/log.csv"]))["alerts"]


def signal(table: Table, kinds: tuple[str, ...] = ("off", "noisy")) -> Any:
    ends = (table.index + (table.index[1] - table.index[0])).astype("int64") / 1e9
    state = np.zeros(table.shape, bool)
    for alert in replay(table):
        if alert["kind"] in kinds:
            stood = (alert["raised"] <= ends) & (ends < (alert["cleared"] or np.inf))
            state[:, table.columns.get_loc(alert["instance"])] |= stood
    return state


def onsets(state: Any) -> Any:
    new = state & ~np.roll(state, 1, axis=0)
    new[:LEARNING] = False
    return new


def script(gain: bool, hours: int, threshold: float) -> Judge:
    """A unit's recent gap from the fleet's median, against the spread of its earlier gaps."""
    def judge(table: Table) -> Any:
        values = np.log(table + 1) if gain else table
        gaps = values.sub(values.median(axis=1), axis=0).rolling(hours, hours // 2).mean()
        earlier = gaps.shift(hours).rolling(720, 100)
        score = ((gaps - earlier.mean()) / earlier.std()).abs()
        decided = (score > threshold) | (score < threshold / 2)
        return (score.where(decided).ffill() > threshold).to_numpy()
    return judge


def as_quiet_as(table: Table, gain: bool, hours: int, alerts: int) -> Judge:
    low, high = 2.0, 30.0
    while high > 1.02 * low:
        middle = (low * high) ** 0.5
        too_many = onsets(script(gain, hours, middle)(table)).sum() > alerts
        low, high = (middle, high) if too_many else (low, middle)
    return script(gain, hours, high)


def smallest_found(fleet: Fleet, table: Table, judges: list[Judge]) -> list[float]:
    """For each judge, the size below which it finds as many faults as it misses above."""
    rng, trials = np.random.default_rng(1), list[list[float]]()
    while len(trials) < FAULTS:
        faulty, placed = table.copy(), []
        for unit in range(table.shape[1]):
            for start in range(LEARNING + rng.integers(FAULT + REST), len(table) - FAULT,
                               FAULT + REST):
                span, size = slice(start, start + FAULT), np.exp(rng.uniform(*np.log(fleet.sizes)))
                if table.iloc[span, unit].notna().mean() < 0.6:
                    continue
                way, sound = rng.choice([-1, 1]), table.iloc[span, unit]
                faulty.iloc[span, unit] = (sound * (1 + size / 100) ** way if fleet.unit == "%"
                                           else sound + way * size)
                placed.append((size, span, unit))
        told = [onsets(judge(faulty)) for judge in judges]
        trials += [[size, *(new[span, unit].any() for new in told)] for size, span, unit in placed]
    sizes, *found = np.array(sorted(trials)).T
    return [sizes[min(int(len(sizes) - each.sum()), len(sizes) - 1)] for each in found]


def steps() -> list[list[str]]:
    rows = []
    for fleet in FLEETS:
        table = load(fleet.file)
        alerts = int(onsets(signal(table)).sum())
        scripts = [as_quiet_as(table, fleet.unit == "%", hours, alerts) for hours in (6, 24, 72)]
        ours, *theirs = smallest_found(fleet, table, [signal, *scripts])
        rows.append([fleet.title, f"{ours:.2g}{fleet.unit}", f"{min(theirs):.2g}{fleet.unit}",
                     f"{alerts / table[LEARNING:].size * 8766:.1f}"])
    return rows


def outages() -> list[str]:
    table = load("solar-power.csv")
    dead = table.eq(0).mul(table.median(axis=1) > 0.2 * table.max().median(), axis=0).to_numpy()
    state = signal(table, ("off", "noisy", "stuck"))
    told = [state[t:t + 4, unit].any() for t, unit in np.argwhere(onsets(dead))
            if dead[t:t + 4, unit].all()]
    return ["Real outages of 22 inverters that are told within the hour",
            f"{sum(told)} of {len(told)}"]


def gaps() -> list[list[str]]:
    truth, table = load("beijing-pm25.csv"), load("beijing-pm25-gaps.csv")
    with tempfile.NamedTemporaryFile() as output:
        replay(table, "--output", output.name)
        rows = pd.read_csv(output.name, dtype={"instance": str}).pivot(
            index="time", columns="instance")
    expected, low, high = (rows[key][table.columns].to_numpy()
                           for key in ("expected", "low", "high"))
    hidden = (table.isna() & truth.notna()).to_numpy() & (table.index.month % 3 == 0).reshape(-1, 1)
    real = truth.to_numpy()
    return [["Mean error in the air monitors' hidden readings",
             f"{np.abs(expected - real)[hidden].mean():.1f} µg/m³"],
            ["Of those readings, inside the 95% interval",
             f"{((low <= real) & (real <= high))[hidden].mean():.1%}"]]
