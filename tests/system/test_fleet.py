"""A fleet as an operator runs it: 20 gateways, a hub, a webhook and Prometheus."""

import json
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from harness import ROOT, free_ports, wait_for
from test_alerts import listed
from test_http import fetch, needs_http, serve, tool
from test_notify import told, webhook  # noqa: F401

pytestmark = needs_http

GATEWAYS, PROBES = [f"shop-{i:02}" for i in range(1, 21)], ["dairy", "fish", "meat"]
DAY, DAYS, STEP = 86400, 7, 600
WARM, SILENT, KILLED = ("shop-03", "fish"), ("shop-12", "meat"), "shop-17"
WARMING = [("shop-08", "dairy"), ("shop-08", "meat")]
FAILURES = {("down", KILLED, None), ("silent", *SILENT), *(("odd", *x) for x in [WARM, *WARMING])}


def week(gateway, end):
    """A list of lines for each day. Each fridge has its own setting and compressor cycle."""
    rng, days = np.random.default_rng(GATEWAYS.index(gateway)), [[] for _ in range(DAYS)]
    fridges = {x: (rng.normal(4, 0.2), rng.uniform(2400, 4800)) for x in PROBES}
    for age in range(0, DAYS * DAY, STEP):
        for probe, (setting, cycle) in fridges.items():
            unit = gateway, probe
            value = rng.normal(setting + 0.5 * np.sin(2 * np.pi * age / cycle), 0.15)
            value += 3 * (unit == WARM) + 2 * max(age / DAY - 3, 0) * (unit in WARMING)
            if unit != SILENT or age < 5 * DAY:
                days[age // DAY].append(
                    {"t": end - DAYS * DAY + age, "probe": probe, "celsius": round(value, 2)})
    return days


def start_on_host(daemon):
    """Under its own host name. Where that is not allowed, `node` stands in."""
    host = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', daemon.name]
    if subprocess.run([*host, "true"], capture_output=True).returncode == 0:
        return daemon.start(host)
    daemon.configure(node=daemon.name)
    return daemon.start()


@pytest.fixture
def prometheus(folder):
    """Starts a server that scrapes a daemon, and gives a function that lists what fires."""
    processes, server = [], SimpleNamespace(port=free_ports(1)[0])

    def firing():
        try:
            status, body = fetch(server, "/api/v1/alerts")
        except ConnectionError:
            return []
        alerts = json.loads(body)["data"]["alerts"] if status == 200 else []
        return sorted((x["labels"]["alertname"], x["annotations"]["summary"])
                      for x in alerts if x["state"] == "firing")

    def start(daemon):
        targets = [{"targets": [f"127.0.0.1:{daemon.port}"]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "diffestd", "static_configs": targets}],
            "rule_files": [str(ROOT / "conf/prometheus/alerts.yaml")]}))
        processes.append(subprocess.Popen([
            tool("prometheus"), f"--config.file={folder}/prometheus.yml", "--log.level=warn",
            f"--storage.tsdb.path={folder}/tsdb", f"--web.listen-address=127.0.0.1:{server.port}"]))
        return firing

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_five_failures_are_the_list_and_reach_people(fleet, webhook, prometheus):  # noqa: F811
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    gossip = {"peers": [address], "key_file": fleet.key_file(), "heartbeat": "1s"}
    shared = {
        "node": None, "control": "control.sock", "state": "state", "interval": "200ms",
        "inputs": [{"socket": "ingest.sock", "time": "t"}], "gossip": gossip,
        "models": {"fridge": {"type": "normal", "fields": ["celsius"], "by": "probe",
                              "half_life": "3d"}}}
    hub = serve(fleet.add("hub", **shared))
    hub.configure(models={}, notify=webhook.notify, gossip={**gossip, "listen": address})
    gateways = {name: fleet.add(name, **shared) for name in GATEWAYS}
    assert len({daemon.config_file.read_text() for daemon in gateways.values()}) == 1
    start_on_host(hub)
    firing = prometheus(hub)
    for daemon in gateways.values():
        start_on_host(daemon)

    weeks = {name: week(name, int(time.time())) for name in GATEWAYS}
    # Days pass in moments here, so the gateways meet first. One that has heard no others would
    # take its own three probes for the whole fleet.
    for name, daemon in gateways.items():
        daemon.send(weeks[name][0][:30])
        del weeks[name][0][:30]
    for daemon in gateways.values():
        wait_for(lambda: len(daemon.parameter("mean", "fridge/fish")["shared_with"]) == 59)
    for day in range(DAYS):
        for name, daemon in gateways.items():
            assert daemon.send(weeks[name][day])["rejected"] == 0
        if day == 1:
            wait_for(lambda: listed(hub) == [("odd", *WARM)], lambda: listed(hub))
    wait_for(lambda: hub.request("alerts")["units"] == {"watched": 60, "learning": 0})
    gateways[KILLED].kill()

    wait_for(lambda: set(listed(hub)) == FAILURES, lambda: listed(hub))
    wait_for(lambda: len(webhook.taken) >= len(FAILURES), lambda: webhook.taken)
    expected = [("NodeDown", f"{KILLED} is not heard by the fleet"), *sorted(
        ("UnitNeedsAVisit", f"{node}: fridge {probe} is {kind}")
        for kind, node, probe in FAILURES if probe)]
    wait_for(lambda: firing() == expected, firing)
    wait_for(lambda: set(listed(gateways["shop-01"])) == FAILURES)

    # Nothing else was raised on the way, and nothing was told twice.
    assert [x["message"] for x in hub.request("alerts", history=True)["alerts"][5:]] == []
    assert sorted(told(webhook.taken)) == sorted(("raised", *x) for x in FAILURES)
    assert hub.ctl("alerts").stdout.startswith("5 alerts stand. 57 units are watched.")
