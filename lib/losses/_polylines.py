"""The exact form of each built-in loss that is piecewise linear.

It is read from the loss's own function, a `partial` that holds the parameters. So it
cannot drift from that function, and a pickle of any version has it.
"""

from functools import partial

import numpy as np

from ._catalogue import hinge_shape, of_shortfall, ramp_shape, rho_margin_formula
from ._exact import Polyline
from ._margin import KnownLoss, Loss
from ._supremum import less_gamma


def polyline(phi: object) -> Polyline | None:
    """φ in exact numbers, or None unless it is known to be a polyline."""
    if type(phi) is Loss:  # it may be a built-in loss under another name
        return polyline(phi.function)
    if not isinstance(phi, KnownLoss) or not isinstance(phi.function, partial):
        return None
    formula, arguments = phi.function.func, phi.function.args
    if formula is np.interp:
        points = phi.function.keywords
        return Polyline.through(points["xp"], points["fp"])
    if formula is rho_margin_formula:
        return Polyline.through([0, *arguments], [1, 0])
    if formula is of_shortfall:
        unshifted = _at_shift_zero(arguments[0])
    elif formula is less_gamma:
        unshifted = polyline(arguments[0])
    else:
        return None
    return unshifted.shifted(arguments[1]) if unshifted else None


def _at_shift_zero(shape: object) -> Polyline | None:
    if shape is hinge_shape:
        return Polyline.through([1], [0], first_slope=-1)
    if shape is ramp_shape:
        return Polyline.through([-1, 1], [1, 0])
    if isinstance(shape, partial) and shape.func is np.maximum:  # φ₁
        return Polyline.through([0], [0], first_slope=-1)
    return None
