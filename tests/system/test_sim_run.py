"""`diffest-sim run`: its generators, faults and measures do what they say."""

import numpy as np
import pytest
import yaml

from simulator import SCENARIOS, figure, scenario, sim, sim_json

NORMAL = {"model": {"type": "normal", "fields": ["y"]}, "truth": {"mean": 20}}
ALWAYS = {"type": "normal", "fields": ["y"], "parameters": {"mean": {"share": "always"}}}


@pytest.fixture
def play(folder):
    def run(**keys):
        defaults = {**NORMAL, "nodes": 4, "readings": 100, "runs": 1, "checkpoints": 2}
        (folder / "s.yaml").write_text(yaml.safe_dump({**defaults, "rules": ["pool"], **keys}))
        return sim_json("run", folder / "s.yaml")["rules"]
    return run


@pytest.mark.parametrize("path", sorted(SCENARIOS.rglob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_scenario_runs_under_every_rule(path):
    done = sim("run", path, "--runs", 1, "--set", "{readings: 60, checkpoints: 2, events: []}")
    assert (done.returncode, done.stderr) == (0, "")
    assert "pool" in done.stdout and "central" in done.stdout
    assert "Audit" not in done.stdout


def test_the_seed_alone_decides_the_bytes(folder):
    def output(*arguments):
        done = sim("run", "--json", SCENARIOS / "bad-network.yaml", "--runs", 3, *arguments)
        assert done.returncode == 0
        return done.stdout

    first = output("--jobs", 1, "--report", folder / "1.html")
    assert output("--jobs", 3, "--report", folder / "3.html") == first
    assert (folder / "1.html").read_bytes() == (folder / "3.html").read_bytes()
    assert output("--seed", 2) != first


def regression(kind="regression"):
    return {"type": kind, "response": "y", "fields": ["x"]}


def single(kind, **keys):
    return {"type": kind, "fields": ["y"], **keys}


# The central estimator's variance from 4 nodes of 100 readings, by the textbook.
@pytest.mark.parametrize("model, truth, data, name, variance", [
    (single("normal"), {"mean": 20, "covariance": 4}, {}, "mean", 4 / 400),
    (single("normal"), {"mean": 20, "covariance": 4}, {}, "covariance", 2 * 16 / 400),
    (single("normal"), {"mean": {"cycle": [1, 2]}}, {}, "mean", 1 / 200),
    (single("normal"), {"mean": {"around": 0, "sd": 1}}, {}, "mean", 1 / 100),
    (single("normal"), {"mean": 0, "covariance": {"cycle": [1, 9]}}, {}, "mean", 0.9 / 200),
    (single("normal"), {"mean": 0}, {"correlation": 0.5}, "mean", 3 / 400),
    (single("normal"), {"mean": 0}, {"common": 1}, "mean", 1 / 100),
    (single("normal"), {"mean": 0, "covariance": {"choose": [{"wishart": 0.5, "dof": 8}]}}, {},
     "mean", 4 / 400),
    (single("mixture", components=2), {"mean.1": 0, "mean.2": 30}, {}, "mean", 1 / 200),
    (single("mixture", components=2), {"mean.1": 0, "mean.2": 30, "weights": {"dirichlet": 2}}, {},
     "weights", 0.2 / 100),
    (regression(), {"intercept": {"around": 0, "sd": 9}, "slopes": 2, "noise": 4},
     {"regressor_mean": 500, "regressor_sd": 3}, "slopes", 4 / 9 / 400),
    (regression("logistic"), {"intercept": 0, "slopes": 0}, {}, "slopes", 4 / 400),
    (single("poisson"), {"rate": 3}, {}, "rate", 3 / 400),
    (single("poisson", exposure="t"), {"rate": 3}, {"exposure": [1, 3], "dispersion": 5}, "rate",
     5 * 3 / 800),
    (single("exponential"), {"rate": 2}, {}, "rate", 4 / 400),
    (single("bernoulli"), {"probability": 0.2}, {}, "probability", 0.16 / 400),
    (single("categorical", categories=list("abcd")), {"probabilities": 0.25}, {}, "probabilities",
     0.25 * 0.75 / 400),
])
def test_the_central_error_is_the_textbook_one(play, model, truth, data, name, variance):
    rules = play(model=model, truth=truth, data=data, rules=[], runs=200, checkpoints=1)
    assert figure(rules, "central", name) == pytest.approx(np.sqrt(variance), rel=0.15)


def test_by_default_every_rule_is_compared(folder):
    (folder / "s.yaml").write_text(yaml.safe_dump({**NORMAL, "readings": 60, "runs": 1}))
    assert list(sim_json("run", folder / "s.yaml")["rules"]) == [
        "none", "diffusion", "pool", "central"]
    assert list(sim_json("run", folder / "s.yaml", "--rule", "none")["rules"]) == ["none"]
    alone = sim_json("run", folder / "s.yaml", "--rule", "pool")["rules"]["pool"]
    assert alone["bytes_per_node"] > 0


def test_working_alone_is_the_central_answer_when_nothing_is_shared(play):
    rules = play(truth={"mean": {"around": 0, "sd": 5}}, rules=["none"], runs=3)
    assert figure(rules, "none", "mean") == pytest.approx(figure(rules, "central", "mean"))
    assert rules["none"]["bytes_per_node"] == 0


def test_clusters_are_scored_against_the_truth(play):
    truth = {"mean": {"cycle": [0, 10]}}
    found, forced = play(truth=truth), play(truth=truth, model=ALWAYS)
    assert figure(found, "pool", "mean", "sharers_found") == 1
    assert figure(found, "pool", "mean", "strangers_joined") == 0
    assert figure(forced, "pool", "mean", "strangers_joined") == 1


def test_a_random_geometric_network_is_connected(play):
    rules = play(model=ALWAYS, nodes=12, topology={"shape": "geometric", "radius": 0.05}, runs=3)
    assert figure(rules, "pool", "mean", "disagreement") < 0.01


@pytest.mark.parametrize("keys", [
    {"faults": {"loss": 1}},
    {"faults": {"delay": "200s"}},
    {"events": [{"type": "partition", "at": "0s", "nodes": [node]} for node in (1, 2, 3)]},
    {"topology": []},
])
def test_nodes_that_hear_nothing_work_alone(play, keys):
    rules = play(model=ALWAYS, rules=["none", "pool"], **keys)
    alone, pooled = (figure(rules, rule, "mean", "over_time")["median_rmse"]
                     for rule in ("none", "pool"))
    assert pooled == pytest.approx(alone)


# One node, with a known noise of 1: its sd shows how many readings it holds.
@pytest.mark.parametrize("event, held", [
    ({"type": "restart", "at": "600s"}, 1000),
    ({"type": "restart", "at": "600s", "for": "300s"}, 700),
    ({"type": "restart", "at": "800s", "state": "stale"}, 600),
    ({"type": "restart", "at": "800s", "state": "lost"}, 200),
    ({"type": "join", "at": "600s"}, 400),
    ({"type": "clock_jump", "at": "600s", "by": "9000d"}, 1000),
])
def test_events_leave_the_readings_that_they_should(play, event, held):
    rules = play(nodes=1, readings=1000, runs=5, events=[{**event, "nodes": [1]}])
    assert rules["pool"]["audit"]["miscounted"] == 0
    assert figure(rules, "pool", "mean", "gap_to_central") < 1e-6
    assert figure(rules, "pool", "mean", "sd") == pytest.approx(held ** -0.5, rel=0.15)


@pytest.mark.parametrize("period", ["100ms", "7s"])
def test_readings_may_come_faster_or_slower_than_the_interval(play, period):
    rules = play(period=period, interval="300ms", model=ALWAYS)
    assert rules["pool"]["audit"] == {"miscounted": 0, "estimates_lost": 0, "unsettled": 0}


@pytest.mark.parametrize("model, truth, data", [
    (single("poisson"), {"rate": 1e18}, {}),
    (single("poisson"), {"rate": {"around": 1e-9, "sd": 1}}, {"dispersion": 1e4}),
    (single("exponential"), {"rate": 1e-300}, {"dispersion": 1e4}),
    (single("bernoulli"), {"probability": {"around": 1, "sd": 5}}, {}),
    (single("categorical", categories=list("abc")), {"probabilities": {"dirichlet": 1e-9}}, {}),
    (single("mixture", components=2), {"mean": 0, "weights": [1, 0]}, {}),
    (single("mixture", components=1), {"mean": 1e18}, {}),
    (single("normal"), {"mean": 0, "covariance": {"around": 1, "sd": 9}}, {"correlation": -0.9999}),
    (regression("logistic"), {"intercept": 0, "slopes": 1e18}, {}),
    (regression(), {"intercept": 0, "slopes": 1e18}, {"regressor_mean": 1e18, "regressor_sd": 0}),
])
def test_extreme_truths_still_give_a_result(play, model, truth, data):
    rules = play(model=model, truth=truth, data=data, readings=60, rules=["diffusion", "pool"])
    assert rules["pool"]["audit"]["miscounted"] == rules["diffusion"]["audit"]["miscounted"] == 0


def test_components_are_counted_from_the_truth_when_the_model_must_find_them():
    rules = scenario("models/mixture-equal", runs=1, nodes=3, rules=["pool"],
                     model=single("mixture", components="auto"))
    assert figure(rules, "pool", "mean") < 0.2


@pytest.mark.parametrize("line, message", [
    ("readngs: 5", 'unknown key "readngs"'),
    ("nodes: 0", "nodes: "),
    ("nodes: 300", "at most 256 neighbours"),
    ("readings: 90000000", "more than"),
    ("topology: rign", "ring"),
    ("topology: [1 -- 16]", 'unknown node "16"'),
    ("topology: {shape: ring, radius: 1}", "only the shape geometric"),
    ("faults: {loss: 30}", "loss: "),
    ("data: {dispersion: 2}", 'unknown key "dispersion"'),
    ("rules: {mine: {window: 5}}", 'needs "combine"'),
    ("rules: {pool: {fields: [z]}}", "the same for every rule"),
    ("rules: {pool: {windw: 5}}", '"window"'),
    ("events: [{type: restart, at: 5s}]", "nodes"),
    ("events: [{type: restart, at: 5d, nodes: 1}]", "at: "),
    ("events: [{type: change, at: 5s, nodes: 1, add: {maen: 1}}]", '"mean"'),
    ("truth: {covariance: 1}", "mean"),
    ("truth: {mean: [1, 2]}", "mean has 1 number, not 2"),
    ("truth: {mean: 1, covariance: -1}", "positive definite"),
    ("truth: {mean: {around: 1}}", "sd"),
    ("truth: {mean: {dirichlet: 1}}", "dirichlet cannot give mean"),
    ("truth: {mean: {choose: []}}", "at least one"),
])
def test_a_bad_scenario_exits_2_with_its_line(folder, line, message):
    truth = "" if line.startswith("truth") else "truth: {mean: 1}"
    (folder / "s.yaml").write_text(f"model: {{type: normal, fields: [y]}}\n{truth}\n{line}\n")
    done = sim("run", folder / "s.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "s.yaml:3:" in done.stderr and message in done.stderr


@pytest.mark.parametrize("arguments", [
    ["--runs", "0"], ["--seed", "-1"], ["--jobs", "two"], ["--rule", "poll"], ["--set", "nodes"],
    ["--topology", "ring"], ["second.yaml"]])
def test_wrong_usage_exits_2(arguments):
    done = sim("run", SCENARIOS / "paper-v.yaml", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr


def test_a_half_life_in_time_is_judged_before_the_evidence_fades(play):
    model = {**ALWAYS, "half_life": "30s"}
    sound, lossy = (play(model=model, faults=faults) for faults in ({}, {"loss": 0.01}))
    assert figure(lossy, "pool", "mean", "sd") == pytest.approx(
        figure(sound, "pool", "mean", "sd"), rel=0.2)


def test_lossy_directed_links_deliver_the_last_evidence(play):
    ring = [f"{i} -> {i % 6 + 1}" for i in range(1, 7)]
    rules = play(nodes=6, topology=ring, model=ALWAYS, faults={"loss": 0.3}, readings=300, runs=3)
    assert figure(rules, "pool", "mean", "disagreement") < 0.01
