"""Examine a loss, numerically, for the properties that the theorems assume."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._numerics import grids
from .._numerics.profiles import Profile
from .._numerics.tolerances import ACCURACY, FIT
from .._support import checks
from .._support.checks import Array
from .._support.printing import printable
from ._margin import Loss, profile

_NEAR, _LIMIT = 16, 1e6  # the grid is even up to the first, and geometric after


@dataclass(frozen=True)
class Properties:
    """What `properties` saw for ``|t| <= limit``: evidence, not proof.

    >>> from lib import losses
    >>> seen = losses.properties(losses.ramp())
    >>> seen.bounded, seen.convex
    (True, False)
    """

    bounded: bool
    continuous: bool
    non_increasing: bool
    convex: bool
    quasi_concave_even: bool
    limit: float

    def __repr__(self) -> str:
        rows = [
            f"  {name.replace('_', '-', 1).replace('_', ' '):<20}"
            + ("yes" if value else "no")
            for name, value in vars(self).items()
            if name != "limit"
        ]
        title = f"Examined numerically for |t| ≤ {self.limit:g}:"
        return printable("\n".join([title, *rows]))


class _Values(NamedTuple):
    """A function on a grid, and the most that rounding may have changed each value."""

    t: Array
    v: Array
    noise: Array


@lru_cache(maxsize=4)
def _grid(limit: float) -> Array:
    near = grids.decimals(min(limit, _NEAR), per_unit=1000, even_up_to=_NEAR)
    return np.union1d(near, np.geomspace(near[-1], limit, 1000))


def _tabulate(phi: Profile, limit: float, kinks: Array) -> _Values:
    """φ on a symmetric grid, as far out as it is finite."""
    around_kinks = np.abs(np.add.outer(kinks, [-ACCURACY, 0, ACCURACY])).ravel()
    t = np.union1d(_grid(limit), around_kinks) if len(kinks) else _grid(limit)
    t = t[t <= limit]
    phi(grids.mirrored(t[t <= 1]))  # far out NaN is overflow, but here it is a fault
    right, left = phi.unchecked(np.array([t, -t]))
    count = np.logical_and.accumulate(np.isfinite(right) & np.isfinite(left)).sum()
    if count < 2:
        raise ValueError(f"the loss {phi.name!r} is infinite at 0; make it finite")
    t, v = grids.mirrored(t[:count]), np.r_[left[count - 1 : 0 : -1], right[:count]]
    # A formula that subtracts large terms has an error that grows with t.
    size = np.maximum(np.abs(v), phi.scale * (1 + np.abs(t) / 1000))
    return _Values(t, v, max(FIT, phi.noise) * size)


def _rises(f: _Values) -> Array:
    """The points at which f is clearly above one of its earlier values."""
    return f.t[f.v - f.noise > np.minimum.accumulate(f.v)]


def first_rise(phi: Profile) -> float | None:
    """The first margin at which φ is seen to increase, if there is one."""
    return next(iter(_rises(_tabulate(phi, _LIMIT, phi.declared)).tolist()), None)


def _is_bounded(f: _Values) -> bool:
    inner_tenth = np.abs(f.t) <= f.t[-1] / 10
    return bool(np.abs(f.v).max() / 1.01 <= np.abs(f.v[inner_tenth]).max())


def _is_below_chords(f: _Values, k: int) -> bool:
    """Whether each value is below the chord between those k steps to either side."""
    left, middle, right = slice(None, -2 * k), slice(k, -k), slice(2 * k, None)
    share = (f.t[middle] - f.t[left]) / (f.t[right] - f.t[left])
    chord = (1 - share) * f.v[left] + share * f.v[right]
    return bool((f.v[middle] - f.noise[left] - f.noise[right] <= chord).all())


def _even_part(f: _Values) -> _Values:
    """(f(t) + f(-t)) / 2 for t ≥ 0."""
    v, noise = (x / 2 + x[::-1] / 2 for x in (f.v, f.noise))
    return _Values(*(x[f.t >= 0] for x in (f.t, v, noise)))


def properties(phi: Loss | Callable, *, limit: float = 1e6) -> Properties:
    """Examine φ on ``|t| <= limit``, or as far as it can be evaluated.

    The grid has step 1e-3 up to 16, grows geometrically beyond, and includes the
    kinks. *Bounded* means that the last nine tenths of the range raise the size of
    φ by less than 1%. *Quasi-concave even* (Definition 14) means that
    φ(t) + φ(-t) does not increase for t ≥ 0.

    >>> from lib import losses
    >>> losses.properties(lambda t: max(0, 1 - t))
    Examined numerically for |t| ≤ 1e+06:
      bounded             no
      continuous          yes
      non-increasing      yes
      convex              yes
      quasi-concave even  no
    """
    if hasattr(phi, "phi") and not callable(phi):  # a supremum-based loss
        raise TypeError(f"phi must be a margin loss, not {phi}; pass its .phi")
    examined = profile(phi if isinstance(phi, Loss) else Loss(phi))
    limit = checks.number(limit, "limit", low=0, strict=True)
    f = _tabulate(examined, limit, examined.kinks(-limit, limit))
    return Properties(
        bounded=_is_bounded(f),
        continuous=not examined.jumps(f.t[0], f.t[-1]),
        non_increasing=not _rises(f).size,
        convex=all(_is_below_chords(f, k) for k in (1, 30, 1000)),
        quasi_concave_even=not _rises(_even_part(f)).size,
        limit=float(f.t[-1]),
    )
