"""The search over the norms of x, for the uniform and the pointwise sense.

δ changes abruptly with the norm in two ways. At a *threshold*, a region comes into
reach. At a *landmark*, an end of the reach meets a kink of the loss. Both follow from
what the set says that it reaches, since that grows with the norm. In between, δ changes
smoothly, and an even grid that is refined around its lowest value will do.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from .._numerics import grids
from .._numerics.tolerances import ACCURACY, FIT, RESOLUTION, ROUNDING, ZERO
from .._support.checks import Array
from .._support.progress import track
from ._problem import Problem

_EVEN_NORMS = 33
_MOST_REFINEMENTS = 300
_LEAST_STEP = 1e-18  # floats go on towards 0, but this is where bisection would stop


class Threshold(NamedTuple):
    """A region is out of reach at the norm `at`, and in reach at the next, `past`."""

    at: float
    past: float


def thresholds(problem: Problem) -> list[Threshold]:
    """The norms at which a region comes into reach."""
    a, b = problem.inner, problem.outer
    missing = problem.regions(b).keys() - problem.regions(a).keys()
    return sorted({_threshold(problem, name) for name in missing})


def _threshold(problem: Problem, region: str) -> Threshold:
    def in_reach(radius: Array | float) -> np.ndarray:
        return np.array(region in problem.regions(float(radius)))

    # The usual one is where the ball lets go of the origin, so that is tried first.
    gamma = problem.gamma
    usual = Threshold(gamma, gamma + max(float(np.spacing(gamma)), _LEAST_STEP))
    if in_reach(usual.past) and not in_reach(usual.at):
        return usual
    return Threshold(*map(float, grids.bisect(in_reach, problem.inner, problem.outer)))


def _ends(problem: Problem, radius: float) -> Array:
    """The least and the greatest of both members of a pair, at this norm."""
    regions = problem.regions(radius).values()
    pairs = np.hstack([track.vertices for tracks in regions for track in tracks])
    return np.r_[pairs.min(axis=1), pairs.max(axis=1)]


def landmarks(problem: Problem) -> Array:
    """The norms at which an end of the reach meets a kink, or its negative."""
    a, b, table = problem.inner, problem.outer, problem.table
    first, last = _ends(problem, a), _ends(problem, b)
    kinks = table.kinks(table.horizon(np.abs(last).max()))
    # For a plain loss both members are the score, and one of them will do.
    followed = range(4) if problem.sees_the_ball else (0, 2)
    return np.array(
        [
            brentq(lambda r, i=i, t=t: _ends(problem, r)[i] - t, a, b, xtol=FIT)
            for i in followed
            for t in np.union1d(-kinks, kinks)
            if min(first[i], last[i]) < t < max(first[i], last[i])
        ]
    )


def to_try(problem: Problem) -> Array:
    """An even grid of norms, and both sides of every landmark."""
    a, b = problem.inner, problem.outer
    marks = np.unique(landmarks(problem).round(11))
    beside = np.add.outer(marks, [-ACCURACY, ACCURACY]).ravel()
    return np.union1d(np.linspace(a, b, _EVEN_NORMS), beside.clip(a, b))


def infimum(problem: Problem, value: Callable[[float], Array]) -> Array:
    """The infimum of each entry of value(r) over the norms, limits included."""
    limits = [value(threshold.past) for threshold in thresholds(problem)]
    if any((limit <= ZERO).all() for limit in limits):  # the usual case
        return np.min(limits, axis=0)
    return np.min([least(value, to_try(problem)), *limits], axis=0)


def least(
    value: Callable[[float], Array],
    radii: Array,
    allowed: Callable[[float], bool] = lambda r: True,
) -> Array:
    """Minimise each entry of value(r), halving the gaps next to its best norm."""
    known: dict[float, Array] = {}
    todo = [r for r in radii.tolist()[::-1] if allowed(r)]
    budget = len(todo) + _MOST_REFINEMENTS
    while todo and len(known) < budget:
        for r in track(todo, "norms"):
            known[r] = value(r)
            if (known[r] <= ZERO).all():  # nothing can be lower
                return known[r]
        todo = [r for r in _refinements(known) if allowed(r) and r not in known]
    return np.min(list(known.values()), axis=0)


def _refinements(known: dict[float, Array]) -> list[float]:
    """The middles of the gaps that could hide a lower value than the least so far."""
    norms = np.array(sorted(known))
    values = np.array([known[r] for r in norms])
    values = values[:, np.isfinite(values.min(axis=0))]
    best, entries = values.argmin(axis=0), np.arange(values.shape[1])
    lowest = values[best, entries]
    sides = np.clip([best - 1, best + 1], 0, len(norms) - 1)
    # A dip between two norms is about as deep as the rise to a neighbour.
    depth = np.nan_to_num(values[sides, entries] - lowest, posinf=0).max(axis=0)
    matters = (depth > np.minimum(RESOLUTION / 5, lowest / 4)) & (lowest > ZERO)
    can_be_halved = np.abs(norms[sides] - norms[best]) > ROUNDING
    middles = (norms[sides] + norms[best]) / 2
    return np.unique(middles[matters & can_be_halved]).tolist()
