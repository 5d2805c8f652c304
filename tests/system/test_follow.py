"""Followed files: every line counts exactly once."""

import glob
import gzip
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from harness import ROOT, append, wait_for
from logger import MODELS, Logger, always, patterns


@always
@patterns
def test_renamed_with_late_writes(fleet, condition, pattern):
    log = Logger(fleet, pattern).begin()
    with log.during(condition):
        log.write(5, header=[])
        log.rename("data.log", "data.log.1")
        log.write(7)
        log.write(3, "data.log.1", header=[])
    log.check()
    log.write(2, "data.log.1", header=[])
    log.check()


@always
@pytest.mark.parametrize(
    "names", [("data.log.2", "data.log.1"), ("data.log-20240101", "data.log-20240102"),
              ("data.2.log", "data.1.log"), ("yesterday", "data.log.old")]
)
def test_generations_never_seen_are_read_but_older_history_is_not(fleet, condition, names):
    log = Logger(fleet)
    append(log.folder / "data.log.7", ["x", "1000", "2000"])
    log.begin()
    with log.during(condition):
        for name in names:
            log.write(4, header=[])
            log.rename("data.log", name)
        log.rename("data.log.7", "data.log.9")
        log.write(6, header=[])
    log.check()


@pytest.mark.parametrize("pattern, form", [("data.log", "data.log.{}"), ("*.log", "data.{}.log")])
def test_missed_generations_pass_their_header_on_in_numbered_order(fleet, pattern, form):
    log = Logger(fleet, pattern).begin()
    with log.during("stopped"):
        log.rename("data.log", form.format(3))
        log.write(4, form.format(2), header=["y,x"], form="0,{}")
        log.write(4, form.format(1), header=[], form="0,{}")
        os.utime(log.folder / form.format(1), (1e9, 1e9))  # the clock was set back
        log.write(4)
    log.check()


@always
def test_renamed_to_any_name(fleet, condition):
    log = Logger(fleet).begin()
    with log.during(condition):
        log.write(5, header=[])
        log.rename("data.log", "yesterday")
        log.write(7)
    log.check()


@always
@patterns
def test_copied_and_truncated(fleet, condition, pattern):
    log = Logger(fleet, pattern).begin()
    for _ in range(2):
        with log.during(condition):
            log.write(5, header=[])
            log.copy_and_truncate()
            log.write(40, header=[])
        log.check()
        log.daemon.request("save")


def test_lines_read_between_the_copy_and_the_truncation(fleet):
    log = Logger(fleet, "data.log*").begin()
    shutil.copy(log.path, log.folder / "data.log.1")
    log.write(5, header=[])
    log.check()
    os.truncate(log.path, 0)
    log.write(3, header=[])
    log.check()


def test_a_line_cut_in_two_by_copy_and_truncate(fleet):
    log = Logger(fleet).begin()
    (row,) = log.rows(1)
    append(log.path, row[:3])
    log.copy_and_truncate()
    append(log.path, [row[3:]])
    log.check()


@pytest.mark.parametrize("count", [3, 20, 200])
@pytest.mark.parametrize("condition", ["running", "frozen"])
def test_truncated_in_place(fleet, condition, count):
    log = Logger(fleet).begin()
    with log.during(condition):
        os.truncate(log.path, 0)
        log.write(count)
    log.check()


def test_deleted_with_late_writes_and_recreated(fleet):
    log = Logger(fleet).begin()
    with open(log.path, "a") as old:
        log.path.unlink()
        log.write(30)
        log.check()
        print(*log.rows(2), sep="\n", file=old)
    log.check()


@pytest.mark.parametrize("condition", ["running", "stopped"])
def test_recreated_with_the_same_lines(fleet, condition):
    log = Logger(fleet)
    append(log.path, ["x"] + ["5"] * 2000)
    log.daemon.start().wait_observations(2000)
    with log.during(condition):
        log.path.unlink()  # while stopped, ext4 gives the next file the same inode
        append(log.path, ["x"] + ["5"] * 2001)
    log.daemon.wait_observations(4001)


