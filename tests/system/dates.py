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


def start_sleepy(daemon):
    if SANITIZERS:
        pytest.skip("no library can be loaded before a sanitizer")
    library, slept = daemon.folder / "suspend.so", daemon.folder / "slept"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/system/suspend.c"],
                   check=True)
    slept.touch()
    return daemon.start(env={**os.environ, "LD_PRELOAD": str(library), "SLEPT": str(slept)})
