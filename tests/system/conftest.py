import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Fleet  # noqa: E402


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
def nng_may_leak(folder, monkeypatch):
    """NNG 1.5.2 never frees an endpoint that a broken connection has wedged. Tests that break
    connections excuse what it allocated; all others still report such leaks."""
    (folder / "leaks").write_text("leak:libnng.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={folder}/leaks:print_suppressions=0")
