"""Saved state, on good disks and bad."""

import hashlib
import os
import resource
import shutil
import signal
import socket
import subprocess

import pytest
from harness import NORMAL, append, as_bytes, connect, read_reply, run, wait_for

TEN = ["x", *map(str, range(10))]


def snapshots(daemon):
    return {path.name: path.read_bytes() for path in daemon.state.iterdir()}


@pytest.fixture
def saved(fleet):
    """A stopped daemon with 20 observations in its snapshot and 10 in the one before."""
    daemon = fleet.start()
    daemon.send(TEN)
    assert daemon.request("save") == {"saved": True}
    daemon.send(TEN)
    daemon.stop()
    return daemon


def test_a_restart_changes_no_estimate(fleet):
    daemon = fleet.start()
    daemon.send(TEN)
    before = daemon.model()
    assert daemon.restart().model() == before
    assert daemon.state.stat().st_mode & 0o077 == 0


def test_nothing_written_before_save_is_lost(fleet):
    daemon = fleet.start()
    with connect(daemon.ingest) as producer:
        producer.sendall(as_bytes(["x"] + TEN[1:] * 5000))
        assert daemon.request("save") == {"saved": True}
        daemon.kill()
    assert daemon.start().model()["observations"] == 50000


def test_a_backlog_is_on_disk_before_it_is_answered(fleet):
    daemon = fleet.start()
    assert daemon.send(["x"] + TEN[1:] * 10)["accepted"] == 100
    daemon.kill()
    assert daemon.start().model()["observations"] == 100


@pytest.mark.parametrize("stopping", [False, True])
def test_a_backlog_that_could_not_be_saved_is_told_so(fleet, stopping):
    daemon = fleet.start()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (64, 64))
    daemon.process.send_signal(signal.SIGSTOP)
    with connect(daemon.ingest) as producer:
        producer.sendall(as_bytes(["x"] + TEN[1:] * 10))
        producer.shutdown(socket.SHUT_WR)
        if stopping:
            daemon.process.terminate()
        daemon.process.send_signal(signal.SIGCONT)
        reply = read_reply(producer)
    assert reply["accepted"] == 100 and "cannot save" in reply["unsaved"]
    if not stopping:
        sent = daemon.ctl("send", input="x\n" + "1\n" * 100)
        assert (sent.returncode, sent.stdout) == (1, "100 accepted, 0 rejected\n")
        assert "cannot save" in sent.stderr
    daemon.kill()


@pytest.mark.parametrize("lines, saved_sends", [(99, 0), (100, 8)])
def test_clients_that_come_often_do_not_wear_out_the_card(fleet, lines, saved_sends):
    daemon = fleet.start()
    for _ in range(12):
        daemon.send([{"x": 1}] * lines)
    daemon.kill()
    assert daemon.start().model()["observations"] == lines * saved_sends


def test_saves_come_by_themselves(fleet):
    daemon = fleet.start(save_interval="20ms")
    daemon.send(TEN)
    wait_for(lambda: not daemon.status()["state"]["unsaved"])
    daemon.kill()
    assert daemon.start().model()["observations"] == 10


def test_reset_outlasts_a_crash(saved):
    assert saved.start().request("reset", model="m") == {"reset": "m"}
    saved.kill()
    assert saved.start().model()["observations"] == 0


