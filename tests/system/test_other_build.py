"""This build beside another: one for ARM under qemu, say, or an earlier release.

DIFFESTD_OTHER_DAEMON is the command that runs the other diffestd.
"""

import os
import random

import pytest
from harness import append, wait_for

OTHER = os.environ.get("DIFFESTD_OTHER_DAEMON")
AS_OTHER = ["sh", "-c", f'shift; exec {OTHER} "$@"', "sh"]
MODELS = {
    "normal": {"type": "normal", "fields": ["x", "y"], "by": "unit"},
    "mixture": {"type": "mixture", "fields": ["mode"], "components": 2},
    "regression": {"type": "regression", "response": "y", "fields": ["x"]},
    "logistic": {"type": "logistic", "response": "flag", "fields": ["x"]},
    "poisson": {"type": "poisson", "fields": ["count"]},
    "exponential": {"type": "exponential", "fields": ["wait"]},
    "bernoulli": {"type": "bernoulli", "fields": ["flag"]},
    "categorical": {"type": "categorical", "fields": ["kind"], "categories": ["é", "b"]},
}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not OTHER, reason="DIFFESTD_OTHER_DAEMON is not set"),
]


def readings(count):
    draw = random.Random(1)
    for _ in range(count):
        x = draw.gauss(0, 1)
        yield {
            "unit": "één", "x": x, "y": 2 * x + draw.gauss(0, 1),
            "mode": draw.gauss(draw.choice([-5, 5]), 1), "flag": int(x + draw.gauss(0, 2) > 0),
            "count": draw.randrange(5), "wait": draw.expovariate(2), "kind": draw.choice("éb"),
        }


def parameters(daemon):
    models = daemon.request("get")["models"]
    return {(m, p): v for m in models for p, v in models[m]["parameters"].items()}


def agree(first, second):
    """Whether every estimate is there on both sides, and within a twentieth of its sd."""
    return first.keys() == second.keys() and all(
        first[key]["estimate"] and second[key]["estimate"] and all(
            abs(a - b) <= sd / 20
            for a, b, sd in zip(first[key]["estimate"], second[key]["estimate"], first[key]["sd"]))
        for key in first)


def test_the_two_builds_pool_every_model(fleet):
    ours, other = fleet.network(["ours", "other"], [("ours", "other")], models=MODELS)
    for daemon in ours.start(), other.start(AS_OTHER):
        assert daemon.send(readings(400))["accepted"] == 400

    def pooled(daemon):
        shares = (parameter["shared_with"] or {} for parameter in parameters(daemon).values())
        return all(sum(each.values()) > 0.5 for each in shares)

    wait_for(lambda: pooled(ours) and pooled(other), lambda: parameters(other))
    wait_for(lambda: agree(parameters(ours), parameters(other)), lambda: parameters(other))
    assert [daemon.status()["gossip"]["rejected"] for daemon in (ours, other)] == [0, 0]


@pytest.mark.parametrize("writer, reader", [((), AS_OTHER), (AS_OTHER, ())], ids=["to", "from"])
def test_each_opens_the_state_of_the_other(fleet, folder, writer, reader):
    log = folder / "readings.jsonl"
    append(log, readings(400))
    daemon = fleet.add(models=MODELS)
    daemon.configure(inputs=[*daemon.config["inputs"], {"file": log}])
    # Lines from the socket live on only in the state. Those of the file test its offset.
    daemon.start(writer).send(readings(100))
    daemon.wait_observations(500, "regression")
    before = wait_for(lambda: agree(now := parameters(daemon), now) and now)
    daemon.stop()

    daemon.start(reader)
    wait_for(lambda: agree(before, parameters(daemon)), lambda: (before, parameters(daemon)))
    assert daemon.status()["healthy"], daemon.log()
    append(log, readings(10))
    daemon.wait_observations(510, "regression")
