"""What diffestd is compared with. A peer that is not installed has no figure."""

import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import rig
import workload

HELPERS = harness.BUILD / "tests" / "bench"


@dataclass
class Peer:
    name: str
    seconds: float | None = None  # of CPU, per point or line
    memory: rig.Memory | None = None


def library(name: str, points: Any, components: int = 0) -> Peer:
    python = (name == "river" and os.environ.get("RIVER_PYTHON")) or sys.executable
    script = Path(__file__).with_name("libraries.py")
    output = subprocess.check_output([python, script, name, str(points.shape[1]), str(components)],
                                     input=points.tobytes()).decode()
    if not output:
        return Peer(name)
    version, seconds, status = output.split(maxsplit=2)
    return Peer(f"{name} {version}", float(seconds), rig.memory(status))


def prototype(table: Any) -> Peer:
    """A NumPy `signal` with the functions watch() and fill(), if SIGNAL_PROTOTYPE names one."""
    script = ("import runpy, sys, time, numpy; module = runpy.run_path(sys.argv[1]);"
              "table = numpy.frombuffer(sys.stdin.buffer.read()).reshape(-1, int(sys.argv[2]));"
              "start = time.process_time(); module['watch'](table); module['fill'](table);"
              "print(time.process_time() - start)")
    if not (path := os.environ.get("SIGNAL_PROTOTYPE")):
        return Peer("prototype")
    return Peer("prototype", float(subprocess.check_output(
        [sys.executable, "-B", "-c", script, path, str(table.shape[1])], input=table.tobytes(),
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})))


@contextmanager
def bare_reader(folder: Path) -> Iterator[tuple[int, Path]]:
    path = folder / "bare.sock"
    with rig.server(HELPERS / "reader", path, listens=path) as pid:
        yield pid, path


def put_values(path: Path, first: int, count: int) -> None:
    """collectd answers every value, and refuses one that is not newer than the last."""
    values = workload.points(count, 1)[:, 0]
    data = "".join(f"PUTVAL h/p/gauge {first + i}:{x:.3f}\n" for i, x in enumerate(values)).encode()
    with harness.connect(path) as client, client.makefile("rb") as replies:
        def write() -> None:
            for part in rig.in_writes(data):
                client.sendall(part)
            client.shutdown(socket.SHUT_WR)

        writer = threading.Thread(target=write)
        writer.start()
        assert replies.read().count(b"Success") == count
        writer.join()


@functools.cache
def collectd() -> Peer:
    """Its unixsock plugin feeding its cache of values, with nothing written out."""
    program = shutil.which("collectd", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        return Peer("collectd")
    count = 100_000
    with tempfile.TemporaryDirectory() as name:
        path, config = Path(name, "socket"), Path(name, "collectd.conf")
        config.write_text(f'Hostname "h"\nFQDNLookup false\nBaseDir "{name}"\nLoadPlugin unixsock\n'
                          f'<Plugin unixsock>\nSocketFile "{path}"\n</Plugin>\n')
        with rig.server(program, "-f", "-C", config, listens=path) as pid:
            now = int(time.time())
            put_values(path, now, 10)
            memory = rig.memory(rig.status_of(pid))
            starts = iter(range(now + count, now + 9 * count, count))
            seconds = rig.cost(pid, lambda: put_values(path, next(starts), count), 3)
    return Peer("collectd", seconds / count, memory)
