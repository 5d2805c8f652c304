"""Corrected readings: to files, sockets and MQTT, and from `predict`."""

import csv
import json
import socket

import numpy as np
import pytest
from brokers import connected, wait_problem
from harness import PATIENCE, append, run, wait_for
from simulator import sim

LINE = {"type": "regression", "fields": ["raw"], "response": "ref"}
START = 1_600_000_200  # a multiple of ten minutes


def beside(count, seed=1, **more):
    """A sensor that reads twice too high, beside its reference."""
    rng = np.random.default_rng(seed)
    return [{"raw": x, "ref": x / 2 + rng.normal(0, 0.1), **more}
            for x in rng.uniform(0, 20, count)]


def rows(*paths):
    texts = [path.read_text() for path in paths if path.exists()]
    return [row for text in texts for row in csv.DictReader(text.split("\n")[:-1])]


def wait_rows(count, *paths):
    wait_for(lambda: len(rows(*paths)) >= count, lambda: f"{count} rows, not {len(rows(*paths))}")
    return rows(*paths)


def output(daemon):
    return daemon.status()["outputs"][0]


def test_a_backlog_is_corrected_from_the_rows_before_and_in_each_format(fleet, folder):
    files = {form: folder / f"out.{form}" for form in ("csv", "json", "influx")}
    daemon = fleet.start(models={"m": {**LINE, "by": "id"}, "other": LINE}, interval="1h", outputs=[
        {"file": path, "format": form, "models": ["m"]} for form, path in files.items()])
    name = '=a, "b"'
    daemon.send(beside(2000, id=name))
    assert daemon.send('id,raw\n"=a, ""b""",10\n') == {"accepted": 1, "rejected": 0}
    *learned, last = wait_rows(2001, files["csv"])
    assert learned[0]["expected"] == ""
    inside = [float(r["low"]) <= float(r["value"]) <= float(r["high"]) for r in learned[20:]]
    assert 0.93 < np.mean(inside) < 0.97
    assert [last[key] for key in ("node", "model", "instance", "field", "value")] == [
        "a", "m", "'" + name, "ref", ""]
    assert float(last["expected"]) == pytest.approx(5, abs=0.02)
    assert daemon.model(f"m/{name}")["observations"] == 2000
    twin = json.loads(files["json"].read_text().splitlines()[-1])
    assert (twin["instance"], twin["value"], twin["low"]) == (name, None, float(last["low"]))
    assert f'instance=\\=a\\,\\ "b",node=a expected={last["expected"]},' in files[
        "influx"].read_text()


def test_a_line_with_no_response_is_rejected_only_if_nobody_listens(fleet, folder):
    model = {"type": "logistic", "fields": ["raw"], "response": "on", "when": "on < 2 and raw > 0"}
    daemon = fleet.start(models={"m": model})
    daemon.send([{"raw": x["raw"], "on": int(x["ref"] + i % 5 > 7)}
                 for i, x in enumerate(beside(500))])
    lines = [{"raw": 19}, {"raw": 1, "on": None}, {"raw": -1, "on": 1}, {"raw": 1, "on": 0.5}]
    assert daemon.send(lines)["accepted"] == 0
    daemon.configure(outputs=[{"file": folder / "out.csv"}])
    daemon.request("reload")
    assert daemon.send(lines)["accepted"] == 2
    likely, unlikely = (float(row["expected"]) for row in wait_rows(2, folder / "out.csv"))
    assert likely > 0.95 and unlikely < 0.05


