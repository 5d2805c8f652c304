"""Each MQTT message counts once, whatever becomes of the daemon or the link."""

import contextlib
import itertools
import random

import pytest
from brokers import Relay, connected, link, readings
from harness import wait_for

COPIES = ["allow_duplicate_messages true"]  # a copy for each filter that matches
TOTALS = {"m": {"type": "bernoulli", "fields": ["x"]},
          "end": {"type": "normal", "fields": ["end"]}}


@pytest.fixture
def relay(broker):
    with contextlib.closing(Relay(broker.start())) as relay:
        yield relay


def count(daemon, broker, topic="s/end"):
    """The observations, once a message sent after all others has arrived."""
    before = connected(daemon).model("end")["observations"]
    broker.publish(topic, '{"end": 1}')
    wait_for(lambda: daemon.model("end")["observations"] > before, daemon.log)
    return daemon.model()["observations"]


def publish(broker, number, qos, topic="s/a"):
    """Equal readings, which nothing in their content tells from copies."""
    broker.publish(topic, readings([1] * number), "-q", str(qos))


@pytest.mark.parametrize("keys", [{}, {"client_id": "gateway"}, {"client_id": "g", "qos": 2}])
def test_stops_and_reloads_amid_a_long_queue(broker, fleet, keys):
    daemon = connected(fleet.start(inputs=broker.start().inputs(**keys), models=TOTALS))
    for turn in range(4):
        daemon.stop()
        publish(broker, 3000, keys.get("qos", 1))
        daemon.configure(inputs=broker.inputs(**keys))
        daemon.start()
        wait_for(lambda: link(daemon)["accepted"], daemon.log)
        if turn % 2:
            daemon.configure(inputs=broker.inputs(**keys, topics=["s/#", "t"]))
            assert daemon.request("reload") == {"reloaded": True}
    assert count(daemon, broker) == 12000


@pytest.mark.parametrize("qos", [1, 2])
def test_a_link_cut_amid_a_long_queue(broker, relay, fleet, qos):
    daemon = connected(fleet.start(inputs=relay.inputs(qos=qos, client_id="g"), models=TOTALS))
    daemon.stop()
    publish(broker, 2000, qos)
    relay.budgets = random.Random(qos).sample(range(500, 8000), 3)
    daemon.start()
    wait_for(lambda: relay.connections == 5, daemon.log)
    assert count(daemon, broker) == 2000


@pytest.mark.parametrize("ending", ["cut", "stop", "kill"])
@pytest.mark.parametrize("qos", [0, 1, 2])
def test_acknowledgements_that_are_lost(broker, relay, fleet, qos, ending):
    daemon = connected(fleet.start(inputs=relay.inputs(qos=qos, client_id="g"), models=TOTALS))
    relay.losing = True
    publish(broker, 10, qos)
    daemon.wait_observations(10)
    if ending == "kill":
        daemon.request("save")
        daemon.kill()
    relay.cut()
    if ending != "cut":
        daemon.restart()
    wait_for(lambda: relay.connections > 1, daemon.log)
    connected(daemon)
    publish(broker, 10, qos)
    daemon.wait_observations(20)
    assert count(daemon, broker) == 20


def test_a_kill_before_a_save_leaves_the_unacknowledged_to_come_again(broker, relay, fleet):
    daemon = connected(fleet.start(inputs=relay.inputs(), models=TOTALS))
    relay.losing = True
    publish(broker, 10, 1)
    daemon.wait_observations(10)
    daemon.kill()
    assert count(daemon.start(), broker) == 10


def test_what_the_broker_had_kept_is_saved_once_it_is_read(broker, fleet):
    daemon = connected(fleet.start(inputs=broker.start().inputs(), models=TOTALS))
    daemon.stop()
    publish(broker, 200, 1)
    daemon.start().wait_observations(200)
    wait_for(lambda: not daemon.status()["state"]["unsaved"])
    daemon.kill()
    assert count(daemon.start(), broker) == 200


def test_qos_0_leaves_nothing_with_the_broker(broker, fleet):
    daemon = fleet.start(inputs=broker.start(general=["queue_qos0_messages true"]).inputs(qos=0),
                         models=TOTALS)
    connected(daemon).stop()
    publish(broker, 10, 1)
    assert count(daemon.start(), broker) == 0


def test_namesakes_and_two_inputs_have_sessions_of_their_own(broker, fleet):
    inputs = broker.start().inputs() + broker.inputs(topics=["t"])
    daemons = [fleet.start(name, node="pi", inputs=inputs, models=TOTALS) for name in "ab"]
    for daemon in daemons:
        wait_for(lambda: daemon.log().count(": connected") >= 2, daemon.log)
        daemon.stop()
    publish(broker, 3, 1)
    publish(broker, 4, 1, "t")
    for daemon in daemons:
        daemon.start().wait_observations(7)


def matches(topic_filter, topic):
    for wanted, level in itertools.zip_longest(topic_filter.split("/"), topic.split("/")):
        if wanted == "#":
            return True
        if level is None or wanted not in ("+", level):
            return False
    return True


def test_filters_that_overlap_or_were_dropped_add_nothing(broker, fleet):
    broker.start(general=COPIES)
    generator = random.Random(1)
    topics = ["/".join(t) for depth in (1, 2, 3) for t in itertools.product("ab", repeat=depth)]
    daemon = fleet.start(models=TOTALS)
    expected = 0
    for turn in range(8):
        filters = {"/".join([*generator.choices("ab+", k=generator.randrange(1, 3)),
                             generator.choice("ab+#")]) for _ in range(4)}
        daemon.configure(inputs=broker.inputs(topics=[*sorted(filters), "end"], client_id="g"))
        if turn % 2:
            daemon.restart()
        else:
            assert daemon.request("reload") == {"reloaded": True}
        connected(daemon)
        for topic in topics:
            broker.publish(topic, '{"x": 1}', "--repeat", "2")
            expected += 2 * any(matches(one, topic) for one in filters)
        assert count(daemon, broker, "end") == expected, filters


def test_a_shared_subscription_is_read(broker, fleet):
    daemon = fleet.start(inputs=broker.start().inputs(topics=["$share/all/s/+"]), models=TOTALS)
    connected(daemon)
    publish(broker, 2, 1)
    assert count(daemon, broker) == 2


@pytest.mark.parametrize("qos", [1, 2])
def test_a_session_of_the_release_carries_on(broker, fleet, released, qos):
    inputs = broker.start(general=COPIES).inputs(client_id="g", qos=qos, topics=["s/+", "+/b"])
    daemon = fleet.add(inputs=inputs, models=TOTALS)
    present, daemon.command = daemon.command, released
    connected(daemon.start()).stop()
    publish(broker, 50, qos)
    daemon.command = present
    connected(daemon.start()).wait_observations(50)
    publish(broker, 5, qos, "s/b")
    assert count(daemon, broker) == 55
