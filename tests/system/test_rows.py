"""Formulas, running totals and periods, through the programs."""

import json
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import yaml

from dates import start_dated
from harness import append, connect, program, public_data, run, wait_for
from simulator import sim_json

LINE = {"type": "regression", "response": "y", "fields": ["x"], "by": "id", "period": "1m",
        "outliers": "keep"}
START = 1_700_000_040


def timed(fleet, **settings):
    daemon = fleet.add(**settings)
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    return daemon.start()


def sensor(minutes, unit="a"):
    """Two lines a minute, whose mean is 1 + 2 x and a little."""
    return ["t,id,y", *(f"{START + 60 * m + s},{unit},{1 + 2 * (m % 7) + m % 2 / 1000 + off}"
                        for m in minutes for s, off in ((0, -3), (30, 3)))]


def reference(minutes):
    return ["t,x", *(f"{START + 60 * m},{m % 7}" for m in minutes)]


def assert_line(daemon, name, rows):
    wait_for(lambda: name in daemon.request("get")["models"], daemon.status)
    daemon.wait_observations(rows, name)
    assert daemon.parameter("slopes", name)["estimate"][0] == pytest.approx(2, abs=1e-3)
    lines = daemon.status()["lines"]
    assert lines["rejected"] == 0 and "used in part" not in daemon.log(), lines


def test_solar_power_follows_irradiation_as_in_pandas(folder):
    power, weather = (public_data(f"fleets/solar-{name}.csv") for name in ("power", "weather"))
    (folder / "c.yaml").write_text(yaml.safe_dump({
        "inputs": [{"file": power.name, "time": "time",
                    "wide": {"by": "inverter", "field": "watts"}},
                   {"file": weather.name, "time": "time"}],
        "models": {"m": {"type": "regression", "response": "watts", "fields": ["irradiation"],
                         "by": "inverter", "when": "irradiation > 0", "period": "1h",
                         "outliers": "keep", "combine": "none"}}}))
    models = sim_json("replay", "--config", folder / "c.yaml", f"farm={power}",
                      f"farm={weather}")["nodes"]["farm"]["models"]
    watts, sun = (pd.read_csv(path, index_col="time", parse_dates=True).resample("1h").mean()
                  for path in (power, weather))
    assert len(models) == len(watts.columns)
    for inverter in watts:
        rows = sun.join(watts[inverter]).query("irradiation > 0").dropna(subset=[inverter])
        slope, intercept = np.polyfit(rows.irradiation, rows[inverter], 1)
        model = models[f"m/{inverter}"]
        assert model["observations"] == len(rows)
        fitted = model["parameters"]
        assert fitted["slopes"]["estimate"][0] == pytest.approx(slope, rel=1e-6)
        assert fitted["intercept"]["estimate"][0] == pytest.approx(intercept, rel=1e-4)


def test_files_sent_in_turn_are_joined_once_across_a_kill(fleet):
    daemon = timed(fleet, models={"m": LINE})
    daemon.send(sensor(range(500)))
    daemon.send(reference(range(200)))
    daemon.request("save")
    daemon.kill()
    daemon.start()
    daemon.send(reference(range(200, 500)))
    daemon.request("reload")
    daemon.send(sensor(range(500), "b"))
    assert_line(daemon, "m/a", 500)
    assert_line(daemon, "m/b", 500)
    assert daemon.send(sensor([3])) == {"accepted": 0, "rejected": 2}
    assert "late" in json.dumps(daemon.status()["lines"])


def test_backlogs_past_the_limit_of_open_periods_wait_for_each_other(fleet, folder):
    minutes = range(100_000)
    daemon = timed(fleet, models={"m": LINE})
    append(folder / "sensor", sensor(minutes))
    command = [program("diffestctl"), "--socket", daemon.control, "send", folder / "sensor"]
    lines = reference(minutes)
    with connect(daemon.ingest) as slow:
        slow.sendall("\n".join(lines[:2]).encode() + b"\n")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as fast:
            wait_for(lambda: slow.send(f"{lines[1]}\n".encode())
                     and daemon.status()["lines"]["accepted"] > 30_000)
            slow.sendall("\n".join(lines[2:]).encode() + b"\n")
        assert fast.returncode == 0
    assert_line(daemon, "m/a", len(minutes) - 1)


def test_lines_with_no_time_are_averaged_by_arrival(fleet):
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["x"], "period": "100ms"}})
    for periods in range(1, 5):
        daemon.send(f"x\n1\n2\n{3 * periods}\n")
        daemon.wait_observations(periods)
    assert daemon.parameter("mean")["estimate"][0] == pytest.approx(3.5)


@pytest.mark.parametrize("ahead", [600, -600, 40 * 365 * 86400, -40 * 365 * 86400])
def test_periods_are_cut_alike_under_a_wrong_calendar(fleet, folder, ahead):
    daemon = fleet.add(models={"m": LINE,
                               "z": {"type": "normal", "fields": ["z"], "period": "100ms"}})
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}, {"socket": folder / "z"}])
    start_dated(daemon, ahead)
    now = int(time.time() - START) // 60
    for minute in range(now - 20, now + 1):
        daemon.send(sensor([minute]))
        daemon.send(reference([minute]))
    wait_for(lambda: daemon.model("m/a")["observations"] >= 20, daemon.status)
    assert daemon.parameter("slopes", "m/a")["estimate"][0] == pytest.approx(2, abs=1e-3)
    for periods in 1, 2:
        daemon.send("z\n1\n2\n", to=folder / "z")
        daemon.wait_observations(periods, "z")
    assert daemon.status()["lines"]["rejected"] == 0


