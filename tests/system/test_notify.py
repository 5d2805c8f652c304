"""Alerts on their way to people: the `notify` command, and MQTT."""

import http.server
import json
import re
import threading
import time

import pytest
import yaml
from brokers import connected, link, wait_problem
from harness import ROOT, run, wait_for
from test_alerts import PROBES, QUICK, probes

AWKWARD = '$(touch x); `y` "é"'
SOUND = {f"p{i}": 4 for i in range(3)}
STAMPED = {"models": PROBES, "inputs": [{"socket": "ingest.sock", "time": "t"}]}


def hourly(seed, means):
    """Readings up to now, so far apart that no unit falls silent during a test."""
    lines, now = probes(seed, means), time.time()
    return [{**line, "t": now - 3600 * ((len(lines) - 1 - i) // len(means))}
            for i, line in enumerate(lines)]


class Webhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        (self.server.taken if status == 200 else self.server.refused).append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook():
    """A push service on loopback, and as `notify` the manual's line pointed at it."""
    with http.server.HTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.status, server.taken, server.refused = 200, [], []
        line = re.search(r"^notify: .*ntfy.*$", (ROOT / "docs/alerts.md").read_text(), re.M)[0]
        line = line.replace("https://ntfy.sh", f"http://127.0.0.1:{server.server_port}")
        server.notify = [*yaml.safe_load(line)["notify"], "--noproxy", "*"]
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def told(changes):
    return [(x["event"], x["kind"], x["node"], x["instance"]) for x in changes]


def test_a_hub_tells_of_the_fleet_through_a_failure_and_a_kill(fleet, webhook):
    hub, a = fleet.network(["hub", "a"], [("a", "hub")], **STAMPED, gossip=QUICK)
    hub.configure(models={}, notify=webhook.notify)
    webhook.status = 503
    hub.start()
    a.start().send(hourly(1, {**SOUND, AWKWARD: 7}))
    wait_problem(hub, "notify: the command exited with status 22")
    wait_for(lambda: len(webhook.refused) >= 2)
    hub.kill()
    webhook.status = 200
    hub.start()
    wait_for(lambda: webhook.taken)
    assert hub.ctl("accept", f"a/m/{AWKWARD}").returncode == 0
    expected = [("raised", "odd", "a", AWKWARD), ("cleared", "odd", "a", AWKWARD)]
    wait_for(lambda: [x for x in told(webhook.taken) if x[2] == "a"] == expected,
             lambda: webhook.taken)
    assert hub.status()["healthy"]


def test_a_storm_is_one_digest_and_a_restart_repeats_nothing(fleet, webhook):
    daemon = fleet.start(**STAMPED, notify=webhook.notify)
    warm = {f"w{i}": 7 + i for i in range(12)}
    daemon.send(hourly(2, {**{f"p{i}": 4 for i in range(60)}, **warm}))
    digest, = wait_for(lambda: webhook.taken)
    assert digest["event"] == "digest" and digest["missed"] == 0
    assert re.fullmatch(r"Alerts: 12 raised, 0 cleared\. a m/w.*; and 7 more", digest["message"])
    assert sorted(told(digest["alerts"])) == sorted(("raised", "odd", "a", w) for w in warm)
    daemon.request("accept", model="a/m/w0")
    wait_for(lambda: len(webhook.taken) == 2)
    daemon.restart().request("accept", model="a/m/w1")
    wait_for(lambda: told(webhook.taken[-1:]) == [("cleared", "odd", "a", "w1")])
    assert [x["event"] for x in webhook.taken].count("digest") == 1


def test_a_slow_storm_becomes_a_digest_too(fleet, folder):
    log = folder / "told"
    daemon = fleet.start(**STAMPED, notify=["tee", "-a", log])
    warm = [f"w{i}" for i in range(36)]
    daemon.send(hourly(2, {**{f"p{i}": 4 for i in range(160)},
                           **{name: 7 + i for i, name in enumerate(warm)}}))

    def runs():
        return [json.loads(x) for x in log.read_text().split("\n")[:-1]] if log.exists() else []

    def wait_changes(count):
        wait_for(lambda: sum(len(x.get("alerts", [x])) for x in runs()) == count,
                 lambda: [(x["event"], len(x.get("alerts", [x]))) for x in runs()])

    wait_changes(36)
    for first in range(0, 36, 9):
        for name in warm[first:first + 9]:
            daemon.request("accept", model=f"a/m/{name}")
        wait_changes(36 + first + 9)
    assert len(runs()) <= 30 and {x["event"] for x in runs()[-10:]} == {"cleared", "digest"}


def test_a_missing_program_is_reported_and_a_reload_mends_it(fleet, webhook):
    daemon = fleet.start(**STAMPED, notify=["./absent"])
    assert "absent: no such file" in daemon.status()["problems"][0]
    daemon.send(hourly(1, {**SOUND, "s": 7}))
    wait_for(lambda: "raised odd" in daemon.log())
    daemon.configure(notify=webhook.notify)
    daemon.request("reload")
    wait_for(lambda: ("raised", "odd", "a", "s") in told(webhook.taken))


@pytest.mark.parametrize("name, warned", [("true", False), ("no-such-program", True)])
def test_check_looks_for_the_program(fleet, name, warned):
    result = run("diffestd", "--check", "--config", fleet.add(notify=[name]).config_file)
    assert result.returncode == 0 and ("not in PATH" in result.stderr) == warned


@pytest.mark.slow
def test_a_command_that_hangs_is_ended(fleet):
    daemon = fleet.start(**STAMPED, notify=["sleep", "1000"])
    daemon.send(hourly(1, {**SOUND, "s": 7}))
    wait_problem(daemon, "took more than 30 s")


def test_a_shell_line_is_refused(fleet):
    result = run("diffestd", "--check", "--config", fleet.add(notify="tell me").config_file)
    assert result.returncode == 2 and "no shell" in result.stderr


def test_alerts_and_availability_are_published_and_announced(broker, fleet):
    newest = broker.start().listen("#")
    inputs = broker.inputs(topics=["#"], publish="out", home_assistant=True)
    daemon = connected(fleet.start(inputs=[{**inputs[0], "time": "t"}], models=PROBES))
    lines = hourly(1, {**SOUND, "s": 7})
    broker.publish("s/a", [json.dumps(line) for line in lines])
    wait_for(lambda: newest().get("out/a/alerts", {}).get("alerts"), newest)
    assert newest()["out/a/alerts"]["alerts"][0]["instance"] == "s"
    assert [link(daemon)[key] for key in ("accepted", "rejected")] == [len(lines), 0]

    pattern = r"homeassistant/binary_sensor/[a-zA-Z0-9_-]+/config"
    entity, = [x for topic, x in newest().items() if re.fullmatch(pattern, topic)]
    assert (entity["state_topic"], entity["device"]["name"]) == ("out/a/alerts", "a")

    def wait_state(key):
        wait_for(lambda: newest()[entity["availability_topic"]] == json.loads(entity[key]), newest)

    for end in daemon.stop, daemon.kill:
        wait_state("payload_available")
        end()
        wait_state("payload_not_available")
        daemon.start()
