"""Generated readings and the models that take them. Each run draws new ones from a printed seed."""

import os
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

SEED = int(os.environ.get("SEED") or secrets.randbelow(10**6))
TYPES = ["normal", "mixture", "regression", "logistic",
         "poisson", "exponential", "bernoulli", "categorical"]


@dataclass
class Table:
    columns: dict[str, Any]

    def formats(self) -> list[str]:
        return ["%.3f" if cells.dtype.kind == "f" else "%d" for cells in self.columns.values()]

    def fill(self, line: str) -> bytes:
        cells = np.column_stack(list(self.columns.values()))
        return (line * len(cells) % tuple(cells.ravel().tolist())).encode()

    def header(self) -> bytes:
        return ",".join(self.columns).encode() + b"\n"

    def rows(self) -> bytes:
        return self.fill(",".join(self.formats()) + "\n")

    def csv(self) -> bytes:
        return self.header() + self.rows()

    def json(self) -> bytes:
        pairs = (f'"{name}":{form}' for name, form in zip(self.columns, self.formats()))
        return self.fill("{" + ",".join(pairs) + "}\n")


def points(rows: int, fields: int, components: int = 1, draw: int = 0) -> Any:
    """Overlapping, correlated clouds. Every `draw` samples the same ones."""
    truth, random = np.random.default_rng(SEED), np.random.default_rng([SEED, draw + 1])
    centres = truth.normal(20, 4, (components, fields))
    mixing = np.eye(fields) + truth.normal(0, 0.3 / fields**0.5, (fields, fields))
    noise = random.normal(size=(rows, fields)) @ mixing
    return centres[random.integers(components, size=rows)] + noise


@dataclass(frozen=True)
class Job:
    """A configuration's models, with a table for them."""

    type: str = "normal"
    combine: str = "pool"
    rows: int = 20_000
    fields: int = 3
    components: int = 3
    columns: int = 0  # that no model uses
    instances: int = 0
    models: int = 1
    origins: int = 1

    def names(self) -> list[str]:
        return [f"x{i}" for i in range(self.fields if self.type in TYPES[:4] else 1)]

    def model(self) -> dict[str, Any]:
        model: dict[str, Any] = {"type": self.type, "fields": self.names(), "combine": self.combine}
        own: dict[str, dict[str, Any]] = {
            "mixture": {"components": self.components},
            "regression": {"response": "y"},
            "logistic": {"response": "y"},
            "categorical": {"categories": [str(i) for i in range(self.components)]}}
        model |= own.get(self.type, {})
        if self.instances:
            model["by"] = "unit"
        if self.combine == "diffusion":
            model["parameters"] = {name: {"tolerance": 1} for name in self.parameters()}
        return model

    def parameters(self) -> list[str]:
        return {"normal": ["mean", "covariance"], "mixture": ["mean", "covariance", "weights"],
                "regression": ["intercept", "slopes", "noise"], "logistic": ["intercept", "slopes"],
                "bernoulli": ["probability"], "categorical": ["probabilities"],
                }.get(self.type, ["rate"])

    def configured(self) -> dict[str, Any]:
        return {f"m{i}": self.model() for i in range(self.models)}

    def table(self, rows: int, draw: int = 0) -> Table:
        random = np.random.default_rng([SEED, draw + 1, 1])
        cloud = points(rows, self.fields, self.components if self.type == "mixture" else 1, draw)
        line = (cloud - points(1, self.fields, draw=-1)).sum(axis=1) / self.fields**0.5
        single = {"poisson": random.poisson(3, rows),
                  "exponential": 0.001 + random.exponential(5, rows),
                  "bernoulli": random.binomial(1, 0.3, rows),
                  "categorical": random.integers(self.components, size=rows)}
        columns = dict(zip(self.names(), [single[self.type]] if self.type in single else cloud.T))
        if self.type == "regression":
            columns["y"] = line + random.normal(size=rows)
        if self.type == "logistic":
            columns["y"] = random.binomial(1, 1 / (1 + np.exp(-line)))
        if self.instances:
            columns["unit"] = np.arange(rows) % self.instances
        unused = {f"other{i}": random.normal(50, 9, rows) for i in range(self.columns)}
        return Table(unused | columns)
