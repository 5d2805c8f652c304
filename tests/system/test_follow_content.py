"""Followed files: rows that were counted are known by their content, wherever they turn up."""

import itertools
import os
import random
import shutil
import subprocess

import pytest
from dates import start_sleepy, suspend
from harness import append, as_bytes, wait_for
from logger import Logger, TimedLogger, always, up_or_down

stamps = pytest.mark.parametrize("stamp", TimedLogger.STAMPS)


def edited(row):
    return row.split(",")[0] + ",99.25"


@stamps
@pytest.mark.parametrize("how", ["in place", "renamed", "deleted"])
@pytest.mark.parametrize("kept", [10, 1000, 20000])
def test_a_logger_that_rewrites_its_last_rows(fleet, kept, how, stamp):
    log = TimedLogger(fleet, stamp=stamp).begin(kept)
    for turn in range(10):
        if turn == 4:
            log.daemon.request("save")
        with log.during("killed" if turn == 5 else "running"):
            log.rewrite(log.written()[1:] + log.rows(1), how)
        log.check()


@pytest.mark.parametrize("kept, buffering", [(1000, 1), (1000, 4096), (5000, 4096),
                                             pytest.param(5000, 1, marks=pytest.mark.slow)])
def test_rewrites_that_do_not_wait_for_the_daemon(fleet, kept, buffering):
    log = TimedLogger(fleet).begin(kept)
    rows = log.written()
    for _ in range(100):
        rows = rows[3:] + log.rows(3)
        with open(log.path, "w", buffering) as file:
            for row in ["t,x", *rows]:
                file.write(row + "\n")
    log.check()


def test_a_draft_under_the_pattern_that_takes_the_files_place(fleet):
    log = TimedLogger(fleet, "*.log").begin(1000)
    rows = log.written()[1:] + log.rows(1)
    append(log.folder / "data-new.log", ["t,x", *rows])
    log.input()
    log.rename("data-new.log", "data.log")
    log.check()


CHANGES = {
    "first deleted": lambda rows: rows[1:],
    "old deleted": lambda rows: rows[:700] + rows[701:],
    "recent deleted": lambda rows: rows[:-5] + rows[-4:],
    "last deleted": lambda rows: rows[:-1],
    "many deleted": lambda rows: rows[:2000] + rows[-100:],
    "old edited": lambda rows: rows[:700] + [edited(rows[700])] + rows[701:],
    "recent edited": lambda rows: rows[:-5] + [edited(rows[-5])] + rows[-4:],
    "last edited": lambda rows: rows[:-1] + [edited(rows[-1])],
    "trimmed": lambda rows: rows[-50:],
    "line ends": lambda rows: [row + "\r" for row in rows],
}


@up_or_down
@pytest.mark.parametrize("change", CHANGES)
def test_rows_are_deleted_edited_or_trimmed(fleet, condition, change):
    log = TimedLogger(fleet).begin(3000)
    with log.during(condition):
        log.rewrite(CHANGES[change](log.written()))
        log.write(3, header=[])
    log.check()


def test_a_row_put_among_recent_ones_counts_and_among_old_ones_is_reported(fleet):
    log = TimedLogger(fleet).begin(3000)
    rows = log.written()
    log.rewrite(rows[:-20] + log.rows(1) + rows[-20:], "renamed")
    log.check()
    rows = log.written()
    log.rewrite(rows[:500] + ["2020-01-01T00:00:00,7"] + rows[500:] + log.rows(1), "renamed")
    log.check(gaps=1)
    assert "among old ones" in log.input()["last_gap"]


def test_a_log_with_its_newest_row_first(fleet):
    log = TimedLogger(fleet).begin(2000)
    log.rewrite(log.rows(2) + log.written(), "renamed")
    log.check()
    log.rewrite(log.rows(2) + log.written()[:-2], "renamed")
    log.check()


def test_a_table_of_each_sensors_latest_reading(fleet):
    log = TimedLogger(fleet).begin(3)
    for turn in range(6):
        rows = log.written()
        rows[turn % 3] = log.rows(1)[0]
        log.rewrite(rows, "renamed")
        log.check()


@pytest.mark.parametrize("kept", [slice(None), slice(30000, None)])
def test_a_rewrite_that_comes_late_and_in_pieces(fleet, kept):
    log = TimedLogger(fleet).begin(50000)
    text = as_bytes(["t,x", *log.written()[kept], *log.rows(5)])
    os.truncate(log.path, 0)
    log.daemon.restart()
    append(log.path, text[:4096])
    log.input()
    append(log.path, text[4096:])
    log.check()


