"""The age of readings, the fleet's calendar, and a change of name."""

import random
import time

import pytest
from dates import set_date, start_dated, start_sleepy, suspend
from harness import NORMAL, append, wait_for

DAY = 86400
YEAR = 365 * DAY


def fading(fleet, timed=True, **model):
    daemon = fleet.add(models={"m": {**NORMAL["m"], "half_life": "7d", **model}})
    if timed:
        daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    return daemon


def readings(mean, count, end, step=1):
    noise = random.Random(count)
    return [{"t": round(end - step * (count - 1 - i)), "x": noise.gauss(mean, 3)}
            for i in range(count)]


def mean(daemon):
    return daemon.parameter("mean")["estimate"][0]


@pytest.mark.parametrize("count, ahead", [(10, -YEAR), (5000, -YEAR), (1, 20 * DAY), (10, YEAR)])
def test_lines_from_another_time_erase_nothing(fleet, count, ahead):
    daemon = fading(fleet).start()
    daemon.send(readings(20, 3000, time.time()))
    daemon.send(readings(10, count, time.time() + ahead, step=600 if ahead < 0 else 1))
    daemon.send(readings(20, 5, time.time()))
    assert daemon.model()["observations"] == 3005 + count
    assert daemon.model()["effective_observations"] > 2000
    assert mean(daemon) == pytest.approx(20, abs=0.2)


@pytest.mark.parametrize("model", [{}, {"combine": "none"}, {"type": "poisson"}])
def test_a_late_line_weighs_by_its_own_age(fleet, model):
    daemon = fading(fleet, **model).start()
    now = round(time.time())
    daemon.send([{"t": now, "x": x} for x in (18, 22) * 500])
    daemon.send([{"t": now - 14 * DAY, "x": x} for x in (8, 12) * 500])
    level = daemon.parameter("rate" if "type" in model else "mean")["estimate"][0]
    assert level == pytest.approx((20 + 10 / 4) / (1 + 1 / 4), abs=0.05)


def test_an_old_log_is_weighed_as_of_its_end(fleet):
    daemon = fading(fleet).start()
    end = time.time() - 3 * YEAR
    daemon.send(readings(10, 2000, end - 100 * DAY, 3600) + readings(20, 2400, end, 3600))
    assert mean(daemon) == pytest.approx(20, abs=0.6)
    assert daemon.model()["effective_observations"] > 100


def test_a_silent_instance_fades_under_time(fleet):
    daemon = fading(fleet, half_life="100ms").start()
    daemon.send(readings(20, 1000, time.time() + 1, step=0))
    wait_for(lambda: daemon.model()["effective_observations"] < 1, timeout=20)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("boot", ["right", "1970", "stale"])
def test_downtime_counts_and_takes_nothing_that_came_since(fleet, timed, boot):
    daemon = start_dated(fading(fleet, timed), -180 * DAY)
    daemon.send(readings(10, 3000, time.time() - 180 * DAY))
    daemon.stop()
    ahead = {"right": 0, "1970": 10 * DAY - time.time(), "stale": -180 * DAY}[boot]
    start_dated(daemon, ahead).send(readings(20, 100, time.time() + ahead))
    set_date(daemon, 0)
    assert mean(daemon) == pytest.approx(20, abs=1)
    assert 50 < daemon.model()["effective_observations"] < 101
    assert daemon.model()["observations"] == 3100


def skews(daemon):
    seen = {peer["node"]: peer["skew"] for peer in daemon.request("peers")["nodes"]}
    return {daemon.name: daemon.status()["gossip"]["skew"], **seen}


@pytest.mark.parametrize("ahead", [-600, 600, -40 * YEAR, 40 * YEAR])
def test_a_wrong_calendar_is_outvoted_and_shown(fleet, ahead):
    """The wrong one hears a single neighbour."""
    a, b, c = fleet.network("abc", ["ab", "bc"])
    start_dated(a, ahead), b.start(), c.start()
    wait_for(lambda: skews(a) == pytest.approx({"a": ahead, "b": 0}, abs=2), lambda: skews(a))
    wait_for(lambda: skews(b) == pytest.approx({"a": ahead, "b": 0, "c": 0}, abs=2))
    assert ("ahead" if ahead > 0 else "behind") in a.ctl("status").stdout
    assert ("ahead" if ahead > 0 else "behind") in b.ctl("peers").stdout
    set_date(a, 0)
    wait_for(lambda: skews(a)["a"] == skews(b)["a"] == 0)
    assert "not answered" not in a.log() + b.log()


@pytest.mark.parametrize("ahead", [-600, -40 * YEAR, 40 * YEAR])
def test_a_fleet_of_two_agrees(fleet, ahead):
    a, b = fleet.network("ab", ["ab"])
    start_dated(a, ahead), b.start()
    expected = pytest.approx({"a": ahead, "b": 0}, abs=2)
    wait_for(lambda: skews(a) == expected and skews(b) == expected, lambda: (skews(a), skews(b)))


def test_evidence_returns_with_the_name_and_has_every_line_once(fleet):
    path = fleet.folder / "data.csv"
    append(path, ["x"])
    daemon = fleet.add()
    daemon.configure(inputs=[{"file": path}, {"socket": daemon.ingest}])
    since = {}
    for turn, name in enumerate(["pi", "localhost", "pi", "other", "localhost", "pi"]):
        daemon.configure(node=name)
        daemon.start().send(["x", "1", "2"])
        append(path, ["3", "4", "5"])
        count = 5 * (turn + 1 - since.setdefault(name, turn))
        daemon.wait_observations(count)
        assert daemon.status()["lines"]["accepted"] == count
        daemon.stop()


def test_peers_do_not_count_what_was_read_under_a_passing_name_twice(fleet):
    pi, peer = fleet.network(["pi", "peer"], [("pi", "peer")])
    peer.start().send(readings(20, 50, 0))
    for name, heard in [("pi", {"pi"}), ("localhost", {"pi", "localhost"}), ("pi", {"pi"})]:
        pi.configure(node=name)
        pi.start().send(readings(20, 50, 0))
        wait_for(lambda: set(peer.parameter("mean")["shared_with"] or ()) == heard)
        pi.stop()
    assert pi.start().model()["observations"] == 150


def test_a_suspend_counts_as_time_that_passed(fleet):
    daemon = start_sleepy(fading(fleet, timed=False))
    daemon.send(readings(10, 3000, 0))
    suspend(daemon, 180 * DAY)
    daemon.send(readings(20, 100, 0))
    assert mean(daemon) == pytest.approx(20, abs=1)
    assert daemon.model()["observations"] == 3100
