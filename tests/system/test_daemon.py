"""The daemon as a program: options, sockets, users, reloads and the log."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
from dates import set_date, start_dated
from harness import (
    NORMAL,
    as_bytes,
    connect,
    free_ports,
    program,
    read_reply,
    run,
    wait_for,
)

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")


def test_options():
    assert run("diffestd", "--version").stdout.startswith("diffestd ")
    assert "--check" in run("diffestd", "--help").stdout
    for wrong in (["--nonsense"], ["stray"], ["--config", "/nowhere.yaml"]):
        result = run("diffestd", *wrong)
        assert (result.returncode, result.stdout) == (2, "")
        assert wrong[-1] in result.stderr


def test_settings_for_a_misspelt_field_are_pointed_out(fleet):
    daemon = fleet.add(fields={"X": {"missing": [85]}, "x": {"missing": [-127]}})
    result = run("diffestd", "--check", "--config", daemon.config_file)
    assert result.returncode == 0
    assert result.stderr.count("applies to no model") == 1
    assert 'unknown field "X"; did you mean "x"?' in result.stderr


@pytest.mark.parametrize("by", [{}, {"by": "room"}, {"where": {"room": "hall"}}])
@pytest.mark.parametrize("time_key", [{}, {"time": "t"}])
def test_check_points_out_a_forgotten_by_or_time(fleet, by, time_key):
    models = {"m": {"type": "signal", "fields": ["x"], **by}}
    daemon = fleet.add(inputs=[{"file": "{room}.csv", **time_key}], models=models)
    log = daemon.folder / "hall.csv"
    log.write_text("t,x\n2020-01-01 00:00,1\n2020-01-01 01:00,2\n")
    result = run("diffestd", "--config", daemon.config_file, "--check", log)
    assert result.returncode == 0
    assert ("give it `by: room`" in result.stderr) == (not by)
    assert ("names no `time`" in result.stdout) == (not time_key)


def test_check_touches_nothing(fleet):
    daemon = fleet.add()
    assert run("diffestd", "--check", "--config", daemon.config_file).returncode == 0
    assert os.listdir(daemon.folder) == ["diffestd.yaml"]


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"intervall": "1s"}, "diffestd.yaml:"),
        ({"control": "/tmp/" + "x" * 120}, "107 bytes"),
        ({"inputs": [{"socket": "in.sock", "group": "no-such-group"}]}, "no group named"),
        ({"inputs": [{"socket": "control.sock"}]}, "control"),
        ({"gossip": {"peers": ["ipc://peer.sock"], "key_file": "absent"}}, "keygen"),
    ],
)
@pytest.mark.parametrize("check", [[], ["--check"]])
def test_a_bad_configuration_exits_2(fleet, settings, cause, check):
    result = run("diffestd", "--config", fleet.add(**settings).config_file, *check)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    "mode, text, cause",
    [(0o644, None, "chmod"), (0o640, None, "chmod"), (0o600, "", "key"), (0o600, "hush", "key")],
)
def test_an_unsafe_key_file_is_an_error(fleet, mode, text, cause):
    key = fleet.key_file()
    if text is not None:
        key.write_text(text)
    key.chmod(mode)
    (daemon,) = fleet.network(["a"], [])
    assert daemon.launch().wait() == 2
    assert cause in daemon.log() and str(key) in daemon.log()
    assert "hush" not in daemon.log()


def test_a_file_in_the_place_of_a_socket_is_left_alone(fleet):
    daemon = fleet.add()
    daemon.ingest.write_text("precious")
    assert daemon.launch().wait() == 1
    assert daemon.ingest.read_text() == "precious"
    assert not daemon.control.exists()


def test_clients_are_read_side_by_side_and_answered_at_half_close(fleet):
    daemon = fleet.start()
    clients = [connect(daemon.ingest) for _ in range(50)]
    for piece in (b"x\n1", b".5\noops\n2", b".5"):
        for client in clients:
            client.sendall(piece)
    for client in clients:
        with client:
            client.shutdown(socket.SHUT_WR)
            assert read_reply(client) == {"accepted": 2, "rejected": 1}
    assert daemon.parameter("mean")["estimate"] == pytest.approx([2])
    assert daemon.status()["inputs"][0]["accepted"] == 100


def test_stopping_loses_no_line_that_was_written(fleet):
    daemon = fleet.start()
    daemon.process.send_signal(signal.SIGSTOP)
    with connect(daemon.ingest) as client:
        client.sendall(b"x\n" + b"1\n2\n" * 10000 + b"12")
        daemon.process.terminate()
        daemon.stop()
    assert not daemon.ingest.exists() and not daemon.control.exists()
    assert daemon.start().model()["observations"] == 20000


def test_requests_are_answered_in_order_and_errors_keep_the_connection(fleet):
    daemon = fleet.start()
    requests = [{"command": "save"}, "nonsense", "", "x" * 200_000, {"command": "get"}]
    with connect(daemon.control) as client:
        client.sendall(as_bytes(requests)[:-1])
        client.shutdown(socket.SHUT_WR)
        replies = [json.loads(line) for line in client.makefile("rb")]
    assert [next(iter(reply)) for reply in replies] == ["saved", "error", "error", "node"]
    assert "65536" in replies[2]["error"]


def test_a_watcher_may_half_close_and_is_let_go_when_it_leaves(fleet):
    daemon = fleet.start()
    descriptors = f"/proc/{daemon.process.pid}/fd"
    with connect(daemon.control) as client, client.makefile("rb") as lines:
        client.sendall(as_bytes([{"command": "watch"}]))
        client.shutdown(socket.SHUT_WR)
        assert json.loads(lines.readline()) == {"watching": True}
        watching = len(os.listdir(descriptors))
        daemon.request("reset", model="m")
        assert json.loads(lines.readline())["event"] == "reset"
    wait_for(lambda: len(os.listdir(descriptors)) < watching)


def as_nobody(path, lines):
    """What a socket answers to another user, or None if it does not let that user in."""
    script = (
        "import os, socket, sys; os.setgroups([]); os.setgid(65534); os.setuid(65534)\n"
        "s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1])\n"
        "s.sendall(sys.stdin.buffer.read()); s.shutdown(1); print(s.recv(65536).decode())"
    )
    command = [sys.executable, "-c", script, path]
    result = subprocess.run(command, input=as_bytes(lines), capture_output=True)
    return None if b"PermissionError" in result.stderr else json.loads(result.stdout)


@as_root
def test_the_right_to_feed_is_not_the_right_to_reset(fleet):
    fleet.folder.chmod(0o755)
    daemon = fleet.start()
    assert as_nobody(daemon.ingest, [{"x": 1}]) is None
    daemon.configure(inputs=[{"socket": daemon.ingest, "group": str(NOBODY), "mode": "0660"}])
    assert daemon.request("reload") == {"reloaded": True}
    assert as_nobody(daemon.ingest, [{"x": 1}]) == {"accepted": 1, "rejected": 0}
    for request in ({"command": "reset", "model": "m"}, {"command": "save"}, {"command": "reload"}):
        assert "root" in as_nobody(daemon.control, [request])["error"]
    assert as_nobody(daemon.control, [{"command": "get"}])["models"]["m"]["observations"] == 1


@as_root
def test_an_ordinary_user_is_told_what_to_set_and_that_is_enough(fleet):
    fleet.folder.chmod(0o755)
    daemon = fleet.add(node=None, control=None, state=None, inputs=None)
    os.chown(daemon.folder, NOBODY, NOBODY)
    copy = shutil.copy(program("diffestd"), fleet.folder)
    options = {"executable": copy, "user": NOBODY, "group": NOBODY, "extra_groups": []}
    assert daemon.launch(**options).wait() == 2
    advice = daemon.log().split("`")[1::2]
    assert len(advice) == 3
    with open(daemon.config_file, "a") as file:
        print(*advice, sep="\n", file=file)
    daemon.start(**options)
    assert daemon.status()["node"] == socket.gethostname()
    assert daemon.ctl("send", input="x\n1\n").returncode == 0
    assert daemon.model()["observations"] == 1


def test_sighup_reloads_and_keeps_evidence_and_clients(fleet):
    daemon = fleet.start()
    other = daemon.folder / "other.sock"
    with connect(daemon.ingest) as client:
        client.sendall(b"x,y\n1,2\n")
        daemon.wait_observations(1)
        daemon.configure(
            models={**NORMAL, "new": {"type": "normal", "fields": ["y"]}},
            inputs=[{"socket": daemon.ingest}, {"socket": other}],
        )
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "new" in daemon.request("get")["models"])
        client.sendall(b"3,4\n")
        daemon.wait_observations(2)
    assert daemon.send([{"y": 1}], to=other)["accepted"] == 1
    assert daemon.model("new")["observations"] == 2

    daemon.configure(inputs=[{"socket": other}])
    assert daemon.request("reload") == {"reloaded": True}
    assert not daemon.ingest.exists()


def test_a_bad_file_at_reload_leaves_the_old_configuration(fleet):
    daemon = fleet.start()
    lines = len(daemon.config_file.read_text().splitlines())
    with open(daemon.config_file, "a") as file:
        print("save_interval: soon", file=file)
    assert f"diffestd.yaml:{lines + 1}:" in daemon.request("reload")["error"]
    assert "diffestd.yaml" in daemon.status()["reload_error"]
    daemon.configure(node="another")
    assert "restart" in daemon.request("reload")["error"]
    assert daemon.send([{"x": 1}])["accepted"] == 1


def test_a_reload_that_fails_halfway_is_undone(fleet):
    daemon = fleet.start()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        daemon.configure(
            inputs=[{"socket": daemon.ingest, "mode": "0666"}, {"socket": "other.sock"}],
            gossip={"listen": listen, "key_file": fleet.key_file()},
        )
        assert "error" in daemon.request("reload")
    assert not (daemon.folder / "other.sock").exists()
    assert daemon.ingest.stat().st_mode & 0o777 == 0o660
    assert daemon.send([{"x": 1}])["accepted"] == 1


def test_a_reload_turns_gossip_on_and_off(fleet):
    first, second = fleet.start("a"), fleet.start("b")
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    first.configure(gossip={"listen": address, "key_file": fleet.key_file()})
    second.configure(gossip={"peers": [address], "key_file": fleet.key_file()})
    for daemon in (first, second):
        assert daemon.request("reload") == {"reloaded": True}
    wait_for(lambda: first.status()["gossip"]["peers"] == 1)
    second.configure(gossip=None)
    assert second.request("reload") == {"reloaded": True}
    wait_for(lambda: first.status()["gossip"]["peers"] == 0)
    assert second.request("peers")["links"] == []


def test_a_million_bad_lines_make_a_few_plain_log_lines(fleet):
    daemon = fleet.start()
    counts = daemon.send(b"x\n" + b"\x1b[2Joops\n1,2,3\n{\n\xff\xfe\n" * 250_000)
    assert counts == {"accepted": 0, "rejected": 1_000_000}
    for _ in range(200):
        daemon.send(["x", "oops"])
    lines = daemon.log().splitlines()
    assert any("rejected" in line for line in lines)
    assert len(lines) < 20
    assert all(line.isprintable() for line in lines)


def test_a_message_that_keeps_coming_is_held_back(fleet):
    daemon = fleet.start()
    daemon.configure(unknown=1)
    for _ in range(100):
        daemon.request("reload")
    assert daemon.log().count("kept the old configuration") == 20


def test_setting_the_date_changes_nothing(fleet):
    daemon = fleet.add(models={"m": {**NORMAL["m"], "half_life": "3d"}})
    start_dated(daemon, 86400 - time.time()).send([{"x": 0}, {"x": 2}] * 50)
    set_date(daemon, 0)
    daemon.send([{"x": 1}, {"x": 3}] * 50)
    assert daemon.parameter("mean")["estimate"] == pytest.approx([1.5], abs=0.01)
    assert daemon.status()["uptime"] < 3600
