"""A program that writes a log, and the daemon that follows it."""

import os
import random
import shutil
import signal
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from harness import append, as_bytes, wait_for

MODELS = {"m": {"type": "normal", "fields": ["x"], "outliers": "keep"}}


class Logger:
    """Writes distinct readings, so that the mean shows which of them were counted."""

    def __init__(self, fleet, pattern="data.log", **keys):
        self.folder = fleet.folder / "logs"
        self.folder.mkdir()
        self.path = self.folder / "data.log"
        self.daemon = fleet.add(models=MODELS, inputs=[{"file": self.folder / pattern, **keys}])
        self.random = random.Random(1)
        self.values = []

    def rows(self, count, form="{}"):
        values = [round(self.random.uniform(0, 100), 4) for _ in range(count)]
        self.values += values
        return [form.format(value) for value in values]

    def write(self, count, name="data.log", header=("x",), form="{}"):
        append(self.folder / name, [*header, *self.rows(count, form)])

    def rename(self, old, new):
        (self.folder / old).rename(self.folder / new)

    def copy_and_truncate(self, name="data.log.1"):
        shutil.copy(self.path, self.folder / name)
        os.truncate(self.path, 0)

    def input(self):
        return next(entry for entry in self.daemon.status()["inputs"] if entry["kind"] == "file")

    def check(self, gaps=0):
        self.daemon.wait_observations(len(self.values))
        wait_for(lambda: self.input()["behind"] == 0)
        assert self.daemon.model()["observations"] == len(self.values)
        mean = self.daemon.parameter("mean")["estimate"][0]
        assert mean == pytest.approx(sum(self.values) / len(self.values), rel=1e-9)
        assert (self.input()["rejected"], self.input()["gaps"]) == (0, gaps), self.daemon.log()

    def begin(self, count=20, **keys):
        self.write(count, **keys)
        self.daemon.start()
        self.check()
        return self

    @contextmanager
    def during(self, condition):
        """Lets things happen while the daemon runs, is frozen, is stopped or has crashed."""
        if condition == "frozen":
            self.daemon.process.send_signal(signal.SIGSTOP)
        elif condition == "stopped":
            self.daemon.stop()
        elif condition == "killed":
            self.daemon.kill()
        yield
        if condition == "frozen":
            self.daemon.process.send_signal(signal.SIGCONT)
        elif condition != "running":
            self.daemon.start()


class TimedLogger(Logger):
    """Its rows are a time and a reading, and many have the same reading."""

    STAMPS = {
        "iso": lambda second: (datetime(2024, 1, 31) + timedelta(seconds=second)).isoformat(),
        "unix": lambda second: 1706659200 + second,
        "counter": lambda second: second,
    }

    def __init__(self, fleet, pattern="data.log", stamp="iso", **keys):
        super().__init__(fleet, pattern, **keys)
        self.stamp = self.STAMPS[stamp]

    def rows(self, count, form=None):
        start = len(self.values)
        self.values += [self.random.randrange(200, 220) / 10 for _ in range(count)]
        return [f"{self.stamp(i)},{self.values[i]}" for i in range(start, start + count)]

    def write(self, count, name="data.log", header=("t,x",)):
        super().write(count, name, header)

    def written(self):
        return [line for line in self.path.read_text().splitlines() if line != "t,x"]

    def rewrite(self, rows, how="in place"):
        target = self.folder / ".new" if how == "renamed" else self.path
        if how == "deleted":
            self.path.unlink()
        target.write_bytes(as_bytes(["t,x", *rows]))
        target.rename(self.path)


always = pytest.mark.parametrize("condition", ["running", "frozen", "stopped", "killed"])
up_or_down = pytest.mark.parametrize("condition", ["running", "stopped"])
patterns = pytest.mark.parametrize("pattern", ["data.log", "data.log*"])
