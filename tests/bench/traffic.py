"""What a day sends in a simulated geometric network, in megabytes."""

import json
import subprocess
from typing import Any

import harness
import numpy as np
import rig
import workload

NODES = 200
DAY = 86400


def simulate(*arguments: object) -> Any:
    return json.loads(subprocess.check_output(
        [harness.program("diffest-sim"), *map(str, arguments), "--json"]))


def mixtures() -> tuple[float, float]:
    """The mean node's and the busiest's, at a reading a minute. The scenario's own seed lays out
    the network, since the busiest node is the one with the most links."""
    keys = {"nodes": NODES, "topology": "geometric", "readings": DAY // 60, "period": "1m",
            "runs": 1, "checkpoints": 1}
    sent = simulate("run", "--rule", "pool", "--set", json.dumps(keys),
                    harness.ROOT / "conf/scenarios/paper-vi-b.yaml")["rules"]["pool"]
    return sent["bytes_per_node"] / rig.MEGABYTE, sent["busiest_node_bytes"] / rig.MEGABYTE


def hourly_signal() -> float:
    """The mean node's, each with one unit. Readings come every five minutes, since `replay` would
    cut longer silences short, and their heartbeats with them."""
    config = {"inputs": [{"file": "*.csv", "time": "time"}],
              "models": {"air": {"type": "signal", "fields": ["celsius"], "period": "1h"}}}
    random, times = np.random.default_rng(workload.SEED), np.arange(0, DAY + 1, 300)
    with rig.daemons() as fleet:
        (fleet.folder / "config").write_text(json.dumps(config))
        logs = {f"roof-{node}": fleet.folder / f"{node}.csv" for node in range(NODES)}
        for log in logs.values():
            celsius = random.normal(15 + 5 * np.sin(2 * np.pi * times / DAY), 0.3)
            log.write_bytes(workload.Table({"time": 1767225600 + times, "celsius": celsius}).csv())
        played = simulate("replay", "--topology", "geometric", "--config", fleet.folder / "config",
                          *(f"{name}={log}" for name, log in logs.items()))
    return float(played["bytes_sent"] / NODES / rig.MEGABYTE)
