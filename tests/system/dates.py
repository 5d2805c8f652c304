"""Daemons whose calendars are wrong, through libfaketime, or whose machines are suspended."""

import glob
import os
import subprocess

import pytest
from harness import ROOT, SANITIZERS


def set_date(daemon, seconds_ahead):
    """Sets the calendar of a daemon that start_dated() starts, running or not."""
    (daemon.folder / "date.new").write_text(f"{seconds_ahead:+.0f}")
    (daemon.folder / "date.new").rename(daemon.folder / "date")


def start_dated(daemon, seconds_ahead):
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if SANITIZERS or not libraries:
        pytest.skip("needs libfaketime, which cannot be loaded before a sanitizer")
    set_date(daemon, seconds_ahead)
    faked = {
        "LD_PRELOAD": libraries[0],
        "FAKETIME_TIMESTAMP_FILE": str(daemon.folder / "date"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DISABLE_SHM": "1",  # its shared lock can deadlock at exit
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    return daemon.start(env={**os.environ, **faked})


def suspend(daemon, seconds):
    """For a daemon that start_sleepy() has started."""
    os.truncate(daemon.folder / "slept", seconds)


def preloadable(name, folder):
    """Builds the library whose source lies beside the tests, and returns its path."""
    if SANITIZERS:
        pytest.skip("no library can be loaded before a sanitizer")
    library = str(folder / f"{name}.so")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, ROOT / f"tests/system/{name}.c"],
                   check=True)
    return library


def start_sleepy(daemon):
    library, slept = preloadable("suspend", daemon.folder), daemon.folder / "slept"
    slept.touch()
    return daemon.start(env={**os.environ, "LD_PRELOAD": library, "SLEPT": str(slept)})