def test_a_rewrite_may_take_in_rows_that_came_late_to_the_old_file(fleet):
    log = TimedLogger(fleet).begin(100)
    rows = log.written()[1:]
    with open(log.path, "ab", 0) as old:
        log.rewrite(rows[:50], "renamed")
        log.daemon.request("reload")  # which looks at the folder
        log.input()
        rows += log.rows(5)
        old.write(as_bytes(rows[-5:]))
    log.daemon.wait_observations(105)
    append(log.path, rows[50:] + log.rows(1))
    log.check()


def test_a_file_that_always_looks_half_written_is_read_in_the_end(fleet):
    log = TimedLogger(fleet)
    log.write(100)
    start_sleepy(log.daemon).wait_observations(100)
    old, new, seconds = log.written(), log.rows(1), itertools.count()

    def rewrite_and_look():
        with log.during("frozen"):
            second = next(seconds)
            log.rewrite(old[second % 50:][:10] + new)
            suspend(log.daemon, second)
        log.daemon.request("reload")
        return log.daemon.model()["observations"] == 101

    wait_for(rewrite_and_look)


def test_a_copy_keeps_the_rows_of_a_file_that_looked_half_written(fleet):
    log = TimedLogger(fleet)
    log.write(100)
    start_sleepy(log.daemon).wait_observations(100)
    with log.during("frozen"):
        log.rewrite(log.written()[1:10] + log.rows(1), "renamed")
        shutil.copy(log.path, log.folder / "data.log.1")
    log.daemon.request("reload")
    log.input()
    os.truncate(log.path, 0)
    for second in 0, 10, 20:
        suspend(log.daemon, second)
        log.daemon.request("reload")
    log.daemon.wait_observations(101)


@pytest.mark.parametrize("opening", ["", "t,x\n"])
def test_a_rewrite_long_after_the_truncation(fleet, opening):
    log = TimedLogger(fleet).begin(1000)
    text = log.path.read_text()
    log.path.write_text(opening)
    until = log.daemon.status()["uptime"] + 2.5
    wait_for(lambda: log.daemon.status()["uptime"] > until)
    append(log.path, text[len(opening):])
    log.write(5, header=[])
    log.check()


@always
@pytest.mark.parametrize("way", ["copy", "gzip"])
def test_a_file_that_goes_and_comes_back(fleet, condition, way):
    log = TimedLogger(fleet, "data.log*").begin(2000)
    log.daemon.request("save")
    with log.during(condition):
        if way == "gzip":
            subprocess.run(["gzip", log.path], check=True)
        else:
            shutil.copy(log.path, fleet.folder / "spare")
            log.path.unlink()
        if condition == "running":
            wait_for(lambda: log.input()["files"] == 0)
        if way == "gzip":
            subprocess.run(["gunzip", f"{log.path}.gz"], check=True)
        else:
            shutil.copy(fleet.folder / "spare", log.path)
        log.write(3, header=[])
    log.check()


def test_a_file_is_copied_and_truncated_before_it_has_been_read(fleet):
    log = TimedLogger(fleet, stamp="unix").begin(100)
    with log.during("frozen"):
        log.rewrite(log.written()[1:] + log.rows(200000), "renamed")
        shutil.copy(log.path, log.folder / "data.log.1")
    wait_for(lambda: log.input()["accepted"] > 100)
    os.truncate(log.path, 0)
    log.write(5)
    log.check()


def test_a_rewrite_that_waits_behind_a_backlog_is_rewritten_during_a_stop(fleet):
    log = TimedLogger(fleet, "*.log", "unix", time="t")
    backlog = log.rows(150000)
    log.write(100)
    log.daemon.start().wait_observations(100)
    with log.during("frozen"):
        log.rewrite(log.written()[50:] + log.rows(50))
        append(log.folder / "other.log", ["t,x", *backlog])
    wait_for(lambda: log.input()["accepted"] > 100)
    with log.during("stopped"):
        log.rewrite(log.written()[40:] + log.rows(5))
    log.check()


def test_a_log_is_emptied_into_one_archive_again_and_again(fleet):
    log = TimedLogger(fleet, "data.log*").begin(100)
    for _ in range(3):
        with log.during("frozen"):
            log.write(5, header=[])
            append(log.folder / "data.log.1", log.path.read_bytes())
            os.truncate(log.path, 0)
        log.check()
        log.write(20)
        log.check()


