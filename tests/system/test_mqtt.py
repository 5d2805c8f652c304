"""MQTT input and publishing, against a real Mosquitto."""

import json
import signal
import subprocess

import pytest
from brokers import connected, link, readings, wait_problem
from harness import NORMAL, built_with, run, wait_for


def mean(daemon, model="m"):
    return daemon.parameter("mean", model)["alone"]["estimate"][0]


def secret(path, text):
    path.touch(0o600)
    path.write_text(text)
    return path


def certificate(folder, name, *signer):
    """Makes NAME.crt and NAME.key for the host `localhost`, self-signed unless told otherwise."""
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost",
         "-keyout", f"{name}.key", "-out", f"{name}.crt", *signer],
        cwd=folder, check=True, capture_output=True)


@pytest.fixture
def tls_broker(broker, folder):
    certificate(folder, "authority")
    certificate(folder, "stranger")
    for name in "broker", "gateway":
        certificate(folder, name, "-CA", "authority.crt", "-CAkey", "authority.key")
    return broker.start(
        f"cafile {folder}/authority.crt", f"certfile {folder}/broker.crt",
        f"keyfile {folder}/broker.key", "require_certificate true", "allow_anonymous true")


def tls_inputs(broker, host, authority):
    folder = broker.folder
    trust = {"ca_file": folder / f"{authority}.crt"} if authority else {}
    return broker.inputs(
        host, cert_file=folder / "gateway.crt", key_file=folder / "gateway.key", **trust)


def test_topics_select_and_split_json_and_bare_numbers(broker, fleet):
    models = {
        "each": {"type": "normal", "fields": ["x"], "by": "topic"},
        "bare": {"type": "normal", "fields": ["value"], "where": {"topic": "plug/watts"}},
    }
    inputs = broker.start().inputs(topics=["s/+", "plug/#"])
    daemon = connected(fleet.start(inputs=inputs, models=models))
    broker.publish("elsewhere/a", readings([100]))
    broker.publish("s/a", readings([1, 2, 3]))
    broker.publish("s/b", readings([10, 20]))
    broker.publish("s/b", '{\n  "x": 60\n}')
    broker.publish("s/b", "offline")
    broker.publish("plug/volts", "230")
    broker.publish("plug/watts", [4.5, 5.5, 8])
    daemon.wait_observations(3, "bare")
    assert [mean(daemon, name) for name in ("each/s/a", "each/s/b", "bare")] == pytest.approx(
        [2, 30, 6])
    assert (link(daemon)["accepted"], link(daemon)["rejected"]) == (9, 2)


def test_a_topic_gives_fields_and_names_a_bare_value(broker, fleet):
    topics = ["home/{room}/sensor/{field}/state", "tele/{room}/SENSOR"]
    models = {"m": {"type": "normal", "fields": ["x"], "by": "room", "combine": "none"}}
    daemon = connected(fleet.start(inputs=broker.start().inputs(topics=topics), models=models))
    broker.publish("home/hall/sensor/x/state", ["21,5", "22"])
    broker.publish("home/attic/sensor/y/state", "50")
    broker.publish("home/attic/sensor/x/state", "21.375")
    broker.publish("tele/attic/SENSOR", '{"x": 21.625}')
    wait_for(lambda: link(daemon)["accepted"] == 4, daemon.status)
    for room, expected in ("hall", 21.75), ("attic", 21.5):
        assert daemon.parameter("mean", f"m/{room}")["estimate"] == pytest.approx([expected])


def test_a_broker_that_starts_late_and_restarts(broker, fleet):
    daemon = fleet.start(inputs=broker.inputs())
    wait_problem(daemon, "refused")
    for count in 500, 1000:
        broker.start()
        assert connected(daemon).status()["healthy"]
        broker.publish("s/a", readings(range(500)))
        daemon.wait_observations(count)
        broker.stop()
        wait_problem(daemon, "mqtt")
    assert mean(daemon) == pytest.approx(249.5)


