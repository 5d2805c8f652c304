"""The demo, which is the first thing that anyone runs."""

import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import BUILD, ROOT, built_with, free_ports

COMMAND = ROOT / "demo" / "run"
ENVIRONMENT = {**os.environ, "DIFFESTD_BUILD": str(BUILD)}
CHART = re.compile(r"(?m)^(gw\d+) +([▁-█]+) +([▁-█]+)$")


def read_until(demo, words):
    text = ""
    while words not in text:
        line = demo.stdout.readline()
        assert line, text
        text += line
    return text


def test_the_fleet_finds_the_drift_serves_a_page_and_cleans_up():
    if not built_with("MICROHTTPD"):
        pytest.skip("needs libmicrohttpd")
    page = f"127.0.0.1:{free_ports(1)[0]}"
    demo = subprocess.Popen([COMMAND, "--http", page], env=ENVIRONMENT, encoding="utf-8",
                            stdout=subprocess.PIPE, start_new_session=True)
    try:
        text = read_until(demo, "Ask any gateway")
        with urllib.request.urlopen(f"http://{page}/metrics") as reply:
            metrics = reply.read().decode()
    finally:
        demo.send_signal(signal.SIGTERM)
        demo.communicate()

    drifting = re.search(r"The truth: (gw\d+) ", text)[1]
    assert "1 alert stands. 12 units are watched." in text, text
    assert re.search(rf"(?m)^  off .* {drifting} air reads [\d.]+ high since", text), text
    assert re.search(rf'diffestd_alert{{node="{drifting}",.*kind="off"}} 1', metrics)
    charts = {name: (read, excess) for name, read, excess in CHART.findall(text)}
    assert len(charts) == 12
    assert [name for name, (_, excess) in charts.items() if excess[-1] > "▄"] == [drifting]
    for column in zip(*(read for read, _ in charts.values())):
        assert ord(max(column)) - ord(min(column)) <= 1, "the weather hides it"
    assert not Path(re.search(r"/tmp/diffestd-demo\.\w+", text)[0]).exists()
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)


@pytest.mark.parametrize("arguments", [["--seed", "x"], ["--seed"], ["--stai"]])
def test_wrong_usage(arguments):
    result = subprocess.run([COMMAND, *arguments], capture_output=True, text=True)
    assert result.returncode == 2 and "Usage" in result.stderr