@pytest.mark.parametrize("loss", ["deleted", "truncated", "compressed"])
def test_a_gap_that_cannot_be_filled_is_reported(fleet, loss):
    log = Logger(fleet, "data.log*").begin()
    with log.during("stopped"):
        append(log.path, ["50"])
        if loss == "compressed":
            (log.folder / "data.log.1.gz").write_bytes(gzip.compress(log.path.read_bytes()))
        if loss == "truncated":
            os.truncate(log.path, 0)
        else:
            log.path.unlink()
        log.write(30)
    log.check(gaps=1)
    assert "while the daemon was down" in log.input()["last_gap"]
    assert log.input()["last_gap"] in log.daemon.log()


def test_a_file_that_was_replaced_before_a_stop_is_not_missed_after_it(fleet):
    log = Logger(fleet).begin()
    log.path.unlink()
    log.write(50)
    log.check()
    log.daemon.restart()
    log.write(1, header=[])
    log.check()


def test_a_line_is_cut_in_two_after_the_copy_has_been_seen(fleet):
    log = Logger(fleet).begin()
    log.values.append(12.5)
    append(log.path, "12")
    wait_for(lambda: "waits for its newline" in (log.input()["note"] or ""))
    shutil.copy(log.path, log.folder / "data.log.1")
    log.daemon.request("reload")  # which looks at the folder
    wait_for(lambda: not log.input()["behind"])
    os.truncate(log.path, 0)
    append(log.path, [".5", *log.rows(50)])
    log.check()


def test_a_line_that_a_truncation_cuts_short_is_reported(fleet):
    log = Logger(fleet).begin()
    append(log.path, "12.")
    wait_for(lambda: "waits for its newline" in (log.input()["note"] or ""))
    os.truncate(log.path, 0)
    log.write(50)
    wait_for(lambda: "in the middle of a line" in (log.input()["last_gap"] or ""))


def test_history_is_read_once_the_pattern_takes_it(fleet):
    log = Logger(fleet)
    log.write(20, "data.log.1")
    log.write(5)
    log.daemon.start().wait_observations(5)
    log.daemon.configure(inputs=[{"file": log.folder / "data.log*"}])
    log.daemon.request("reload")
    log.check()


@pytest.mark.parametrize("grows", [False, True])
def test_a_numbered_file_is_missed_only_if_it_was_still_being_written(fleet, grows):
    log = Logger(fleet, "*.log")
    log.write(5, "data.1.log")
    log.begin()
    log.write(5 * grows, "data.1.log", header=[])
    log.check()
    log.daemon.request("reload")  # which looks at the folder
    with log.during("stopped"):
        (log.folder / "data.1.log").unlink()
    log.write(1, header=[])
    log.check(gaps=grows)


def test_files_that_begin_alike_each_count(fleet):
    log = Logger(fleet, "*.csv")
    alike = ["x"] + log.rows(400)
    append(log.folder / "a.csv", alike)
    log.daemon.start()
    append(log.folder / "b.csv", alike)
    log.values *= 2
    log.check()
    with log.during("stopped"):
        log.write(3, "a.csv", header=[])
        log.write(5, "b.csv", header=[])
    log.check()


def test_a_copy_of_bare_values_under_an_unrelated_name_counts_and_is_shown(fleet):
    log = Logger(fleet, "*.log").begin(400)
    shutil.copy(log.path, fleet.folder / "spare.log")
    (fleet.folder / "spare.log").rename(log.folder / "spare.log")
    log.values *= 2
    log.check()
    assert "spare.log: it began with the lines of another" in log.input()["note"]


@always
def test_a_longer_copy_put_in_its_place_is_the_same_file(fleet, condition):
    log = Logger(fleet).begin()
    log.daemon.request("save")  # with nothing read, a copy could not be told from a loss
    with log.during(condition):
        shutil.copy(log.path, log.folder / ".data.log.rsync")
        log.write(5, ".data.log.rsync", header=[])
        log.rename(".data.log.rsync", "data.log")
    log.check()


def test_a_file_that_is_written_again_whole_counts_only_its_new_lines(fleet):
    log = Logger(fleet).begin(1000)
    for _ in range(3):
        text = log.path.read_bytes()
        with log.during("frozen"):
            log.path.write_bytes(text[:4096])
        wait_for(lambda: log.input()["behind"] == 4096)
        append(log.path, text[4096:])
        log.write(10, header=[])
        log.check()