def test_a_retained_message_counts_once(broker, fleet):
    daemon = connected(fleet.start(inputs=broker.start().inputs()))
    broker.publish("s/a", '{"x": 1}', "-r")
    daemon.wait_observations(1)
    connected(daemon.restart())
    broker.publish("s/a", "", "-r")
    broker.publish("s/a", '{"x": 2}')
    daemon.wait_observations(2)
    assert [link(daemon)[key] for key in ("retained", "accepted", "rejected")] == [1, 1, 0]


def test_reload_keeps_an_unchanged_connection_and_follows_a_change(broker, fleet):
    daemon = connected(fleet.start(inputs=broker.start().inputs()))
    assert daemon.request("reload") == {"reloaded": True}
    broker.publish("s/a", readings([1, 2]))
    daemon.wait_observations(2)
    assert daemon.log().count(": connected") == 1

    daemon.configure(inputs=broker.inputs(topics=["t"]))
    assert daemon.request("reload") == {"reloaded": True}
    connected(daemon)
    broker.publish("s/a", readings([100]))
    broker.publish("t", readings([3]))
    daemon.wait_observations(3)
    assert mean(daemon) == pytest.approx(2)


def test_a_wrong_password_is_reported_and_a_right_one_reloaded(broker, fleet, folder):
    command = ["mosquitto_passwd", "-c", "-b", folder / "users", "pi", "two words"]
    subprocess.run(command, check=True)
    broker.start(f"password_file {folder}/users")
    password = secret(folder / "password", "mistaken\n")
    daemon = fleet.start(inputs=broker.inputs(username="pi", password_file=password))
    wait_problem(daemon, "not authorised")
    secret(password, "two words\r\n")
    assert daemon.request("reload") == {"reloaded": True}
    connected(daemon)
    broker.publish("s/a", readings([1]))
    daemon.wait_observations(1)
    assert "mistaken" not in daemon.log() and "two words" not in daemon.log()


@pytest.mark.parametrize("text, mode, cause", [
    ("\n", 0o600, "one line"), ("pi\nword\n", 0o600, "one line"), ("word\n", 0o644, "read")])
def test_a_bad_password_file_is_refused(broker, fleet, folder, text, mode, cause):
    password = secret(folder / "password", text)
    password.chmod(mode)
    daemon = fleet.add(inputs=broker.inputs(username="pi", password_file=password))
    result = run("diffestd", "--config", daemon.config_file, "--check")
    assert result.returncode == 2
    assert str(password) in result.stderr and cause in result.stderr


def test_tls_with_a_client_certificate(tls_broker, fleet):
    daemon = connected(fleet.start(inputs=tls_inputs(tls_broker, "localhost", "authority")))
    tls_broker.publish("s/a", readings(range(1000)))
    daemon.wait_observations(1000)


@pytest.mark.parametrize("host, authority, cause", [
    ("localhost", "stranger", "certificate verify failed"),
    ("localhost", None, "certificate verify failed"),
    ("127.0.0.1", "authority", "host name verification failed"),
])
def test_tls_refuses_a_broker_it_cannot_verify(tls_broker, fleet, host, authority, cause):
    daemon = fleet.start(inputs=tls_inputs(tls_broker, host, authority))
    wait_problem(daemon, cause)
    assert link(daemon)["state"] != "connected"


def test_an_encrypted_key_is_reported_and_nobody_is_asked(tls_broker, fleet, folder):
    subprocess.run(["openssl", "pkey", "-in", "gateway.key", "-aes128", "-passout", "pass:word",
                    "-out", "locked.key"], cwd=folder, check=True)
    (folder / "locked.key").replace(folder / "gateway.key")
    daemon = fleet.add(inputs=tls_inputs(tls_broker, "localhost", "authority"))
    daemon.start(stdin=subprocess.DEVNULL, start_new_session=True)  # a prompt would go to the log
    wait_problem(daemon, "key_file is encrypted")
    assert "pass phrase" not in daemon.log()


