"""diffestctl, against real daemons."""

import csv
import io
import json
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT, program, run, wait_for

BY_PROBE = {"m": {"type": "normal", "fields": ["x"], "by": "probe"}}
COMPLETION = Path("/usr/share/bash-completion/bash_completion")


def readings(count=200, mean=10, seed=1, **others):
    draw = random.Random(seed)
    return [{"x": round(draw.gauss(mean, 1), 3), **others} for _ in range(count)]


def output(daemon, *arguments, **options):
    result = daemon.ctl(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def daemon(fleet):
    started = fleet.start()
    started.send(readings())
    return started


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("stauts", 'did you mean "status"?'),
        ("why", "usage: diffestctl why MODEL"),
        ("status now", "usage: diffestctl status"),
        ("--format xml get", "table, json, csv, influx"),
        ("--format csv peers", "only `get`"),
        ("--to x get", "only `send`"),
        ("--timeout soon", "seconds"),
        ("--nonsense", "--help"),
        ("predict m x", "FIELD=VALUE"),
        ("score m x=1 x=2", "twice"),
    ],
)
def test_wrong_usage_exits_2(folder, arguments, message):
    result = run("diffestctl", "--socket", folder / "none", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_it_says_what_to_do_when_no_daemon_answers(folder):
    path = folder / "control.sock"
    absent = run("diffestctl", env={**os.environ, "DIFFESTD_SOCKET": str(path)})
    assert absent.returncode == 1
    assert str(path) in absent.stderr and "Is diffestd running?" in absent.stderr
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    assert "Nothing listens" in run("diffestctl", "--socket", path).stderr


def test_a_frozen_daemon_does_not_hang_it(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    result = daemon.ctl("--timeout", "0.05", "status")
    assert result.returncode == 1 and "in time" in result.stderr


def test_it_links_neither_nng_nor_libuv():
    headers = subprocess.check_output(["objdump", "-p", program("diffestctl")], text=True)
    assert "libcjson" in headers and not re.search("libnng|libuv", headers)


def test_keys_are_new_each_time():
    assert len({run("diffestctl", "keygen", check=True).stdout for _ in range(3)}) == 3


def test_every_format_of_get_gives_the_same_estimate(daemon):
    mean = json.loads(output(daemon, "--json"))["models"]["m"]["parameters"]["mean"]
    estimate = mean["estimate"][0]
    row = next(csv.DictReader(io.StringIO(output(daemon, "get", "--format", "csv"))))
    assert (float(row["estimate"]), float(row["low"])) == (estimate, mean["low"][0])
    tags, fields = output(daemon, "get", "m", "--format=influx").splitlines()[0].split(" ")
    assert tags == "diffestd,node=a,model=m,parameter=mean,label=x"
    assert float(dict(field.split("=") for field in fields.split(","))["estimate"]) == estimate
    assert re.search(rf"mean +x +{estimate:.2f} +\S+ to ", output(daemon))


def test_a_sensors_name_stays_text_in_csv_and_line_protocol(fleet):
    daemon = fleet.start(models=BY_PROBE)
    daemon.send(readings(probe='=SUM(1, "2")\\'))
    row = next(csv.DictReader(io.StringIO(output(daemon, "get", "--format", "csv"))))
    assert row["instance"] == "'" + '=SUM(1, "2")\\'
    assert r',instance=\=SUM(1\,\ "2")_,' in output(daemon, "get", "--format", "influx")


def test_an_error_from_the_daemon_exits_1(daemon):
    plain, as_json = daemon.ctl("get", "n"), daemon.ctl("--json", "get", "n")
    assert (plain.returncode, plain.stdout, as_json.returncode) == (1, "", 1)
    assert json.loads(as_json.stdout)["error"] in plain.stderr


def test_output_that_cannot_be_written_is_a_failure(daemon):
    with open("/dev/full", "w") as full:
        command = [program("diffestctl"), "--socket", daemon.control]
        assert subprocess.run(command, stdout=full, stderr=subprocess.DEVNULL).returncode == 1


def test_send_returns_once_the_models_have_the_lines(fleet, folder):
    daemon = fleet.start()
    (folder / "log.csv").write_text("x\n" + "1.5\n2.5\n" * 50000 + "oops\033[2J")
    assert output(daemon, "send", folder / "log.csv") == "100,000 accepted, 1 rejected\n"
    assert daemon.model()["observations"] == 100000
    counts = output(daemon, "--json", "send", "--to", daemon.ingest, input='{"x": 2}')
    assert json.loads(counts) == {"accepted": 1, "rejected": 0}
    status = output(daemon, "status")
    assert "100,001 accepted, 1 rejected" in status and "oops?[2J" in status
    missing = daemon.ctl("send", folder / "absent.csv")
    assert missing.returncode == 1 and "absent.csv" in missing.stderr


def test_status_tells_of_lines_that_a_model_lost(fleet):
    daemon = fleet.start(models={name: {"type": "normal", "fields": [name]} for name in "xy"})
    daemon.send([{"x": 1, "y": "oops"}])
    status = output(daemon, "status")
    assert re.search(r"Partly used lines\n.*\n.*oops", status) and "y has taken no line" in status


def test_status_exits_1_when_unhealthy(daemon):
    shutil.rmtree(daemon.state)
    daemon.state.touch()
    assert daemon.ctl("save").returncode == 1
    result = daemon.ctl("status")
    assert result.returncode == 1 and "UNHEALTHY" in result.stdout
    daemon.kill()


def test_save_reload_and_reset(daemon):
    assert output(daemon, "save") == "saved\n"
    assert output(daemon, "reload") == "reloaded\n"
    assert output(daemon, "reset", "m") == "reset m\n"
    assert "no readings" in output(daemon)


def test_accept_takes_a_unit_as_an_alert_names_it(fleet):
    daemon = fleet.start(models=BY_PROBE)
    daemon.send(readings(probe="hall"))
    assert output(daemon, "accept", "a", "m/hall") == "accepted a/m/hall\n"


def test_predict_and_score(daemon):
    low, high = map(float, re.search(r"(\S+) to (\S+)", output(daemon, "predict", "m")).groups())
    assert (low, high) == pytest.approx((8, 12), abs=0.4)
    assert output(daemon, "score", "m", "x=10.2").startswith("ordinary")
    assert output(daemon, "score", "m", "x=-3").startswith("anomalous")
    assert daemon.model()["observations"] == 200


def test_predict_takes_the_fields_of_where(fleet):
    daemon = fleet.add(models={"m": {"type": "normal", "fields": "x", "where": {"unit": "pump"}}})
    daemon.start().send([{"x": i % 5, "unit": "pump"} for i in range(20)])
    assert daemon.ctl("predict", "m", "unit=pump").stdout == daemon.ctl("predict", "m").stdout != ""


def test_status_after_a_restart_does_not_deny_the_saved_state(daemon):
    daemon.send([{"x": 1}])
    assert "not saved yet" not in daemon.restart().ctl("status").stdout


def test_predict_gives_a_chance_for_yes_or_no_and_whole_numbers_for_counts(fleet):
    daemon = fleet.start(models={k: {"type": k, "fields": ["x"]} for k in ("bernoulli", "poisson")})
    daemon.send("x\n" + "0\n0\n0\n1\n" * 100)
    assert output(daemon, "predict", "bernoulli").split() == ["chance", "x", "25%"]
    assert re.search(r"0\.25 +0 to \d\n", output(daemon, "predict", "poisson"))


def test_score_reads_a_table_as_the_daemon_would(daemon, folder):
    (folder / "log.csv").write_text("Export\r\ntime;X\r\n1;10,5\r\n2;oops\r\n" + "3;20\r\n" * 500)
    result = daemon.ctl("--json", "score", "m", folder / "log.csv")
    scores = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and "line 4" in result.stderr
    assert [score["line"] for score in scores] == list(range(3, 505))
    assert scores[0] == {"line": 3, **daemon.request("score", model="m", values={"x": 10.5})}
    assert "error" in scores[1]
    assert daemon.ctl("score", "m", input="y\n1\n").returncode == 1


def test_score_keeps_to_one_instance_of_a_file_larger_than_the_socket_holds(fleet, folder):
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["acc.0"], "by": "probe"}})
    lines = [{"probe": "ab"[i % 2], "acc": [i % 7], "note": "-" * 100} for i in range(6000)]
    daemon.send(lines[:100])
    (folder / "log").write_text("\n".join(map(json.dumps, lines)))
    text = output(daemon, "--json", "score", "m/b", folder / "log")
    scores = [json.loads(line) for line in text.splitlines()]
    assert [score.pop("line") for score in scores] == list(range(2, 6001, 2))
    assert scores[-1] == daemon.request("score", model="m", values=lines[-1])
    result = daemon.ctl("score", "n", folder / "log")
    assert result.returncode == 1 and "unknown model" in result.stderr


