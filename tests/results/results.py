"""Remakes the plots and figures of docs/results.md. `make results` runs it.

Usage: results.py DIFFEST_SIM [PART...]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from typing import Any

import fleets

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "conf" / "scenarios"
PAGE = ROOT / "docs" / "results.md"
PLOTS = ROOT / "docs" / "plots"

# Table I of Dedecius and Seckarova (2017): per node and parameter, the truth, diffusion, and no
# cooperation. Matrices go row by row.
TABLE_I: dict[str, list[tuple[Sequence[float], ...]]] = {
    "mean": [
        ([-10, -10], [-9.972, -10.002], [-10.091, -10.201]),
        ([-2, -2], [-2.079, -1.989], [-2.138, -2.035]),
        ([-10, -10], [-9.972, -10.002], [-10.092, -10.201]),
        ([-2, -2], [-2.077, -1.987], [-2.816, -2.805]),
        ([-10, -10], [-9.972, -10.003], [-9.92, -10.15]),
        ([2, 2], [2.048, 1.99], [2.001, 2.167]),
    ],
    "covariance": [
        ([5.22, -0.095, -0.095, 4.897], [5.083, -0.072, -0.073, 5.084],
         [5.131, -0.467, -0.467, 4.805]),
        ([15.672, 1.068, 1.068, 15.469], [15.629, 1.595, 1.595, 15.802],
         [16.65, 2.256, 2.256, 16.375]),
        ([15.672, 1.068, 1.068, 15.469], [16.314, 0.948, 0.948, 17.604],
         [12.767, -1.769, -1.769, 14.587]),
        ([15.672, 1.068, 1.068, 15.469], [14.782, 0.685, 0.685, 15.586],
         [16.959, 2.752, 2.752, 18.51]),
        ([5.22, -0.095, -0.095, 4.897], [5.072, -0.071, -0.071, 5.087],
         [5.245, -0.019, -0.019, 5.425]),
        ([5.22, -0.095, -0.095, 4.897], [5.355, -0.158, -0.158, 4.527],
         [5.201, -0.081, -0.081, 4.676]),
    ],
    "weights": [
        ([0.546, 0.454], [0.554, 0.446], [0.538, 0.461]),
        ([0.459, 0.541], [0.431, 0.569], [0.374, 0.626]),
        ([0.489, 0.511], [0.574, 0.426], [0.574, 0.426]),
    ],
}


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def standalone(drawing: str) -> str:
    """A plot takes its width and margins from the page around it, so a file needs a frame."""
    plot = re.match(r'<svg class="plot" height="(\d+)"', drawing)
    if not plot:
        return drawing
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 420 {int(plot[1]) + 8}" '
            'font-family="system-ui,sans-serif" color="#1f2933">'
            '<rect width="100%" height="100%" fill="#fff"/>'
            f'<svg x="60" y="4" width="340"{drawing.removeprefix("<svg")}</svg>')


@dataclass
class Result:
    name: str
    rules: dict[str, Any]
    page: str

    def figure(self, rule: str, kind: str, key: str = "rmse") -> float:
        return float(self.rules[rule]["parameters"][kind][key])

    def cells(self, name: str) -> list[list[str]]:
        """One of the report's own tables."""
        table = self.page.split(f'<table id="{name}">')[1].split("</table>")[0]
        return [[unescape(cell) for cell in re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row)]
                for row in table.split("</tr>")[:-1]]

    def table(self, name: str, without: str = "") -> str:
        heading, *rows = zip(*(column for column in zip(*self.cells(name)) if column[0] != without))
        return markdown(heading, rows)

    def against_central(self, title: str) -> list[list[str]]:
        """For each parameter, each rule's error over the centre's, and its coverage."""
        def cell(rule: str, kind: str) -> str:
            if rule not in self.rules:
                return "-"
            ratio = self.figure(rule, kind) / self.figure("central", kind)
            return f"{ratio:.2f} ({self.figure(rule, kind, 'coverage'):.1%})"

        alone = "none" if "none" in self.rules else "no cooperation"
        return [[f"{title}, {kind}", *(cell(rule, kind) for rule in (alone, "diffusion", "pool"))]
                for kind in self.rules["pool"]["parameters"]]

    def plots(self, *titles: str) -> str:
        """Saves the report's first drawing of each title, and returns the row of images."""
        images = []
        for title in titles:
            found = re.search(rf"<svg [^>]*><title>{re.escape(title)}</title>.*</svg>", self.page)
            assert found, title
            path = PLOTS / f"{self.name}-{re.sub(r'[ .]', '-', title.lower())}.svg"
            path.write_text(standalone(found[0]) + "\n")
            width = "32%" if len(titles) > 1 else "50%"
            images.append(f'<img src="plots/{path.name}" alt="{title}" width="{width}">')
        return "\n".join(images)


