"""The built-in margin losses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from .._support import checks
from .._support.checks import Array
from ._exact import fraction, standing_for
from ._margin import KnownLoss, Loss

# Named functions and `partial`, rather than lambdas, let a loss be pickled. Each
# parameter remembers the exact number that it was given as, for `calibration.prove`.


def hinge_shape(u: Array) -> Array:
    return np.maximum(0, 1 + u)


def ramp_shape(u: Array) -> Array:
    return np.clip((1 + u) / 2, 0, 1)


def _logistic(u: Array) -> Array:
    return (np.maximum(u, 0) + np.log1p(np.exp(-np.abs(u)))) / np.log(2)


def rho_margin_formula(rho: float, t: Array) -> Array:
    return np.clip(1 - t / rho, 0, 1)


def of_shortfall(shape: Callable[[Array], Array], shift: float, t: Array) -> Array:
    return shape(shift - t)


def _shifted(
    name: str, shape: Callable[[Array], Array], shift: float, *kinks: float
) -> Loss:
    """The loss t ↦ shape(shift - t), given its kinks at shift 0."""
    shift = standing_for(shift, checks.number(shift, "shift"))
    return KnownLoss(
        partial(of_shortfall, shape, shift),
        f"{name} (shift {shift:g})" if shift else name,
        [kink + shift for kink in kinks],
    )


def hinge(*, shift: float = 0.0) -> Loss:
    """The hinge loss, max(0, 1 - (t - shift)).

    >>> from lib import losses
    >>> losses.hinge(shift=0.5)([0, 1, 2])
    array([1.5, 0.5, 0. ])
    """
    return _shifted("hinge", hinge_shape, shift, 1)


def ramp(*, shift: float = 0.0) -> Loss:
    """The ramp loss, (1 - (t - shift)) / 2 clipped to [0, 1].

    >>> from lib import losses
    >>> losses.ramp()([-5, -1, 0, 1, 5])
    array([1. , 1. , 0.5, 0. , 0. ])
    """
    return _shifted("ramp", ramp_shape, shift, -1, 1)


def sigmoid(*, shift: float = 0.0) -> Loss:
    """The sigmoid loss, 1 / (1 + exp(t - shift)).

    >>> from lib import losses
    >>> losses.sigmoid(shift=0.2)([-2, 0.2, 2]).round(3)
    array([0.9  , 0.5  , 0.142])
    """
    return _shifted("sigmoid", expit, shift)


def logistic(*, shift: float = 0.0) -> Loss:
    """The logistic loss, log₂(1 + exp(-(t - shift))).

    >>> from lib import losses
    >>> losses.logistic()([-2, 0, 2]).round(3)
    array([3.069, 1.   , 0.183])
    """
    return _shifted("logistic", _logistic, shift)


def exponential(*, shift: float = 0.0) -> Loss:
    """The exponential loss, exp(-(t - shift)).

    >>> from lib import losses
    >>> losses.exponential()([-1, 0, 1]).round(3)
    array([2.718, 1.   , 0.368])
    """
    return _shifted("exponential", np.exp, shift)


def rho_margin(*, rho: float) -> Loss:
    """The ρ-margin loss, 1 - t / ρ clipped to [0, 1].

    >>> from lib import losses
    >>> losses.rho_margin(rho=0.5)([-1, 0.25, 1])
    array([1. , 0.5, 0. ])
    """
    rho = standing_for(rho, checks.number(rho, "rho", low=0, strict=True))
    return KnownLoss(
        partial(rho_margin_formula, rho), f"ρ-margin (ρ = {rho:g})", [0, rho]
    )


def zero_one() -> Loss:
    """The 0/1 loss: 1 where t ≤ 0, and 0 elsewhere.

    >>> from lib import losses
    >>> losses.zero_one()([-1, 0, 0.01])
    array([1., 1., 0.])
    """
    return KnownLoss(partial(np.greater_equal, 0), "0/1", [0])


def _in_order(numbers: ArrayLike, order: NDArray[np.intp]) -> tuple[float, ...]:
    # A list may mix types of number, and no one dtype would keep them all exact.
    given = np.asarray(numbers, dtype=None if hasattr(numbers, "dtype") else object)
    return tuple(standing_for(x, float(x)) for x in given[order])


def piecewise_linear(knots: ArrayLike, values: ArrayLike) -> Loss:
    """The loss that joins the points (knots[i], values[i]), constant beyond them.

    >>> from lib import losses
    >>> phi = losses.piecewise_linear([-1, 0, 1], [1.5, 1, 0])
    >>> phi([-9, 0.5])
    array([1.5, 0.5])
    """
    t, v = checks.array(knots, "knots"), checks.array(values, "values")
    if t.ndim != 1 or t.shape != v.shape or not t.size:
        raise ValueError(
            f"knots has shape {t.shape} and values has shape {v.shape}; "
            "give two non-empty lists of the same length"
        )
    order = np.argsort(t)
    if (np.diff(t[order]) == 0).any():
        raise ValueError(
            f"knots must be distinct, not {t.tolist()}; write a jump as a function"
        )
    function = partial(
        np.interp, xp=_in_order(knots, order), fp=_in_order(values, order)
    )
    return KnownLoss(function, "piecewise linear", t.tolist())


def paper_surrogates(*, gamma: float = 0.1) -> dict[str, Loss]:
    """The six surrogates of the paper's Appendix B.

    The first four are shifted by 0.2. ``phi1`` is max(0, γ/2 - t), and ``phi2`` is
    the ρ-margin loss with ρ = γ + (1 - γ)/100.

    >>> from lib import losses
    >>> list(losses.paper_surrogates(gamma=0.1))
    ['hinge', 'ramp', 'sigmoid', 'logistic', 'phi1', 'phi2']
    """
    rounded, exact = checks.number(gamma, "gamma", low=0, high=1), fraction(gamma)
    half = standing_for(exact / 2, rounded / 2)
    rho = standing_for((1 + 99 * exact) / 100, (1 + 99 * rounded) / 100)
    shifted = {f.__name__: f(shift=0.2) for f in (hinge, ramp, sigmoid, logistic)}
    phi1 = _shifted("", partial(np.maximum, 0), half, 0)
    phi2 = rho_margin(rho=rho)
    return shifted | {
        "phi1": replace(phi1, name="φ₁"),
        "phi2": replace(phi2, name="φ₂"),
    }


# The names that pickles of version 0.1 use.
_hinge, _ramp = hinge_shape, ramp_shape
_rho_margin, _of_shortfall = rho_margin_formula, of_shortfall
