"""`risk_curve` at the paper's scale, beside NumPy and a direct compiled loop."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from numba import njit, prange

from lib import distributions, losses, risks

Array = np.ndarray

N, M = 10**7, 10**4
ANGLES = np.linspace(0, 2 * np.pi, M)
CASES = {
    "Unit Circle": (distributions.unit_circle(), np.sqrt(2) / 2),
    "Segments": (distributions.segments(gamma=0.1), 0.1),
}

# The formulas as a reader would type them, without the checks of `Loss`.
BY_HAND: dict[str, Callable[[Array], Array]] = {
    "hinge": lambda t: np.maximum(0, 1.2 - t),
    "ramp": lambda t: np.clip((1.2 - t) / 2, 0, 1),
    "sigmoid": lambda t: 1 / (1 + np.exp(t - 0.2)),
    "logistic": lambda t: np.log2(1 + np.exp(0.2 - t)),
    "phi1": lambda t: np.maximum(0, 0.05 - t),
    "phi2": lambda t: np.clip(1 - t / 0.109, 0, 1),
    "1 - tanh(2t)": lambda t: 1 - np.tanh(2 * t),
    "min(1, exp(-3t))": lambda t: np.minimum(1, np.exp(-3 * t)),
}

FIRST_CURVE = f"""
import numpy as np
from lib import distributions, losses, risks
S = distributions.unit_circle().sample({N}, rng=0)
risks.risk_curve(losses.ramp(shift=0.2), S, np.linspace(0, 2 * np.pi, {M}))
"""
WHOLE_TABLE = f"""
import resource, sys
import numpy as np
from lib import distributions, losses, risks
angles = np.linspace(0, 2 * np.pi, {M})
six = list(losses.paper_surrogates(gamma=0.1).values())
for P, gamma, surrogates in [
    (distributions.unit_circle(), np.sqrt(2) / 2, six[:4]),
    (distributions.segments(gamma=0.1), 0.1, six),
]:
    S = P.sample({N}, rng=0)
    for loss in [losses.adversarial_zero_one(gamma=gamma), *surrogates]:
        risks.risk_curve(loss, S, angles)
    del S
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The best of several timings, after one call that warms up."""
    work()
    return min(timeit.repeat(work, number=1, repeat=repeats))


def one_at_a_time(phi: Callable[[Array], Array], Z: Array, angles: Array) -> Array:
    """NumPy, given the points already multiplied by their labels."""
    return np.array([phi(Z @ [np.cos(a), np.sin(a)]).mean() for a in angles])


@njit(parallel=True, fastmath=True)
def blocked_ramp(a: Array, b: Array, angles: Array) -> Array:
    """Every point at every angle: blocks that fit the cache, vectorised, parallel."""
    size = 2048
    blocks = (len(a) + size - 1) // size
    c, s = np.cos(angles) / 2, np.sin(angles) / 2
    sums = np.zeros((blocks, len(angles)))
    for k in prange(blocks):
        u, v = a[k * size : (k + 1) * size], b[k * size : (k + 1) * size]
        for j in range(len(angles)):
            total, cj, sj = 0.0, c[j], s[j]
            for i in range(len(u)):
                total += min(max(0.6 - cj * u[i] - sj * v[i], 0.0), 1.0)
            sums[k, j] = total
    return sums.sum(axis=0) / len(a)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(title: str, *cells: str) -> None:
    print(f"\n{title}\n")
    row(*cells)
    row(*["---"] * len(cells))


def against_peers(name: str) -> None:
    P, gamma = CASES[name]
    S = P.sample(N, rng=0)
    Z = S.X * S.y[:, None]
    floor = seconds(lambda: (S.X.sum(), S.y.sum()))
    ours: dict[str, losses.AnyLoss] = {
        "adversarial 0/1": losses.adversarial_zero_one(gamma=gamma),
        **losses.paper_surrogates(gamma=0.1),
        "1 - tanh(2t)": BY_HAND["1 - tanh(2t)"],
        "min(1, exp(-3t))": BY_HAND["min(1, exp(-3t))"],
    }
    by_hand = BY_HAND | {"adversarial 0/1": lambda t: t <= gamma}
    if name == "Unit Circle":  # Table 1(a) has neither
        del ours["phi1"], ours["phi2"]
    header(
        f"{name}: reading the sample once takes {floor:.3f} s.",
        *("loss", "peer", "peer (s)", "ours (s)", "ratio", "readings", "difference"),
    )
    columns = np.ascontiguousarray(Z.T)
    for label, loss in ours.items():
        time_ours = seconds(partial(risks.risk_curve, loss, S, ANGLES))
        curve = risks.risk_curve(loss, S, ANGLES)
        peers = [("NumPy", 2000, partial(one_at_a_time, by_hand[label], Z))]
        if label == "ramp":
            peers.append(("numba loop", 20, partial(blocked_ramp, *columns)))
        for peer, step, work in peers:
            some = slice(step // 3, None, step)
            time_peer = step * seconds(partial(work, ANGLES[some]), repeats=2)
            row(
                *(label, peer, f"{time_peer:.1f}", f"{time_ours:.3f}"),
                *(f"{time_peer / time_ours:,.0f}×", f"{time_ours / floor:.0f}"),
                f"{np.abs(work(ANGLES[some]) - curve[some]).max():.0e}",
            )


def scaling() -> None:
    header(
        "Unit Circle at other sizes; memory is the peak beyond the sample itself.",
        *("points", "angles", "ramp (s)", "sigmoid (s)", "memory (MB)"),
    )
    for n, m in [(N // 10, M), (N, M), (N, 10 * M)]:
        S = distributions.unit_circle().sample(n, rng=0)
        angles = np.linspace(0, 2 * np.pi, m)
        work = [
            partial(risks.risk_curve, loss(shift=0.2), S, angles)
            for loss in (losses.ramp, losses.sigmoid)
        ]
        tracemalloc.start()
        for curve in work:
            curve()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        row(f"{n:,}", f"{m:,}", *(f"{seconds(w):.3f}" for w in work), f"{peak:.0f}")


def new_process(code: str, cache: str) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        text=True,
    )
    return time.perf_counter() - start, output


def from_scratch() -> None:
    header("A new process, with imports and sampling.", "task", "seconds", "peak (MB)")
    with tempfile.TemporaryDirectory() as cache:
        first, _ = new_process(FIRST_CURVE, cache)
        row("first risk curve, empty numba cache", f"{first:.1f}", "")
        new_process(WHOLE_TABLE, cache)
        whole, peak = new_process(WHOLE_TABLE, cache)
        row("all of Table 1, kernels compiled", f"{whole:.1f}", f"{float(peak):.0f}")


def main() -> None:
    print(f"## Risk curves: {N:,} points × {M:,} angles")
    from_scratch()  # first, since a child inherits its parent's peak memory
    for name in CASES:
        against_peers(name)
    scaling()


if __name__ == "__main__":
    main()
