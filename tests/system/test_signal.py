"""The `signal` model, through the simulator and through real daemons."""

import contextlib
import itertools
import time

import numpy as np
import pandas as pd
import pytest
import yaml

from dates import start_dated
from harness import public_data, wait_for
from simulator import sim_json, write_replay
from wire import LossyRelay

HOUR, YEAR, START = 3600, 365 * 86400, 1_600_000_000 // 86400 * 86400
SIGNAL = {"type": "signal", "fields": ["y"]}
TIMED = [{"file": "*.csv", "time": "t"}]


def weather(hours, units, seed=1):
    """Temperatures that swing by several degrees together, and by a tenth apart."""
    rng = np.random.default_rng(seed)
    days = 3 * np.sin(2 * np.pi * np.arange(hours) / 24)
    fronts = pd.Series(rng.normal(0, 20, hours)).ewm(alpha=0.05).mean().to_numpy()
    return 10 + (days + fronts)[:, None] + rng.normal(0, 0.1, (hours, units))


def replay_wide(folder, table, period=HOUR, arguments=(), **keys):
    """One node with a unit per column."""
    frame = pd.DataFrame(table).rename(columns=str)
    frame.set_axis(START + period * np.arange(len(frame))).to_csv(folder / "a.csv", index_label="t")
    (folder / "config.yaml").write_text(yaml.safe_dump({
        "interval": "1m", "inputs": [{**TIMED[0], "wide": {"by": "unit", "field": "y"}}],
        "models": {"m": {**SIGNAL, "by": "unit", "period": f"{period}s", **keys}}}))
    return sim_json("replay", "--config", folder / "config.yaml", f"a={folder}/a.csv", *arguments)


def found(alerts, key="instance"):
    return sorted((alert[key], alert["kind"]) for alert in alerts)


def test_a_drift_under_the_weather_is_told_with_its_size(folder):
    table = weather(600, 8)
    table[300:, 5] -= np.minimum(np.arange(300) / 200, 0.5)
    result = replay_wide(folder, table)
    assert found(result["alerts"]) == [("5", "off")]
    alert = result["alerts"][0]
    assert alert["size"] == pytest.approx(-0.5, abs=0.15) and alert["cleared"] is None
    assert 300 < (alert["raised"] - START) / HOUR < 400
    assert "m/5 reads 0." in alert["message"] and " low since " in alert["message"]
    entry = result["nodes"]["a"]["models"]["m/5"]
    latest = entry["latest"]
    assert latest["time"] == START + 599 * HOUR and latest["value"] == pytest.approx(table[-1, 5])
    assert latest["low"] < latest["expected"] < latest["high"] < latest["low"] + 1
    assert latest["expected"] == pytest.approx(table[-1, 5] + 0.5, abs=0.4)
    assert 0 < len(entry["follows"]) <= 5 and all(name[:2] == "a/" for name in entry["follows"])


def test_three_warm_probes_among_a_hundred_are_three_alerts(folder):
    table = weather(300, 100)
    table[:, [7, 60, 99]] += 1
    result = replay_wide(folder, table)
    assert found(result["alerts"]) == [("60", "odd"), ("7", "odd"), ("99", "odd")]
    level = result["nodes"]["a"]["models"]["m/60"]["parameters"]["level"]
    assert level["low"][0] < level["estimate"][0] < level["high"][0]
    assert level["estimate"][0] == pytest.approx(1, abs=0.1)
    assert replay_wide(folder, table, parameters={"level": {"tolerance": 1.5}})["alerts"] == []


def test_two_makes_in_equal_numbers_are_no_alert(folder):
    table = weather(300, 100)
    table[:, sorted(range(100), key=str)[50:]] += 3  # so that a panel is nearly all of one make
    assert replay_wide(folder, table)["alerts"] == []


def test_an_alert_in_a_pair_names_both(folder):
    table = weather(400, 2)
    table[300:, 0] -= 2
    (alert,) = replay_wide(folder, table)["alerts"]
    assert alert["message"].endswith(f"its only peer, a/{1 - int(alert['instance'])}")


