"""Test a hypothesis set: against the engine's assumptions, and against its members."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .. import classifiers
from .._numerics import tracks
from .._numerics.tolerances import ACCURACY, RESOLUTION
from .._numerics.tracks import Regions
from .._support import checks, progress
from .._support.checks import Array
from .._support.memory import one_call
from ..classifiers import Classifier
from ._set import HypothesisSet, Reach, is_proved

_NORMS_FOR_GROWTH = 257
_NORMS_FOR_MEMBERS, _DIRECTIONS = 21, 24


def require_assumptions(
    H: HypothesisSet, gamma: float, radii: tuple[float, float], with_pairs: bool
) -> None:
    """Raise unless H's statements make sense, and grow with the norm over `radii`."""
    if not isinstance(H, HypothesisSet):
        raise TypeError(
            f"H must be a hypothesis set such as hypotheses.linear(), not {H!r}"
        )
    if is_proved(H):
        return
    norms = np.unique(np.linspace(*radii, _NORMS_FOR_GROWTH)).tolist()
    for stated in [_scores] + [_pairs] * with_pairs:
        reached = [(r, stated(H, r, gamma)) for r in norms]
        for (r, before), (bigger, after) in pairwise(reached):
            for name, found in before.items():
                vertices = np.hstack([track.vertices for track in found])
                if not _matched(after, name, vertices).all():
                    raise ValueError(
                        f"{H} reaches less in the {name} region at norm {bigger:g} "
                        f"than at {r:g}, but the engine needs reach that grows with "
                        "the norm; ask about one norm r at a time, with radii=(r, r)"
                    )


def _scores(H: HypothesisSet, r: float, gamma: float) -> Regions:
    """The tracks of the stated scores, if those make sense."""
    reach = H.reach(r, gamma=gamma)
    negative, _, positive = reach
    rules = {
        "at least one region must be in reach": any(reach),
        "each interval must be (least, greatest)": all(
            a <= b for a, b in filter(None, reach)
        ),
        "robustly negative scores must be below 0": not negative
        or (negative[0] < 0 and negative[1] <= 0),
        "robustly positive scores must be above 0": not positive
        or (positive[0] >= 0 and (positive[1] > 0 or gamma == 0)),
    }
    for rule, is_kept in rules.items():
        if not is_kept:
            raise ValueError(f"at norm {r:g}, {H} gives {reach}; {rule}")
    return tracks.of_scores(*reach)


def _pairs(H: HypothesisSet, r: float, gamma: float) -> Regions:
    """The tracks of the stated pairs, if those make sense."""
    name = f"{H}.pairs({r:g}, {gamma:g})"
    curves = [checks.array(curve, f"a curve of {name}") for curve in H.pairs(r, gamma)]
    for curve in curves:
        is_shaped = curve.ndim == 2 and len(curve) == 2 and curve.size
        if not is_shaped or (np.diff(curve) < 0).any() or (curve[0] > curve[1]).any():
            raise ValueError(
                f"{name} has the curve {curve.tolist()}; give a list of curves, each "
                "as (infs, sups), where neither decreases and no inf is above its sup"
            )
    regions, by_scores = tracks.of_pairs(curves), _scores(H, r, gamma)
    for region in regions.keys() ^ by_scores.keys():
        # At the very norm where a region comes into reach, rounding may decide.
        lone = regions.get(region) or by_scores[region]
        if not all(track.is_sliver() for track in lone):
            raise ValueError(
                f"{name} is in the regions {[*regions]}, but its scores are in "
                f"{[*by_scores]}; the two must agree"
            )
    return regions


def _matched(regions: Regions, name: str, pairs: Array) -> np.ndarray:
    """For each pair: does the region hold it, or one that is as good?"""
    matches = [track.matches(pairs, RESOLUTION) for track in regions.get(name, [])]
    return np.any([np.zeros(pairs.shape[1], bool), *matches], axis=0)


