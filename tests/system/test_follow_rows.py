"""Followed files: fields from their paths, backlogs merged by time, and rebuilding one model."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
from harness import append, as_bytes, connect, public_data, wait_for
from logger import MODELS, TimedLogger, up_or_down

START = 1706659200
PLAIN = {"outliers": "keep", "combine": "none"}


def results(daemon):
    return daemon.request("get")["models"]


def wait_counts(daemon, wanted):
    def counts():
        return {name: model["observations"] for name, model in results(daemon).items()}

    wait_for(lambda: counts() == wanted, lambda: f"{counts()}\n{daemon.status()}\n{daemon.log()}")


def assert_all_used(daemon):
    assert daemon.status()["lines"]["rejected"] == 0 and "used in part" not in daemon.log()


def interrupt(daemon, times):
    """Kills the daemon just after each of several saves, or as far past it as it has come."""
    for _ in range(times):
        daemon.request("save")
        daemon.kill()
        daemon.start()


def by_probe(log):
    log.daemon.configure(models={"m": {**MODELS["m"], "by": "probe"}})
    return log


@up_or_down
@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("rotated", ["fridge.csv.1", "fridge.1.csv", "old/fridge.csv-20240131"])
def test_rotated_files_keep_the_fields_of_their_path(fleet, condition, copied, rotated):
    log = by_probe(TimedLogger(fleet, "{probe}.csv"))
    (log.folder / "old").mkdir()
    log.path = log.folder / "fridge.csv"
    log.write(50, "fridge.csv")
    log.write(5, "freezer.csv")
    wait_counts(log.daemon.start(), {"m/fridge": 50, "m/freezer": 5})
    with log.during(condition):
        log.write(5, "fridge.csv", header=[])
        if copied:
            log.copy_and_truncate(rotated)
        else:
            log.rename("fridge.csv", rotated)
        log.write(5, "fridge.csv")
    wait_counts(log.daemon, {"m/fridge": 60, "m/freezer": 5})


def test_a_file_that_is_given_an_unrelated_name_gets_that_names_fields(fleet):
    log = by_probe(TimedLogger(fleet, "{probe}.csv"))
    log.write(5, "fridge.csv")
    wait_counts(log.daemon.start(), {"m/fridge": 5})
    with log.during("stopped"):
        log.rename("fridge.csv", "cellar.csv")
        log.write(7, "cellar.csv", header=[])
    wait_counts(log.daemon, {"m/fridge": 5, "m/cellar": 7})


def test_a_captured_folder_is_named_as_the_pattern_finds_it(fleet):
    log = by_probe(TimedLogger(fleet))
    (fleet.folder / "disk").mkdir()
    (log.folder / "attic").symlink_to(fleet.folder / "disk")
    log.write(5, "attic/data.log")
    log.daemon.configure(inputs=[{"file": "../logs/{probe}/data.log"}])
    wait_counts(log.daemon.start(), {"m/attic": 5})


def test_equal_files_with_different_captured_names_all_count(fleet):
    log = by_probe(TimedLogger(fleet, "{probe}.csv"))
    rows = ["t,x", *log.rows(100)]
    for name in "probe", "probe-x", "door":
        append(log.folder / f"{name}.csv", rows)
    wait_counts(log.daemon.start(), {"m/probe": 100, "m/probe-x": 100, "m/door": 100})
    assert log.input()["note"] is None


def test_status_says_that_a_line_waits_for_its_newline(fleet):
    log = TimedLogger(fleet).begin()
    append(log.path, log.rows(1)[0])
    wait_for(lambda: log.input()["note"])
    assert "data.log: a line waits for its newline" in log.daemon.ctl("status").stdout
    append(log.path, "\n")
    log.check()
    assert log.input()["note"] is None


def test_a_rotated_file_gives_up_the_lines_after_an_unclosed_quote(fleet):
    log = TimedLogger(fleet).begin()
    append(log.path, ['"torn,1'])
    log.write(3, header=[])
    log.rename("data.log", "data.log.1")
    log.write(2)
    log.daemon.wait_observations(25)


def test_daily_files_are_read_in_order_of_time(fleet):
    """Neither their names nor the order of writing tell it, and a total needs it."""
    log = TimedLogger(fleet, "*.csv", time="t")
    for day in random.Random(1).sample(range(300), 300):
        rows = (f"{START + 3600 * i},{2 * i}" for i in range(24 * day, 24 * day + 24))
        append(log.folder / f"{day * 7 % 300}.csv", ["t,total", *rows])
    log.daemon.configure(fields={"x": {"increase_of": "total"}})
    log.values = [2] * (24 * 300 - 1)
    log.daemon.start()
    log.check()


@pytest.mark.parametrize("kills", [pytest.param(0, marks=pytest.mark.slow), 4])
def test_a_backlog_longer_than_the_open_periods_is_joined_whole(fleet, kills):
    log = TimedLogger(fleet)
    count, draw = 100000, np.random.default_rng(1)
    x = draw.integers(0, 100, count)
    y = {name: slope * x + draw.integers(0, 10, count) for name, slope in {"a": 2, "b": 3}.items()}
    for name, field, values in ("a.csv", "y", y["a"]), ("b.csv", "y", y["b"]), ("x.log", "x", x):
        append(log.folder / name,
               [f"t,{field}", *(f"{START + 60 * i},{value}" for i, value in enumerate(values))])
    log.daemon.configure(
        inputs=[{"file": log.folder / name, "time": "t"} for name in ("{probe}.csv", "x.log")],
        models={"m": {"type": "regression", "response": "y", "fields": ["x"], "by": "probe",
                      "period": "1m", **PLAIN}})
    interrupt(log.daemon.start(), kills)
    wait_counts(log.daemon, {"m/a": count, "m/b": count})
    assert_all_used(log.daemon)
    for name in y:
        assert slope_of(results(log.daemon)[f"m/{name}"]) == pytest.approx(
            np.polyfit(x, y[name], 1)[0], rel=1e-6)


@pytest.mark.parametrize("other", ["site-power", "site.1"])
def test_a_file_named_like_a_copy_takes_its_place_in_a_backlog(fleet, other):
    log = TimedLogger(fleet, "*.csv", time="t")
    for name, field in ("site", "x"), (other, "y"):
        append(log.folder / f"{name}.csv",
               [f"t,{field}", *(f"{START + 60 * i},{i % 7}" for i in range(40000))])
    log.daemon.configure(
        models={"m": {"type": "normal", "fields": ["x", "y"], "period": "1m", **PLAIN}})
    wait_counts(log.daemon.start(), {"m": 40000})
    assert_all_used(log.daemon)


def slope_of(model):
    return model["parameters"]["slopes"]["estimate"][0]


@pytest.mark.parametrize("kills", [0, 4])
def test_solar_power_follows_irradiation_as_in_pandas(fleet, kills):
    power, weather = (public_data(f"fleets/solar-{name}.csv") for name in ("power", "weather"))
    daemon = fleet.start(
        inputs=[{"file": power, "time": "time", "wide": {"by": "inverter", "field": "watts"}},
                {"file": weather, "time": "time"}],
        models={"m": {"type": "regression", "response": "watts", "fields": ["irradiation"],
                      "by": "inverter", "when": "irradiation > 0", "period": "15m", **PLAIN}})
    interrupt(daemon, kills)
    watts, sun = (pd.read_csv(path, index_col="time") for path in (power, weather))
    tables = {f"m/{name}": sun.irradiation.to_frame().join(watts[name].rename("watts"))
              .query("irradiation > 0").dropna() for name in watts}
    wait_counts(daemon, {name: len(rows) for name, rows in tables.items()})
    for name, model in results(daemon).items():
        rows = tables[name]
        assert slope_of(model) == pytest.approx(np.polyfit(rows.irradiation, rows.watts, 1)[0],
                                                rel=1e-6)


def add_model(log):
    log.daemon.configure(models={**MODELS, "late": MODELS["m"]})
    assert "error" not in log.daemon.request("reload")


def check_both(log):
    log.check()
    wait_for(lambda: log.input()["note"] is None)
    log.write(3, header=[])
    log.check()
    assert log.daemon.model("late")["observations"] == len(log.values)
    assert log.daemon.parameter("mean", "late")["estimate"][0] == pytest.approx(
        np.mean(log.values), rel=1e-9)
    assert log.input()["accepted"] == log.daemon.status()["lines"]["accepted"] == len(log.values)


@pytest.mark.parametrize("pattern", ["data.log", "data.log*"])
def test_rebuild_reads_what_was_followed_once_more(fleet, pattern):
    log = TimedLogger(fleet, pattern)
    if pattern == "data.log":
        append(log.folder / "data.log.9", ["t,x", "1,1000"])
    log.begin(1000)
    log.rename("data.log", "data.log.1")
    log.write(1000)
    log.check()
    shutil.copy(log.path, log.folder / "data.log.bak")
    log.rewrite(log.written() + log.rows(5), "renamed")
    log.check()
    add_model(log)
    log.write(5, header=[])
    log.check()
    reply = log.daemon.request("rebuild", model="late")
    assert (reply["rebuilt"], reply["forgotten"], reply["accepted"]) == ("late", 5, 2010)
    assert log.daemon.model("late")["observations"] == 2010
    check_both(log)


def test_rebuild_outlasts_kills_writes_and_rotations(fleet):
    log = TimedLogger(fleet, stamp="unix").begin(300000)
    add_model(log)
    with connect(log.daemon.control) as client:
        client.sendall(as_bytes([{"command": "rebuild", "model": "late"}]))
        wait_for(lambda: log.daemon.model("late")["observations"])
    for turn in range(3):
        log.write(5, header=[])
        interrupt(log.daemon, 1)
        log.rename("data.log", f"data.log-2024010{turn}")
        log.write(5)
    check_both(log)


def test_rebuild_says_what_it_cannot_bring_back(fleet):
    log = TimedLogger(fleet, start="end")
    log.daemon.configure(inputs=[*log.daemon.config["inputs"], {"socket": log.daemon.ingest}])
    log.daemon.start().send([{"x": 1}])
    assert "no followed file" in log.daemon.ctl("rebuild", "m").stderr
    log.write(7)
    log.daemon.wait_observations(8)
    for name, message in ("n", "unknown model"), ("m/a", "whole model"):
        assert message in log.daemon.request("rebuild", model=name)["error"]
    said = log.daemon.ctl("rebuild", "m", check=True).stdout
    assert "7 accepted" in said and "had 8 observations" in said and "through a socket" in said
    log.check()


def test_rebuild_leaves_out_what_the_input_skipped_at_its_start(fleet):
    log = TimedLogger(fleet, start="end")
    append(log.path, ["t,x", "1,1000"])
    log.daemon.start()
    log.write(5, header=[])
    log.check()
    assert "start: end" in log.daemon.request("rebuild", model="m")["left_out"][1]
    log.check()
