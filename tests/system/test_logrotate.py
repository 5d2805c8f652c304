"""Followed files under the real logrotate."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from dates import preloadable
from harness import append, as_bytes, wait_for
from logger import TimedLogger, up_or_down

LOGROTATE = [
    "create", "nocreate", "copy", "copytruncate", "renamecopy",
    "addextension .log", "addextension .old", "addextension .old; copytruncate",
    "extension .log; copytruncate",
    "dateext", "dateext; dateformat -%Y%m; copytruncate", "dateext; dateformat %Y%m%d; renamecopy",
    "dateext; dateformat .%Y-%m-%d-%s; extension .log",
    "olddir old", "olddir old; copytruncate", "olddir old; renamecopy; dateext",
    "compress; delaycompress", "compress; delaycompress; copytruncate",
]


class Rotator:
    def __init__(self, log, options):
        self.folder = log.folder.parent
        self.month = 0
        (log.folder / "old").mkdir()
        lines = [f"{log.path} {{", "rotate 9", *options.split("; "), "}"]
        (self.folder / "rotate.conf").write_bytes(as_bytes(lines))
        (self.folder / "rotate.conf").chmod(0o644)
        log.folder.chmod(0o755)

    def rotate(self):
        """In a new month each time, so that every date format gives a new name."""
        self.month += 1
        library = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))
        clock = {"LD_PRELOAD": str(library), "FAKETIME": f"@2024-{self.month:02}-15 12:00:00",
                 "NO_FAKE_STAT": "1", "PATH": os.environ["PATH"] + ":/usr/sbin"}
        subprocess.run(["logrotate", "--force", "--state", "rotate.state", "rotate.conf"],
                       cwd=self.folder, env=clock, check=True)


@up_or_down
@pytest.mark.parametrize(
    "pattern", ["data.log", "data.log*", pytest.param("*data*", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("options", LOGROTATE)
def test_logrotate(fleet, condition, pattern, options):
    log = TimedLogger(fleet, pattern).begin(100)
    rotator = Rotator(log, options)
    for rotations in 1, 1 if "compress" in options else 2:
        with log.during(condition):
            for _ in range(rotations):
                log.write(100, header=[])
                rotator.rotate()
            log.write(100, header=[])
        log.check()


@pytest.fixture(scope="session")
def pause_library(tmp_path_factory):
    return preloadable("pause", tmp_path_factory.mktemp("pause"))


@pytest.fixture
def emptied(fleet, pause_library):
    """Makes a log that has just been copied and truncated, and whose daemon can be paused."""
    def make(copy, pattern="data.log"):
        log = TimedLogger(fleet, pattern)
        (log.folder / "old").mkdir()
        log.write(100)
        log.daemon.start(env={**os.environ, "LD_PRELOAD": pause_library,
                              "READS": str(log.daemon.folder / "reads")})
        log.check()
        log.copy_and_truncate(copy)
        log.daemon.request("reload")  # which looks at the folder
        log.check()
        return log

    return make


@contextmanager
def until_read(log, turn):
    """The daemon sees what happens within this, and is then stopped after so many reads.
    To open a file counts as one."""
    with log.during("frozen"):
        os.waitpid(log.daemon.process.pid, os.WUNTRACED)
        (log.daemon.folder / "reads").write_bytes(bytes(turn))
        yield
    wait_for(lambda: os.waitpid(log.daemon.process.pid, os.WUNTRACED | os.WNOHANG)[0])


@pytest.mark.parametrize("olddir, turn", [("old/", 0), *(("", turn) for turn in range(6))])
def test_copied_and_truncated_before_each_read_of_its_first_rows(emptied, olddir, turn):
    log = emptied(f"{olddir}data.log.1")
    with until_read(log, turn):
        log.write(100, header=[])
    with log.during("frozen"):
        log.rename(f"{olddir}data.log.1", f"{olddir}data.log.2")
        log.copy_and_truncate(f"{olddir}data.log.1")
        log.write(100, header=[])
    log.check()


@pytest.mark.parametrize("turn", range(12))
def test_truncated_before_each_read_of_its_first_rows_and_their_copy(emptied, turn):
    log = emptied("data.log.1")
    with until_read(log, turn):
        log.write(100, header=[])
        log.rename("data.log.1", "data.log.2")
        shutil.copy(log.path, log.folder / "data.log.1")
    with log.during("frozen"):
        os.truncate(log.path, 0)
    log.check()


def test_copied_and_deleted_just_before_it_is_opened(emptied):
    log = emptied("data.log.2")
    with until_read(log, 0):
        log.path.unlink()
        log.write(100)
    with log.during("frozen"):
        shutil.copy(log.path, log.folder / "data.log.1")
        log.path.unlink()
        log.write(5)
    log.check()


def test_truncated_just_before_a_copy_under_the_pattern_is_compared(emptied):
    log = emptied("data.2.log", "*.log")
    log.write(100)
    log.check()
    with until_read(log, 0):
        shutil.copy(log.path, log.folder / "data.1.log")
    with log.during("frozen"):
        os.truncate(log.path, 0)
        log.write(5)
    log.check()


@pytest.mark.parametrize("options", ["compress", "compress; copytruncate"])
def test_logrotate_compressing_at_once_leaves_a_gap_only_while_down(fleet, options):
    log = TimedLogger(fleet, "data.log*").begin(100)
    rotator = Rotator(log, options)
    rotator.rotate()
    log.write(100, header=[])
    log.check()
    with log.during("stopped"):
        append(log.path, ["2020-01-01T00:00:00,7"])
        rotator.rotate()
        log.write(100, header=[])
    log.check(gaps=1)