def test_periods_with_no_reference_come_at_once_and_a_late_one_is_still_learned(fleet, folder):
    out = folder / "out.csv"
    daemon = fleet.add(models={"m": {**LINE, "period": "10m", "by": "id"}}, outputs=[{"file": out}])
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    lines = [{**x, "t": START + 600 * i} for i, x in enumerate(beside(100))]
    sensor = [{"t": x["t"], "raw": x["raw"], "id": "s"} for x in lines]
    reference = [{"t": x["t"], "ref": x["ref"]} for x in lines]
    daemon.start().send(sorted(sensor + reference[:50], key=lambda x: x["t"]))
    last = wait_rows(100, out)[-1]
    assert (last["time"], last["value"]) == ("2020-09-14T05:00:00Z", "")
    assert float(last["expected"]) == pytest.approx(lines[-1]["raw"] / 2, abs=0.1)
    assert daemon.restart().send(reference[50:])["rejected"] == 0
    daemon.wait_observations(100, "m/s")
    assert len(rows(out)) == 100


@pytest.mark.parametrize("stamped", [True, False])
def test_no_row_is_missing_or_doubled_by_kills_and_rotations(fleet, folder, stamped):
    log, out = folder / "log.json", folder / "out.csv"
    daemon = fleet.add(models={"m": LINE}, outputs=[{"file": out}])
    daemon.configure(inputs=[{"file": log, **({"time": "t"} if stamped else {})}])
    written, files = 0, [out]
    for mishap in "kill", "tear", "rotate and kill", "kill and rotate", "kill", "":
        daemon.start().request("save")  # so that a tear reaches no row which is saved as written
        append(log, [{"t": START + i // 2, "raw": i % 7, "ref": i}
                     for i in range(written, written + 3000)])
        written += 3000
        wait_rows(written - 1500, *files)
        for step in mishap.split(" and "):
            if step == "rotate":
                files.append(out.rename(f"{out}.{len(files)}"))
            elif step:
                daemon.kill()
            if step == "tear":
                out.write_bytes(out.read_bytes()[:-100])
    wait_for(lambda: daemon.model()["observations"] + daemon.model()["set_aside"] == written)
    daemon.request("rebuild", model="m")
    wait_for(lambda: not daemon.status()["inputs"][0]["note"])
    daemon.stop()
    assert sorted(int(row["value"]) for row in rows(*files)) == list(range(written))


def test_rows_go_on_after_the_file_was_trimmed_during_a_stop(fleet, folder):
    out = folder / "out.csv"
    daemon = fleet.start(models={"m": LINE}, outputs=[{"file": out}])
    daemon.send([{"raw": i % 7, "ref": i} for i in range(100)])
    wait_rows(100, out)
    daemon.stop()
    lines = out.read_text().splitlines(keepends=True)
    out.write_text("".join([lines[0], *lines[51:]]))
    daemon.start().send([{"raw": i % 7, "ref": i} for i in range(100, 120)])
    assert [int(row["value"]) for row in wait_rows(70, out)] == list(range(50, 120))


def test_a_sensor_that_never_meets_a_reference_is_no_fault(fleet, folder):
    log, out = folder / "log.csv", folder / "out.csv"
    daemon = fleet.add(models={"m": {**LINE, "period": "10m", "grace": "100ms"}, "each": LINE},
                       inputs=[{"file": log, "time": "t"}], outputs=[{"file": out}],
                       gossip={"listen": "ipc://bus"})
    append(log, ["t,raw", *(f"{START + 600 * i + 599.99},{i % 9}" for i in range(300))])
    assert "300 used" in run("diffestd", "--check", "--config", daemon.config_file, log).stdout
    daemon.start()
    assert len(wait_rows(600, out)) == 600
    assert daemon.status()["problems"] == []


def test_a_rebuild_just_after_a_restart_repeats_no_period(fleet, folder):
    log, out = folder / "log.json", folder / "out.csv"
    lines = [{"t": START + 600 * i, **line} for i, line in enumerate(beside(51))]
    append(log, lines[:50])
    daemon = fleet.start(models={"m": {**LINE, "period": "10m", "grace": "100ms"}},
                         inputs=[{"file": log, "time": "t"}], outputs=[{"file": out}])
    wait_rows(50, out)
    daemon.restart().request("rebuild", model="m")
    append(log, lines[50:])
    wait_for(lambda: len({row["time"] for row in rows(out)}) == 51)
    assert len(rows(out)) == 51


def test_a_signal_gives_each_row_once_through_a_kill_and_a_rebuild(fleet, folder):
    log, out = folder / "log.csv", folder / "out.csv"
    model = {"type": "signal", "fields": ["x"], "by": "id", "period": "10m"}
    daemon = fleet.start(models={"m": model}, inputs=[{"file": log, "time": "t"}],
                         outputs=[{"file": out}])
    rng = np.random.default_rng(3)
    append(log, ["t,id,x", *(f"{START + 600 * i},{unit},{np.sin(i / 9) + rng.normal(5, 0.05):.3f}"
                             for i in range(300) for unit in "pqr")])
    wait_rows(800, out)  # a unit counts from its fourth period
    daemon.kill()
    daemon.start()
    last = wait_rows(900, out)[-1]
    assert float(last["expected"]) == pytest.approx(5 + np.sin(299 / 9), abs=0.3)
    daemon.request("rebuild", model="m")
    wait_for(lambda: not daemon.status()["inputs"][0]["note"])
    append(log, [f"{START + 600 * i},{unit},5" for i in (300, 301) for unit in "pqr"])
    wait_for(lambda: len({(row["time"], row["instance"]) for row in rows(out)}) == 906)
    assert len(rows(out)) == 906


def test_a_file_that_is_emptied_or_cannot_be_made_loses_no_row(fleet, folder):
    out = folder / "later" / "out.csv"
    daemon = fleet.start(models={"m": LINE}, outputs=[{"file": out}])
    daemon.send(beside(10))
    wait_problem(daemon, "No such file")
    daemon.restart()
    out.parent.mkdir()
    wait_rows(10, out)
    out.write_text("")
    daemon.send(beside(3))
    assert len(wait_rows(3, out)) == 3 and daemon.status()["healthy"]


def test_a_receiver_that_is_away_or_stalls_holds_nothing_up(fleet, folder):
    path = folder / "out.sock"
    daemon = fleet.start(models={"m": LINE}, outputs=[{"socket": path}])
    daemon.send(beside(5))
    wait_problem(daemon, "out.sock")
    with socket.socket(socket.AF_UNIX) as server:
        server.settimeout(PATIENCE)
        server.bind(str(path))
        server.listen()
        with server.accept()[0]:
            wait_for(lambda: output(daemon)["written"] == 5)
            assert daemon.status()["healthy"]
            assert daemon.send("raw\n" + "1\n" * 200_000)["accepted"] == 200_000
            counts = output(daemon)
            assert counts["written"] + counts["waiting"] + counts["dropped"] == 200_005
            wait_problem(daemon, f"rows dropped: {counts['dropped']}")
        with server.accept()[0] as connection, connection.makefile() as lines:
            connection.settimeout(PATIENCE)
            reader = csv.DictReader(lines)
            assert {next(reader)["field"] for _ in range(counts["waiting"])} == {"ref"}


@pytest.mark.parametrize("source, target, cause", [
    ({"file": "logs/*.csv"}, {"file": "logs/out.csv"}, "would read it back"),
    ({"file": "link/{id}.csv"}, {"file": "logs/../logs/out.csv"}, "would read it back"),
    ({"file": "logs/*.csv.*"}, {"file": "logs/out.csv"}, "would read it back"),
    ({"socket": "in.sock"}, {"socket": "./in.sock"}, "would read it back"),
    ({"file": "x"}, {"file": "y", "models": ["n"]}, "the type of n is normal"),
    ({"file": "x"}, {"file": "y", "socket": "z"}, "either"),
])
def test_an_output_that_cannot_work_is_refused(fleet, source, target, cause):
    daemon = fleet.add(inputs=[source], outputs=[target],
                       models={"m": LINE, "n": {"type": "normal", "fields": ["x"]}})
    (daemon.folder / "logs").mkdir()
    (daemon.folder / "link").symlink_to("logs")
    result = run("diffestd", "--check", "--config", daemon.config_file)
    assert result.returncode == 2 and cause in result.stderr


def test_from_two_topics_to_a_third_through_a_reboot_with_the_peer_down(broker, fleet):
    """Only `a` has a reference."""
    newest = broker.start().listen("#")
    a, b = fleet.network(["a", "b"], [("a", "b")],
                         models={"m": {**LINE, "period": "10m", "by": "id"}})
    for daemon in a, b:
        source, = broker.inputs(topics=[f"{daemon.name}/sensor/{{id}}", f"{daemon.name}/reference",
                                        "out/#"], publish="out", home_assistant=True)
        daemon.configure(inputs=[{**source, "time": "t"}])
        connected(daemon.start())
    lines = [{**x, "t": START + 600 * i} for i, x in enumerate(beside(200))]
    for topic, key in ("a/sensor/east", "raw"), ("a/reference", "ref"):
        broker.publish(topic, [json.dumps({"t": x["t"], key: x[key]}) for x in lines])
    wait_for(lambda: newest().get("out/a/readings/m/east", {}).get("expected"), newest)

    def corrected(first, raw):
        broker.publish("b/sensor/west", [json.dumps({"t": START + 600 * i, "raw": raw})
                                         for i in range(first, first + 3)])
        return wait_for(lambda: (row := newest().get("out/b/readings/m/west")) and abs(
            (row["expected"] or 0) - raw / 2) < 0.1 and row, newest)

    wait_for(lambda: "mean" in b.request("predict", model="m/west", values={"raw": 1}))
    assert corrected(0, 10)["value"] is None
    a.kill()
    connected(b.restart())
    row = corrected(10, 16)
    assert row["low"] < 8 < row["high"] and b.status()["lines"]["rejected"] == 0
    entities = [x for topic, x in newest().items() if topic.startswith("homeassistant/sensor/")]
    assert {x["state_topic"] for x in entities} == {"out/a/readings/m/east",
                                                    "out/b/readings/m/west"}


def test_predict_answers_each_line_and_ignores_other_fields(fleet, folder):
    daemon = fleet.start(models={"m": {**LINE, "by": "id"}})
    daemon.send(beside(500, id="s"))
    table = "id,raw,ref,note\ns,10,n/a,hi\ns,,1,\nnew,4,oops,\n"
    (folder / "batch.csv").write_text(table)
    for result in (daemon.ctl("--json", "predict", "m", folder / "batch.csv"),
                   daemon.ctl("--json", "predict", "m", input=table)):
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        assert [(x["line"], round(x.get("mean", [0])[0])) for x in answers] == [
            (2, 5), (3, 0), (4, 2)]
        assert result.returncode == 0 and "line 3" in result.stderr
    heading, only = daemon.ctl("predict", "m/new", "-", input=table).stdout.splitlines()
    assert "expected" in heading and float(only.split()[2]) == pytest.approx(2, abs=0.1)


def test_a_replay_writes_the_rows_of_every_node_and_spares_a_log(fleet, folder):
    config, out = fleet.add(models={"m": LINE}).config_file, folder / "out.csv"
    append(folder / "a.json", beside(100))
    append(folder / "b.json", [{"raw": 10}] * 100)
    files = [f"{name}={folder / name}.json" for name in "ab"]
    for _ in range(2):
        assert sim("replay", "--config", config, "--output", out, *files).returncode == 0
    assert len(rows(out)) == 200
    last = [row for row in rows(out) if row["node"] == "b"][-1]
    assert float(last["expected"]) == pytest.approx(5, abs=0.1)
    assert run("diffest-sim", "replay", "--config", config, "--output", folder / "a.json",
               *files).returncode == 2


def test_a_node_skips_itself_among_its_peers(fleet):
    a, b = fleet.network(["a", "b"], [(x, y) for x in "ab" for y in "ab"])
    for daemon in a, b:
        daemon.start()
    wait_for(lambda: [link["node"] for link in a.request("peers")["links"]] == ["b", "b"],
             lambda: a.request("peers"))
    assert a.status()["healthy"]
