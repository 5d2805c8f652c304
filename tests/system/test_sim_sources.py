"""The claims of the paper and the lecture that `diffusion` comes from."""

import numpy as np
import pytest

from harness import only_as_built
from simulator import figure, parameter, scenario, sim_json, sizes, write_replay

ALONE = "no cooperation"
BASELINES = ["--rule", ALONE, "--rule", "diffusion", "--rule", "central"]


@sizes({"runs": 2, "readings": 300, "checkpoints": 1}, {})
def test_with_equal_nodes_diffusion_lies_between_no_cooperation_and_the_centre(size):
    rules = scenario("paper-vi-a", *BASELINES, **size)
    for name in ("mean", "covariance"):
        central, diffusion, alone = (figure(rules, rule, name)
                                     for rule in ("central", "diffusion", ALONE))
        assert central < diffusion < alone


@sizes({"runs": 4, "readings": 400, "checkpoints": 1}, {})
@only_as_built
def test_diffusion_with_3_iterations_beats_no_cooperation_with_10(size):
    rules = scenario("paper-vi-b", *BASELINES, **size)
    for name in ("mean", "covariance", "weights"):
        for key in ("rmse", "median_rmse"):
            assert figure(rules, "diffusion", name, key) < figure(rules, ALONE, name, key)


def test_two_nodes_share_their_mean_and_keep_their_variances():
    rules = scenario("paper-v", runs=20, readings=300, checkpoints=1)
    for rule in ("diffusion", "pool"):
        assert figure(rules, rule, "mean") < 0.8 * figure(rules, "none", "mean")
        assert figure(rules, rule, "covariance", "strangers_joined") < 0.1


# The lecture: four nodes on a line, each sensing two of three coefficients.
NAMES = "abcd"
METROPOLIS = np.array([[2, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 2]]) / 3
SENSES = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
LECTURE = {"type": "regression", "response": "y", "fields": ["x0", "x1", "x2"], "intercept": False,
           "noise_variance": 1, "combine": "diffusion", "combine_weights": "metropolis",
           "window": 1, "parameters": {"slopes": {"share": "always"}}}


def lecture_replay(folder, h, y):
    tables = {name: {"y": y[i], **{f"x{k}": h[i, :, k] for k in range(3)}}
              for i, name in enumerate(NAMES)}
    result = sim_json(*write_replay(folder, LECTURE, tables), "--topology", "line")
    return np.array([parameter(result, name, "slopes")["estimate"] for name in NAMES])


def recursion(h, y):
    """Each node's estimate by the lecture's equations for P and z, and the query's combining."""
    p, z = np.zeros((4, 3, 3)), np.zeros((4, 3))
    for t in range(y.shape[1]):
        row = h[:, t]
        p = (t * np.tensordot(METROPOLIS, p, 1) + row[:, :, None] * row[:, None]) / (t + 1)
        z = (t * METROPOLIS @ z + row * y[:, t, None]) / (t + 1)
    return np.linalg.solve(np.tensordot(METROPOLIS, p, 1), METROPOLIS.dot(z)[..., None])[..., 0]


def lecture_world(steps):
    rng = np.random.default_rng(1)
    return rng, rng.normal(size=(4, steps, 3)) * SENSES[:, None], np.array([1.0, -2.0, 0.5])


def test_a_replay_runs_the_lecture_s_recursion(folder):
    rng, h, theta = lecture_world(30)
    y = h @ theta + rng.normal(size=(4, 30))
    assert lecture_replay(folder, h, y) == pytest.approx(recursion(h, y), rel=1e-6)


def test_the_lecture_s_estimator_is_unbiased(folder):
    """It is linear in the readings, so opposite noises average to its expectation."""
    rng, h, theta = lecture_world(10)
    noise = rng.normal(size=(4, 10))
    up, down = (lecture_replay(folder, h, h @ theta + sign * noise) for sign in (1, -1))
    assert np.abs(up - theta).max() > 0.05
    assert (up + down) / 2 == pytest.approx(np.tile(theta, (4, 1)), abs=1e-6)


@sizes({"runs": 3, "readings": 500, "limit": 1.25}, {"runs": 100, "readings": 4000, "limit": 1.02})
@only_as_built
def test_the_lecture_s_variance_tends_to_the_central_one(size):
    ratios = []
    for readings in (size["readings"] // 50, size["readings"] // 10, size["readings"]):
        rules = scenario("lecture", runs=size["runs"], readings=readings, checkpoints=1)
        assert figure(rules, "diffusion", "slopes", "missing") == 0
        ours, best = (figure(rules, rule, "slopes") for rule in ("diffusion", "central"))
        ratios.append((ours / best) ** 2)
    assert ratios[0] > ratios[1] > ratios[2] == pytest.approx(1, abs=size["limit"] - 1)
