"""The answers that `check` gives, and how they print."""

import html
from dataclasses import dataclass, field

from .._support.printing import indent, wrapped


@dataclass(frozen=True, repr=False)
class Witness:
    """A classifier that is good for the surrogate and bad against the adversary.

    Attributes
    ----------
    eps : float
        δ(ε) = 0 for this ε, and for every smaller one.
    eta : float
        The probability of the label +1.
    norm : float
        The norm ‖x‖.
    region : str
        Whether f is robustly "negative", "undecided" or robustly "positive" at x.
    scores : (low, high)
        What the loss sees of f: the inf and sup over the ball, or f(x) twice for a
        plain loss. Either way the inner risk is η φ(low) + (1 - η) φ(-high).
    best_scores : (low, high)
        The same for a minimiser of the inner risk.
    surrogate_excess : float
        The excess inner risk of f under the loss.
    adversarial_excess : float
        Its excess inner risk under the adversarial 0/1 loss.
    limit : str or None
        If the failure happens only in a limit, which one. The witness is then a
        point along the way, and its surrogate excess is small but not zero.

    Examples
    --------
    >>> from lib import calibration, hypotheses, losses
    >>> phi, H = losses.hinge(), hypotheses.linear()
    >>> bad = calibration.check(phi, H, gamma=0.1, sense="pseudo").witness
    >>> bad.eta, bad.region, bad.scores
    (0.5, 'undecided', (0.0, 0.0))
    >>> bad.surrogate_excess, bad.adversarial_excess
    (0.0, 0.5)
    """

    eps: float
    eta: float
    norm: float
    region: str
    scores: tuple[float, float]
    best_scores: tuple[float, float]
    surrogate_excess: float
    adversarial_excess: float
    limit: str | None
    _working: list[str] = field(compare=False)

    def __repr__(self) -> str:
        return wrapped(*self._working)


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether a loss is calibrated, as far as the numerics can tell.

    Attributes
    ----------
    calibrated : bool or None
        None means that floating point cannot tell; `bool` then raises.
    margin : float
        δ(0.001). In the pointwise sense, its least value over the norms examined.
    witness : Witness or None
        Given when `calibrated` is False.
    reason : str
        Why, and if the answer is None, what to try.

    Examples
    --------
    >>> from lib import calibration, hypotheses, losses
    >>> phi, H = losses.rho_margin(rho=0.5), hypotheses.linear()
    >>> verdict = calibration.check(phi, H, gamma=0.1, sense="pseudo")
    >>> bool(verdict), verdict.witness
    (True, None)
    """

    calibrated: bool | None
    margin: float
    witness: Witness | None
    reason: str
    _loss: str
    _setting: str

    def __bool__(self) -> bool:
        if self.calibrated is None:
            raise ValueError(
                f"this verdict is neither True nor False. {self.reason} "
                "Read .calibrated, which is None here."
            )
        return self.calibrated

    def _lines(self) -> list[str]:
        answers = {True: "Calibrated", False: "Not calibrated", None: "Cannot tell"}
        title = f"{answers[self.calibrated]}: {self._loss}"
        working = ["", *self.witness._working] if self.witness else []
        return [title, *self._setting.splitlines(), self.reason, *working]

    def __repr__(self) -> str:
        return wrapped(*self._lines())

    def _repr_html_(self) -> str:
        # One block a line, so that a narrow screen wraps it under its own indent.
        title, *body = (
            f'<div style="padding-left: {indent(line) + 1}ch; text-indent: -1ch">'
            f"{html.escape(line.strip()) or '&nbsp;'}</div>"
            for line in self._lines()
        )
        return (
            '<div class="verdict tex2jax_ignore mathjax_ignore" '
            'style="font: 0.85em/1.4 monospace; margin: 0.5em">'
            f'<div style="font-weight: bold">{title}</div>{"".join(body)}</div>'
        )