def play(name: str, *rules: str, **keys: Any) -> Result:
    with tempfile.NamedTemporaryFile("r", suffix=".html") as page:
        output = subprocess.check_output(
            [sys.argv[1], "run", "--json", "--report", page.name, "--set", json.dumps(keys),
             *(word for rule in rules for word in ("--rule", rule)), SCENARIOS / f"{name}.yaml"])
        return Result(name, json.loads(output)["rules"], page.read())


def table_i_error(kind: str, column: int) -> float:
    squares = [(a - b) ** 2 for row in TABLE_I[kind] for a, b in zip(row[0], row[column])]
    return float((sum(squares) / len(squares)) ** 0.5)


def paper_vi_b() -> dict[str, str]:
    result = play("paper-vi-b")

    def ours(rule: str, kind: str) -> str:
        curves = result.rules[rule]["parameters"][kind]["over_time"]
        low, high = curves["lower_quartile"][-1], curves["upper_quartile"][-1]
        return f"{low:#.2g} to {high:#.2g}"

    beside = [[kind, *(f"{table_i_error(kind, column):#.2g} ({ours(rule, kind)})"
                       for column, rule in ((2, "no cooperation"), (1, "diffusion")))]
              for kind in TABLE_I]
    return {
        "vi-b": result.plots(*(f"RMSE of {kind}" for kind in TABLE_I)) + "\n\n"
        + result.table("accuracy", without="/ central"),
        "vi-b-maps": result.plots("mean.1", "mean.2", "covariance.1"),
        "table-i": markdown(["Parameter", "No cooperation", "`diffusion`"], beside),
    }


def examples() -> dict[str, str]:
    mixture, lecture = play("paper-vi-a"), play("lecture", "diffusion", "pool", "central")
    rows = [*mixture.against_central("VI-A"), *play("paper-v").against_central("V"),
            *lecture.against_central("lecture")]
    return {"examples": "\n\n".join([
        markdown(["Example", "No cooperation", "`diffusion`", "`pool`"], rows),
        mixture.plots(*(f"RMSE of {kind}" for kind in TABLE_I)),
        lecture.plots("RMSE of slopes")])}


def span(values: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(end(values), form) for end in (min, max)))


def models() -> dict[str, str]:
    cases: dict[str, list[list[float]]] = {}
    for path in sorted(SCENARIOS.glob("models/*.yaml")):
        result = play(f"models/{path.stem}", "none", "pool", "central", checkpoints=1)
        kinds = result.rules["pool"]["parameters"]
        ratios = (max(result.figure("pool", kind) / result.figure(rival, kind) for kind in kinds)
                  for rival in ("central", "none"))
        cases.setdefault(path.stem.split("-")[1], []).append(
            [*ratios, min(kind["coverage"] for kind in kinds.values()),
             result.rules["pool"]["predictive_coverage"]])
    heading = ["Case", "RMSE / central", "RMSE / alone", "95% covers", "Predictions cover"]
    return {"models": markdown(heading, (
        [case, *map(span, zip(*figures), (".2f", ".2f", ".1%", ".1%"))]
        for case, figures in cases.items()))}


