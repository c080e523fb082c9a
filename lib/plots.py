"""The book's pictures. Each function draws on `ax`, or on new axes, and returns it."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.patches import Circle, Polygon
from numpy.typing import ArrayLike

from . import _checks, _pieces, calibration, risks
from .classifiers import Linear
from .distributions import Distribution, Sample
from .losses import AnyLoss, SupremumLoss, as_loss, linear_form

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
POSITIVE = "#24588C"
#: The colour of the label -1.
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
    """Give Matplotlib the book's look."""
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

    >>> style(lambda t: 1 - t)
    {'color': '#4B3F9E', 'linestyle': '-', 'label': 'loss'}
    """
    loss = as_loss(loss)
    phi = loss.phi if isinstance(loss, SupremumLoss) else loss
    colour, line = _LOOKS.get(phi.name.split(" (")[0], _OWN)
    # Matplotlib reads $...$ as mathematics and hides labels that start with "_".
    label = " " * loss.name.startswith("_") + loss.name.replace("$", r"\$")
    dashes = (0, (6, 1.5)) if phi is not loss and phi.name != "0/1" else line
    return {"color": colour, "linestyle": dashes, "label": label}


def _unused_style(loss: AnyLoss, ax: Axes) -> dict[str, Any]:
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


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots()[1] if ax is None else ax


def _each(losses: AnyLoss | Iterable[AnyLoss]) -> list[AnyLoss]:
    if isinstance(losses, Mapping):
        return list(losses.values())
    return list(losses) if isinstance(losses, Iterable) else [losses]


def loss_curves(
    losses: AnyLoss | Iterable[AnyLoss],
    span: tuple[float, float] = (-1.5, 1.5),
    ax: Axes | None = None,
) -> Axes:
    """Draw one loss or several against the margin; a supremum as φ(t - γ)."""
    ax = _axes(ax)
    for loss in _each(losses):
        phi = linear_form(loss)
        kinks = phi.breaks(*span)
        t = np.sort(np.r_[np.linspace(*span, 601), kinks - 1e-9, kinks + 1e-9])
        ax.plot(t, phi(t), **_unused_style(loss, ax))
    ax.set(xlabel="margin $t$", ylabel=r"loss $\phi(t)$", xlim=span)
    ax.legend()
    return ax


def risk_curves(
    losses: AnyLoss | Iterable[AnyLoss],
    P: Distribution | Sample,
    span: tuple[float, float] = (-np.pi, np.pi),
    ax: Axes | None = None,
) -> Axes:
    """Draw each loss's risk against the classifier's angle, marking its minimisers."""
    ax, theta = _axes(ax), np.linspace(*span, 721)
    for loss in map(as_loss, _each(losses)):
        look, best = _unused_style(loss, ax), risks.minimize(loss, P)
        ax.plot(theta, risks.risk_curve(loss, P, theta), **look)
        for ends in np.concatenate(
            [np.add(best.intervals, k * 2 * np.pi) for k in (-1, 0, 1)]
        ):
            if ends[0] <= span[1] and ends[1] >= span[0]:
                ax.plot(ends, [best.risk] * 2, "o-", color=look["color"], lw=5, ms=6)
    ax.set(xlabel=r"angle $\theta$ of the classifier", ylabel="risk", xlim=span)
    ax.legend()
    return ax


def inner_risk(
    phi: AnyLoss,
    eta: float,
    band: tuple[float, float],
    span: tuple[float, float] = (-1, 1),
    ax: Axes | None = None,
) -> Axes:
    """Draw η φ(t) + (1 - η) φ(-t) against the score t, with the undecided `band`.

    Dots mark the lowest points within `span`, and a thick line a lowest stretch.
    """
    ax, loss = _axes(ax), linear_form(phi)
    eta, reach = _checks.number(eta, "eta", low=0, high=1), max(map(abs, span))
    kinks = loss.breaks(-reach, reach)
    t = np.unique(np.r_[np.linspace(*span, 801), kinks, -kinks].clip(*span))
    values = calibration.inner_risk(loss, t, eta)
    look = style(phi)
    ax.axvspan(*band, color="0.88", lw=0, label="undecided")
    ax.plot(t, values, **look)
    for a, b in _pieces.stretches(values <= values.min() + 1e-12 * loss._scale):
        ends = [a, b - 1]
        ax.plot(t[ends], values[ends], "o-", color=look["color"], lw=5, clip_on=False)
    ax.set(xlabel="score $t = f(x)$", ylabel=r"inner risk $C_\phi(t, \eta)$", xlim=span)
    return ax


def data(P: Distribution | Sample, ax: Axes | None = None) -> Axes:
    """Draw a planar distribution or sample, in round axes that hold the unit circle.

    The label +1 is a blue dot and -1 a red cross. An arc or segment takes a colour in
    between, according to its η. The points of a small sample show their weights.
    """
    risks._checked(P)
    ax, limit = _axes(ax), 1.2 * max(1, P.radii[1])
    ax.add_patch(Circle((0, 0), 1, fill=False, color="0.8", lw=0.8, zorder=0))
    if isinstance(P, Sample):
        sizes = 30 + 220 * P.weights if len(P) <= 12 else np.full(len(P), 9.0)
        for y, colour, marker in ((1, POSITIVE, "o"), (-1, NEGATIVE, "x")):
            if (rows := P.y == y).any():
                look: Any = {"linewidths": np.sqrt(sizes[rows]) / 4, "marker": marker}
                dots = ax.scatter(
                    P.X[rows, 0], P.X[rows, 1], sizes[rows], colour, **look
                )
                dots.set(label=f"$y = {y:+d}$", zorder=3)
    else:
        shade = LinearSegmentedColormap.from_list("", [NEGATIVE, "#E8C9A8", POSITIVE])
        for part in P._parts:
            path = part.points(np.linspace(0, 1, 90))
            ax.plot(*path.T, color=shade(part.eta), lw=5, solid_capstyle="butt")
    ax.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    ax.locator_params(nbins=3)
    return ax


def boundary(
    f: Linear | ArrayLike,
    *,
    gamma: float = 0.0,
    ax: Axes | None = None,
    **line: Any,
) -> Axes:
    """Draw a planar linear classifier, or the one at an angle, with its γ-band.

    The arrow is w, which points to the positive side. Inside the band an adversary
    can reach the boundary. Other keywords style the line; `style` gives a loss's.
    """
    f = f if isinstance(f, Linear) else Linear.from_angle(_checks.number(f, "f"))
    if f.w.shape != (2,) or not f.w.any():
        raise ValueError(f"f must have two weights, not both 0, but has {f.w.tolist()}")
    ax, gamma = _axes(ax), _checks.number(gamma, "gamma", low=0)
    line = {"color": "#222222", "zorder": 2, **line}
    normal = f.w / np.hypot(*f.w)
    foot, along = -f.b * normal / np.hypot(*f.w), np.array([-normal[1], normal[0]])
    ax.axline(tuple(foot), tuple(foot + along), **line)
    corners = foot + np.outer([-1e3, 1e3, 1e3, -1e3], along)
    corners += np.outer([gamma, gamma, -gamma, -gamma], normal)
    ax.add_artist(Polygon(corners, color=line["color"], alpha=0.12, lw=0, zorder=0))
    arrow = {"arrowstyle": "-|>", "color": line["color"], "lw": 1.4, "shrinkA": 0}
    ax.annotate("", tuple(foot + 0.45 * normal), tuple(foot), arrowprops=arrow)
    return ax
