"""A node that is not doing its job says so, and one with ordinary traffic does not."""

import random

import pytest
from harness import NORMAL, append, wait_for

GOOD = [{"x": 1}]


def findings(daemon):
    status = daemon.status()
    assert status["healthy"] == (not status["problems"])
    return status["healthy"] or {(f["kind"], f.get("model"), f["reason"])
                                 for f in status["findings"]}


@pytest.mark.parametrize("lines, reason", [
    (["{oops"] * 20, "malformed"),
    (GOOD * 500 + (["{oops"] * 2 + GOOD) * 50, "malformed"),
    ([{"X1": 1}] * 100, "missing field"),
    (GOOD * 500 + [{"renamed": 1}] * 100, "missing field"),
])
def test_an_input_that_rejects_most_lines(fleet, lines, reason):
    daemon = fleet.start()
    daemon.send(lines)
    assert findings(daemon) == {("rejecting", None, reason)}
    assert str(daemon.ingest) in daemon.status()["problems"][0]
    assert daemon.ctl("status").returncode == 1
    daemon.send(GOOD * 20)
    assert findings(daemon) is True


def test_one_bad_input_is_not_hidden_by_a_busy_one(fleet):
    path = fleet.folder / "data.csv"
    append(path, ["x"] + ["1"] * 5 + ["hot"] * 500)
    daemon = fleet.add()
    daemon.configure(inputs=[{"socket": daemon.ingest}, {"file": path}])
    daemon.start().send(GOOD * 5000)
    wait_for(lambda: any(str(path) in text for text in daemon.status()["problems"]))


@pytest.mark.parametrize("line, reason", [({"y": "hot", "z": 1}, "not a number"),
                                          ({"y": 1, "zz": 1}, "missing field")])
def test_a_model_that_gets_nothing_usable(fleet, line, reason):
    daemon = fleet.start(models={**NORMAL, "n": {"type": "normal", "fields": ["y", "z"]}})
    daemon.send([{"x": 1, **line}] * 100)
    assert findings(daemon) == {("starved", "n", reason)}
    daemon.send([{"y": 1, "z": 1}])
    assert findings(daemon) is True


def test_a_model_whose_periods_never_get_one_of_its_fields(fleet):
    daemon = fleet.add(models={"m": {"type": "normal", "fields": ["x", "y"], "period": "1m",
                                     "grace": "100ms"}})
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    daemon.start().send([{"t": 60 * minute + 59.9, "x": 1, "why": 2} for minute in range(60)])
    wait_for(lambda: findings(daemon) == {("starved", "m", "missing field")}, daemon.status)
    daemon.send([{"t": 60 * minute, "x": 1, "y": 2} for minute in range(60, 64)])
    wait_for(lambda: findings(daemon) is True, daemon.status)


def test_a_regression_that_has_nothing_to_correct_by(fleet):
    daemon = fleet.start(models={"m": {"type": "regression", "response": "y", "fields": ["x"]}},
                         outputs=[{"file": "rows.csv"}])
    assert "no reading yet" in daemon.ctl("status").stdout
    daemon.send([{"x": x, "why": 2 * x} for x in range(60)])
    assert findings(daemon) == {("starved", "m", "missing field")}
    daemon.send([{"x": 1, "y": 2}] + [{"x": 1}] * 500)
    assert findings(daemon) is True
    assert "no reading yet" not in daemon.ctl("status").stdout


def test_a_regression_that_corrects_by_its_prior_alone(fleet):
    line = {"prior": {"mean": 2, "variance": 0.01}}
    known = {"intercept": line, "slopes": line, "noise": {"prior": {"scale": 1, "dof": 10}}}
    daemon = fleet.start(outputs=[{"file": "rows.csv"}], models={
        "m": {"type": "regression", "response": "y", "fields": ["x"], "parameters": known}})
    daemon.send([{"x": x} for x in range(60)])
    assert findings(daemon) is True


def test_a_full_table(fleet):
    daemon = fleet.start(models={"m": {**NORMAL["m"], "by": "id"}})
    daemon.send([{"id": unit, "x": 1} for _ in range(5) for unit in range(4096)])
    assert findings(daemon) is True
    daemon.send([{"id": "new", "x": 1}] * 5)
    assert findings(daemon) == {("full", "m", "too many instances")}
    daemon.request("reset", model="m/7")
    daemon.send([{"id": "new", "x": 1}])
    assert findings(daemon) is True


def test_mixed_traffic_is_no_problem(fleet):
    daemon = fleet.start(models={"m": {**NORMAL["m"], "by": "id", "where": {"make": "ours"}},
                                 "idle": {"type": "normal", "fields": ["y"]}})
    chance = random.Random(1)
    for batch in range(20):
        lines = [{"make": "ours", "id": "real", "x": 1}] * 3 + ["{torn"]
        lines += [{"make": "ours", "id": f"{batch}-{i}", "x": 1} for i in range(20)]
        lines += [{"make": "theirs", "id": 5, "x": 1}, {"tyre": 2}] * 40
        chance.shuffle(lines)
        daemon.send(lines)
        assert findings(daemon) is True
