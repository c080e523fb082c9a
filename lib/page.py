"""A page's parameters, and the claims that hold whatever their values.

Each chapter names its parameters in one cell, and hands them to `parameters` with
their ranges and the values that the text describes.
"""

import reprlib
import sys
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ._support.checks import unmasked
from ._support.printing import Brief, wrapped

__all__ = ["parameters", "Parameter", "Real", "Whole", "Choice", "confirm"]


class OutOfRange(Brief, ValueError):
    """A parameter has a value for which the page makes no sense."""


@dataclass(frozen=True)
class Parameter:
    """A parameter that may have any `value`. The text describes the `printed` one.

    >>> from lib import page
    >>> page.parameters(name=page.Parameter("mine", printed="hinge"))
    The figures and tables below use your values. The text and the
    captions describe the printed ones: name = 'hinge'.
    """

    value: Any
    _: KW_ONLY
    printed: Any

    def is_allowed(self) -> bool:
        """Whether the value is in the range."""
        return True

    def rule(self) -> str:
        """The range, in words."""
        return "anything"

    def is_printed(self) -> bool:
        """Whether the value is the one that the text describes."""
        value, printed = (np.array(v, dtype=object) for v in (self.value, self.printed))
        return np.array_equal(value, printed)


@dataclass(frozen=True, kw_only=True)
class Real(Parameter):
    """A number within limits, or a list of such numbers if `printed` is a list.

    The limits `above` and `below` are excluded, and `least` and `most` included.

    >>> from lib import page
    >>> rho = page.Real([0.2, 1], printed=[0.2, 0.5], above=0, most=1)
    >>> page.parameters(rho=rho)
    The figures and tables below use your values. The text and the
    captions describe the printed ones: rho = [0.2, 0.5].
    """

    above: float = -np.inf
    least: float = -np.inf
    below: float = np.inf
    most: float = np.inf

    _noun = "number"
    _dtypes = "iuf"  # NumPy's codes for the kinds of number that will do

    def is_allowed(self) -> bool:
        try:
            x = np.asarray(self.value)
        except ValueError:  # a ragged list
            return False
        if x.ndim != np.ndim(self.printed) or x.dtype.kind not in self._dtypes:
            return False
        inside = (self.above < x) & (x < self.below)
        inside &= (self.least <= x) & (x <= self.most)
        return bool(x.size and inside.all())

    def rule(self) -> str:
        limits = {
            "above": self.above,
            "at least": self.least,
            "below": self.below,
            "at most": self.most,
        }
        words = [f"{word} {x:,.10g}" for word, x in limits.items() if np.isfinite(x)]
        kind = f"a {self._noun}"
        if np.ndim(self.printed):
            kind = f"a list of {self._noun}s" + (", each" if words else "")
        return f"{kind} {' and '.join(words)}".strip()


class Whole(Real):
    """A whole number within limits, such as a seed or the size of a sample.

    >>> from lib import page
    >>> page.parameters(n=page.Whole(10, printed=10, least=1))  # no remark
    """

    _noun = "whole number"
    _dtypes = "iu"

    def rule(self) -> str:
        return f"{super().rule()}, written without a decimal point or an 'e'"


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    """One of the values `among`.

    >>> from lib import page
    >>> loss = page.Choice("ramp", printed="hinge", among=["hinge", "ramp"])
    >>> page.parameters(loss=loss)
    The figures and tables below use your values. The text and the
    captions describe the printed ones: loss = 'hinge'.
    """

    among: Sequence[Any]

    def is_allowed(self) -> bool:
        return any(np.array_equal(self.value, option) for option in self.among)

    def rule(self) -> str:
        return "one of " + ", ".join(map(repr, self.among))


def parameters(**named: Parameter) -> None:
    """Stop at a parameter that is out of range, and say if any is not as printed.

    >>> from lib import page
    >>> gamma = 0.3
    >>> page.parameters(gamma=page.Real(gamma, printed=0.1, above=0))
    The figures and tables below use your values. The text and the
    captions describe the printed ones: gamma = 0.1.
    """
    for name, parameter in named.items():
        if not parameter.is_allowed():
            raise OutOfRange(
                f"On this page {name} must be {parameter.rule()}, "
                f"not {reprlib.repr(parameter.value)}."
            )
    changed = [
        f"{name} = {_shown(parameter.printed)}"
        for name, parameter in named.items()
        if not parameter.is_printed()
    ]
    if changed:
        note = (
            "The figures and tables below use your values. The text and the captions "
            f"describe the printed ones: {', '.join(changed)}."
        )
        print(wrapped(note))


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def confirm(holds: Any, claim: str) -> None:
    """Say in words whether a claim holds; if `holds` is an array, in every entry.

    A claim that fails is reported on the error stream, which fails the book's build
    but lets a reader's notebook run on. None, for "cannot tell", confirms nothing.

    >>> import numpy as np
    >>> from lib import page
    >>> page.confirm(np.cos([0, 1]) > 0, "both cosines are positive")
    Checked: both cosines are positive.
    """
    unmasked(holds, "holds")
    results = np.asarray(holds)
    if results.dtype == object:
        results = np.array([False if r is None else r for r in results.flat])
    if results.dtype != bool or not results.size:
        raise TypeError(f"holds must be one or more of True and False, not {holds!r}")
    if results.all():
        print(wrapped(f"Checked: {claim}."))
    else:
        print(wrapped(f"Not confirmed with these values: {claim}."), file=sys.stderr)