def test_a_rewrite_that_stops_among_forgotten_rows_is_reported(fleet):
    log = Logger(fleet).begin(5000)
    with log.during("frozen"):
        log.path.write_text("".join(log.path.read_text().splitlines(True)[:301]))
    log.check(gaps=1)
    assert "cut back" in log.input()["last_gap"]
    log.write(5, header=[])
    log.daemon.wait_observations(5005)


def test_a_disk_that_is_mounted_late_is_not_read_again(fleet):
    log = Logger(fleet).begin()
    with log.during("stopped"):
        log.folder.rename(fleet.folder / "unmounted")
    log.daemon.restart()
    (fleet.folder / "unmounted").rename(log.folder)
    log.write(5, header=[])
    log.check(gaps=1)


@always
def test_a_new_file_each_day(fleet, condition):
    log = Logger(fleet, "*.csv").begin(name="2024-01-01.csv")
    with log.during(condition):
        log.write(3, "2024-01-01.csv", header=[])
        log.write(4, "2024-01-02.csv")
        log.write(5, "2024-01-03.csv", header=["y,x"], form="0,{}")
    log.check()
    assert log.input()["files"] == 3


def test_more_files_than_are_held_open(fleet):
    log = Logger(fleet, "*.csv")
    for day in range(600):
        log.write(2, f"{day}.csv")
    log.daemon.start()
    log.check()
    wait_for(lambda: len(os.listdir(f"/proc/{log.daemon.process.pid}/fd")) < 300)
    descriptors = Path(f"/proc/{log.daemon.process.pid}/fdinfo")

    def watches():
        with suppress(FileNotFoundError):
            return sum(each.read_text().count("inotify wd:") for each in descriptors.iterdir())

    wait_for(lambda: (watches() or 0) >= 256)
    with log.during("stopped"):
        log.write(1, "0.csv", header=[])
    log.check()


def test_absent_at_start_with_its_folder(fleet):
    log = Logger(fleet, "*/data.log", start="end")
    log.daemon.start()
    assert log.input()["files"] == 0
    (log.folder / "2024").mkdir()
    log.write(10, "2024/data.log")
    log.check()


@always
def test_a_line_in_pieces(fleet, condition):
    log = Logger(fleet).begin()
    append(log.path, "12.")
    wait_for(lambda: log.input()["behind"] == 0)
    log.daemon.request("save")
    with log.during(condition):
        append(log.path, "75\n")
    log.values.append(12.75)
    log.check()


def test_the_last_line_of_a_rotated_file_needs_no_newline(fleet):
    log = Logger(fleet).begin()
    append(log.path, log.rows(1)[0])
    log.rename("data.log", "data.log.1")
    log.write(3)
    log.check()


def test_numbered_files_of_different_sensors_are_not_rotations(fleet):
    log = Logger(fleet, "*.log")
    append(log.folder / "probe.2.log", "x\n1")
    log.write(3, "probe.1.log")
    # This last line is taken when a rotated file's is due, and so shows that the time has come.
    append(log.folder / "data.1.log", "x\n7")
    log.values.append(7)
    log.begin()
    append(log.folder / "probe.2.log", "2.5\n")
    log.values.append(12.5)
    log.check()


def test_headers_repeat_change_and_outlast_restarts(fleet):
    log = Logger(fleet).begin(header=["x,y"], form="{},7")
    with log.during("stopped"):
        log.write(3, header=[], form="{},7")
        log.write(3, header=["x,y"], form="{},7")
        log.write(3, header=["z;y;x"], form="1;7;{}")
    log.check()
    with log.during("stopped"):
        log.write(3, header=[], form="1;7;{}")
    log.check()


def test_megabytes_of_nuls_are_skipped(fleet):
    log = Logger(fleet).begin()
    os.truncate(log.path, 20_000_000)
    log.write(5, header=[])
    log.daemon.wait_observations(25)


