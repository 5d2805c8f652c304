"""A sensor with little or no time beside a reference is corrected by the fleet's calibration."""

import csv
import json
import math
import random
from collections import defaultdict
from statistics import fmean

import pytest

from brokers import connected
from harness import as_bytes, connect, only_as_built, public_data, read_reply, wait_for

LINE = {"type": "regression", "response": "reference", "fields": ["raw"]}
FORMULAS = {"damp": {"formula": "pm25 * humidity / 100"}, "root": {"formula": "sqrt(pm25)"}}


def beside_reference(draw, sensor, gain, count=200):
    offset = draw.gauss(0, 0.5)
    raws = [draw.uniform(5, 60) for _ in range(count)]
    return [
        {"sensor": sensor, "raw": x, "reference": draw.gauss(offset + gain * x, 1)} for x in raws
    ]


def predict(daemon, model="pm"):
    return daemon.request("predict", model=model, values={"raw": 40})


def test_a_gateway_with_no_reference_borrows_and_keeps_it_through_a_power_cut(fleet):
    draw = random.Random(1)
    lab, roof = fleet.network(["lab", "roof"], [("roof", "lab")], models={"pm": LINE})
    lab.configure(models={"pm": {**LINE, "by": "sensor"}})
    lab.start().send([row for name in "abcd" for row in beside_reference(draw, name, 0.5)])
    roof.start()
    wait_for(lambda: predict(roof).get("fleet", {}).get("units") == 4, roof.log)
    borrowed = predict(roof)
    assert borrowed["low"][0] < 20 < borrowed["high"][0] < borrowed["low"][0] + 8
    assert roof.parameter("slopes", "pm")["estimate"][0] == pytest.approx(0.5, abs=0.01)

    lab.kill()
    roof.request("save")
    roof.kill()
    assert predict(roof.start()) == borrowed
    assert roof.model("pm")["observations"] == 0
    assert "the fleet's line, from 4 units" in roof.ctl("get").stdout


def test_the_reply_says_when_the_fleet_has_two_makes(fleet):
    draw = random.Random(1)
    daemon = fleet.start(models={"pm": {**LINE, "by": "sensor"}})
    for number in range(8):
        daemon.send(beside_reference(draw, f"s{number}", 0.5 if number < 5 else 1))
    reply = predict(daemon, "pm/new")
    assert reply["fleet"] == {"units": 8, "makes": 2, "left_out": 0}
    assert 15 < reply["low"][0] < 18.5 and 41.5 < reply["high"][0] < 45
    printed = daemon.ctl("predict", "pm/new", "raw=40").stdout
    assert "2 makes, and the interval covers both" in printed


@pytest.mark.parametrize("period", [{}, {"period": "1h"}])
def test_a_line_with_only_the_regressors_makes_its_sensor_known(fleet, period):
    daemon = fleet.add(models={"pm": {**LINE, "by": "sensor", **period}})
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    rows = beside_reference(random.Random(1), "old", 0.5)
    daemon.start().send([{**row, "t": 1.7e9 + 3600 * i} for i, row in enumerate(rows)])
    daemon.send([{"sensor": "new", "raw": 1, "t": 1.8e9}, {"sensor": "door", "open": 1}])
    models = daemon.request("get")["models"]
    assert set(models) == {"pm/old", "pm/new"}
    assert models["pm/new"]["observations"] == 0 and models["pm/new"]["fleet"]["units"] == 1


def test_corrected_readings_go_on_over_mqtt_after_a_reboot_with_the_peer_down(broker, fleet):
    newest = broker.start().listen("out/#")
    model = {**LINE, "by": "sensor", "period": "1h"}
    lab, roof = fleet.network(["lab", "roof"], [("roof", "lab")], models={"pm": model})
    for daemon in lab, roof:
        topics = [f"{daemon.name}/{kind}/{{sensor}}" for kind in ("raw", "reference")]
        (source,) = broker.inputs(topics=topics, publish="out")
        daemon.configure(inputs=[{**source, "time": "t"}])
        connected(daemon.start())

    def publish(topic, field, values, first=0):
        lines = [{"t": 1.7e9 + 3600 * (first + i), field: x} for i, x in enumerate(values)]
        broker.publish(topic, [json.dumps(line) for line in lines])

    rows = beside_reference(random.Random(1), "east", 0.5)
    for field in "raw", "reference":
        publish(f"lab/{field}/east", field, [row[field] for row in rows])
    wait_for(lambda: predict(roof, "pm/west").get("sd", [9])[0] < 2, roof.log)
    lab.kill()
    connected(roof.restart())
    publish("roof/raw/west", "raw", [40] * 3, first=300)
    row = wait_for(lambda: newest().get("out/roof/readings/pm/west"), roof.log)
    assert row["value"] is None and row["expected"] == pytest.approx(20, abs=1.5)
    assert row["low"] < 18 and row["high"] > 22


def purpleair():
    """Each sensor's days, in order."""
    days = defaultdict(list)
    with open(public_data("purpleair/daily.csv")) as file:
        for row in sorted(csv.DictReader(file), key=lambda row: row["DAILY"]):
            days[row["sensor_index"]].append(
                {
                    "sensor": row["sensor_index"],
                    "reference": float(row["conc"]),
                    "pm25": float(row["A_B_Avg"]),
                    "humidity": float(row["humidity_a"]),
                    "temperature": float(row["temp_Celsius"]),
                }
            )
    return days


def rmse(estimates, days):
    return math.sqrt(fmean((x - day["reference"]) ** 2 for x, day in zip(estimates, days)))


def judge(daemon, sensor, days, given):
    """The RMSE of the corrected readings, and the part of the days that their intervals cover."""
    replies = []
    with connect(daemon.control) as client:
        for day in days:
            values = {name: day[name] for name in given}
            client.sendall(as_bytes([{"command": "predict", "model": sensor, "values": values}]))
            replies.append(read_reply(client))
    covered = fmean(r["low"][0] <= d["reference"] <= r["high"][0] for r, d in zip(replies, days))
    return rmse([reply["mean"][0] for reply in replies], days), covered


@pytest.mark.parametrize(
    "more", ["", "damp", "temperature", "temperature damp root"], ids=lambda more: more or "plain"
)
@only_as_built
def test_purpleair_sensors_are_corrected_better_than_by_the_epa_equation(fleet, more):
    """Each sensor with 80 days is left out in turn, and judged on its days after the 30th."""
    sensors, fields = purpleair(), ["pm25", "humidity", *more.split()]
    given = [name for name in fields if name not in FORMULAS]
    model = {**LINE, "fields": fields, "by": "sensor"}
    daemon = fleet.start(interval="1h", fields=FORMULAS, models={"pm": model})
    daemon.send([day for days in sensors.values() for day in days])
    results, epa = {0: [], 7: []}, []
    for name, days in sensors.items():
        if len(days) < 80:
            continue
        later = days[30:]
        assert daemon.request("reset", model=f"pm/{name}") == {"reset": f"pm/{name}"}
        results[0].append(judge(daemon, f"pm/{name}", later, given))
        daemon.send(days[:7])
        results[7].append(judge(daemon, f"pm/{name}", later, given))
        daemon.send(days[7:])
        epa.append(rmse([0.524 * d["pm25"] - 0.0862 * d["humidity"] + 5.75 for d in later], later))
    for beside, most in ((0, 2.3), (7, 2.0)):
        error, covered = map(fmean, zip(*results[beside]))
        print(f"{fields}, {beside} days: {error:.2f}, covering {covered:.1%}; EPA {fmean(epa):.2f}")
        assert error <= most < fmean(epa)
        assert 0.92 <= covered <= 0.98
