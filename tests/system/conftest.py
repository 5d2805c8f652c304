import os
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "logger")

from brokers import MOSQUITTO, Broker  # noqa: E402
from harness import PORT_CLAIMS, ROOT, Fleet, built_with  # noqa: E402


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
def nng_may_leak(tmp_path_factory):
    """NNG 1.5.2 never frees a message that is under way when its connection closes, nor an endpoint
    that a broken connection has wedged, and any daemon's stop can close one at that moment. That
    the daemon frees the messages it is given has a test of its own, in test_gossip.py."""
    leaks = tmp_path_factory.mktemp("leaks") / "leaks"
    leaks.write_text("leak:libnng.so\n")
    os.environ["LSAN_OPTIONS"] = f"suppressions={leaks}:print_suppressions=0"


@pytest.fixture(autouse=True)
def ports_are_given_back():
    with PORT_CLAIMS:
        yield
