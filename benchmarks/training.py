"""Time and memory of `RobustLinearClassifier`, beside logistic regression.

Every fit runs on one thread with its default settings. A time is the least CPU time
of a few fits, after compilation; memory is the peak that tracemalloc sees in one more.
"""

import time
import tracemalloc

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from lib import losses
from lib.training import RobustLinearClassifier

OPTIONS: dict = {"gamma": 0.02, "scale": 0.05, "random_state": 0}
# The weight of every row. It gives logistic regression C = 100 without naming C, which
# scikit-learn 1.10 deprecates. The other models minimise a mean, and are unaffected.
WEIGHT = 100.0
MODELS = {
    "scikit-learn logistic": LogisticRegression(),
    "logistic, 1 start": RobustLinearClassifier(losses.logistic(), n_init=1, **OPTIONS),
    "ρ-margin, 22 starts": RobustLinearClassifier(losses.rho_margin(rho=1), **OPTIONS),
}


def into_ball(X: np.ndarray) -> np.ndarray:
    X = X - X.mean(axis=0)
    return X / np.linalg.norm(X, axis=1).max()


def data_sets() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    X, y = load_breast_cancer(return_X_y=True)
    data = {"breast cancer": (into_ball(scale(X)), y)}
    X, y = load_digits(return_X_y=True)
    pair = np.isin(y, [3, 8])
    data["digits 3 and 8"] = into_ball(X[pair]), y[pair]
    rng = np.random.default_rng(0)
    for n in (10**3, 10**4, 10**5):
        y = rng.choice([-1, 1], n)
        X = into_ball(rng.normal(size=(n, 30)) + 0.3 * y[:, None])
        data[f"two Gaussians, {n:,}"] = X, np.where(rng.random(n) < 0.1, -y, y)
    return data


def measure(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The milliseconds and megabytes of one fit."""
    weights = np.full(len(y), WEIGHT)
    times = []
    for _ in range(3):
        start = time.process_time()
        model.fit(X, y, weights)
        times.append(time.process_time() - start)
    tracemalloc.start()
    model.fit(X, y, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1e3 * min(times), peak / 1e6


def main() -> None:
    data = data_sets()
    with threadpool_limits(1):
        results = {
            name: [measure(model, X, y) for model in MODELS.values()]
            for name, (X, y) in data.items()
        }
    for column, title in enumerate(["Time of one fit (ms)", "Peak memory (MB)"]):
        print(f"| {title} | rows × features | {' | '.join(MODELS)} |")
        print("|---|" + "--:|" * (1 + len(MODELS)))
        for name, row in results.items():
            n, d = data[name][0].shape
            cells = " | ".join(f"{pair[column]:,.1f}" for pair in row)
            print(f"| {name.split(',')[0]} | {n:,} × {d} | {cells} |")
        print()


if __name__ == "__main__":
    main()