def test_a_backup_made_before_a_long_stop_is_known_by_its_own_rows(fleet):
    log = TimedLogger(fleet, "data.log*").begin(1000)
    with log.during("stopped"):
        log.rewrite(log.written()[-10:] + log.rows(5))
        shutil.copy(log.path, log.folder / "data.log.bak")
        log.write(20, header=[])
        log.rewrite(log.written()[10:] + log.rows(30000))
    log.check()


def test_a_file_named_like_another_is_read_however_often_it_is_replaced(fleet):
    log = TimedLogger(fleet, "*.log").begin()
    log.path = log.folder / "data-door.log"
    with log.during("stopped"):
        log.write(20, log.path.name)
    log.check()

    def replace_and_look():
        log.rewrite(log.written() + log.rows(1), "renamed")
        return log.daemon.model()["observations"] > 40

    wait_for(replace_and_look)
    log.check()


def test_an_old_generation_is_compressed_and_uncompressed(fleet):
    log = TimedLogger(fleet, "data.log*").begin(100)
    log.rename("data.log", "data.log.1")
    log.write(30000)
    log.check()
    for command in ["gzip", "data.log.1"], ["gunzip", "data.log.1.gz"]:
        subprocess.run(command, cwd=log.folder, check=True)
        log.daemon.restart()
    log.write(3, header=[])
    log.check()


@up_or_down
@pytest.mark.parametrize("kind", [Logger, TimedLogger])
@pytest.mark.parametrize("name", ["data.log.bak", "data.log~", "data (copy).log", "old-data.log"])
def test_a_backup_under_the_pattern(fleet, condition, kind, name):
    log = kind(fleet, "*data*").begin(1000)
    for _ in range(2):
        with log.during(condition):
            log.write(5, header=[])
            shutil.copy(log.path, log.folder / name)
            log.write(5, header=[])
        wait_for(lambda: log.input()["files"] == 2)
        log.check()


@pytest.mark.parametrize("there_first", [False, True])
def test_a_copy_of_a_timed_log_under_an_unrelated_name(fleet, there_first):
    log = TimedLogger(fleet, "*.log")
    log.write(20)
    if not there_first:
        log.daemon.start()
    for _ in range(2):
        shutil.copy(log.path, log.folder / "archive.log")
        log.write(5, header=[])
        if not log.daemon.process:
            log.daemon.start()
        wait_for(lambda: "archive.log: it repeats another file" in (log.input()["note"] or ""))
        log.check()
        log.daemon.restart()
    log.rewrite(log.written()[10:] + log.rows(1))
    log.check()


@up_or_down
@pytest.mark.parametrize(
    "names", [("probe1", "probe2"), ("probe", "probe2"), ("probe", "probe-door"),
              ("probe", "probe.1")]
)
def test_sensors_with_equal_lines_lose_none(fleet, condition, names):
    log = TimedLogger(fleet, "*.csv")
    log.daemon.start()
    with log.during(condition):
        before, after = log.rows(1000), log.rows(1000)
        log.values *= 2
        for name in names:
            append(log.folder / f"{name}.csv", ["t,x", *before])
        for name in names:
            append(log.folder / f"{name}.csv", log.rows(1) + after)
    log.check()


@pytest.mark.parametrize("seen_equal", [False, True])
def test_a_sensor_named_as_a_rotated_file_is_first_seen_empty(fleet, seen_equal):
    log = TimedLogger(fleet, "*.csv")
    before, after = ["t,x", *log.rows(1000)], log.rows(1000)
    append(log.folder / "probe.csv", before + log.rows(1) + after)
    (log.folder / "probe.1.csv").touch()
    log.daemon.start()
    log.check()
    log.values += log.values[:2000]
    if seen_equal:
        append(log.folder / "probe.1.csv", before)
        wait_for(lambda: "repeats another file" in (log.input()["note"] or ""))
    with log.during("frozen"):
        append(log.folder / "probe.1.csv", ([] if seen_equal else before) + log.rows(1) + after)
    log.check()


def test_sensors_that_rewrite_equal_latest_rows_lose_none(fleet):
    log = TimedLogger(fleet, "*.csv")
    rows = {name: log.rows(1) for name in ("probe.csv", "probe.1.csv")}
    for turn in range(2):
        equal = log.rows(20)
        log.values += log.values[-20:]
        with log.during("stopped"):
            for name in rows:
                rows[name] = rows[name][turn:] + equal
                (log.folder / name).write_bytes(as_bytes(["t,x", *rows[name], *log.rows(turn)]))
        log.check()


