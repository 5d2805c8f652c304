"""This build beside another: the release, or the diffestd that the command in
DIFFESTD_OTHER_DAEMON runs, such as one for ARM under qemu."""

import json
import os
import random
import shlex
import shutil
from contextlib import closing

import pytest
import sharing
from harness import append, wait_for
from wire import Peer

OTHER = shlex.split(os.environ.get("DIFFESTD_OTHER_DAEMON", ""))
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
PARAMETERS = {
    "normal": ["mean", "covariance"], "mixture": ["mean", "covariance", "weights"],
    "regression": ["intercept", "slopes", "noise"], "logistic": ["intercept", "slopes"],
    "poisson": ["rate"], "exponential": ["rate"], "bernoulli": ["probability"],
    "categorical": ["probabilities"],
}


@pytest.fixture
def other(request):
    return OTHER or request.getfixturevalue("released")


def diffusing(model):
    shares = {name: {"share": "always"} for name in PARAMETERS[model["type"]]}
    return {**model, "combine": "diffusion", "parameters": shares}


def readings(count, seed=1, unit="één"):
    draw = random.Random(seed)
    for _ in range(count):
        x = draw.gauss(0, 1)
        yield {
            "unit": unit, "x": x, "y": 2 * x + draw.gauss(0, 1),
            "mode": draw.gauss(draw.choice([-5, 5]), 1), "flag": int(x + draw.gauss(0, 2) > 0),
            "count": draw.randrange(5), "wait": draw.expovariate(2), "kind": draw.choice("éb"),
        }


def parameters(daemon):
    models = daemon.request("get")["models"]
    return {(m, p): v for m in models for p, v in models[m]["parameters"].items()}


def disagreements(first, second, same_method):
    """The parameters that either side lacks, or whose estimates or sd differ by over sd / 20. The
    release makes pooled intervals in another way, so beside it the sd is that of `alone`."""
    def close(a, b, *keys):
        return a and b and a["estimate"] and b["estimate"] and all(
            abs(x - y) <= sd / 20 for key in keys for x, y, sd in zip(a[key], b[key], a["sd"]))

    def agree(a, b):
        if same_method or not (a and b and a["alone"]):
            return close(a, b, "estimate", "sd")
        return close(a, b, "estimate") and close(a["alone"], b["alone"], "estimate", "sd")

    return {key: (first.get(key), second.get(key)) for key in first.keys() | second.keys()
            if not agree(first.get(key), second.get(key))}


def wait_agreement(first, second, same_method=bool(OTHER)):
    def left():
        return disagreements(parameters(first), parameters(second), same_method)

    wait_for(lambda: not left(), left)


def assert_no_complaint(daemon):
    status = daemon.status()
    assert (status["gossip"]["rejected"], status["mismatches"], status["problems"]) == (0, [], [])
    assert "refused" not in daemon.log() and "cannot" not in daemon.log()


def chain(fleet, other, names, **settings):
    """Running daemons in a line. Those named other... are the other build."""
    daemons = fleet.network(names, list(zip(names, names[1:])), **settings)
    for daemon in daemons[::-1]:
        if daemon.name.startswith("other"):
            daemon.command = other
        daemon.start()
    return daemons


@pytest.mark.parametrize("rule", ["pool", "diffusion"])
def test_the_two_builds_pool_every_model(fleet, other, rule):
    """The ends of the line reach each other only through both builds."""
    names = ["ours1", "other1", "ours2", "other2"]
    models = {name: diffusing(model) if rule == "diffusion" else model
              for name, model in MODELS.items()}
    daemons = chain(fleet, other, names, models=models)
    for daemon in daemons:
        assert daemon.send(readings(400))["accepted"] == 400

    for at, daemon in enumerate(daemons):
        reach = names if rule == "pool" else names[max(at - 1, 0):at + 2]

        def shared():
            return [{source.split("/")[0] for source, chance in (p["shared_with"] or {}).items()
                     if chance > 0.5} for p in parameters(daemon).values()]

        wait_for(lambda: all(nodes == set(reach) - {daemon.name} for nodes in shared()), shared)
    # Each is compared with its mirror image, which has the same neighbourhood.
    wait_agreement(daemons[0], daemons[3])
    wait_agreement(daemons[1], daemons[2])
    if rule == "pool":
        wait_agreement(daemons[0], daemons[2], same_method=True)
        wait_agreement(daemons[1], daemons[3], same_method=True)
    for daemon in daemons:
        assert_no_complaint(daemon)


def of_a_later_kind(name):
    factor = {"family": "gamma", **name, "labels": [""], "values": [0, 1, 1, 0, 0]}
    return json.dumps({"rule": "pool", "observations": 0, "factors": [factor], "data": [1, "two"]})