DAMAGE = {
    "empty": lambda good: b"",
    "cut": lambda good: good[:-9],
    "zeroed": lambda good: bytes(len(good)),
    "flipped": lambda good: good[:99] + bytes([good[99] ^ 4]) + good[100:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_snapshot_gives_way_to_the_previous_one(saved, damage):
    bad = DAMAGE[damage]((saved.state / "state").read_bytes())
    (saved.state / "state").write_bytes(bad)
    assert saved.start().model()["observations"] == 10
    assert snapshots(saved)["state.damaged.1"] == bad
    assert "previous snapshot" in saved.status()["state"]["note"]
    assert "previous snapshot" in saved.log()
    assert saved.restart().model()["observations"] == 10


def test_two_damaged_snapshots_are_both_kept(saved):
    for name in ("state", "state.previous"):
        (saved.state / name).write_text(name)
    assert saved.start().model()["observations"] == 0
    assert {b"state", b"state.previous"} < set(snapshots(saved).values())
    assert "no evidence" in saved.log()


def test_a_crash_between_the_two_renames_loses_nothing_saved(saved):
    (saved.state / "state").rename(saved.state / "state.previous")
    (saved.state / "state.new").write_text("half")
    assert saved.start().model()["observations"] == 20


def test_state_from_a_newer_release_is_left_alone(saved):
    future = b"diffestd" + (99).to_bytes(8, "little") + b"anything"
    (saved.state / "state").write_bytes(future + hashlib.blake2b(future, digest_size=16).digest())
    before = snapshots(saved)
    assert saved.launch().wait() == 1
    assert "intact" in saved.log()
    assert snapshots(saved) == before


def test_a_changed_model_starts_afresh_and_the_others_go_on(fleet):
    daemon = fleet.start(models={**NORMAL, "other": NORMAL["m"]})
    daemon.send(TEN)
    daemon.stop()
    before = snapshots(daemon)["state"]
    daemon.configure(models={**NORMAL, "other": {"type": "normal", "fields": ["y"]}})
    daemon.start()
    assert (daemon.model()["observations"], daemon.model("other")["observations"]) == (10, 0)
    assert snapshots(daemon)["state.changed.1"] == before


def test_a_cloned_card_under_another_name_counts_nothing_twice(fleet):
    path = fleet.folder / "data.csv"
    append(path, TEN)
    original = fleet.start(inputs=[{"file": path}])
    original.wait_observations(10)
    original.stop()
    clone = fleet.add("clone", inputs=[{"file": path}])
    shutil.copytree(original.state, clone.state)
    clone.start()
    append(path, ["4"])
    clone.wait_observations(1)
    assert "state.foreign.1" in snapshots(clone)


def test_a_full_disk_stops_nothing_but_saving(saved):
    before = snapshots(saved)
    saved.start()
    limits = resource.prlimit(saved.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(saved.process.pid, resource.RLIMIT_FSIZE, (64, limits[1]))
    saved.send(TEN)
    assert "cannot save" in saved.request("save")["error"]
    assert saved.model()["observations"] == 30
    assert snapshots(saved) == before
    assert saved.ctl("status").returncode == 1

    resource.prlimit(saved.process.pid, resource.RLIMIT_FSIZE, limits)
    assert saved.request("save") == {"saved": True}
    assert saved.ctl("status").returncode == 0


def test_a_disk_that_stalls_holds_up_no_line_and_gets_one_moment(fleet):
    """A pipe with no reader stands in for the file. The snapshot is longer than the spool."""
    daemon = fleet.start(models={"m": {**NORMAL["m"], "by": "id", "combine": "none"}})
    os.mkfifo(daemon.state / "state.new")
    with connect(daemon.ingest) as producer:
        producer.sendall(as_bytes(["id,x"] + [f"{unit:0200},1" for unit in range(1500)]))
        producer.shutdown(socket.SHUT_WR)
        wait_for(lambda: daemon.status()["lines"]["accepted"] == 1500)
        with open(daemon.state / "state.new", "rb") as disk:
            taken = disk.read(16)
            assert daemon.send(["id,x", "late,1"])["accepted"] == 1
            assert daemon.status()["lines"]["accepted"] == 1501
            taken += disk.read()
    daemon.kill()
    assert len(taken) > 1 << 20
    (daemon.state / "state").write_bytes(taken)
    assert daemon.start().status()["lines"]["accepted"] == 1500


def test_a_read_only_disk_stops_nothing_but_saving(saved):
    mount = ["sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', str(saved.state)]
    prefix = ["unshare", "--map-root-user", "--mount", *mount]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    saved.start(prefix).send(TEN)
    assert saved.model()["observations"] == 30
    assert "Read-only" in saved.status()["problems"][0]
    saved.process.terminate()
    assert saved.wait() == 1
    assert saved.start().model()["observations"] == 20


@pytest.mark.parametrize("key", ["state", "control", "inputs"])
def test_a_second_daemon_is_refused_and_the_first_is_unharmed(fleet, key):
    first = fleet.start()
    second = fleet.add("b", **{key: first.config[key]})
    result = run("diffestd", "--config", second.config_file)
    assert result.returncode == 1
    assert "another diffestd" in result.stderr
    assert first.send(TEN) == {"accepted": 10, "rejected": 0}
    assert first.request("save") == {"saved": True}
