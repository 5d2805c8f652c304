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
