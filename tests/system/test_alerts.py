"""Alerts from real daemons: one list on a hub, across restarts and past an older release."""
import numpy as np
import pytest
import yaml

from harness import append, wait_for
from simulator import sim, sim_json
from test_http import fetch, needs_http, serve

PROBES = {"m": {"type": "normal", "fields": ["y"], "by": "unit"}}
QUICK = {"heartbeat": "200ms"}


def listed(daemon):
    return [(a["kind"], a["node"], a["instance"]) for a in daemon.request("alerts")["alerts"]]


def wait_listed(daemon, expected):
    wait_for(lambda: listed(daemon) == expected, lambda: f"{expected}, not {listed(daemon)}")


def probes(seed, means):
    noise = np.random.default_rng(seed).normal(0, 0.3, 100)
    return [{"unit": unit, "y": mean + x} for x in noise for unit, mean in means.items()]


def test_a_hub_lists_the_fleet_and_answers_for_it(fleet):
    hub, a, b, c = fleet.network(["hub", "a", "b", "c"], [("a", "hub"), ("b", "a"), ("c", "b")],
                                 models=PROBES, gossip=QUICK)
    hub.configure(models={})
    for seed, daemon in enumerate([hub, a, b, c]):
        daemon.start()
        if daemon is not hub:
            daemon.send(probes(seed, {"p": 4, "q": 7 if daemon is b else 4}))
    wait_listed(hub, [("odd", "b", "q")])
    wait_for(lambda: hub.request("alerts")["units"] == {"watched": 6, "learning": 0})
    assert "b m/q has its mean (y) 3.0 high since" in hub.ctl("alerts").stdout

    c.kill()
    wait_listed(hub, [("down", "c", None), ("odd", "b", "q")])
    hub.restart()
    assert listed(hub) == [("down", "c", None), ("odd", "b", "q")]
    assert hub.ctl("accept", "b/m/q").stdout == "accepted b/m/q\n"
    assert hub.ctl("forget", "c").stdout == "forgot c\n"
    for daemon in (hub, a, b):
        wait_listed(daemon, [])
    wait_for(lambda: "c/p" not in a.parameter("mean", "m/p")["shared_with"])
    assert len(hub.request("alerts", history=True)["alerts"]) == 2

    a.send(["not a reading,"] * 5 + ['{"unit": "p", "y": "oops"}'] * 200)
    wait_for(lambda: ("starved", "a", None) in listed(hub))


def test_one_late_input_is_one_alert(fleet):
    daemon = fleet.add(models={"m": {"type": "normal", "fields": ["y"], "period": "1m"}})
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    daemon.start().send([{"t": 1600000000 + 60 * i, "y": i % 7} for i in range(20)])
    daemon.send([{"t": 1600000300 + i / 10, "y": i % 7} for i in range(2000)])
    wait_for(lambda: len(daemon.status()["findings"]) == 2, daemon.status)
    wait_for(lambda: any("1 more" in a["message"] for a in daemon.request("alerts")["alerts"]))
    alert, = daemon.request("alerts")["alerts"]
    assert alert["kind"] == "starved" and str(daemon.ingest) in alert["message"]


@needs_http
def test_a_unit_that_has_stopped_in_several_models_is_one_visit(fleet, folder):
    def rows(last):
        return ["t,unit,y", *(f"{1600000000 + 3600 * i},{unit},{last if late else 1 + i % 7}"
                              for i in range(100) for unit in "pqrstu"
                              for late in [unit < "r" and i >= 60] if last or not late)]

    daemon = serve(fleet.add(models={name: PROBES["m"] for name in "mno"}))
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    daemon.start().send(rows(4))
    assert [kind for kind, _, _ in listed(daemon)] == ["stuck"] * 6
    append(folder / "log.csv", rows(None))
    daemon.configure(inputs=[{"file": "*.csv", "time": "t"}], interval="1h")
    replayed = sim("replay", "--config", daemon.config_file, f"a={folder}/log.csv").stdout
    assert "silent" in replayed
    for shown in daemon.ctl("alerts").stdout, fetch(daemon, "/")[1], replayed:
        assert shown.count("also in n, o") == 2
        assert "2 alerts stand" in shown or "2 things need attention" in shown


def test_the_release_relays_alerts_unharmed(fleet, released):
    hub, old, far = fleet.network(["hub", "old", "far"], [("hub", "old"), ("far", "old")],
                                  models=PROBES, gossip=QUICK)
    old.command = released
    for daemon in (old, hub, far):
        daemon.start()
    far.send(probes(1, {"p": 4, "q": 4, "r": 4, "s": 7}))
    wait_listed(hub, [("odd", "far", "s")])
    assert old.status()["healthy"] and old.status()["gossip"]["rejected"] == 0


def test_a_backlog_gives_a_daemon_the_alerts_of_a_replay(fleet, folder):
    rng, rows = np.random.default_rng(2), ["t,unit,y"]
    for step in range(1000):
        for unit in range(8):
            y = 4 + rng.normal(0, 0.3) + 3 * (unit == 0 and step > 300)
            if not (unit == 1 and 500 < step < 600 or unit == 2 and step > 900):
                y = 4 if unit == 7 and step >= 700 else y
                rows.append(f"{1600000000 + 600 * step},{unit},{y}")
    (folder / "log.csv").write_text("\n".join(rows) + "\n")
    daemon = fleet.add(models=PROBES)
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    config = {"interval": "1m", "inputs": [{"file": "*.csv", "time": "t"}], "models": PROBES}
    (folder / "replay.yaml").write_text(yaml.safe_dump(config))
    arguments = ["replay", "--config", folder / "replay.yaml", f"a={folder}/log.csv"]
    replayed = sim_json(*arguments)["alerts"]
    assert [(a["kind"], a["instance"], bool(a["cleared"])) for a in replayed] == [
        ("silent", "2", False), ("stuck", "7", False), ("odd", "0", False), ("silent", "1", True)]
    assert sim(*arguments).stdout.startswith("3 alerts stand. 8 units are watched.")

    daemon.start().send(rows)
    wait_for(lambda: len(listed(daemon)) == 3)
    assert daemon.request("alerts", history=True)["alerts"] == [pytest.approx(a, rel=1e-13)
                                                                for a in replayed]
