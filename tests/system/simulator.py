"""Ways to call diffest-sim from a test."""

import json

import numpy as np
import pytest
import yaml

from harness import ROOT, run

SCENARIOS = ROOT / "conf" / "scenarios"
LONGEST = 3600  # seconds; only a full-size scenario under sanitizers comes near


def sizes(sample, full):
    """Runs a test on a sample in the ordinary run, and at full size in the long one."""
    return pytest.mark.parametrize("size", [
        pytest.param(sample, id="sample"), pytest.param(full, id="full", marks=pytest.mark.slow)])


def sim(*arguments, **options):
    return run("diffest-sim", *arguments, timeout=LONGEST, **options)


def sim_json(*arguments):
    done = sim(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def scenario(name, *arguments, **keys):
    """The rules' results for a shipped scenario, with any of its top-level keys replaced."""
    return sim_json("run", SCENARIOS / f"{name}.yaml", "--set", json.dumps(keys),
                    *arguments)["rules"]


def figure(rules, rule, parameter, key="rmse"):
    return rules[rule]["parameters"][parameter][key]


def write_replay(folder, model, tables, **config):
    """Writes a configuration and a table per node, and returns the arguments that replay them."""
    (folder / "config.yaml").write_text(yaml.safe_dump({"models": {"m": model}, **config}))
    for name, columns in tables.items():
        np.savetxt(folder / f"{name}.csv", np.column_stack(list(columns.values())), fmt="%.17g",
                   delimiter=",", header=",".join(columns), comments="")
    return ["replay", "--config", folder / "config.yaml",
            *(f"{name}={folder}/{name}.csv" for name in tables)]


def parameter(result, node, name):
    return result["nodes"][node]["models"]["m"]["parameters"][name]
