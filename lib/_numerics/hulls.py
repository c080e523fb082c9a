"""The lower convex hull of points, and the lower envelope of lines.

The hull's slopes increase. Where two successive slopes do not, the point between them
lies above a chord, and dropping it replaces them by their mean, weighted by width.
That is isotonic regression, which SciPy does in linear time.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from .._support.checks import Array


def lower_hull(x: Array, y: Array) -> np.ndarray:
    """The indices of the corners of the lower convex hull, for increasing x."""
    if len(x) < 3:  # and SciPy must not be given an empty array
        return np.arange(len(x))
    widths = np.diff(x)
    return isotonic_regression(np.diff(y) / widths, weights=widths).blocks


class Envelope:
    """The function η ↦ min over i of η a[i] + (1 - η) b[i], for η in [0, 1].

    Minimising η a + (1 - η) b pushes a line up against the points (a, b) from the
    lower left, so only the corners of their hull on that side matter. They are kept
    with a increasing and b decreasing.
    """

    def __init__(self, a: Array, b: Array) -> None:
        order = np.argsort(a, kind="stable")
        a, b = a[order], b[order]
        beats_all_before = np.r_[True, b[1:] < np.minimum.accumulate(b)[:-1]]
        a, b = a[beats_all_before], b[beats_all_before]
        last_with_its_a = np.r_[a[:-1] < a[1:], True]
        a, b = a[last_with_its_a], b[last_with_its_a]
        corners = lower_hull(a, b)
        self.a, self.b = a[corners], b[corners]
        self._slopes = np.diff(self.b) / np.diff(self.a)

    def __call__(self, eta: ArrayLike) -> Array:
        eta = np.asarray(eta)
        with np.errstate(divide="ignore"):  # the line pushed up has slope -η / (1 - η)
            i = np.searchsorted(self._slopes, -eta / (1 - eta))
        return eta * self.a[i] + (1 - eta) * self.b[i]

    def bends(self) -> Array:
        """The η at which one line takes over from another."""
        return self._slopes / (self._slopes - 1)
