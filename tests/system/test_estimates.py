"""The main job, on real daemons. Run with -s to see what diffestctl prints."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import append, public_data, run, wait_for


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def show(daemon, *command):
    result = daemon.ctl(*command)
    assert result.returncode == 0, result.stderr
    print(f"$ diffestctl {' '.join(command)}\n{result.stdout}")
    return result.stdout


def cluster(daemon, model):
    shared = daemon.parameter("mean", model)["shared_with"] or {}
    return {daemon.name, *(name for name, chance in shared.items() if chance > 0.5)}


@pytest.mark.parametrize("rule", ["diffusion", "pool"])
def test_node_1_of_the_papers_figure_1_finds_its_three_clusters(fleet, rule):
    truth = {
        "1": {"alpha": 2, "beta": -3, "gamma": 8},
        "2": {"alpha": 2, "beta": -3, "gamma": 14},
        "3": {"alpha": 7, "beta": -3, "gamma": 20},
    }
    keys = {"combine": rule}
    if rule == "diffusion":
        keys["parameters"] = {"mean": {"tolerance": 1}, "covariance": {"share": "never"}}
    models = {name: {"type": "normal", "fields": [name], **keys} for name in truth["1"]}
    one, two, three = fleet.ring(list(truth), models=models)
    path = fleet.folder / "readings.csv"
    one.configure(inputs=[{"file": path}])
    random = np.random.default_rng(1)
    for daemon in (one, two, three):
        daemon.start()
    wait_for(lambda: one.status()["gossip"]["peers"] == 2)
    for daemon in (one, two, three):
        means = truth[daemon.name]
        rows = table(**{name: random.normal(mean, 1, 300) for name, mean in means.items()})
        if daemon is one:
            append(path, rows)
        else:
            daemon.send(rows)

    one.wait_observations(300, "gamma")
    expected = {"alpha": {"1", "2"}, "beta": {"1", "2", "3"}, "gamma": {"1"}}
    wait_for(
        lambda: all(len(one.parameter("mean", name)["shared_with"] or {}) == 2 for name in models)
        and {name: cluster(one, name) for name in models} == expected,
        lambda: one.ctl("get").stdout,
    )
    for name, mean in truth["1"].items():
        assert one.parameter("mean", name)["estimate"] == pytest.approx([mean], abs=0.25)
    show(one, "get")


@pytest.mark.parametrize("rule", ["none", "pool"])
def test_purpleair_sensors_in_a_ring_report_their_calibration(fleet, rule):
    fields = ["A_B_Avg", "humidity_a"]
    sensors = dict(list(pd.read_csv(public_data("purpleair/daily.csv")).groupby("sensor_index")))
    model = {"type": "regression", "response": "conc", "fields": fields}
    names = [str(index) for index in sensors]
    daemons = fleet.ring(names, models={"pm": {**model, "combine": rule}}, interval="50ms")
    for daemon, rows in zip(daemons, sensors.values()):
        rows.to_csv(daemon.folder / "daily.csv", index=False)
        daemon.configure(inputs=[{"file": "daily.csv"}])
        daemon.start()

    for daemon, rows in zip(daemons, sensors.values()):
        rows = rows.dropna(subset=["conc", *fields])
        daemon.wait_observations(len(rows), "pm")
        wait_for(lambda: daemon.status()["gossip"]["peers"] == 2)
        if rule == "pool":
            wait_for(lambda: len(daemon.parameter("slopes", "pm")["shared_with"]) == len(names) - 1)
        found = json.loads(daemon.ctl("--json", "get").stdout)["models"]["pm"]["parameters"]
        own = [found[p] if rule == "none" else found[p]["alone"] for p in ("intercept", "slopes")]
        design = np.column_stack([np.ones(len(rows)), rows[fields]])
        expected = np.linalg.lstsq(design, rows["conc"], rcond=None)[0]
        assert own[0]["estimate"] + own[1]["estimate"] == pytest.approx(expected, rel=1e-7)
        assert "humidity_a" in show(daemon, "get")


def test_a_mixture_finds_the_two_modes_of_old_faithful(fleet):
    model = {"type": "mixture", "fields": ["eruptions", "waiting"], "components": 2}
    daemon = fleet.start(models={"m": model})
    show(daemon, "send", str(public_data("faithful.csv")))
    short, long = sorted(daemon.parameter(f"mean.{k}")["estimate"] for k in (1, 2))
    assert short == pytest.approx([2.04, 54.5], rel=0.01)
    assert long == pytest.approx([4.29, 80.0], rel=0.01)
    weights = sorted(daemon.parameter("weights")["estimate"])
    assert weights == pytest.approx([0.356, 0.644], abs=0.01)
    show(daemon, "get")


def largest_difference(found, expected, parameters):
    """Between two replies to `get`, in units of the reported sd."""
    differences = []
    for name, model in expected["models"].items():
        for parameter in parameters & set(model["parameters"]):
            reference = model["parameters"][parameter]
            estimate = found["models"][name]["parameters"][parameter]["estimate"]
            if estimate is None:
                return np.inf
            difference = np.subtract(estimate, reference["estimate"]) / reference["sd"]
            differences.append(np.abs(difference).max())
    return max(differences)


def test_fifteen_daemons_agree_with_replay(fleet):
    models = {
        "level": {"type": "normal", "fields": ["a", "b"]},
        "line": {"type": "regression", "response": "y", "fields": ["x"]},
    }
    daemons = fleet.ring([f"n{i}" for i in range(15)], models=models, interval="50ms")
    random = np.random.default_rng(15)
    for i, daemon in enumerate(daemons):
        a, b, x, noise = random.normal(size=(4, 400))
        rows = table(a=a + i % 3, b=a + 2 * b, x=x, y=i + (1 + i % 2) * x + noise)
        append(daemon.folder / "data.csv", rows)
        daemon.configure(inputs=[{"file": "data.csv"}])
        daemon.start()

    files = [f"{daemon.name}={daemon.folder / 'data.csv'}" for daemon in daemons]
    options = ["--json", "--config", daemons[0].config_file, "--topology", "ring"]
    replay = run("diffest-sim", "replay", *options, *files, check=True)
    replayed = json.loads(replay.stdout)["nodes"]

    def worst():
        names = {"mean", "covariance", "intercept", "slopes", "noise"}
        return max(largest_difference(d.request("get"), replayed[d.name], names) for d in daemons)

    wait_for(lambda: worst() < 0.02, lambda: f"{worst()} sd apart")
    assert cluster(daemons[0], "level") == {"n0", "n3", "n6", "n9", "n12"}