def test_start_at_end_learns_the_header_and_applies_once(fleet):
    log = Logger(fleet, start="end")
    append(log.path, "x,y\n1,2\ny,x\n3,4\n5,")
    log.daemon.start()
    append(log.path, "6\n")
    log.values.append(6)
    log.write(5, header=[], form="0,{}")
    log.check()
    with log.during("killed"):
        log.write(5, header=[], form="0,{}")
    log.check()


def test_a_file_counts_once_under_any_number_of_names_and_patterns(fleet):
    log = Logger(fleet).begin()
    (log.folder / "current.log").symlink_to("data.log")
    for inputs in ([], [{"file": log.folder / "*.log"}, {"file": "../logs/data.*"}]):
        log.daemon.configure(inputs=inputs)
        assert log.daemon.request("reload") == {"reloaded": True}
        log.write(5, header=[])
    log.check()


def test_a_file_that_no_model_could_read_is_read_again_once_that_is_mended(fleet):
    log = Logger(fleet)
    log.write(10)
    log.daemon.configure(models={"m": {"type": "normal", "fields": ["typo"]}})
    log.daemon.start()
    wait_for(lambda: log.input()["behind"] == 0)
    with log.during("stopped"):
        log.daemon.configure(models=MODELS)
    log.daemon.wait_observations(10)


@pytest.mark.parametrize("make, hint", [(os.mkfifo, "not a regular file"), (os.mkdir, "a folder")])
def test_what_is_not_a_file_is_a_problem(fleet, make, hint):
    log = Logger(fleet)
    make(log.path)
    status = log.daemon.start().status()
    assert not status["healthy"]
    assert hint in status["problems"][0]
    assert hint in log.daemon.log()


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))]
)
def test_any_mixture_of_rotations_and_stops(fleet, seed):
    log = Logger(fleet, ["data.log", "data.log*"][seed % 2]).begin()
    choice = random.Random(seed)
    rotations = 0
    for _ in range(10):
        with log.during(choice.choice(["running", "running", "frozen", "stopped", "killed"])):
            steps = choice.choices(["write", "write", "rename", "copy"], k=choice.randint(1, 6))
            for step in steps:
                if step == "write":
                    log.write(choice.choice([1, 5, 300]), header=choice.choice([[], ["x"]]))
                    continue
                for number in range(rotations, 0, -1):
                    log.rename(f"data.log.{number}", f"data.log.{number + 1}")
                rotations += 1
                if step == "copy":
                    log.copy_and_truncate()
                else:
                    log.rename("data.log", "data.log.1")
                    log.path.touch()
        log.check()


def test_offsets_saved_in_format_1_resume_in_a_copy_of_the_file(fleet):
    """The fixture's daemon had read `before`, on another disk and for another model."""
    before, after = "y;x\n1;10\n2;20\n3;30\n4;4", "0\n5;50\n"
    log = Logger(fleet)
    append(log.path, before + after)
    log.daemon.state.mkdir()
    shutil.copy(ROOT / "tests/fixtures/followed-1.snapshot", log.daemon.state / "state")
    log.daemon.start()
    log.values = [40, 50]
    log.check()


@pytest.mark.slow
def test_deleted_files_are_finished_and_let_go(fleet):
    log = Logger(fleet, "*.csv").begin(name="monday.csv")
    log.write(3, "tuesday.csv")
    log.check()
    append(log.folder / "monday.csv", log.rows(1)[0])
    (log.folder / "monday.csv").unlink()

    wait_for(lambda: log.daemon.model()["observations"] == len(log.values), timeout=120)
    log.check()
    links = f"/proc/{log.daemon.process.pid}/fd/*"
    wait_for(lambda: not any("monday" in os.path.realpath(link) for link in glob.glob(links)),
             timeout=120)


def test_only_so_many_deleted_files_are_remembered(fleet):
    log = Logger(fleet, "*.csv")
    for day in range(100):
        log.write(2, f"day{day}-.csv")
    log.begin(name="today.csv")
    with log.during("stopped"):
        for path in log.folder.glob("day*"):
            path.unlink()

    def is_forgotten():
        log.daemon.request("save")
        return b"day0-" not in (log.daemon.state / "state").read_bytes()

    wait_for(is_forgotten)
    assert b"day99-" in (log.daemon.state / "state").read_bytes()
