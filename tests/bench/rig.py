"""Ways to load a process and to measure it. The daemons are those of the system tests."""

import ctypes
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import harness

WRITE = 65536
MEGABYTE = 1e6


def cpu(pid: int) -> float:
    """Seconds of CPU that a process has used, in all its threads and in the kernel."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value)


def cost(pid: int, work: Callable[[], object], rounds: int = 1) -> float:
    """The least CPU seconds that a process spends during `work`."""
    spent = []
    for _ in range(rounds):
        before = cpu(pid)
        work()
        time.sleep(0.001)  # the clock of a process lags until it sleeps
        spent.append(cpu(pid) - before)
    return min(spent)


def status_number(status: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", status, re.M)[0])


class Memory(NamedTuple):
    """In megabytes."""

    own: float  # anonymous pages: the heap, stacks and data, which no other process can share
    peak: float  # the most that was ever resident, with the code of shared libraries


def memory(status: str) -> Memory:
    """From the text of /proc/PID/status."""
    return Memory(*(status_number(status, name) * 1024 / MEGABYTE for name in ("RssAnon", "VmHWM")))


def status_of(pid: int) -> str:
    return Path(f"/proc/{pid}/status").read_text()


def wake_ups(pid: int) -> int:
    return sum(status_number(path.read_text(), "voluntary_ctxt_switches")
               for path in Path(f"/proc/{pid}/task").glob("*/status"))


def run_to_end(*command: object) -> tuple[bytes, float, float]:
    """A command's output, CPU seconds and peak megabytes. A child's peak starts at the size of its
    parent, so a small interpreter stands in between."""
    timer = ("import os, resource, sys; assert not os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]);"
             "print('\\n', *resource.getrusage(resource.RUSAGE_CHILDREN)[:3], end='')")
    output = subprocess.check_output([sys.executable, "-S", "-c", timer, *map(str, command)])
    output, _, usage = output.rpartition(b"\n")
    user, system, kilobytes = map(float, usage.split())
    return output, user + system, kilobytes * 1024 / MEGABYTE


def in_writes(data: bytes) -> Iterator[bytes]:
    return (data[at:at + WRITE] for at in range(0, len(data), WRITE))


def pour(path: Path, writes: Iterable[bytes], rows: int | None = None,
         after_write: Callable[[socket.socket], None] | None = None) -> None:
    """Feeds an ingest socket, and returns when all is read. No row may be lost."""
    with harness.connect(path) as client:
        client.settimeout(None)
        for data in writes:
            client.sendall(data)
            if after_write:
                after_write(client)
        client.shutdown(socket.SHUT_WR)
        reply = harness.read_reply(client)
    assert not reply["rejected"] and rows in (None, reply["accepted"]), reply


@contextmanager
def daemons() -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="diffestd-") as name:
        fleet = harness.Fleet(Path(name))
        try:
            yield fleet
        finally:
            fleet.close()


@contextmanager
def server(*command: object, listens: Path) -> Iterator[int]:
    """Runs a program that makes a socket, and gives its process id."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            harness.wait_for(listens.exists)
            yield process.pid
        finally:
            process.kill()


@contextmanager
def repeating(work: Callable[[], object], pause: float = 0) -> Iterator[None]:
    """Does `work` again and again in the background."""
    sys.setswitchinterval(1e-4)  # or this thread could hold up a timed request for 5 ms
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(pause):
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
        assert thread.is_alive(), "the background load failed"
    finally:
        done.set()
        thread.join()


@contextmanager
def asking(daemon: Any) -> Iterator[Callable[..., bytes]]:
    """Gives a function that makes a request on one open connection, and leaves the reply raw."""
    with harness.connect(daemon.control) as client, client.makefile("rb") as replies:
        def ask(command: str, **keys: Any) -> bytes:
            client.sendall(harness.as_bytes([{"command": command, **keys}]))
            reply: bytes = replies.readline()
            assert reply.endswith(b"\n") and not reply.startswith(b'{"error"'), reply[:200]
            return reply

        yield ask


def web_address() -> str | None:
    """A value for `http`, if the build has it."""
    return f"127.0.0.1:{harness.free_ports(1)[0]}" if harness.built_with("MICROHTTPD") else None


def fetch(daemon: Any, path: str) -> bytes:
    with closing(HTTPConnection(daemon.config["http"])) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200, path
        return response.read()


def scrape(daemon: Any) -> None:
    assert b"diffestd_estimate" in fetch(daemon, "/metrics")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("us", 1e-6):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e9)} ns"
