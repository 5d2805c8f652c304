"""What the tests of gossip ask of a daemon."""

from harness import wait_for

# Every node then pools all the means, whatever they are.
ALWAYS = {"m": {"type": "normal", "fields": ["x"], "parameters": {"mean": {"share": "always"}}}}


def feed(daemon, centre=0, count=40):
    """Readings that show no trend, with the given mean."""
    noise = [0.3, -1.1, -0.6, 1.2, 0.8, -0.2, 0.5, -0.9]
    assert daemon.send([{"x": centre + noise[i % 8]} for i in range(count)])["accepted"] == count


def known(daemon):
    """The nodes whose evidence it uses."""
    return set(daemon.parameter("mean")["shared_with"] or ())


def mean(daemon):
    return (daemon.parameter("mean")["estimate"] or [None])[0]


def state(daemon, node):
    rows = [row for row in daemon.request("peers")["nodes"] if row["node"] == node]
    return rows[0]["state"] if rows else None


def counters(daemon):
    return daemon.status()["gossip"]


def wait_until(daemon, condition):
    wait_for(condition, lambda: f"{daemon.request('peers')}\n{daemon.status()}\n{daemon.log()}")


def wait_state(daemon, node, wanted):
    wait_until(daemon, lambda: state(daemon, node) == wanted)


def wait_known(daemon, *nodes):
    wait_until(daemon, lambda: known(daemon) == set(nodes))


def wait_agreement(daemons):
    """Waits until all use each other's evidence and report one mean, which it returns."""
    for daemon in daemons:
        wait_known(daemon, *(other.name for other in daemons if other is not daemon))

    def means():
        return [mean(daemon) for daemon in daemons]

    sd = daemons[0].parameter("mean")["sd"][0]
    wait_for(lambda: max(now := means()) - min(now) < sd / 4, means)
    return mean(daemons[0])