def test_any_name_can_be_published(broker, fleet):
    newest = broker.start().listen("out/#")
    levels = {"/" * 220: "%2F" * 220, "a/b": "a/b", "é+#%": "é%2B%23%25",
              "c\uffff\ufdd0": "c%EF%BF%BF%EF%B7%90"}
    inputs = broker.inputs(publish="out", publish_interval="50ms")
    daemon = connected(fleet.start(inputs=inputs, models={"m": {**NORMAL["m"], "by": "unit"}}))
    broker.publish("s/a", [json.dumps({"unit": unit, "x": 1}) for unit in levels])
    wanted = {f"out/a/estimates/m/{level}" for level in levels.values()}
    wait_for(lambda: wanted <= set(newest()), newest)
    assert daemon.log().count(": connected") == 1 and link(daemon)["dropped"] == 0


@pytest.mark.parametrize("prefix", ["/" * 197, "a\ufdd0"], ids=["deep", "odd"])
def test_a_prefix_that_a_broker_would_refuse_is_refused(broker, fleet, prefix):
    daemon = fleet.add(inputs=broker.inputs(publish=prefix))
    result = run("diffestd", "--config", daemon.config_file, "--check")
    assert result.returncode == 2 and "`publish` has" in result.stderr


def test_estimates_and_events_go_out_and_do_not_come_back(broker, fleet):
    newest = broker.start().listen("out/#")
    inputs = broker.inputs(topics=["s/#", "out/#"], publish="out", publish_interval="50ms")
    daemon = connected(fleet.start(inputs=inputs, models={"c++": NORMAL["m"]}))
    broker.publish("s/a", readings([1, 2, 6]))
    topic = "out/a/estimates/c%2B%2B"
    wait_for(lambda: newest().get(topic, {}).get("observations") == 3, newest)
    wait_for(lambda: newest()[topic] == daemon.model("c++"), newest)
    daemon.request("reset", model="c++")
    assert wait_for(lambda: newest().get("out/a/events"), newest)["event"] == "reset"
    assert link(daemon)["rejected"] == 0


def test_a_broker_that_never_answers_is_reported_and_holds_nothing_up(broker, fleet):
    broker.start().process.send_signal(signal.SIGSTOP)
    daemon = fleet.add()
    daemon.configure(inputs=daemon.config["inputs"] + broker.inputs())
    assert daemon.start().send(readings([1, 2]))["accepted"] == 2
    assert link(daemon)["state"] == "connecting"
    wait_problem(daemon, "the broker does not answer")
    broker.process.send_signal(signal.SIGCONT)
    assert connected(daemon).status()["healthy"]


@pytest.mark.slow
def test_a_broker_that_falls_silent_is_noticed(broker, fleet):
    daemon = connected(fleet.start(inputs=broker.start().inputs()))
    broker.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "does not answer" in daemon.log(), daemon.log, timeout=120)
    broker.process.send_signal(signal.SIGCONT)
    connected(daemon)


def test_libmosquitto_is_loaded_when_a_reload_first_names_a_broker(broker, fleet):
    daemon = fleet.start()
    with open(f"/proc/{daemon.process.pid}/maps") as maps:
        assert "libmosquitto" not in maps.read()
    daemon.configure(inputs=broker.start().inputs())
    assert "error" not in daemon.request("reload")
    assert connected(daemon).status()["healthy"]


def test_a_build_without_libmosquitto_says_so(fleet):
    if built_with("MOSQUITTO"):
        pytest.skip("this build has libmosquitto")
    daemon = fleet.add(inputs=[{"mqtt": {"broker": "localhost", "topics": ["s/#"]}}])
    result = run("diffestd", "--config", daemon.config_file, "--check")
    assert result.returncode == 2 and "libmosquitto" in result.stderr
