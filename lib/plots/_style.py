"""The book's look, and each loss's."""

from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from ..losses import AnyLoss, SupremumLoss, as_loss

POSITIVE = "#24588C"
NEGATIVE = "#C0392B"

# Colours from Okabe and Ito's palette, doubled by line styles for print.
_LOOKS = {
    "hinge": ("#0072B2", "--"),
    "ramp": ("#D55E00", "-"),
    "sigmoid": ("#009E73", "-."),
    "logistic": ("#56B4E9", ":"),
    "exponential": ("#8C6D31", "--"),
    "φ₁": ("#E69F00", "--"),
    "φ₂": ("#B5548C", "-"),
    "ρ-margin": ("#B5548C", "-"),
    "0/1": ("#222222", "-"),
}
_OWN = ("#4B3F9E", "-")
# For further losses on the same axes. No built-in loss has one of these colours.
_SPARE_COLOURS = (
    *(_OWN[0], "#117733", "#CC6677", "#44AA99"),
    *("#999933", "#882255", "#777777"),
)
_LINES = ("-", "--", "-.", ":")


def use_style() -> None:
    """Give Matplotlib the book's look.

    >>> from lib import losses, plots
    >>> plots.use_style()
    >>> ax = plots.loss_curves(losses.hinge())
    """
    colours = [_OWN[0], "#E69F00", "#009E73", "#56B4E9", "#777777", "#D55E00"]
    plt.rcParams.update(
        {
            "figure.figsize": (6.4, 3.4),
            "figure.dpi": 110,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 11,
            "axes.titlesize": 11,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=colours),
            "lines.linewidth": 2,
            "legend.frameon": False,
            "legend.fontsize": 10,
            # TrueType. Some publishers refuse the default, Type 3.
            "pdf.fonttype": 42,
            "ps.fonttype": 42,
        }
    )


def style(loss: AnyLoss) -> dict[str, Any]:
    """A loss's colour, line style and label, as keywords for ``ax.plot``.

    >>> from lib import losses, plots
    >>> plots.style(losses.hinge())
    {'color': '#0072B2', 'linestyle': '--', 'label': 'hinge'}
    """
    loss = as_loss(loss)
    phi = loss.phi if isinstance(loss, SupremumLoss) else loss
    colour, line = _LOOKS.get(phi.name.split(" (")[0], _OWN)
    # Matplotlib reads $...$ as mathematics and hides labels that start with "_".
    label = " " * loss.name.startswith("_") + loss.name.replace("$", r"\$")
    dashes = (0, (6, 1.5)) if phi is not loss and phi.name != "0/1" else line
    return {"color": colour, "linestyle": dashes, "label": label}


def unused_style(loss: AnyLoss, ax: Axes) -> dict[str, Any]:
    """The loss's `style`, changed if a curve in the legend of `ax` already has it."""
    look = style(loss)
    curves = [line for line in ax.lines if not str(line.get_label()).startswith("_")]
    taken = {(to_hex(line.get_color()), line.get_linestyle()) for line in curves}
    colour, line = look["color"], look["linestyle"]
    # Matplotlib reports every pattern of dashes as "--".
    if (to_hex(colour), line if line in _LINES else "--") not in taken:
        return look
    # A built-in family keeps its colour while it can. Seven colours and four lines,
    # advancing together, then pass through all 28 pairs.
    family = [] if colour == _OWN[0] else [(colour, line) for line in _LINES]
    spare = zip(_SPARE_COLOURS * len(_LINES), cycle(_LINES))
    for colour, line in [*family, *spare]:
        if (to_hex(colour), line) not in taken:
            return look | {"color": colour, "linestyle": line}
    return look


def axes(ax: Axes | None) -> Axes:
    """The given axes, or new ones."""
    return plt.subplots()[1] if ax is None else ax
