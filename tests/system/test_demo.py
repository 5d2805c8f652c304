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


def read_until(demo, words):
    text = ""
    while words not in text:
        line = demo.stdout.readline()
        assert line, text
        text += line
    return text


def test_the_fleet_finds_its_makes_serves_a_page_and_cleans_up():
    if not built_with("MICROHTTPD"):
        pytest.skip("needs libmicrohttpd")
    page = f"127.0.0.1:{free_ports(1)[0]}"
    demo = subprocess.Popen([COMMAND, "--http", page], env=ENVIRONMENT, text=True,
                            stdout=subprocess.PIPE, start_new_session=True)
    try:
        text = read_until(demo, "Ask any gateway")
        with urllib.request.urlopen(f"http://{page}/metrics") as reply:
            assert b"sensor" in reply.read()
    finally:
        demo.send_signal(signal.SIGTERM)
        demo.communicate()

    assert "12 of 12 gateways" in text
    rows = re.findall(r"(?m)^(.{22}) ([\d.]+) #", text)
    error = {name.strip(): float(value) for name, value in rows}
    assert error["pool, the default"] < 0.8 * error["each gateway alone"], text
    assert error["pool, the default"] < 1.5 * error["a central oracle"], text
    assert not Path(re.search(r"/tmp/diffestd-demo\.\w+", text)[0]).exists()
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)


@pytest.mark.parametrize("arguments", [["--seed", "x"], ["--seed"], ["--stai"]])
def test_wrong_usage(arguments):
    result = subprocess.run([COMMAND, *arguments], capture_output=True, text=True)
    assert result.returncode == 2 and "Usage" in result.stderr
