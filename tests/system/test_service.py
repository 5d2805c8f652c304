"""The protocols of systemd, with the test in its place."""

import os
import signal
import socket

import pytest
from harness import PATIENCE, built_with, connect, read_reply, wait_for

needs_systemd = pytest.mark.skipif(not built_with("SYSTEMD"), reason="built without libsystemd")

POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@needs_systemd
def test_readiness_watchdog_reload_and_stop_are_told(fleet):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(fleet.folder / "notify"))
        manager.settimeout(PATIENCE)

        def expect(word):
            while (message := manager.recv(4096).decode()) == "WATCHDOG=1" != word:
                continue
            assert message.startswith(word)

        settings = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}
        daemon = fleet.add().launch(env={**os.environ, **settings})
        expect("READY=1")
        assert daemon.send([{"x": 1}])["accepted"] == 1
        expect("WATCHDOG=1")
        expect("WATCHDOG=1")
        daemon.process.send_signal(signal.SIGHUP)
        expect("RELOADING=1\nMONOTONIC_USEC=")
        expect("READY=1")
        daemon.process.terminate()
        expect("STOPPING=1")
        assert daemon.wait() == 0


@needs_systemd
def test_passed_sockets_outlast_the_daemon_and_keep_its_clients(fleet):
    daemon = fleet.add()
    with socket.socket(socket.AF_UNIX) as control, socket.socket(socket.AF_UNIX) as ingest:
        for passed, path in ((control, daemon.control), (ingest, daemon.ingest)):
            passed.bind(str(path))
            passed.listen()
        daemon.ingest.chmod(0o622)
        numbers = [control.fileno(), ingest.fileno()]
        script = 'exec 200<&{} 201<&{} 3<&200 4<&201; LISTEN_FDS=2 LISTEN_PID=$$ exec "$@"'
        for total in (1, 2):
            with connect(daemon.ingest) as early:
                early.sendall(b'{"x": 1}\n')
                early.shutdown(socket.SHUT_WR)
                daemon.start(["bash", "-c", script.format(*numbers), "bash"], pass_fds=numbers)
                assert read_reply(early)["accepted"] == 1
            assert daemon.request("reload") == {"reloaded": True}
            assert daemon.model()["observations"] == total
            daemon.stop()
        assert daemon.ingest.stat().st_mode & 0o777 == 0o622


def test_a_key_that_the_daemon_may_not_read_comes_as_a_credential(fleet):
    first, second = fleet.network(["a", "b"], [("a", "b")])
    (first.folder / "network.key").touch(0)
    os.utime(fleet.key_file())
    first.configure(gossip={**first.config["gossip"], "key_file": "network.key"})
    second.start()
    first.start(POWERLESS, env={**os.environ, "CREDENTIALS_DIRECTORY": str(fleet.folder)})
    wait_for(lambda: first.status()["gossip"]["peers"] == 1)


@pytest.mark.parametrize("key_file, source",
                         [("other/network.key", None), ("network.key", "other")])
def test_a_credential_stands_for_no_other_file_of_its_name(fleet, key_file, source):
    daemon = fleet.add(gossip={"listen": "ipc://bus", "key_file": key_file})
    (daemon.folder / "other").mkdir()
    (daemon.folder / key_file).touch(0)
    environment = {**os.environ, "CREDENTIALS_DIRECTORY": str(fleet.key_file().parent)}
    if source:
        environment["DIFFESTD_CREDENTIALS_FROM"] = str(daemon.folder / source)
    daemon.command.append("--check")
    assert daemon.launch(POWERLESS, env=environment).wait() == 2
    assert f"{key_file}: Permission denied" in daemon.log()


def test_the_journal_gets_priorities(fleet):
    daemon = fleet.add()
    daemon.log_file.touch()
    stream = daemon.log_file.stat()
    daemon.start(env={**os.environ, "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"})
    daemon.send(["x", "oops"])
    daemon.configure(unknown=1)
    daemon.request("reload")
    assert [line[:3] for line in daemon.log().splitlines()] == ["<6>", "<4>", "<3>"]
