"""`diffest-sim replay`, as a user calls it."""

import os
import pty
import subprocess

import numpy as np
import pytest

from harness import program, run
from simulator import parameter, sim, sim_json, write_replay

NORMAL = {"type": "normal", "fields": ["y"]}
ALWAYS = {**NORMAL, "parameters": {"mean": {"share": "always"}, "covariance": {"share": "always"}}}


def readings(names, rows=60):
    rng = np.random.default_rng(1)
    return {name: {"y": rng.normal(20, 1, rows)} for name in names}


def heard(result):
    return {node: "".join(sorted(parameter(result, node, "mean")["shared_with"]))
            for node in result["nodes"]}


def test_each_node_reads_its_own_file(folder):
    tables = readings("ab")
    result = sim_json(*write_replay(folder, NORMAL, tables))
    for name, table in tables.items():
        assert result["nodes"][name]["node"] == name
        assert result["nodes"][name]["models"]["m"]["observations"] == 60
        assert parameter(result, name, "mean")["alone"]["estimate"] == pytest.approx(
            [table["y"].mean()], rel=1e-12)
    assert result["bytes_sent"] > 0


@pytest.mark.parametrize("shape, neighbours", [
    ("full", ["bcd", "acd", "abd", "abc"]),
    ("ring", ["bd", "ac", "bd", "ac"]),
    ("line", ["b", "ac", "bd", "c"]),
    ("star", ["bcd", "a", "a", "a"]),
    ("grid", ["bc", "ad", "ad", "bc"]),
])
def test_diffusion_hears_the_neighbours_of_each_shape(folder, shape, neighbours):
    model = {**NORMAL, "combine": "diffusion", "window": 10,
             "parameters": {"mean": {"share": "always"}, "covariance": {"share": "never"}}}
    result = sim_json(*write_replay(folder, model, readings("abcd")), "--topology", shape)
    assert list(heard(result).values()) == neighbours


@pytest.mark.parametrize("links, expected", [
    ("", {"a": "", "b": "", "c": ""}),
    ("a -> b\nb -> c\n", {"a": "", "b": "a", "c": "ab"}),
    ("\ufeff# two of three\r\n\r\n  a--b  # twice\r\nb -- a", {"a": "b", "b": "a", "c": ""}),
    ("a <- c\n", {"a": "c", "b": "", "c": ""}),
])
def test_evidence_follows_the_links(folder, links, expected):
    (folder / "links").write_text(links)
    arguments = write_replay(folder, ALWAYS, readings("abc"))
    assert heard(sim_json(*arguments, "--topology", folder / "links")) == expected


def test_last_evidence_reaches_the_far_end(folder):
    result = sim_json(*write_replay(folder, ALWAYS, readings("abcdefghijkl", 20)),
                      "--topology", "line")
    near, far = (parameter(result, node, "mean") for node in "al")
    assert len(far["shared_with"]) == 11
    assert abs(near["estimate"][0] - far["estimate"][0]) < 0.01 * near["sd"][0]


def test_a_failure_in_the_last_rows_gets_its_verdict(folder):
    tables = readings("abcdef", 200)
    tables["f"]["y"][186:] += 8
    result = sim_json(*write_replay(folder, NORMAL, tables))
    assert parameter(result, "a", "mean")["not_shared"] == {"f": "differs"}


def test_a_node_with_no_readings_relays(folder):
    arguments = write_replay(folder, ALWAYS, readings("ab"))
    result = sim_json(*arguments[:3], "hub=/dev/null", *arguments[3:], "--topology", "star")
    assert "b" in parameter(result, "a", "mean")["shared_with"]


def test_the_same_bytes_every_time_and_with_a_report(folder):
    arguments = [*write_replay(folder, NORMAL, readings("abc", 200)), "--json"]
    first = sim(*arguments).stdout
    assert first and sim(*arguments).stdout == first
    assert sim(*arguments, "--report", folder / "page.html").stdout == first


def test_a_node_with_its_own_configuration(folder):
    arguments = write_replay(folder, NORMAL, readings("ab"))
    (folder / "own.yaml").write_text("interval: 5s\nmodels: {other: {type: normal, fields: [y]}}")
    nodes = sim_json(*arguments, "--config", f"b={folder}/own.yaml")["nodes"]
    assert list(nodes["a"]["models"]) == ["m"]
    assert nodes["b"]["models"]["other"]["observations"] == 60