def launch(daemon, *arguments):
    command = [program("diffestctl"), "--socket", daemon.control, *arguments]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(["timeout", str(PATIENCE), *command], text=True, **pipes)


def test_score_answers_each_line_as_it_arrives(daemon):
    with launch(daemon, "score", "m") as scorer:
        print('{"x": 30}', file=scorer.stdin, flush=True)
        assert "verdict" in scorer.stdout.readline()
        assert "anomalous" in scorer.stdout.readline()
    assert scorer.returncode == 0


def test_watch_peers_and_why_tell_of_other_nodes(fleet):
    a, b, c = fleet.network("abc", ["ba", "ca"])
    a.start().send(readings())
    with launch(a, "--json", "watch") as watcher:
        assert "watching" in watcher.stderr.readline()
        b.start().send(readings(seed=2))
        assert json.loads(watcher.stdout.readline())["peer"] == "b"
        c.start().send(readings(mean=15, seed=3))
        differs = r"\n  c +differs .* 0% .* \+(4\.[89]|5\.[012])\n"
        wait_for(lambda: re.search(differs, output(a, "why", "m")), lambda: output(a, "why", "m"))
        wait_for(lambda: re.search(r"mean .* b\n", output(a)), lambda: output(a))
        assert "\n  c " not in output(a, "why", "m", "b")
        assert re.search(r"\n  c +alive", output(a, "peers"))
        a.stop()
        assert watcher.wait() == 1


