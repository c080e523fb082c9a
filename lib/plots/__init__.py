"""The book's pictures. Each function draws on `ax`, or on new axes, and returns it."""

from . import _style
from ._curves import inner_risk, loss_curves, risk_curves
from ._plane import boundary, data
from ._style import style, use_style

__all__ = [
    "use_style",
    "style",
    "loss_curves",
    "risk_curves",
    "inner_risk",
    "data",
    "boundary",
    "POSITIVE",
    "NEGATIVE",
]

#: The colour of the label +1.
POSITIVE = _style.POSITIVE
#: The colour of the label -1.
NEGATIVE = _style.NEGATIVE
