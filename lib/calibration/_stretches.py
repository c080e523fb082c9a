"""What each hypothesis set reaches at one point, in exact numbers, for `prove`.

A loss sees two numbers of a classifier, (low, high): its inf and sup over the γ-ball if
the loss is supremum-based, and otherwise the score f(x) twice. Every set here holds -f
along with f, so only the half with f(x) ≥ 0 is stated. A classifier may be left out if
one of the same region loses no more on either label.

To add a set, write one function like those below and list it in `SETS`.
"""

from collections.abc import Callable
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from .. import hypotheses
from ..losses import fraction

ZERO, ONE = Fraction(0), Fraction(1)


class Stretch(NamedTuple):
    """The pairs (low, high) = start + s · step, for s from 0 to `length`.

    A robustly positive classifier can only approach the start, s = 0.
    """

    region: str
    length: Fraction | float  # the only float is inf
    start: tuple[Fraction, Fraction] = (ZERO, ZERO)
    step: tuple[Fraction, Fraction] = (ONE, ONE)


def linear(H: Any, r: Fraction, gamma: Fraction, sees_ball: bool) -> list[Stretch]:
    """The score w·x is anything up to r, and the adversary moves it by γ."""
    spread = gamma if sees_ball else ZERO
    undecided = Stretch("undecided", min(r, gamma), start=(-spread, spread))
    positive = Stretch("positive", r - gamma, start=(gamma - spread, gamma + spread))
    return [undecided, positive] if r > gamma else [undecided]


def network(H: Any, r: Fraction, gamma: Fraction, sees_ball: bool) -> list[Stretch]:
    """A network is ΛW-Lipschitz, and f(cx) = c f(x) for c ≥ 0."""

    def change(distance: Fraction) -> Fraction | float:
        if inf in (H.Lambda, H.W):
            return inf if distance else ZERO
        return fraction(H.Lambda) * fraction(H.W) * distance

    # An undecided f is zero somewhere in the ball. Over the ball, f = 0 is the best.
    undecided = Stretch("undecided", ZERO if sees_ball else change(min(r, gamma)))
    if r <= gamma:  # the ball holds the origin, where f = 0
        return [undecided]
    if not sees_ball:
        return [undecided, Stretch("positive", change(r))]
    # Along the ray through x, f is in proportion to the norm. So the sup is at least
    # this multiple of the inf, and one neuron that points at x attains it.
    ratio = (r + gamma) / (r - gamma)
    return [undecided, Stretch("positive", change(r - gamma), step=(ONE, ratio))]


def measurable(H: Any, r: Fraction, gamma: Fraction, sees_ball: bool) -> list[Stretch]:
    """An undecided f can have any score. Over the ball, constants are the best."""
    return [Stretch("undecided", ZERO if sees_ball else inf), Stretch("positive", inf)]


SETS: dict[type, Callable[[Any, Fraction, Fraction, bool], list[Stretch]]] = {
    hypotheses.LinearModels: linear,
    hypotheses.ReluNetworks: network,
    hypotheses.MeasurableFunctions: measurable,
}
