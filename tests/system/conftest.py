import os
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "logger")

from brokers import MOSQUITTO, Broker  # noqa: E402
from harness import ROOT, Fleet, built_with  # noqa: E402


@pytest.fixture
def folder():
    """A temporary folder whose path, unlike tmp_path, is short enough for sockets."""
    with tempfile.TemporaryDirectory(prefix="diffestd-") as name:
        yield Path(name).resolve()


@pytest.fixture
def fleet(folder):
    """Makes daemons, and checks at the end that each one still running stops cleanly."""
    daemons = Fleet(folder)
    yield daemons
    daemons.close()


@pytest.fixture
def broker(folder):
    if not built_with("MOSQUITTO") or not MOSQUITTO:
        pytest.skip("needs libmosquitto and the mosquitto broker")
    broker = Broker(folder)
    yield broker
    broker.stop()


@pytest.fixture(scope="session")
def released():
    """The command that runs the released diffestd. Give it to a daemon as its `command`."""
    built = subprocess.run([ROOT / "tests/release"], capture_output=True, text=True)
    if built.returncode == 77:
        pytest.skip("the release is built from git history, which is not here")
    assert built.returncode == 0, built.stderr
    return [f"{built.stdout.strip()}/daemon/diffestd/diffestd"]


@pytest.fixture(autouse=True, scope="session")
def nng_may_keep_a_message(tmp_path_factory):
    """NNG 1.5.2 may never free its own copy of a message whose connection closes as it is sent."""
    leaks = tmp_path_factory.mktemp("leaks") / "leaks"
    leaks.write_text("leak:nng_send\n")
    os.environ["LSAN_OPTIONS"] = f"suppressions={leaks}:print_suppressions=0"


@pytest.fixture
def nng_may_leak(folder, monkeypatch):
    """NNG 1.5.2 never frees an endpoint that a broken connection has wedged. Tests that break
    connections excuse what it allocated; all others still report such leaks."""
    (folder / "leaks").write_text("leak:libnng.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={folder}/leaks:print_suppressions=0")
