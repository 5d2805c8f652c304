"""The pages that `--report` writes."""

import json
import re
from xml.etree import ElementTree

import numpy as np

from simulator import SCENARIOS, sim_json, write_replay

HOSTILE = "<script>\"&'"


def read_page(path):
    """The page's tree, once it is known to be well formed and to need nothing else."""
    text = path.read_text()
    assert not re.search(r"<script|src=|href=\"[^#]|url\(|\bnan\b|\binf\b", text)
    return ElementTree.fromstring(text[text.index("<body>"):text.index("</html>")])


def drawings(page):
    return {svg.findtext("{*}title"): svg for svg in page.iterfind(".//{*}svg")}


def rows(page, name):
    return [[cell.text for cell in row] for row in page.iterfind(f".//table[@id='{name}']//tr")]


def test_a_run_shows_errors_clusters_and_estimates(folder):
    rules = sim_json("run", SCENARIOS / "paper-vi-b.yaml", "--runs", 1, "--set",
                     "{readings: 120, checkpoints: 4}", "--report", folder / "page.html")["rules"]
    page = read_page(folder / "page.html")
    found = drawings(page)
    for kind in ("mean", "covariance", "weights"):
        assert [title.text for title in found[f"RMSE of {kind}"].iterfind(".//path/title")] == [
            *rules]
    colours = {name: {node.get("fill") for node in found[name].iterfind("{*}circle")}
               for name in ("mean.1", "mean.2")}
    assert (len(colours["mean.1"]), len(colours["mean.2"])) == (1, 2)
    assert [row[0] for row in rows(page, "estimates") if row[0]] == ["Node", "1", "6", "9"]
    assert f"{rules['pool']['parameters']['mean']['rmse']:#.3g}" in rows(page, "accuracy")[3]


def test_a_scenario_s_text_stays_text(folder):
    keys = {"title": HOSTILE, "description": HOSTILE, "nodes": [HOSTILE, "b"], "readings": 20,
            "rules": {HOSTILE: {"combine": "pool"}}}
    sim_json("run", SCENARIOS / "paper-v.yaml", "--runs", 1, "--set", json.dumps(keys),
             "--report", folder / "page.html")
    assert read_page(folder / "page.html").findtext(".//h1") == HOSTILE


def test_a_replay_shows_its_groups(folder):
    rng = np.random.default_rng(1)
    tables = {name: {"y": rng.normal(level, 1, 300)}
              for name, level in {"a": 0, "b": 0, "<script>": 9, "d": 9, "e": 30}.items()}
    sim_json(*write_replay(folder, {"type": "normal", "fields": ["y"]}, tables),
             "--report", folder / "page.html")
    page = read_page(folder / "page.html")
    assert page.findtext("main/p") == "Unlike all others in m, though not in alert: e (mean)."
    assert rows(page, "groups-1")[1] == [
        "mean", "2 share one value (a, b); 2 share another (<script>, d); 1 in no group (e)"]
    assert [row[1] for row in rows(page, "estimates-1")[1:6]] == list(tables)


def test_a_replay_says_who_left_a_group(folder):
    y = np.random.default_rng(1).normal(size=(4, 600))
    y[2, 300:] += 3
    tables = {name: {"y": row} for name, row in zip("abcd", y)}
    sim_json(*write_replay(folder, {"type": "normal", "fields": ["y"]}, tables),
             "--report", folder / "page.html")
    assert any(node == "c" and "mean left" in event
               for _, node, event in rows(read_page(folder / "page.html"), "events"))


def test_a_replay_lines_up_the_components_of_different_nodes(folder):
    rng = np.random.default_rng(1)
    tables = {name: {"y": rng.normal(np.repeat(levels, [100, 300]))}
              for name, levels in {"a": [0, 20], "b": [20, 0]}.items()}
    sim_json(*write_replay(folder, {"type": "mixture", "fields": ["y"], "components": 2}, tables),
             "--report", folder / "page.html")
    table = rows(read_page(folder / "page.html"), "estimates-1")
    assert [round(float(row[2])) for row in table[1:3]] == [0, 0]
    assert [round(float(row[2]), 2) for row in table[-4:]] == [0.25, 0.75, 0.75, 0.25]


def test_a_replay_of_nothing_still_makes_a_page(folder):
    sim_json(*write_replay(folder, {"type": "normal", "fields": ["y"]}, {}), "a=/dev/null",
             "--report", folder / "page.html")
    assert read_page(folder / "page.html").findtext(".//h2") == "m (normal)"


def test_a_report_changes_no_result(folder):
    rng = np.random.default_rng(1)
    tables = {name: {"x": x, "y": np.where(x > 2, np.nan, x + rng.normal(size=300))}
              for name, x in zip("abc", rng.normal(size=(3, 300)))}
    arguments = write_replay(folder, {"type": "regression", "fields": ["x"], "response": "y"},
                             tables)
    assert sim_json(*arguments, "--report", folder / "page.html") == sim_json(*arguments)
    page = read_page(folder / "page.html")
    assert [title.text for title in drawings(page)["y"].iterfind(".//path/title")] == [
        "expected", "readings"]
    assert len(rows(page, "rejected")) == 1 + len(tables)