@pytest.mark.parametrize("fate", ["deleted", "rotated"])
def test_a_sensor_with_equal_lines_outlasts_the_others_file(fleet, fate):
    log = TimedLogger(fleet, "*.log").begin(100)
    rows = log.written()
    log.values *= 2
    if fate == "deleted":
        shutil.copy(log.path, log.folder / "spare.log")
        wait_for(lambda: "repeats another file" in (log.input()["note"] or ""))
    with log.during("frozen"):
        if fate == "deleted":
            log.path.unlink()
            log.write(1, "spare.log", header=[])
        else:
            log.rename("data.log", "data.log.1")
            append(log.folder / "data-door.log", ["t,x", *rows[:97], *log.rows(1), *rows[97:]])
    log.check()


def bare(log, values):
    log.values += values
    return [str(value) for value in values]


@up_or_down
@pytest.mark.parametrize("cycle", [[5], [0, 1], [20.1, 20.2, 20.3, 20.2], list(range(100, 170))])
def test_bare_repeating_values_lose_none(fleet, condition, cycle):
    log = Logger(fleet)
    append(log.path, ["x", *bare(log, cycle * 200)])
    log.daemon.start()
    log.check()
    with log.during(condition):
        log.rename("data.log", "data.log.1")
        append(log.path, ["x", *bare(log, cycle * 201)])
    log.check()
    with log.during(condition):
        append(log.folder / ".new", ["x", *bare(log, cycle * 202)])
        log.rename(".new", "data.log")
    log.daemon.wait_observations(len(log.values))
    assert "nothing shows whether they are the same" in log.daemon.log()


def test_a_new_bare_value_may_equal_one_that_has_left_the_window(fleet):
    log = Logger(fleet).begin(100)
    rows = log.path.read_text().split()[11:] + bare(log, [log.values[3]])
    append(log.folder / ".new", ["x", *rows, *log.rows(10)])
    log.rename(".new", "data.log")
    log.check()


def test_a_header_in_each_of_many_short_files_is_no_sign_that_rows_repeat(fleet):
    log = Logger(fleet).begin(10)
    for day in range(5):
        log.rename("data.log", f"data.log-2024010{day}")
        log.write(10)
        log.check()
    append(log.folder / ".new", ["x", *log.path.read_text().split()[2:], *log.rows(2)])
    log.rename(".new", "data.log")
    log.check()


def test_equal_values_fill_a_truncated_file_again_unseen(fleet):
    log = Logger(fleet)
    append(log.path, ["x", *bare(log, [5] * 100)])
    log.daemon.start()
    log.check()
    with log.during("stopped"):
        append(log.path, bare(log, [5] * 100))
        log.copy_and_truncate()
        append(log.path, ["x", *bare(log, [5] * 150)])
    log.check()


def test_equal_values_are_read_between_a_copy_and_the_truncation(fleet):
    log = Logger(fleet)
    append(log.path, ["x", *bare(log, [0, 1] * 500)])
    shutil.copy(log.path, fleet.folder / "copy")
    append(log.path, bare(log, [1, 1]))
    log.daemon.start()
    log.check()
    with log.during("frozen"):
        (fleet.folder / "copy").rename(log.folder / "data.log.1")
        log.path.write_bytes(as_bytes(bare(log, [7] * 5)))
    log.check()


def test_a_rewritten_window_of_bare_values_is_known_by_how_it_ended(fleet):
    log = Logger(fleet)

    def draw(count):
        return bare(log, [log.random.choice([20.1, 20.2, 20.3]) for _ in range(count)])

    rows = draw(1000)
    append(log.path, ["x", *rows])
    log.daemon.start()
    for _ in range(5):
        log.check()
        rows = rows[2:] + draw(2)
        log.path.write_bytes(as_bytes(["x", *rows]))
    log.check()
    log.path.write_bytes(as_bytes(["x", *draw(1001)]))
    log.check(gaps=1)


def test_a_day_of_times_without_a_date_may_begin_as_the_last_did(fleet):
    log = Logger(fleet)
    for day in range(2):
        values = [0] * 100 + [day + 1] * 1340
        rows = [f"{i // 60:02}:{i % 60:02},{value}" for i, value in enumerate(bare(log, values))]
        if day:
            log.rename("data.log", "data.log.1")
        append(log.path, ["t,x", *rows])
        if not day:
            log.daemon.start()
        log.check()


