"""kill -9 at random moments, while a file grows and is rotated."""

import os
import random
import shutil
import threading
import time

import pytest
from harness import append, wait_for

MODELS = {
    "m": {"type": "normal", "fields": ["x", "y"]},
    "line": {"type": "regression", "response": "y", "fields": ["x"]},
    "modes": {"type": "mixture", "fields": ["x"], "components": 2},
}


class Writer(threading.Thread):
    """Writes rows in pieces, and rotates as logrotate does, keeping every generation."""

    def __init__(self, path, seed, copying):
        super().__init__()
        self.path = path
        self.random = random.Random(seed)
        self.copying = copying
        self.rows = []
        self.rotations = 0
        self.done = threading.Event()

    def rotate(self):
        for number in range(self.rotations, 0, -1):
            os.rename(f"{self.path}.{number}", f"{self.path}.{number + 1}")
        self.rotations += 1
        if self.copying:
            shutil.copy(self.path, f"{self.path}.1")
            os.truncate(self.path, 0)
        else:
            os.rename(self.path, f"{self.path}.1")
            append(self.path, ["x,y"] if self.random.random() < 0.5 else [])

    def run(self):
        append(self.path, ["x,y"])
        while not self.done.wait(0.002):
            xs = [self.random.gauss(5, 2) for _ in range(self.random.randint(1, 20))]
            rows = [f"{x:.5f},{2 * x + self.random.gauss(1, 1):.5f}\n" for x in xs]
            self.rows += rows
            text = "".join(rows)
            cut = self.random.randrange(len(text))
            append(self.path, text[:cut])
            self.done.wait(0.001)
            append(self.path, text[cut:])
            if self.random.random() < 0.03:
                self.rotate()


@pytest.mark.parametrize("copying", [False, True], ids=["rename", "copytruncate"])
@pytest.mark.parametrize("kills", [15, pytest.param(200, marks=pytest.mark.slow)])
def test_random_kills_change_nothing(fleet, kills, copying):
    path = fleet.folder / "data.csv"
    victim = fleet.start("victim", models=MODELS, inputs=[{"file": path}], save_interval="30ms")
    writer = Writer(path, kills, copying)
    moments = random.Random(kills)
    writer.start()
    try:
        for _ in range(kills):
            time.sleep(moments.uniform(0, 0.1))  # the moment of the crash, start-up included
            assert victim.process.poll() is None, victim.log()
            victim.kill()
            victim.launch()
        wait_for(lambda: writer.rotations, "a rotation")
    finally:
        writer.done.set()
        writer.join()
    victim.kill()
    victim.start()

    steady = fleet.start("steady", models=MODELS)
    steady.send("x,y\n" + "".join(writer.rows))
    print(f"{kills} kills, {writer.rotations} rotations, {len(writer.rows)} rows")
    assert writer.rotations > 0
    for name in MODELS:
        victim.wait_observations(steady.model(name)["observations"], name)
    assert victim.status()["lines"]["accepted"] == len(writer.rows)
    assert victim.status()["lines"]["rejected"] == 0
    for name in ("m", "line"):
        for parameter, expected in steady.model(name)["parameters"].items():
            found = victim.parameter(parameter, name)
            assert found["estimate"] == pytest.approx(expected["estimate"], rel=1e-9)
            assert found["sd"] == pytest.approx(expected["sd"], rel=1e-6)