@pytest.mark.parametrize("code", [65535, -127, 85])
@pytest.mark.parametrize("model", [{"fields": ["x"], "period": "1m"}, {"fields": ["twice"]}])
def test_no_average_or_formula_hides_an_error_code(fleet, model, code):
    daemon = timed(fleet, fields={"twice": {"formula": "2 * x - 20"}},
                   models={"m": {"type": "normal", **model}})
    lines = [f"{START + 10 * i},{code if i % 50 < 2 else 19.5 + i % 2}" for i in range(6, 1200)]
    daemon.send(["t,x", *lines[:44]])
    daemon.restart().send(["t,x", *lines[44:]])
    assert daemon.parameter("mean")["estimate"][0] == pytest.approx(20)
    assert daemon.status()["lines"]["rejected"] == 46


def test_a_switched_load_and_a_condition_are_no_error_codes(fleet):
    daemon = fleet.start(fields={"x": {"formula": "level * (mode != 99)"}})
    assert daemon.send("level,mode\n" + ("0,1\n" * 9 + "255,1\n0,99\n") * 9)["rejected"] == 0


def test_lists_in_by_that_differ_name_different_instances(fleet):
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["x"], "by": ["p", "q"]}})
    daemon.send("p,q,x\na/b,c,1\na,b/c,2\na,b%2Fc,3\n")
    assert set(daemon.request("get")["models"]) == {"m/a/b/c", "m/a/b%2Fc", "m/a/b%252Fc"}


def test_send_feeds_one_model(fleet):
    normal = {"type": "normal", "fields": ["x"]}
    daemon = fleet.start(models={"m": normal, "new one": normal})
    assert daemon.ctl("send", "--model", "new one", input="x\n1\n2\n").returncode == 0
    assert [daemon.model(name)["observations"] for name in ("m", "new one")] == [0, 2]
    refused = daemon.ctl("send", "--model", "old", input="x\n1\n")
    assert refused.returncode == 1 and "no model" in refused.stderr
    assert daemon.status()["lines"]["accepted"] == 2


def test_score_and_predict_work_out_the_same_fields(fleet):
    daemon = fleet.start(
        fields={"area": {"formula": "side ^ 2"}},
        models={"m": {"type": "regression", "response": "y", "fields": ["area"],
                      "by": ["site", "id"], "when": "side < 50"}})
    daemon.send([{"site": "s", "id": 1, "side": i, "y": 3 * i * i + i % 2} for i in range(30)])
    by_side = daemon.request("predict", model="m/s/1", values={"side": 10})
    by_area = daemon.request("predict", model="m", values={"area": 100, "site": "s", "id": 1})
    assert by_side == by_area
    assert by_side["mean"][0] == pytest.approx(300.5, abs=0.5)
    assert "when" in daemon.request("score", model="m/s/1", values={"side": 60, "y": 1})["error"]


def test_a_night_that_when_leaves_out_is_healthy(fleet):
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["x"], "when": "x > 0"}})
    assert daemon.send("x\n" + "0\n" * 5000) == {"accepted": 0, "rejected": 5000}
    assert daemon.status()["healthy"]


def test_a_changed_formula_shelves_the_evidence(fleet):
    daemon = fleet.start(fields={"x": {"formula": "a + 1"}})
    daemon.send("a\n1\n")
    for formula, observations in ("a+1", 1), ("a + 2", 0), ("a + 1", 1):
        daemon.configure(fields={"x": {"formula": formula}})
        daemon.request("reload")
        assert daemon.model()["observations"] == observations


def test_the_order_of_fields_changes_neither_evidence_nor_open_periods(fleet):
    def models(*fields):
        return {"m": {"type": "normal", "fields": fields, "period": "1m", "when": "a > 0"}}

    daemon = timed(fleet, fields={"b": {"formula": "c * 10"}}, models=models("a", "b"))
    daemon.send(["t,a,c", *(f"{START + 60 * m},1,{m}" for m in range(4))])
    daemon.send(["t,a", f"{START + 240},1"])
    daemon.configure(models=models("b", "a"))
    assert daemon.request("reload") == {"reloaded": True}
    daemon.send(["t,c", f"{START + 240},4"])
    daemon.send(["t,a,c", *(f"{START + 60 * m},1,{m}" for m in range(5, 9))])
    daemon.wait_observations(9)
    assert daemon.parameter("mean")["estimate"] == pytest.approx([40, 1])


def test_check_shows_the_first_rows_joined_across_files(fleet, folder):
    daemon = fleet.add(models={"m": LINE}, inputs=[{"file": "*.csv", "time": "t"}])
    append(folder / "sensor.csv", sensor(range(9)))
    append(folder / "reference.csv", reference(range(9)))
    done = run("diffestd", "--config", daemon.config_file, "--check", folder / "sensor.csv",
               folder / "reference.csv")
    assert done.returncode == 0, done.stderr
    assert "model m: 9 rows" in done.stdout
    assert "2023-11-14 22:15:00 a 1 3.001" in " ".join(done.stdout.split())


def test_the_increase_of_a_value_that_only_falls_is_a_problem(fleet):
    daemon = fleet.start(fields={"x": {"increase_of": "level"}})
    daemon.send([{"level": 1000 - i // 3} for i in range(100)])
    status = daemon.status()
    assert not status["healthy"] and "keeps falling" in status["problems"][0]