def test_every_unit_has_a_row_for_every_period(folder):
    table = weather(200, 4)
    truth = table.copy()
    table[100:110, 1] = table[150:153] = np.nan
    replay_wide(folder, table, arguments=["--output", folder / "out"])
    rows = pd.read_csv(folder / "out").pivot(index="time", columns="instance")
    assert len(rows) == len(table)
    rows = rows.iloc[-150:]
    assert rows["value"].isna().to_numpy().sum() == 22
    assert np.abs(rows["expected"].to_numpy() - truth[-150:])[50:60, 1].max() < 0.6
    assert rows["expected"].notna().all().all()


def test_a_node_per_unit_expects_what_one_node_with_all_does(folder):
    table, names = weather(120, 5), "abcde"
    one = replay_wide(folder, table)["nodes"]["a"]["models"]
    times = START + HOUR * np.arange(len(table))
    logs = {name: {"t": times, "unit": 0 * times, "y": table[:, i]} for i, name in enumerate(names)}
    model = {**SIGNAL, "by": "unit"}
    many = sim_json(*write_replay(folder, model, logs, interval="1m", inputs=TIMED),
                    "--output", folder / "out")["nodes"]
    for i, name in enumerate(names):
        expected = many[name]["models"]["m/0"]["latest"]["expected"]
        assert expected == pytest.approx(one[f"m/{i}"]["latest"]["expected"], abs=0.03)
    assert len(pd.read_csv(folder / "out")) == table.size


def fleet_table(name):
    return pd.read_csv(public_data(f"fleets/{name}"), index_col=0).to_numpy()


def standing(alerts, shape, period):
    """For each period and unit, whether a fault in its readings stood once it was over."""
    ends, state = START + period * np.arange(1, shape[0] + 1), np.zeros(shape, bool)
    for alert in alerts:
        if alert["kind"] in ("off", "noisy", "stuck"):
            stood = (alert["raised"] <= ends) & (ends < (alert["cleared"] or np.inf))
            state[:, int(alert["instance"])] |= stood
    return state


# A log may begin at night, or in the middle of an outage.
@pytest.mark.parametrize("first", [0, 34])
def test_real_outages_are_told_within_an_hour(folder, first):
    table = fleet_table("solar-power.csv")[first:1500]
    state = standing(replay_wide(folder, table, 900)["alerts"], table.shape, 900)
    median = pd.DataFrame(table).median(axis=1).to_numpy()[:, None]
    dead = (table == 0) & (median > 250)
    told = [state[t:t + 4, unit].any() for t, unit in np.argwhere(dead[1:] & ~dead[:-1]) + [1, 0]
            if t > 240 and dead[t:t + 4, unit].all()]
    assert len(told) > 50 and np.mean(told) >= 0.95
    # An outage that was learned as normal would leave its inverter in alert for good.
    gaps = pd.DataFrame(np.abs(table / np.where(median > 250, median, np.nan) - 1))
    sound = (gaps.rolling(96, 10).max() < 0.15).to_numpy() & (median > 250)
    assert (state & sound).sum(axis=0).max() < 100


def test_real_stations_that_fail_together_are_told_and_the_rest_left_alone(folder):
    table = fleet_table("brittany-temperature.csv")
    assert standing(replay_wide(folder, table)["alerts"], table.shape, HOUR).mean() < 0.02
    table[330:, ::4] += 2
    state = standing(replay_wide(folder, table)["alerts"], table.shape, HOUR)[402:]
    assert state[:, ::4].mean() > 0.85
    assert np.delete(state, slice(None, None, 4), axis=1).mean() < 0.05


@contextlib.contextmanager
def lossy_ring(fleet, names, **settings):
    """Daemons, not yet started, whose every link loses three messages in ten."""
    daemons = fleet.ring(names, gossip={"heartbeat": "200ms"}, **settings)
    with contextlib.ExitStack() as stack:
        for seed, (daemon, peer) in enumerate(zip(daemons, [*daemons[1:], daemons[0]])):
            relay = stack.enter_context(LossyRelay(peer, 0.3, seed))
            daemon.configure(gossip={**daemon.config["gossip"], "peers": [relay.address]})
        yield daemons


