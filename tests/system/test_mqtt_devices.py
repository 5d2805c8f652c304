"""The manual's configurations for common devices, fed what those devices publish."""

import json
import re
from datetime import datetime, timedelta

import pytest
import yaml
from brokers import connected, link
from harness import ROOT, wait_for


@pytest.fixture
def recipe(fleet, broker):
    """Starts a daemon on the configuration under a heading, and returns it with its broker."""
    def start(heading, **changes):
        manual = (ROOT / "docs/mqtt.md").read_text()
        text = re.search(f"### {heading}\n.*?```yaml\n(.*?)```", manual, re.S)[1]
        assert len(text.splitlines()) < 15
        config = yaml.safe_load(text.replace("localhost", f"'127.0.0.1:{broker.start().port}'"))
        for model in config["models"].values():
            model.update((key, changes[key]) for key in changes.keys() & model.keys())
        return connected(fleet.start(**config)), broker.publish

    return start


def stamp(seconds, separator):
    return (datetime(2025, 1, 31, 10) + timedelta(seconds=seconds)).isoformat(separator)


def mean(daemon, name):
    return daemon.parameter("mean", name)["alone"]["estimate"][0]


def observations(daemon, name):
    return daemon.request("get")["models"].get(name, {}).get("observations", 0)


def test_esphome_sends_one_value_on_each_topic(recipe):
    daemon, publish = recipe("ESPHome", period="500ms")
    boilers = {"north": (61.5, 48.0), "south": (55.0, 51.0)}
    rounds = []

    def publish_round():
        for name, (flow, back) in boilers.items():
            for sensor, value in ("flow", "nan"), ("flow", flow), ("return", back):
                publish(f"{name}/sensor/{sensor}/state", str(value), "-r")
        rounds.append(True)
        return all(observations(daemon, f"heating/{name}") >= 2 for name in boilers)

    wait_for(publish_round, daemon.status)
    for name, (flow, back) in boilers.items():
        daemon.wait_observations(len(rounds), f"supply/{name}")
        assert mean(daemon, f"supply/{name}") == pytest.approx(flow)
        assert mean(daemon, f"heating/{name}") == pytest.approx(flow - back)


def test_tasmota_sends_a_running_total(recipe):
    daemon, publish = recipe("Tasmota")
    for plug, watts in ("heater", 1200), ("fridge", 60):
        # The total is reset after the twentieth message.
        publish(f"tele/{plug}/SENSOR", [json.dumps({
            "Time": stamp(300 * i, "T"),
            "ENERGY": {"TotalStartTime": "2024-06-01T12:00:00",
                       "Total": round(watts / 12000 * i + (37.5 if i < 20 else 0), 3),
                       "Yesterday": 0.5, "Today": 0.2, "Period": watts // 12, "Power": 0,
                       "Factor": 1.0, "Voltage": 231}}) for i in range(40)])
        wait_for(lambda: observations(daemon, f"power/{plug}") == 38, daemon.status)
        assert mean(daemon, f"power/{plug}") == pytest.approx(watts / 1000)


def test_rtl_433_sends_each_reading_several_times(recipe):
    daemon, publish = recipe("rtl_433")
    readings = {37: [17.4, 17.4, 17.6, 17.9], 173: [11.3, 11.1, 11.1, 11.1]}
    publish("rtl_433/attic/events", [
        json.dumps({"time": stamp(48 * i + repeat // 2, " "), "model": "Fineoffset-WH2",
                    "id": sensor, "temperature_C": values[i], "mic": "CRC"})
        for i in range(4) for repeat in range(3) for sensor, values in readings.items()
    ] + [json.dumps({"time": stamp(300, " "), "model": "Generic-Remote", "id": 9, "cmd": 3})])
    wait_for(lambda: link(daemon)["rejected"] == 1, daemon.status)
    for sensor, values in readings.items():
        name = f"air/Fineoffset-WH2/{sensor}"
        assert observations(daemon, name) == 4
        assert mean(daemon, name) == pytest.approx(sum(values) / 4)