@pytest.mark.skipif(not COMPLETION.exists(), reason="bash-completion is not installed")
@pytest.mark.parametrize(
    "typed, offered",
    [
        ("diffestctl re", ["reload", "reset", "rebuild"]),
        ("diffestctl get --format c", ["csv"]),
        ("diffestctl why ", ["m"]),
        ("diffestctl why m/", [r"m/\$\(id\)"]),
        ("diffestctl accept ", [r"a/m/the\ hall"]),
        ("diffestd --ch", ["--check"]),
        ("diffest-sim re", ["replay"]),
    ],
)
def test_completion(fleet, typed, offered):
    daemon = fleet.start(models=BY_PROBE)
    daemon.send(readings(probe="$(id)"))
    if "accept" in typed:
        for seed, probe in enumerate(["b", "c", "d", "e", "the hall"]):
            daemon.send(readings(mean=30 if " " in probe else 10, seed=seed, probe=probe))
        wait_for(lambda: daemon.request("alerts")["alerts"])
    name = typed.split()[0]
    words = [program(name), *typed.split(" ")[1:]]
    script = f"""
        . {COMPLETION}; . {ROOT}/daemon/{name}/{name}.bash
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        COMP_LINE={shlex.quote(" ".join(words))}; COMP_POINT=${{#COMP_LINE}}
        _{name.replace("-", "_")}; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    environment = {**os.environ, "DIFFESTD_SOCKET": str(daemon.control)}
    printed = subprocess.check_output(["bash", "-c", script], env=environment, text=True)
    assert printed.splitlines() == offered


@pytest.mark.parametrize("name", ["diffestd", "diffestctl", "diffest-sim"])
def test_the_manual_page_and_completion_have_every_option(name):
    page = next((ROOT / "daemon" / name).glob(f"{name}.[18]")).read_text().replace("\\-", "-")
    completion = (ROOT / "daemon" / name / f"{name}.bash").read_text()
    options = set(re.findall(r"(?<!-)--[a-z][a-z-]+", run(name, "--help", check=True).stdout))
    assert "--version" in options
    assert [option for option in options if option not in page or option not in completion] == []


def test_the_reference_and_its_manual_page_have_every_key():
    folder = ROOT / "common" / "config"
    sources = "".join(path.read_text() for path in folder.glob("*.c"))
    keys = set(re.findall(r'"(\w+)"', "".join(re.findall(r"keys\[\] = \{.*?\}", sources, re.S))))
    assert "half_life" in keys
    for path in ROOT / "docs" / "configuration.md", folder / "diffestd.yaml.5":
        assert keys <= set(re.findall(r"\w+", path.read_text())), path