def test_both_builds_relay_records_of_an_unknown_kind_and_do_not_use_them(fleet, other):
    daemons = chain(fleet, other, ["other1", "ours", "other2"], models=sharing.ALWAYS,
                    gossip={"horizon": 2})
    for centre, daemon in enumerate(daemons):
        sharing.feed(daemon, centre)
    near = {(f"n{i}", "near/m"): of_a_later_kind({"name": "near/m"}) for i in range(5)}
    everywhere = {(f"n{i}", "everywhere/"): of_a_later_kind({}) for i in range(5)}

    with closing(Peer(daemons[0], "origin")) as origin, closing(Peer(daemons[2], "end")) as end:
        def arrived(records):
            return {key for key, body in records.items() if end.records.get(key) == body}

        origin.publish({**near, **everywhere})
        wait_for(lambda: len(arrived(near)) == 2 and len(arrived(everywhere)) == 5,
                 lambda: end.records)
        for daemon in daemons:
            # Two records of evidence, two within the horizon, and five that have none.
            # A build that does not know our summary of alerts counts that too.
            held = 9 + ("error" in daemon.request("alerts"))
            sharing.wait_until(daemon, lambda: sharing.counters(daemon)["records"] == held)
        assert sharing.wait_agreement(daemons) == pytest.approx(1, abs=0.1)

        origin.publish(dict.fromkeys(everywhere, "null"))
        wait_for(lambda: len(arrived(dict.fromkeys(everywhere, "null"))) == 5, lambda: end.records)
    for daemon in daemons:
        assert_no_complaint(daemon)


HALF_LIVES = {"": "never", "-days": "3d", "-rows": "300 observations"}
SAVED = {
    "auto": {**MODELS["mixture"], "components": "auto"},
    # One unit only: what diffusion makes of two depends on how their rows fall into its steps.
    **{f"{name}-diffusion": {**diffusing(model), "where": {"unit": "één"}}
       for name, model in MODELS.items()},
    **{name + suffix: {**model, "half_life": half_life}
       for name, model in MODELS.items() for suffix, half_life in HALF_LIVES.items()},
}
SHELVED = {"shelved": {"type": "normal", "fields": ["wait"]}}


def table(rows):
    """A header, and a row for each hour."""
    lines = [["time", *rows[0]]]
    lines += [[1_700_000_000 + 3600 * i, *row.values()] for i, row in enumerate(rows)]
    return "".join(";".join(map(str, line)) + "\n" for line in lines)


def counts(daemon):
    status = daemon.status()
    return {
        "lines": [status["lines"][key] for key in ("accepted", "rejected", "reasons")],
        "shelved": status["shelved"],
        **{name: (model["observations"], model["set_aside"])
           for name, model in daemon.request("get")["models"].items()},
    }


@pytest.mark.parametrize("timed", [False, True], ids=["arrival", "time"])
@pytest.mark.parametrize("ours_writes", [False, True] if OTHER else [False])
def test_saved_state_opens_whole_and_counts_on(fleet, folder, other, ours_writes, timed):
    """One build writes the state. Both then open a copy, and must go on alike."""
    log = folder / "readings.csv"
    rows = [*readings(300, 2), *readings(100, 3, "two"), *readings(200, 4)]
    wild = {"x": 1e4, "y": -1e4, "mode": 1e4}
    for row in rows[250], rows[290]:
        row.update(wild)
    text = table(rows)
    cut = len(table(rows[:400])) + 20  # within the next line
    append(log, text[:cut])

    writer, reader = daemons = [fleet.add(name, node="a", models={**SAVED, **SHELVED})
                                for name in ("writer", "reader")]
    (reader if ours_writes else writer).command = other
    source = {"file": log, **({"time": "time"} if timed else {})}
    for daemon in daemons:
        daemon.configure(inputs=[*daemon.config["inputs"], source])
    writer.start().wait_observations(400, "poisson")
    # Lines from the socket live on only in the state. Those of the file test its offset.
    assert writer.send([*readings(100), "{broken"])["rejected"] == 1
    for daemon in daemons:
        daemon.configure(models=SAVED)
    saved = counts(writer.restart())
    assert saved["shelved"] == ["shelved"]
    assert saved["normal/één"][1] == saved["regression"][1] == saved["mixture"][1] == 2
    writer.stop()
    shutil.copytree(writer.state, reader.state)

    def go_on_alike(observations):
        for daemon in daemons:
            daemon.wait_observations(observations, "poisson")
        wait_agreement(writer, reader)
        assert counts(reader) == counts(writer)
        assert reader.status()["healthy"], reader.log()

    writer.start(), reader.start()
    go_on_alike(500)
    assert counts(reader) == saved
    append(log, text[cut:])
    go_on_alike(700)
    for daemon in daemons:
        daemon.configure(models={**SAVED, **SHELVED})
        daemon.restart().wait_observations(500, "shelved")
    go_on_alike(700)
