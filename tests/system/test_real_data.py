"""The statistics on public data, through `diffest-sim replay`."""

import numpy as np
import pandas as pd
import pytest
import yaml

from harness import only_as_built, public_data
from simulator import parameter, sim_json, write_replay


@only_as_built
def test_a_mixture_finds_off_and_running_in_every_fridge(folder):
    paths = sorted(public_data("fridges").glob("*.csv"))
    (folder / "config.yaml").write_text(yaml.safe_dump({
        "inputs": [{"file": "plug.log", "columns": ["time", "watts", "watts_8s"]}],
        "models": {"m": {"type": "mixture", "fields": ["watts"], "components": 2}}}))
    result = sim_json("replay", "--config", folder / "config.yaml",
                      *(f"{path.stem[4:10]}={path}" for path in paths))
    assert len(paths) == 6
    for path in paths:
        watts = pd.read_csv(path, sep=";", header=None)[1]
        node = path.stem[4:10]
        off, running = sorted(parameter(result, node, f"mean.{k}")["estimate"][0] for k in (1, 2))
        assert abs(off) < 1
        assert running == pytest.approx(watts[watts > 20].median(), rel=0.05)
        for found in result["nodes"][node]["models"]["m"]["parameters"].values():
            assert np.isfinite([found[key] for key in ("estimate", "sd", "low", "high")]).all()


def test_one_input_split_by_sensor_agrees_with_separate_nodes(folder):
    path = public_data("purpleair/daily.csv")
    model = {"type": "regression", "response": "conc",
             "fields": ["A_B_Avg", "humidity_a", "temp_Celsius"]}
    names = ["conc", *model["fields"]]
    tables = {str(sensor): dict(rows[names].dropna().items())
              for sensor, rows in pd.read_csv(path).groupby("sensor_index")}
    apart = sim_json(*write_replay(folder, model, tables))
    together = sim_json(*write_replay(folder, {**model, "by": "sensor_index"}, {}), f"a={path}")
    assert len(tables) == 18
    for sensor in tables:
        for name, ours in together["nodes"]["a"]["models"][f"m/{sensor}"]["parameters"].items():
            theirs = parameter(apart, sensor, name)
            assert ours["alone"]["estimate"] == pytest.approx(theirs["alone"]["estimate"])
            gaps = np.subtract(ours["estimate"], theirs["estimate"]) / ours["sd"]
            assert np.abs(gaps).max() < 0.1


def test_the_sd_of_a_bicycle_count_is_near_a_bootstrap_over_days(folder):
    counters = pd.read_csv(public_data("helsinki-bikes.csv"), sep=";").iloc[:, 1:21]
    hours, rng, stretches = 14 * 24, np.random.default_rng(1), {}
    for _, counts in counters.items():
        for start in range(0, len(counts) - hours, 7 * hours):
            stretch = counts[start:start + hours].to_numpy()
            if np.isfinite(stretch).all() and stretch.sum() > 0:
                stretches[f"n{len(stretches)}"] = {"k": stretch}
    (folder / "links").write_text("")
    model = {"type": "poisson", "fields": ["k"], "combine": "none"}
    result = sim_json(*write_replay(folder, model, stretches), "--topology", folder / "links")
    ratios = np.array([
        parameter(result, name, "rate")["sd"][0]
        / rng.choice(stretch["k"].reshape(14, 24).mean(1), (2000, 14)).mean(1).std()
        for name, stretch in stretches.items()])
    within = np.mean((ratios > 0.5) & (ratios < 2))
    print(f"{len(ratios)} stretches, {within:.0%} within a factor of 2, quartiles",
          np.percentile(ratios, [25, 50, 75]).round(2))
    assert len(ratios) > 100 and within > 2 / 3


@pytest.mark.parametrize("days", [7, 30])
@only_as_built
def test_a_new_air_sensor_predicts_better_with_the_fleet(folder, days):
    """Every sensor gives a few days of readings, and is judged on all its other days."""
    names = ["conc", "A_B_Avg", "humidity_a", "temp_Celsius"]
    frame = pd.read_csv(public_data("purpleair/daily.csv")).dropna(subset=names)
    sensors = {f"s{sensor}": rows.sort_values("DAILY")[names].to_numpy()
               for sensor, rows in frame.groupby("sensor_index") if len(rows) >= 120}
    model = {"type": "regression", "response": names[0], "fields": names[1:]}
    rng, ratios = np.random.default_rng(days), []
    for _ in range(20):
        given = {name: rng.integers(len(rows) - days) + np.arange(days)
                 for name, rows in sensors.items()}
        tables = {name: dict(zip(names, rows[given[name]].T)) for name, rows in sensors.items()}
        result = sim_json(*write_replay(folder, model, tables))
        for name, rows in sensors.items():
            rest = np.delete(rows, given[name], 0)
            level, slopes = (parameter(result, name, key) for key in ("intercept", "slopes"))
            pooled, alone = (
                np.linalg.norm(a["estimate"] + rest[:, 1:] @ b["estimate"] - rest[:, 0])
                for a, b in ((level, slopes), (level["alone"], slopes["alone"])))
            ratios.append(pooled / alone)
    ratio = np.exp(np.mean(np.log(ratios)))
    print(f"{len(sensors)} sensors, {days} days: error pooled / alone {ratio:.2f}")
    assert ratio < 0.9
