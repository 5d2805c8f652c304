"""What goes into an estimate and what stays out: wild readings, mismatched peers, and evidence
from another definition."""

import random

import pytest
from harness import run, wait_for

LINE = {"type": "regression", "response": "y", "fields": ["x"]}
ALWAYS = {name: {"share": "always"} for name in ("intercept", "slopes")}


def readings(count, seed=1):
    draw = random.Random(seed)
    for _ in range(count):
        x, z = draw.gauss(20, 2), draw.gauss(0, 5)
        yield {"x": x, "z": z, "y": 0.5 * x - z / 50 + draw.gauss(0, 0.2),
               "w": 0.7 * x + draw.random(),
               "on": int(x + draw.gauss(0, 3) > 20), "kind": draw.choice("aaabbc")}


def estimate(daemon, parameter, model="m"):
    entry = daemon.parameter(parameter, model)
    return dict(zip(entry["labels"], entry["estimate"]))


def test_a_kettle_counts_whole(fleet):
    daemon = fleet.start(models={"m": {"type": "normal", "fields": ["w"]}})
    watts = [2000 if i % 240 >= 237 else 0.5 + i % 3 / 100 for i in range(4800)]
    daemon.send({"w": w} for w in watts)
    assert estimate(daemon, "mean")["w"] == pytest.approx(sum(watts) / len(watts))


def test_error_codes_stay_aside_and_are_shown_with_their_effect(fleet):
    daemon = fleet.start(models={"m": LINE, "all": {**LINE, "outliers": "keep"},
                                 "wait": {"type": "exponential", "fields": ["x"]}})
    daemon.send([*readings(1000), *[{"x": 65535, "y": 10}] * 8, *readings(100, 2)])
    daemon.restart()
    assert estimate(daemon, "slopes")["x"] == pytest.approx(0.5, abs=0.02)
    assert estimate(daemon, "rate", "wait")["x"] == pytest.approx(0.05, abs=0.002)
    kept = pytest.approx(estimate(daemon, "slopes", "all")["x"])
    assert daemon.parameter("slopes")["with_set_aside"] == [kept]
    effect = daemon.status()["models"]["m"]["set_aside_effect"]
    assert (effect["parameter"], effect["with"]) == ("slopes", kept)
    for command in ["get", "m"], ["status"]:
        assert "slopes (x) would be" in daemon.ctl(*command).stdout


def test_the_peaks_that_the_release_held_are_taken_in(fleet, released):
    daemon = fleet.add(models={"m": {"type": "normal", "fields": ["w"]}})
    ours, daemon.command = daemon.command, released
    watts = [2000 if i % 240 >= 237 else 0.5 + i % 3 / 100 for i in range(2400)]
    daemon.start().send({"w": w} for w in watts[:1200])
    daemon.command = ours
    assert daemon.restart().model()["set_aside"] == 15
    daemon.send({"w": w} for w in watts[1200:])
    assert estimate(daemon, "mean")["w"] == pytest.approx(sum(watts) / len(watts))


def test_a_step_widens_the_interval_of_a_rate(fleet):
    daemon = fleet.start(models={"m": {"type": "exponential", "fields": ["t"]}})
    draw = random.Random(1)
    daemon.send({"t": draw.gauss(1, 0.1) * (1 if i < 2000 else 3)} for i in range(4000))
    assert daemon.parameter("rate")["sd"][0] > 2 * 0.5 / 4000 ** 0.5


def test_logistic_is_near_the_fit_to_all_rows_after_a_change(fleet):
    model = {"type": "logistic", "response": "on", "fields": ["x"]}
    daemon = fleet.start(models={"m": model, "all": {**model, "window": 20000}})
    draw = random.Random(1)
    rows = [(draw.gauss(0, 1), -2 if i < 8000 else 3) for i in range(20000)]
    daemon.send({"x": x, "on": int(slope * x + draw.gauss(0, 1.7) > 0)} for x, slope in rows)
    assert estimate(daemon, "slopes") == pytest.approx(estimate(daemon, "slopes", "all"), abs=0.08)


def test_a_mode_keeps_its_number_under_a_half_life(fleet):
    daemon = fleet.start(models={"m": {"type": "mixture", "fields": ["x"], "components": "auto",
                                       "half_life": "100 observations"}})
    draw = random.Random(1)
    for number in 1, 2, 3, 1:
        daemon.send({"x": draw.gauss(15 * number, 1)} for _ in range(3000))
        assert estimate(daemon, f"mean.{number}")["x"] == pytest.approx(15 * number, abs=0.5)