def near_groups() -> dict[str, str]:
    """In standard errors, the gap grows as the root of the readings, and ends at 6."""
    def curve(**keys: Any) -> list[float]:
        mean = play("near-groups", "pool", **keys).rules["pool"]["parameters"]["mean"]
        return list(mean["over_time"]["coverage"])

    covers = curve()
    apart = {6 * (i / len(covers)) ** 0.5: covered for i, covered in enumerate(covers, 1)}
    apart[0] = min(curve(truth={"mean": 0, "covariance": 1}, checkpoints=3, runs=100))
    worst = [min(covered for gap, covered in apart.items() if round(gap) == whole)
             for whole in range(7)]
    if min(worst) < 0.89:
        sys.exit(f"95% intervals cover under 89%: {worst}")
    return {"near-groups": markdown(["Standard errors apart", *map(str, range(7))],
                                    [["95% covers at least", *(f"{x:.1%}" for x in worst)]])}


def failing_unit() -> dict[str, str]:
    calm = play("failing-unit", "pool", events=[], readings=20000, runs=20, checkpoints=1)
    alarms = calm.rules["pool"]["events_per_node"]["left"]
    return {"failing-unit": play("failing-unit", "pool").table("changes") + "\n\n"
            f"With no shift, a node leaves its group {alarms:.2f} times in 100 half-lives."}


def bad_network() -> dict[str, str]:
    result = play("bad-network")
    audit = result.rules["pool"]["audit"]
    return {"bad-network": markdown(["Measure", "Result"], [
        ["Reports with a wrong count", str(audit["miscounted"])],
        ["Estimates lost by a running node", str(audit["estimates_lost"])],
        ["Largest disagreement at the end, in sd",
         f"{result.figure('pool', 'mean', 'disagreement'):.2g}"],
        ["RMSE / central",
         f"{result.figure('pool', 'mean') / result.figure('central', 'mean'):.2f}"],
    ])}


def traffic() -> dict[str, str]:
    def row(label: str, rule: str, **keys: Any) -> list[str]:
        sent = play("paper-vi-b", rule, runs=1, checkpoints=1, **keys).rules[rule]
        return [label, rule, *(f"{sent[key] / 1e6:.1f}"
                               for key in ("bytes_per_node", "busiest_node_bytes"))]

    return {"traffic": markdown(["One day of", "Rule", "MB per node", "Busiest node"], [
        row("15 nodes, a reading a second", "diffusion", readings=86400),
        row("15 nodes, a reading a second", "pool", readings=86400),
        row("15 nodes, a reading a minute", "pool", readings=1440, period="1m"),
    ])}


def fleet() -> dict[str, str]:
    rows = []
    for nodes, runs in ((15, 20), (200, 1), (1000, 1)):
        before = os.times()
        result = play("paper-vi-b", "pool", nodes=nodes, topology="geometric", runs=runs,
                      checkpoints=1)
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        rows.append([f"{nodes:,}", f"{result.figure('pool', 'mean'):#.2g}",
                     f"{result.figure('pool', 'mean', 'coverage'):.1%}",
                     f"{result.rules['pool']['bytes_per_node'] / 1e6:.2f}",
                     f"{1000 * seconds / nodes / runs:.0f}"])
    heading = ["Nodes", "RMSE of the means", "95% covers", "MB per node", "CPU ms per node"]
    return {"fleet": markdown(heading, rows)}


def real_fleets() -> dict[str, str]:
    heading = ["Fleet", "`signal`", "The script", "Alerts a unit a year, untouched"]
    return {"real-fleets": markdown(heading, fleets.steps()) + "\n\n" +
            markdown(["Measure", "Result"], [fleets.outages(), *fleets.gaps()])}


PARTS: list[Callable[[], dict[str, str]]] = [
    real_fleets, paper_vi_b, examples, models, near_groups, failing_unit, bad_network, traffic,
    fleet]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(f"{__doc__}Parts: {' '.join(parts)}")
    PLOTS.mkdir(exist_ok=True)
    for name in sys.argv[2:] or parts:
        print(name, flush=True)
        for block, text in parts[name]().items():
            head, mark, rest = PAGE.read_text().partition(f"<!-- {block} -->\n")
            tail = rest[rest.index("<!-- end -->"):]
            PAGE.write_text(f"{head}{mark}\n{text}\n\n{tail}")


if __name__ == "__main__":
    main()