def faults(daemon):
    return [alert for alert in daemon.request("alerts", history=True)["alerts"]
            if alert["kind"] in ("off", "noisy", "odd") and alert["node"] == daemon.name]


def test_daemons_raise_what_replay_does_through_loss_and_a_restart(fleet, folder):
    table, names = weather(200, 4), "abcd"
    table[130:, 1] += 1
    table[170:185, 3] -= 8
    start = int(time.time()) // HOUR * HOUR + 24 * HOUR  # so that no period is held as history
    times = start + HOUR * np.arange(len(table))
    logs = {name: {"t": times, "y": table[:, i]} for i, name in enumerate(names)}
    replayed = sim_json(*write_replay(folder, SIGNAL, logs, interval="1m", inputs=TIMED))["alerts"]
    assert found(replayed, "node") == [("b", "off"), ("d", "off")]

    with lossy_ring(fleet, names, models={"m": SIGNAL}) as daemons:
        for daemon in daemons:
            daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
            daemon.start()
        for end in [3, 4, *range(10, len(table) + 1, 10)]:
            for i, daemon in enumerate(daemons):
                done = int(daemon.status()["lines"]["accepted"])
                daemon.send([{"t": int(times[k]), "y": table[k, i]} for k in range(done, end)])
            for daemon in daemons:
                wait_for(lambda: (daemon.model()["latest"]["time"] or 0) >= times[end - 2],
                         daemon.model)
                wait_for(lambda: daemon.status()["gossip"]["nodes"] == 3, daemon.status)
            if end == 140:
                daemons[1].restart()
        live = [alert for daemon in daemons for alert in faults(daemon)]
    assert found(live, "node") == found(replayed, "node")
    for ours, theirs in zip(live, sorted(replayed, key=lambda alert: alert["node"])):
        assert ours["raised"] == pytest.approx(theirs["raised"], abs=2 * HOUR)
        assert (ours["cleared"] is None) == (theirs["cleared"] is None)


def test_readings_with_no_time_line_up_under_wrong_calendars(fleet):
    rng, model = np.random.default_rng(1), {**SIGNAL, "period": "100ms", "grace": "2s"}

    def feed(fault=0):
        level = 10 + 3 * np.sin(3 * time.monotonic()) + 2 * np.sin(1.3 * time.monotonic())
        for daemon, offset in zip(daemons, itertools.chain([fault], itertools.repeat(0))):
            daemon.send([{"y": level + offset + rng.normal(0, 0.1)}])
        return True

    with lossy_ring(fleet, "abcde", models={"m": model}) as daemons:
        for daemon, ahead in zip(daemons, [-40 * YEAR, 600, 0, 0, 0]):
            start_dated(daemon, ahead)
        for daemon, ahead in zip(daemons, [-40 * YEAR, 600, 0, 0, 0]):
            wait_for(lambda: daemon.status()["gossip"]["skew"] == pytest.approx(ahead, abs=2))
        wait_for(lambda: feed() and daemons[0].model()["observations"] > 120)
        assert daemons[0].model()["follows"] and daemons[1].model()["follows"]
        wait_for(lambda: feed(15) and faults(daemons[0]), daemons[0].model)
        assert found(faults(daemons[0]), "node") == [("a", "off")]


def test_a_peer_with_another_period_is_a_mismatch(fleet):
    a, b = fleet.network("ab", ["ab"], models={"m": {**SIGNAL, "period": "100ms"}})
    b.configure(models={"m": {**SIGNAL, "period": "200ms"}})
    a.start(), b.start()
    wait_for(lambda: b.send([{"y": 1}]) and a.status()["mismatches"], a.status)
    assert a.status()["mismatches"] == [
        {"model": "m", "node": "b", "reason": "it has another period"}]
    assert "expected values" in a.request("predict", model="m")["error"]
