"""What `pool` promises, measured in scenarios. Samples have wider limits, as they have few runs."""

import numpy as np
import pytest

from harness import only_as_built
from simulator import SCENARIOS, figure, scenario, sizes

CLEAN = {"miscounted": 0, "estimates_lost": 0, "unsettled": 0}
LOSSY = {"loss": 0.3, "duplication": 0.2, "reordering": "3s", "unsynchronised": True}
PARTITION = {"type": "partition", "at": "30s", "for": "400s", "nodes": {"random": 3}}
MEGABYTE = 1e6


@pytest.mark.parametrize("shape", ["ring", "star", "line", "full"])
@sizes({"runs": 1, "nodes": 6}, {"runs": 30, "nodes": 15})
def test_equal_nodes_that_always_share_give_the_central_answer(shape, size):
    def play(faults, events):
        return scenario("bad-network", topology=shape, faults=faults, events=events, readings=200,
                        checkpoints=1, **size)

    perfect = play({}, [])
    for rules in (perfect, play(LOSSY, []), play(LOSSY, [PARTITION])):
        assert rules["pool"]["audit"] == CLEAN
        for name in ("mean", "covariance"):
            assert figure(rules, "pool", name, "gap_to_central") < 0.3
            assert figure(rules, "pool", name, "disagreement") < 0.01
            assert figure(rules, "pool", name) == pytest.approx(figure(perfect, "pool", name), 1e-3)


@sizes(8, 1000)
def test_faults_never_count_twice_or_lose_an_estimate_and_heal(size):
    rules = scenario("bad-network", runs=size)
    assert rules["pool"]["audit"] == CLEAN
    for name in ("mean", "covariance"):
        assert figure(rules, "pool", name, "missing") == 0
        assert figure(rules, "pool", name, "disagreement") < 0.01
        assert figure(rules, "pool", name, "gap_to_central") < 0.3


@sizes(8, 1000)
def test_faults_never_make_a_node_surer_than_all_readings_allow(size):
    """With x and the noise both 1, n readings allow an sd no less than 1 / sqrt(n)."""
    model = {"type": "regression", "response": "y", "fields": ["x"], "intercept": False,
             "noise_variance": 1, "parameters": {"slopes": {"share": "always"}}}
    rules = scenario("bad-network", runs=size, model=model, truth={"slopes": 0}, checkpoints=400,
                     data={"regressor_mean": 1, "regressor_sd": 0})
    least = np.array(figure(rules, "pool", "slopes", "over_time")["least_sd"], float)
    assert np.nanmin(least * np.sqrt(6 * np.arange(1, 401))) > 0.999
    assert figure(rules, "pool", "slopes", "disagreement") < 0.01


def traffic(*rules, **keys):
    arguments = [word for rule in rules for word in ("--rule", rule)]
    results = scenario("paper-vi-b", *arguments, runs=1, checkpoints=1, **keys)
    return [results[rule]["bytes_per_node"] for rule in rules]


@sizes({"readings": 2000, "saving": 3}, {"readings": 86400, "saving": 30})
@only_as_built
def test_pool_sends_far_less_than_diffusion(size):
    pool, diffusion = traffic("pool", "diffusion", readings=size["readings"])
    assert pool < 5 * MEGABYTE and pool * size["saving"] < diffusion


@pytest.mark.parametrize("keys, limit", [
    ({}, 5),
    pytest.param({"nodes": 200, "topology": "geometric"}, 25, marks=pytest.mark.slow),
])
@only_as_built
def test_a_day_at_one_reading_a_minute_is_cheap(keys, limit):
    assert traffic("pool", readings=1440, period="1m", **keys)[0] < limit * MEGABYTE


def model_scenarios():
    return [f"models/{path.stem}" for path in sorted(SCENARIOS.glob("models/*.yaml"))]


@pytest.mark.parametrize("name", model_scenarios())
@sizes({"runs": 4, "slack": 1.6, "covered": 0.75}, {"runs": 200, "slack": 1, "covered": 0.91})
def test_every_model_gains_when_nodes_are_equal_and_loses_nothing_when_they_are_not(name, size):
    scattered = name.endswith("scattered")
    rival, limit = ("none", 1.05) if scattered else ("central", 1.3)
    # Both rules see the same readings, so beside working alone a few runs need no slack.
    limit *= 1 if scattered else size["slack"]
    rules = scenario(name, "--rule", "pool", "--rule", rival, runs=size["runs"], checkpoints=1)
    for kind, result in rules["pool"]["parameters"].items():
        assert result["missing"] == 0
        assert result["rmse"] <= limit * figure(rules, rival, kind), kind
        assert result["coverage"] >= size["covered"], kind
    assert rules["pool"]["predictive_coverage"] >= size["covered"]


@pytest.mark.parametrize("keys", [{}, {"truth": {"mean": 0, "covariance": 1}, "readings": 90}])
@sizes({"runs": 20, "covered": 0.8, "points": 9}, {"runs": 400, "covered": 0.89, "points": 45})
@only_as_built
def test_intervals_cover_two_groups_however_far_apart(size, keys):
    rules = scenario("near-groups", "--rule", "pool", runs=size["runs"],
                     checkpoints=1 if keys else size["points"], **keys)
    assert min(figure(rules, "pool", "mean", "over_time")["coverage"]) >= size["covered"]


@sizes(2, 400)
def test_a_node_that_shifts_leaves_within_a_half_life_and_rejoins(size):
    changes = scenario("failing-unit", "--rule", "pool", runs=size)["pool"]["changes"]
    assert changes["noticed"] == 1 and changes["delay_95"] <= 200
    assert changes["rejoined"] >= 0.95
    assert changes["pull"] < (0.02 if size > 2 else 0.05)


@sizes({"runs": 1, "readings": 4000, "most": 4}, {"runs": 20, "readings": 20000, "most": 1})
def test_equal_nodes_raise_under_one_false_event_in_100_half_lives(size):
    """A node that leaves comes back, so each false alarm is two events."""
    rules = scenario("failing-unit", "--rule", "pool", events=[], checkpoints=1, runs=size["runs"],
                     readings=size["readings"])
    assert rules["pool"]["events_per_node"]["joined"] >= 2
    assert 2 * rules["pool"]["events_per_node"]["left"] * 20000 / size["readings"] < size["most"]


@sizes({"small": 40, "large": 80, "readings": 150, "gossip": {"horizon": 8}},
       {"small": 200, "large": 1000, "readings": 1500, "gossip": {}})
@only_as_built
def test_a_node_costs_the_same_in_a_larger_fleet(size):
    def play(nodes, runs=1):
        return scenario("paper-vi-b", "--rule", "pool", nodes=nodes, topology="geometric",
                        runs=runs, checkpoints=1, readings=size["readings"], gossip=size["gossip"])

    small, large = play(size["small"]), play(size["large"])
    assert large["pool"]["audit"] == CLEAN
    assert large["pool"]["bytes_per_node"] < 1.3 * small["pool"]["bytes_per_node"]
    if not size["gossip"]:
        assert figure(large, "pool", "mean") <= figure(play(15, runs=20), "pool", "mean")