@pytest.mark.parametrize("peer_is_released", [False, True])
@pytest.mark.parametrize("ours, theirs", [
    (LINE, {**LINE, "response": "w"}),
    ({**LINE, "intercept": False}, {**LINE, "response": "w", "intercept": False}),
    ({**LINE, "response": "on"}, {**LINE, "response": "on", "type": "logistic"}),
    ({**LINE, "response": "on", "type": "logistic"},
     {**LINE, "response": "on", "noise_variance": 0.2}),
])
def test_nothing_is_pooled_across_a_mismatch(fleet, request, peer_is_released, ours, theirs):
    a, b = fleet.network("ab", [("a", "b")])
    for daemon, model in (a, ours), (b, theirs):
        daemon.configure(models={"m": {**model, "parameters": {"slopes": {"share": "always"}}}})
    if peer_is_released:
        b.command = request.getfixturevalue("released")
    b.start().send(readings(500))
    a.start().send(readings(50, 2))
    wait_for(lambda: a.status()["mismatches"], a.log)
    assert not a.parameter("slopes")["shared_with"]
    assert a.parameter("slopes")["estimate"] == a.parameter("slopes")["alone"]["estimate"]


def test_a_name_asks_for_pooling_across_responses(fleet):
    a, b = fleet.network("ab", [("a", "b")])
    named = {"slopes": {"share": "always", "name": "gain"}}
    for daemon, response in (a, "y"), (b, "w"):
        daemon.configure(models={"m": {**LINE, "response": response, "parameters": named}})
        daemon.start().send(readings(200))
    wait_for(lambda: a.parameter("slopes")["shared_with"].get("b") == 1, a.log)


def test_a_prediction_with_no_intercept_from_anywhere_names_the_cause(fleet):
    a, b = fleet.network("ab", [("a", "b")])
    a.configure(models={"m": {**LINE, "parameters": {**ALWAYS, "noise": {"share": "always"}}}})
    b.configure(models={"m": {**LINE, "parameters": {"intercept": {"share": "never"}}}})
    a.start()
    b.start().send(readings(200))
    wait_for(lambda: a.parameter("slopes")["estimate"], a.log)
    assert "`intercept`" in a.request("predict", model="m", values={"x": 20}).get("error", "")


def ordered(order):
    fields = order(["x", "z"])
    where = {"where": dict(order([("kind", order(["a", "b"])), ("on", [0, 1])]))}
    return {
        "m": {**LINE, "fields": fields, **where},
        "blocks": {**LINE, "fields": fields, "blocks": {f"of-{f}": [f] for f in fields}},
        "normal": {"type": "normal", "fields": fields},
        "kinds": {"type": "categorical", "fields": ["kind"], "categories": order(["a", "b", "c"])},
    }


@pytest.mark.parametrize("way", ["reload", "restart", "upgrade"])
def test_order_does_not_matter(fleet, request, way):
    daemon = fleet.add(models=ordered(list))
    ours = daemon.command
    if way == "upgrade":
        daemon.command = request.getfixturevalue("released")

    def estimates():
        pairs = ("m", "slopes"), ("blocks", "of-z"), ("normal", "mean"), ("kinds", "probabilities")
        return [estimate(daemon, parameter, model) for model, parameter in pairs]

    daemon.start().send(readings(300))
    before = estimates()
    daemon.configure(models=ordered(lambda items: items[::-1]))
    daemon.command = ours
    if way == "reload":
        assert daemon.request("reload") == {"reloaded": True}
    else:
        daemon.restart()
    assert not daemon.status()["shelved"]
    assert estimates() == [pytest.approx(values) for values in before]


def test_check_and_reload_name_the_models_that_start_afresh(fleet):
    daemon = fleet.start(models={"kept": LINE, "changed": LINE})
    daemon.send(readings(50))
    daemon.request("save")
    daemon.configure(models={"kept": LINE, "changed": {**LINE, "response": "w"}, "new": LINE})
    checked = run("diffestd", "--config", daemon.config_file, "--check")
    for output in checked.stdout, daemon.ctl("reload").stdout:
        assert [line.split()[1] for line in output.splitlines() if "afresh" in line] == ["changed"]
