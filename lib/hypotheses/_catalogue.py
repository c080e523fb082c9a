"""Linear models, one-layer networks, and all measurable functions."""

from dataclasses import dataclass

import numpy as np

from .._numerics.tolerances import HUGE
from .._support import checks
from .._support.printing import printable
from ._set import Curve, HypothesisSet, Reach


class LinearModels(HypothesisSet):
    """The score w·x is anything in [-r, r], and the adversary moves it by γ."""

    _is_proved = True

    def __repr__(self) -> str:
        return "linear models"

    def regions(self, radius: float, gamma: float) -> Reach:
        if radius <= gamma:
            return Reach(None, (-radius, radius), None)
        return Reach((-radius, -gamma), (-gamma, gamma), (gamma, radius))

    def pairs(self, radius: float, gamma: float) -> list[Curve]:
        scores = np.array([-radius, 0, radius])
        return [(scores - gamma, scores + gamma)]


@dataclass(frozen=True, repr=False)
class ReluNetworks(HypothesisSet):
    """Its members are ΛW-Lipschitz and satisfy f(cx) = c f(x) for c ≥ 0."""

    Lambda: float
    W: float

    _is_proved = True

    def __repr__(self) -> str:
        bounds = f"Λ = {self.Lambda:g}, W = {self.W:g}"
        return printable(f"one-layer ReLU networks ({bounds})")

    def _change(self, distance: float) -> float:
        """The most that a member changes over this distance."""
        return self.Lambda * self.W * distance if distance > 0 else 0.0

    def regions(self, radius: float, gamma: float) -> Reach:
        top = self._change(radius)  # since f(0) = 0
        if radius <= gamma:  # the ball holds the origin
            return Reach(None, (-top, top), None)
        band = self._change(gamma)  # an undecided f is zero somewhere in the ball
        return Reach((-top, 0.0), (-band, band), (0.0, top))

    def pairs(self, radius: float, gamma: float) -> list[Curve]:
        if radius <= gamma:  # nothing is robust, and f = 0 is the best of the rest
            return [([0], [0])]
        # Along the ray through x, f is in proportion to the norm. So one neuron that
        # points at x has the least possible ratio of the far end to the near end.
        near = min(self._change(radius - gamma), HUGE)
        far = near * (radius + gamma) / (radius - gamma)
        return [([-far, 0, near], [-near, 0, far])]


class MeasurableFunctions(HypothesisSet):
    """The score at x says nothing about the scores near x."""

    _is_proved = True

    def __repr__(self) -> str:
        return "all measurable functions"

    def regions(self, radius: float, gamma: float) -> Reach:
        return Reach((-np.inf, 0.0), (-np.inf, np.inf), (0.0, np.inf))

    def pairs(self, radius: float, gamma: float) -> list[Curve]:
        constants = [-HUGE, 0, HUGE]
        return [(constants, constants)]


def linear() -> HypothesisSet:
    """The set ℋ_lin of all x ↦ w·x with ‖w‖ = 1.

    >>> from lib import hypotheses
    >>> hypotheses.linear().reach(0.5, gamma=0.1).positive
    (0.1, 0.5)
    """
    return LinearModels()


def relu_network(*, Lambda: float = 1.0, W: float = 1.0) -> HypothesisSet:
    """The set ℋ_NN of all x ↦ Σ u[j] max(w[j]·x, 0) with ‖u‖₁ ≤ Λ and ‖w[j]‖ ≤ W.

    Either bound may be ``np.inf``. Only their product matters.

    >>> from lib import hypotheses
    >>> H = hypotheses.relu_network(Lambda=2, W=3)
    >>> H.reach(0.5, gamma=0.1).positive  # up to Λ W ‖x‖
    (0.0, 3.0)
    """
    return ReluNetworks(
        checks.number(Lambda, "Lambda", low=0, strict=True, infinite=True),
        checks.number(W, "W", low=0, strict=True, infinite=True),
    )


def measurable() -> HypothesisSet:
    """The set ℋ_all of all measurable functions.

    >>> from lib import calibration, hypotheses, losses
    >>> H = hypotheses.measurable()
    >>> eta = [0.5, 0.75, 1]  # the hinge's least risk is 2 min(η, 1 - η)
    >>> calibration.minimal_inner_risk(losses.hinge(), H, eta)
    array([1. , 0.5, 0. ])
    """
    return MeasurableFunctions()
