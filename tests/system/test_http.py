"""The web server: JSON and Prometheus metrics."""

import contextlib
import http.client
import json
import random
import shutil
import socket
import subprocess

import pytest
import yaml
from harness import PATIENCE, ROOT, built_with, free_ports, run, wait_for

needs_http = pytest.mark.skipif(not built_with("MICROHTTPD"), reason="built without libmicrohttpd")

FIELD = "<script>document.title='owned'<\\script>"
MODELS = {"m": {"type": "normal", "fields": [FIELD], "by": "probe"}}
PROBE = '"\\<img src=x>'


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def serve(daemon):
    daemon.port = free_ports(1)[0]
    daemon.configure(http=f"127.0.0.1:{daemon.port}")
    return daemon


def fetch(daemon, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=PATIENCE)
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def readings(seed, probe, mean):
    generator = random.Random(seed)
    return [{"probe": probe, FIELD: generator.gauss(mean, 1)} for _ in range(200)]


@pytest.fixture
def hostile(fleet):
    """A node with a peer, where every name that users choose is markup."""
    ours, theirs = fleet.network(["a", "b"], [("a", "b")], models=MODELS)
    ours.configure(node="<script>")
    theirs.configure(node="<b onclick=x>")
    serve(ours).start()
    theirs.start()
    ours.send([*readings(1, PROBE, 5), "{<i>bad line"])
    theirs.send(readings(2, "plain", 50))
    wait_for(lambda: ours.parameter("mean", f"m/{PROBE}")["shared_with"], ours.log)
    return ours


@needs_http
def test_only_addresses_and_known_names_are_served(fleet):
    daemon = serve(fleet.add()).start()
    for host in "10.1.2.3", "[::1]:7371", "localhost:80", "LOCALHOST.", "a", "a.lan:7371":
        assert fetch(daemon, "/get", Host=host)[0] == 200, host
    for host in "status.example", "localhost.example", "127.0.0.1.example", "a.example", "ab", ".":
        for path in "/", "/metrics", "/get":
            code, text = fetch(daemon, path, Host=host)
            assert code == 403 and "http_names" in text, host
    daemon.configure(http_names=["status.example"])
    assert daemon.request("reload") == {"reloaded": True}
    assert fetch(daemon, "/get", Host="Status.Example:443")[0] == 200
    daemon.configure(http_names=["status.example:443"])
    assert "no port" in daemon.request("reload")["error"]


@needs_http
def test_no_counter_falls_when_readings_set_aside_are_taken_in(fleet):
    daemon = serve(fleet.add()).start()
    generator = random.Random(1)
    daemon.send([{"x": generator.gauss(0, 1)} for _ in range(200)])
    before, aside = {}, []
    for _ in range(60):
        daemon.send([{"x": generator.gauss(1000, 1)} for _ in range(3)])
        lines = fetch(daemon, "/metrics")[1].splitlines()
        samples = dict(line.rsplit(" ", 1) for line in lines if line[0] != "#")
        now = {name: float(value) for name, value in samples.items() if "_total" in name}
        assert all(now[name] >= value for name, value in before.items()), (before, now)
        before = now
        aside.append(int(samples['diffestd_set_aside{model="m"}']))
    assert "# TYPE diffestd_set_aside gauge" in lines and max(aside) > 0


@needs_http
def test_json_is_the_control_sockets_and_nothing_can_be_changed(fleet):
    daemon = serve(fleet.add()).start()
    daemon.send([{"x": x % 7} for x in range(50)])
    assert json.loads(fetch(daemon, "/get")[1]) == daemon.request("get")
    assert json.loads(fetch(daemon, "/status")[1])["inputs"] == daemon.status()["inputs"]
    assert fetch(daemon, "/get?model=m")[0] == 200
    assert fetch(daemon, "/get?model=%ff")[0] == 404
    assert fetch(daemon, "/reset?model=m")[0] == 404
    assert fetch(daemon, "/../diffestd.yaml")[0] == 404
    assert fetch(daemon, "/get", "POST")[0] == 405
    assert daemon.model()["observations"] == 50


@needs_http
def test_idle_clients_block_no_query_and_free_their_places(fleet):
    daemon = serve(fleet.add()).start()
    idle = [socket.create_connection(("127.0.0.1", daemon.port)) for _ in range(100)]
    for client in idle:
        client.sendall(b"GET / HT")
    assert daemon.status()["healthy"]
    for client in idle:
        client.close()
    assert fetch(daemon, "/metrics")[0] == 200


