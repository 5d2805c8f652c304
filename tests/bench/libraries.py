"""Times a Python library, under whichever interpreter has it.

Usage: libraries.py LIBRARY FIELDS COMPONENTS < POINTS
Prints the version, CPU seconds per point and /proc/self/status, or nothing if it is absent.
"""

import importlib
import importlib.util
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any


def least(work: Callable[[], object]) -> float:
    spent = []
    for _ in range(5):
        before = time.process_time()
        work()
        spent.append(time.process_time() - before)
    return min(spent)


def sklearn(points: Any, components: int) -> float:
    """The difference between a long fit and a short one leaves out the start."""
    from sklearn.mixture import BayesianGaussianMixture

    def fit(passes: int) -> None:
        mixture = BayesianGaussianMixture(
            n_components=components, max_iter=passes, tol=0, random_state=0,
            weight_concentration_prior_type="dirichlet_distribution").fit(points)
        assert mixture.n_iter_ == passes

    return (least(lambda: fit(110)) - least(lambda: fit(10))) / 100


def bayespy(points: Any, components: int) -> float:
    import numpy as np
    from bayespy import nodes

    rows, fields = points.shape
    weights = nodes.Dirichlet(np.ones(components))
    labels = nodes.Categorical(weights, plates=(rows,))
    means = nodes.Gaussian(np.zeros(fields), 1e-5 * np.eye(fields), plates=(components,))
    precisions = nodes.Wishart(fields, np.eye(fields), plates=(components,))
    nodes.Mixture(labels, nodes.Gaussian, means, precisions).observe(points)
    labels.initialize_from_random()
    return least(lambda: [node.update() for node in (means, precisions, weights, labels) * 10]) / 10


def river(points: Any, _: int) -> float:
    """The rows are parsed beforehand, which diffestd's are not."""
    from river.linear_model import BayesianLinearRegression

    rows = [(dict(enumerate(row[:-1])), row[-1]) for row in points.tolist()]
    model = BayesianLinearRegression()
    return least(lambda: [model.learn_one(x, y) for x, y in rows])


def main() -> None:
    name, fields, components = sys.argv[1:]
    if not importlib.util.find_spec(name):
        return
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore")
    import numpy as np

    points = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, int(fields))
    timer = {"sklearn": sklearn, "bayespy": bayespy, "river": river}[name]
    seconds = timer(points, int(components)) / len(points)
    with open("/proc/self/status") as status:
        print(importlib.import_module(name).__version__, seconds, status.read())


if __name__ == "__main__":
    main()