@one_call
def check_set(
    H: HypothesisSet,
    members: Iterable[Classifier],
    gamma: float = 0.1,
    *,
    radii: ArrayLike = (0, 1),
    dimension: int = 2,
) -> Reach:
    """Raise a ValueError if one of `members` does what H says that none can.

    Each is tried at 21 norms within `radii`, in 24 directions. Its score must be in the
    interval of its region, and its range no better than those of ``H.pairs``. H must
    also meet the assumptions of `HypothesisSet`. Passing is evidence, not proof.

    Returns
    -------
    Reach
        What the members reached at the greatest norm. If that is far short of
        ``H.reach``, either H claims too much or the members are too few.

    Examples
    --------
    >>> from lib import classifiers, hypotheses
    >>> f = classifiers.Linear([1, 0])
    >>> hypotheses.check_set(hypotheses.linear(), [f], gamma=0.1).positive[1]
    1.0
    """
    gamma, (inner, outer) = checks.number(gamma, "gamma", low=0), checks.radii(radii)
    with_pairs = gamma > 0 and _states_pairs(H)
    require_assumptions(H, gamma, (inner, outer), with_pairs)
    members = list(members) if isinstance(members, Iterable) else []
    if not members:
        raise ValueError("members must be a list of one or more classifiers of the set")
    norms = np.unique(np.linspace(inner, outer, _NORMS_FOR_MEMBERS))
    X = norms[:, None, None] * _directions(dimension)  # by norm, then direction
    found = [_behaviour(f, X, gamma) for f in progress.track(members, "members")]
    scores, lows, highs, regions = np.stack(found, axis=1)  # by member, norm, direction

    for k, r in enumerate(norms.tolist()):
        by_score = np.array([scores[:, k], scores[:, k]])
        if miss := _first_miss(_scores(H, r, gamma), by_score, regions[:, k], X[k]):
            raise ValueError(f"{miss}, but there {H} has {H.reach(r, gamma=gamma)}")
        by_range = np.array([lows[:, k], highs[:, k]])
        if with_pairs and (
            miss := _first_miss(_pairs(H, r, gamma), by_range, regions[:, k], X[k])
        ):
            raise ValueError(f"{miss}, which is better than any pair that {H} states")
    seen = [scores[:, -1][regions[:, -1] == code] for code in (-1, 0, 1)]
    return Reach(*((float(s.min()), float(s.max())) if s.size else None for s in seen))


def _first_miss(stated: Regions, pairs: Array, regions: Array, X: Array) -> str | None:
    """Describe a member, and a row of X, whose pair the stated tracks do not match."""
    for code, name in enumerate(["negative", "undecided", "positive"], -1):
        member, row = np.nonzero(regions == code)
        own = pairs[:, member, row]
        for i in np.flatnonzero(~_matched(stated, name, own)):
            scores = " to ".join(dict.fromkeys(f"{end:.6g}" for end in own[:, i]))
            where = X[row[i]].round(6).tolist()
            return f"members[{member[i]}] is {name} at {where} and scores {scores}"
    return None


def _states_pairs(H: HypothesisSet) -> bool:
    return getattr(type(H), "pairs", HypothesisSet.pairs) is not HypothesisSet.pairs


def _directions(dimension: int) -> Array:
    """Unit vectors: the axes both ways, then others at random."""
    if not checks.number(dimension, "dimension", low=1).is_integer():
        raise ValueError(f"dimension must be a whole number, not {dimension}")
    axes = np.eye(int(dimension))[: _DIRECTIONS // 4]
    others = np.random.default_rng(0).normal(size=(_DIRECTIONS, int(dimension)))
    others /= np.linalg.norm(others, axis=1, keepdims=True)
    return np.vstack([axes, 0 - axes, others])[:_DIRECTIONS]


def _behaviour(f: Classifier, X: Array, gamma: float) -> Array:
    """At each point: the score, the inf, the sup, and the region as -1, 0 or +1."""
    rows = X.reshape(-1, X.shape[-1])
    scores = classifiers.scores_of(f, rows)
    low, high = classifiers.bounds_of(f, rows, gamma)
    if gamma > 0:  # a classifier that is robust only by rounding is undecided
        region = 1.0 * (low > ACCURACY) - (high < -ACCURACY)
    else:
        region = np.where(scores < 0, -1.0, 1.0)
    return np.array([scores, low, high, region]).reshape(4, *X.shape[:-1])