def long_replies(fleet):
    """Each is several times what a socket holds."""
    models = {"m": {"type": "normal", "fields": ["x"], "by": "probe"}}
    daemon = serve(fleet.add(models=models)).start()
    daemon.send([{"probe": f"{i % 250:0250}", "x": i % 7} for i in range(2500)])
    return daemon


def never_reading(daemon):
    client = socket.socket()
    client.settimeout(PATIENCE)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 256)
    client.connect(("127.0.0.1", daemon.port))
    client.sendall(b"GET /get HTTP/1.0\r\n\r\n")
    return client


@needs_http
def test_replies_that_are_never_read_are_bounded(fleet):
    daemon = long_replies(fleet)
    codes = []
    with contextlib.ExitStack() as stuck:
        while b"503" not in codes and len(codes) < 60:
            codes.append(stuck.enter_context(never_reading(daemon)).recv(12)[-3:])
        assert codes[:8] == [b"200"] * 8 and codes[-1] == b"503"
        assert daemon.status()["healthy"]
    wait_for(lambda: fetch(daemon, "/get")[0] == 200)


@needs_http
def test_the_server_moves_and_stops_in_the_middle_of_a_reply(fleet):
    daemon = long_replies(fleet)
    for end in lambda: serve(daemon).request("reload"), daemon.stop:
        with never_reading(daemon) as client:
            assert client.recv(12).endswith(b"200")
            with never_reading(daemon):
                end()


@needs_http
def test_a_taken_port_is_a_clear_error(fleet):
    daemon = serve(fleet.add())
    with socket.create_server(("127.0.0.1", daemon.port)):
        result = run("diffestd", "--config", daemon.config_file)
    assert result.returncode != 0
    assert "Address already in use" in result.stderr


@pytest.mark.skipif(built_with("MICROHTTPD"), reason="built with libmicrohttpd")
def test_a_build_without_the_server_says_so(fleet):
    result = run("diffestd", "--config", serve(fleet.add()).config_file)
    assert result.returncode != 0
    assert "libmicrohttpd" in result.stderr


@needs_http
def test_metrics_match_get_and_pass_promtool(hostile):
    text = fetch(hostile, "/metrics")[1]
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    labels = f'model="m",member={json.dumps(PROBE)},parameter="mean"'
    alone = float(samples[f"diffestd_alone{{{labels},element={json.dumps(FIELD)}}}"])
    assert alone == hostile.parameter("mean", f"m/{PROBE}")["alone"]["estimate"][0]
    assert samples[f"diffestd_sharing_sources{{{labels}}}"] == "0"
    assert samples[f'diffestd_verdict{{{labels},verdict="shared"}}'] == "0"
    assert samples["diffestd_lines_rejected_total"] == "1"
    assert samples["diffestd_peers"] == "1"

    manual = (ROOT / "docs" / "monitoring.md").read_text()
    names = [line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if f"`{name}`" not in manual] == []
    checked = subprocess.run(
        [tool("promtool"), "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr


def test_the_shipped_rules_fire_once_for_each_alert_and_for_a_dead_node(folder):
    def firing(time, *names):
        return {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": time,
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names],
        }

    alerts = ['node="a",model="m",member="p",kind="odd"', 'node="b",kind="down"',
              'node="c",kind="unhealthy"']
    series = [{"series": f'diffestd_alert{{instance="{hub}",{labels}}}', "values": "_x10 1x30"}
              for hub in "gh" for labels in alerts]
    series.append({"series": 'up{job="diffestd",instance="b"}', "values": "1x10 0x30"})
    every = ["UnitNeedsAVisit", "NodeDown", "NodeUnhealthy", "NodeNotScraped"]
    case = {
        "interval": "1m",
        "input_series": series,
        "promql_expr_test": [firing("5m"), firing("30m", *every)],
    }
    rules = ROOT / "conf" / "prometheus" / "alerts.yaml"
    (folder / "test.yaml").write_text(yaml.safe_dump({"rule_files": [str(rules)], "tests": [case]}))
    command = [tool("promtool"), "test", "rules", folder / "test.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