def test_unreadable_lines_count_as_rejected(fleet):
    log = Logger(fleet)
    append(log.path, ["sensor offline"] * 100)
    log.daemon.start()
    wait_for(lambda: log.input()["rejected"] == 100)
    log.write(5)
    log.daemon.wait_observations(5)
    assert log.daemon.restart().status()["inputs"][0]["rejected"] == 100


def test_saved_state_stays_small(fleet):
    log = TimedLogger(fleet).begin(300000)
    for _ in range(20):
        log.rewrite(log.written()[-2000:] + log.rows(100), "renamed")
        log.check()
    log.daemon.stop()
    assert (log.daemon.state / "state").stat().st_size < 32768


@pytest.mark.parametrize("change", ["appended", "rewritten", "rotated"])
def test_offsets_saved_by_the_release_go_on(fleet, released, change):
    log = TimedLogger(fleet)
    (log.folder / "old").mkdir()
    for name in "data.log.bak", "data.log-202401", "old/data.log.1":
        append(log.folder / name, ["t,x", "1,1000"])
        os.utime(log.folder / name, (1e9, 1e9))
    command, log.daemon.command = log.daemon.command, released
    log.begin(2000)
    with log.during("stopped"):
        log.daemon.command = command
        log.write(5, header=[])
        if change == "rewritten":
            log.rewrite(log.written()[500:])
        elif change == "rotated":
            log.copy_and_truncate()
        log.write(5, header=[])
    log.check()
    # The release kept only the last few rows, so most of a rewrite shows nothing.
    text = as_bytes(["t,x", *log.written()[1:], *log.rows(1)])
    cut = 3 * len(text) // 4
    with log.during("frozen"):
        log.path.write_bytes(text[:cut])
    wait_for(lambda: log.input()["behind"] == cut, log.input)
    append(log.path, text[cut:])
    log.check()


class Accidents:
    """What befalls a log. None of it destroys a row that the daemon has yet to save."""

    def __init__(self, log, seed):
        self.log = log
        self.choice = random.Random(seed)
        self.rotations = 0
        self.safe = set()

    def append(self):
        self.log.write(self.choice.choice([1, 5, 700]), header=[])

    def change(self, how):
        rows = self.log.written()
        # The last few show the daemon that it has missed nothing.
        old = sum(row.split(",")[0] in self.safe for row in rows) - 3
        if old > 0:
            self.log.rewrite(how(rows, self.choice.randrange(old)),
                             self.choice.choice(["in place", "renamed", "deleted"]))

    def edit(self):
        self.change(lambda rows, i: rows[:i] + [edited(rows[i])] + rows[i + 1:])

    def delete(self):
        self.change(lambda rows, i: rows[:i] + rows[i + 1:])

    def trim(self):
        self.change(lambda rows, i: rows[i:])

    def copy(self):
        shutil.copy(self.log.path, self.log.folder / "data.log.bak")

    def rotate(self):
        for number in range(self.rotations, 0, -1):
            self.log.rename(f"data.log.{number}", f"data.log.{number + 1}")
        self.rotations += 1
        if self.choice.random() < 0.5:
            self.log.copy_and_truncate()
        else:
            self.log.rename("data.log", "data.log.1")
        self.log.write(5)

    def happen(self):
        kinds = [self.append] * 2 + [self.edit, self.delete, self.trim, self.copy, self.rotate]
        for kind in self.choice.choices(kinds, k=self.choice.randint(1, 4)):
            print(kind.__name__)
            kind()


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 200))]
)
def test_any_mixture_of_accidents_leaves_the_count_exact(fleet, seed):
    log = TimedLogger(fleet, ["data.log", "data.log*"][seed % 2], ["iso", "unix"][seed // 2 % 2])
    log.begin(1000)
    accidents = Accidents(log, seed)
    for _ in range(10):
        log.daemon.request("save")
        accidents.safe = {row.split(",")[0] for row in log.written()}
        condition = accidents.choice.choice(["running", "frozen", "stopped", "killed", "cut"])
        print("--", condition)
        with log.during("running" if condition == "cut" else condition):
            accidents.happen()
        if condition == "cut":
            log.daemon.kill()
            log.daemon.start()
        log.check()