def test_files_are_read_as_the_first_file_input_would(folder):
    arguments = write_replay(folder, NORMAL, {}, state="state", inputs=[
        {"socket": "in.sock"}, {"file": "unused.log", "columns": ["t", "y"]}])
    done = sim(*arguments, "--json", "a=/dev/stdin", input="1 10\n2 20\n3 33")
    assert '"estimate":[21]' in done.stdout
    assert os.listdir(folder) == ["config.yaml"]


@pytest.mark.parametrize("gap, first_kept", [(20000, 100), (1.7e9, 0)], ids=["pause", "clock set"])
def test_readings_come_at_their_own_time(folder, gap, first_kept):
    time = np.r_[np.zeros(100), np.full(100, gap)]
    y = np.r_[np.zeros(100), np.full(100, 5)] + np.random.default_rng(1).normal(size=200)
    arguments = write_replay(folder, {**NORMAL, "half_life": "20m"},
                             {name: {"t": time, "y": y} for name in "ab"},
                             inputs=[{"file": "unused.log", "time": "t"}])
    result = sim_json(*arguments)
    assert result["seconds_skipped"] == gap - 601
    mean = parameter(result, "a", "mean")["alone"]["estimate"]
    assert mean == pytest.approx([y[first_kept:].mean()], abs=0.01)


def test_evidence_does_not_fade_while_the_last_of_it_spreads(folder):
    table, model = readings("a")["a"], {**ALWAYS, "half_life": "7d"}
    one, many = (
        sim_json(*write_replay(folder, model, dict.fromkeys(names, table), interval="1d"),
                 "--topology", "line") for names in ("a", "abcdefghijkl"))
    assert len(parameter(many, "a", "mean")["shared_with"]) == 11
    # The last regrouping may take one more interval, which is 5% here, but a hop takes none.
    assert parameter(many, "a", "mean")["alone"]["sd"] == pytest.approx(
        parameter(one, "a", "mean")["alone"]["sd"], rel=0.06)


def test_nodes_with_irregular_readings_end_in_agreement(folder):
    rng = np.random.default_rng(1)
    tables = {name: {"t": np.r_[np.sort(rng.integers(0, 60000, 2999)), 60000],
                     "y": rng.normal(size=3000)} for name in "abc"}
    result = sim_json(*write_replay(folder, {**ALWAYS, "half_life": "20m"}, tables,
                                    inputs=[{"file": "unused.log", "time": "t"}]))
    a, *others = (parameter(result, node, "mean") for node in "abc")
    for other in others:
        assert other["estimate"] == pytest.approx(a["estimate"], abs=0.05 * a["sd"][0])
        assert other["sd"] == pytest.approx(a["sd"], rel=0.02)


def test_a_slow_node_among_quick_ones_is_played_in_full(folder):
    arguments = write_replay(folder, NORMAL, readings("ab", 20))
    (folder / "own.yaml").write_text("interval: 1h\nmodels: {m: {type: normal, fields: [y]}}")
    result = sim_json(*arguments, "--config", f"b={folder}/own.yaml")
    assert result["seconds_skipped"] == 0 and heard(result) == {"a": "b", "b": "a"}


