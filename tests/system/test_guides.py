"""Types each guide's commands into a shell, and checks the answers against the guide and truth."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import PATIENCE, ROOT, built_with, program, public_data, run, wait_for

EXAMPLES = ROOT / "conf" / "examples"
# Figures move as the estimators improve. What a guide concludes from them must not.
CONCLUSIONS = re.compile(
    r"\d[\d,]* (?:accepted|rejected)|mean\.\d|\b(?:differs|ordinary|anomalous)\b"
    r"|fleet's line|school,reference|drift/\S+ reads"
    r"|No alerts stand|\S+ has its \w+|22 units are watched|low since 2020-06-14|accepted trial"
)


class Shell:
    """One bash, with the build's programs in place of the installed ones."""

    def __init__(self, folder):
        self.output = folder / "output"
        folders = [str(Path(program(name)).parent) for name in ("diffestctl", "diffest-sim")]
        path = ":".join([*folders, os.environ["PATH"]])
        self.process = subprocess.Popen(
            ["bash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "PATH": path, "TMPDIR": str(folder)},
            start_new_session=True,
        )

    def type(self, command):
        """Returns the exit status, and all that the command printed."""
        command = command.replace("/usr/share/doc/diffestd", str(ROOT))
        command = command.replace("/usr/sbin/diffestd", program("diffestd"))
        self.output.unlink(missing_ok=True)
        print(f"{{ {command}\n}} &> {self.output}; echo $?", file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline()), self.output.read_text()

    def ask(self, arguments):
        status, output = self.type(f"diffestctl --json {arguments}")
        assert status == 0, output
        return json.loads(output)

    def close(self):
        os.killpg(self.process.pid, signal.SIGTERM)
        self.process.communicate(timeout=PATIENCE)


@pytest.fixture
def shell(folder):
    opened = Shell(folder)
    yield opened
    opened.type("kill %1; wait")
    opened.close()


def steps(guide):
    """Each command of a guide, with the output that the guide shows for it."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", guide, re.S))
    return [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.M)[1:]]


def take_step(shell, command, shown):
    printed = ""

    def agrees():
        nonlocal printed
        status, printed = shell.type(command)
        return status == 0 and CONCLUSIONS.findall(printed) == CONCLUSIONS.findall(shown)

    # A person types slowly enough for the daemon to start and to take its steps.
    if command.endswith("send"):
        assert agrees(), printed
    else:
        wait_for(agrees, lambda: f"{command}\n{printed}")
    if command.startswith("export DIFFESTD_SOCKET"):
        wait_for(lambda: shell.type("diffestctl status")[0] == 0, "the daemon")


def follow(shell, name):
    guide = (ROOT / "docs" / "guides" / f"{name}.md").read_text()
    quoted = re.search(r"```yaml\n(.*?)```", guide, re.S)[1]
    assert quoted in (EXAMPLES / f"{name}.yaml").read_text()
    for command, shown in steps(guide):
        take_step(shell, command, shown)


def test_cold_chain_finds_the_warm_fridge_and_no_other(shell):
    follow(shell, "cold-chain")
    (alert,) = shell.ask("alerts --history")["alerts"]
    assert (alert["instance"], alert["kind"]) == ("dairy", "odd") and alert["cleared"]
    meat = shell.ask("get fridge/meat")["models"]["fridge/meat"]["parameters"]["mean"]
    assert meat["estimate"][0] == pytest.approx(4, abs=0.1)


def test_cold_chain_clears_by_itself_once_the_warm_readings_have_faded(fleet):
    daemon = fleet.start(**yaml.safe_load((EXAMPLES / "cold-chain.yaml").read_text()))
    for names, standing in (["fridges", "warm-fridge"], 1), (["fridges"] * 3, 0):
        for name in names:
            daemon.send(subprocess.check_output(["awk", "-f", EXAMPLES / "readings.awk", name]))
        wait_for(lambda: len(daemon.request("alerts")["alerts"]) == standing, daemon.log)


def test_solar_lists_the_dead_inverters_and_accepts_one(shell, folder):
    (folder / "history.csv").symlink_to(public_data("fleets/solar-power.csv"))
    shell.type(f"cd {folder}")
    follow(shell, "solar")
    dead = {
        alert["instance"]: alert["cleared"] is None
        for alert in shell.ask("alerts --history")["alerts"]
        if alert["kind"] == "off" and "% low since 2020-06-14" in alert["message"]
    }
    assert dead == {"inverter1": True, "inverter4": True, "inverter11": True, "inverter12": False}


@pytest.mark.parametrize("kind", ["file", "socket"])
def test_a_solar_backlog_gives_the_alerts_of_its_replay(fleet, kind):
    log, example = public_data("fleets/solar-power.csv"), EXAMPLES / "solar.yaml"
    replay = run("diffest-sim", "replay", "--json", "--config", example, f"farm={log}", check=True)
    replayed = json.loads(replay.stdout)["alerts"]
    assert len(replayed) > 200 and any(alert["kind"] == "stuck" for alert in replayed)

    daemon = fleet.add("farm", **yaml.safe_load(example.read_text()))
    (source,) = daemon.config["inputs"]
    del source["file"]
    daemon.configure(inputs=[{kind: log if kind == "file" else daemon.ingest, **source}])
    daemon.start()
    if kind == "socket":
        daemon.send(log.read_bytes())
    unit = "power/inverter1"
    last = json.loads(replay.stdout)["nodes"]["farm"]["models"][unit]["latest"]
    wait_for(lambda: daemon.request("get")["models"].get(unit, {}).get("latest") == last)
    listed = daemon.request("alerts", history=True)["alerts"]
    assert sorted(listed, key=str) == sorted(replayed, key=str)


def test_calibration_corrects_a_sensor_with_no_reference_and_finds_the_drift(shell):
    follow(shell, "calibration")
    school = shell.ask("predict pm/school pm25=60 humidity=50")
    assert school["low"][0] < 31 < school["high"][0] < school["low"][0] + 8
    rows = "grep -c 'school,reference,,[0-9]' corrected.csv"
    wait_for(lambda: shell.type(rows)[1] == f"{42 * 24}\n", "a corrected reading for each hour")
    assert shell.type("diffestctl reset pm/roof-2 && diffestctl reset drift/roof-2")[0] == 0
    assert shell.ask("predict pm/roof-2 pm25=60 humidity=50")["fleet"]["units"] == 4
    wait_for(lambda: not shell.ask("alerts")["alerts"], "the replaced sensor's alert to clear")


def test_calibration_has_valid_settings_for_mqtt_and_influxdb(fleet):
    if not built_with("MOSQUITTO"):
        pytest.skip("built without MQTT")
    guide = (ROOT / "docs" / "guides" / "calibration.md").read_text()
    blocks = re.findall(r"```yaml\n(.*?)```", guide, re.S)
    daemon = fleet.add(**{k: v for block in blocks for k, v in yaml.safe_load(block).items()})
    result = run("diffestd", "--check", "--config", daemon.config_file)
    assert result.returncode == 0, result.stderr


def test_machines_share_their_modes_and_failure_rate(shell):
    follow(shell, "machines")
    models = shell.ask("get")["models"]
    means = [v for k, v in models["modes/p6"]["parameters"].items() if k.startswith("mean.")]
    assert sorted(mean["estimate"][0] for mean in means) == pytest.approx([1.2, 6], abs=0.05)
    rate = models["failures/p6"]["parameters"]["rate"]
    assert rate["low"][0] < 0.0004 < rate["high"][0]
    assert rate["sd"][0] < rate["alone"]["sd"][0]


@pytest.mark.parametrize("name", ["diffestd", "cold-chain", "calibration", "machines", "solar"])
def test_each_shipped_configuration_is_valid(name):
    result = run("diffestd", "--check", "--config", next((ROOT / "conf").rglob(f"{name}.yaml")))
    assert result.returncode == 0, result.stderr


def test_the_default_configuration_answers_its_own_example(fleet):
    text = (ROOT / "conf" / "diffestd.yaml").read_text()
    settings = yaml.safe_load(text)
    assert set(settings) == {"models", "inputs"}
    daemon = fleet.start(models=settings["models"])
    daemon.send(re.search("printf '(.*)'", text)[1].replace("\\n", "\n"))
    assert re.search(r"level/hall.*mean +value +20\.1", daemon.ctl().stdout, re.S)