def test_the_default_output_is_a_table(folder):
    done = sim(*write_replay(folder, NORMAL, readings(["roof", "cellar"])))
    assert (done.returncode, done.stderr) == (0, "")
    assert all(word in done.stdout for word in ("roof", "cellar", "mean", "sent"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_log_sorted_by_unit_gives_what_one_sorted_by_time_does(folder, newline):
    (folder / "c.yaml").write_text("inputs: [{file: log.csv, time: t}]\n"
                                   "models: {m: {type: signal, fields: [y], by: unit}}")
    rng = np.random.default_rng(1)
    rows = [(f"{1600000000 + 3600 * hour}", unit, f"{rng.normal(20, 1):.3f}")
            for unit, first in zip("abcd", (9, 0, 0, 30)) for hour in range(first, 200)]
    rows[500] = (*rows[500][:2], "oops")
    results = []
    for order in sorted(rows), rows:
        lines = ["t,unit,y", *map(",".join, order), ""]
        (folder / "log.csv").write_text(newline.join(lines), newline="")
        results.append(run("diffest-sim", "replay", "--config", folder / "c.yaml",
                           f"n={folder}/log.csv", check=True))
    assert "4 units are watched" in results[0].stdout and results[0].stdout == results[1].stdout
    assert "log.csv:502:" in results[1].stderr and "(1 of 761 lines" in results[1].stderr


def test_a_long_replay_shows_progress_on_a_terminal(folder):
    """The input is a pipe that stays open until progress has shown."""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    command = [program("diffest-sim"), *write_replay(folder, NORMAL, {}), "a=/dev/stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=terminal, bufsize=0) as process:
        process.stdin.write(b"y\n")
        shown = b""
        for _ in range(20000):
            process.stdin.write(b"1\n2\n4\n" * 1000)
            try:
                shown = os.read(screen, 100)
                break
            except BlockingIOError:
                continue
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"\r[") and process.returncode == 0


def test_a_bad_line_is_reported_and_the_rest_are_used(folder):
    arguments = write_replay(folder, NORMAL, readings("a"))
    (folder / "a.csv").write_text("y\n" + "1\n3\n" * 20000 + "oops\n2\n")
    done = sim(*arguments, "--json")
    assert done.returncode == 0 and '"observations":40001' in done.stdout
    assert "a.csv:40002: " in done.stderr and "1 of 40002 lines" in done.stderr


def test_a_line_that_one_model_loses_is_reported(folder):
    arguments = write_replay(folder, NORMAL, readings("a"))
    (folder / "config.yaml").write_text(
        "models: {m: {type: normal, fields: [y]}, n: {type: normal, fields: [z]}}")
    (folder / "a.csv").write_text("y,z\n1,2\n3,oops\n4,5\n")
    done = sim(*arguments)
    assert done.returncode == 0
    assert "a.csv:3: " in done.stderr and "only some models" in done.stderr


def test_nodes_that_mean_different_things_by_one_name_are_reported(folder):
    arguments = write_replay(folder, NORMAL, {"a": readings("a")["a"], "b": {"z": np.arange(60)}})
    (folder / "own.yaml").write_text("models: {m: {type: normal, fields: [z]}}")
    done = sim(*arguments, "--config", f"b={folder}/own.yaml")
    assert done.returncode == 0 and "cannot pool with b" in done.stderr


@pytest.mark.parametrize("file, text, message", [
    ("a.csv", "y\nwarm\ncold\n", "a.csv:2: "),
    ("a.csv", "other\n1\n2\n", "a.csv:"),
    ("links", "a -- b\n\na -- bb\n", 'links:3: unknown node "bb"'),
    ("links", "a b\n", "links:1: expected a link"),
    ("links", "a <-> b\n", "links:1: expected a link"),
    ("links", "a -> a\n", "links:1: a link needs two different nodes"),
    ("config.yaml", "models:\n  m: {type: normal, feilds: [y]}\n", "config.yaml:2:"),
])
def test_a_bad_file_exits_2_with_its_line(folder, file, text, message):
    arguments = write_replay(folder, NORMAL, readings("ab"))
    (folder / "links").write_text("")
    (folder / file).write_text(text)
    done = sim(*arguments, "--topology", folder / "links")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("extra, message", [
    (["b=absent.csv"], "absent.csv: No such file"),
    (["b=."], "Is a directory"),
    (["b=again.csv", "b=again.csv"], "given twice"),
    (["b.csv"], "NAME=FILE"),
    (["--topology", "rign"], "neither a file nor"),
    (["--config", "c=own.yaml"], 'unknown node "c"'),
    (["--runs", "3"], "replay does not take --runs"),
    (["--report", "absent/page.html"], "absent/page.html: No such file"),
    (["--report", "a.csv"], "a.csv: exists and is not named .html"),
    (["--report", "."], "Is a directory"),
])
def test_wrong_usage_exits_2(folder, extra, message):
    done = sim(*write_replay(folder, NORMAL, readings("a")), *extra, cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
