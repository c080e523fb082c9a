"""One slider: its values, what they are called, and where it starts."""

import math
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from html.entities import name2codepoint
from numbers import Real
from typing import Any

import numpy as np

GREEK = {
    name: chr(code) for name, code in name2codepoint.items() if "Α" <= chr(code) <= "ω"
} | {"eps": "ε"}
FEWEST_DIGITS = 3
MOST_DIGITS = 17  # enough to tell any two floats apart
ROUNDING = 1e-12  # the relative error that arithmetic may leave in a grid of values
FINEST_PART_OF_PI = 100  # π/100 is written so, and π/101 as a decimal


class Slider:
    """The values of the argument `name`, their `labels`, and the `start` position."""

    def __init__(self, name: str, values: Iterable[Any], default: Any) -> None:
        if isinstance(values, str) or not np.iterable(values):
            raise TypeError(f"{name} must be a list of values, not {values!r}")
        items = values.values() if isinstance(values, Mapping) else values
        self.values = [v.item() if isinstance(v, np.generic) else v for v in items]
        if not self.values:
            raise ValueError(f"{name} is empty; give its slider some values")
        self.name = name
        self.title = " ".join(GREEK.get(word, word) for word in name.split("_"))
        self.labels = _labels([*values] if isinstance(values, Mapping) else self.values)
        self.start = _nearest(self.values, default)


def _nearest(values: list[Any], default: Any) -> int:
    """The position of the default, or of the nearest number, or else the middle."""
    for position, value in enumerate(values):
        if value is default or (isinstance(value, str) and value == default):
            return position
    if all(isinstance(value, Real) for value in [default, *values]):
        # An infinite default is at no distance from itself, though inf - inf is NaN.
        gaps = [0 if value == default else abs(value - default) for value in values]
        return gaps.index(min(gaps))
    return len(values) // 2


def _labels(values: list[Any]) -> list[str]:
    """Short, distinct labels."""
    all_numbers = all(isinstance(value, int | float) for value in values)
    if not (all_numbers and any(isinstance(value, float) for value in values)):
        return [str(getattr(value, "name", value)) for value in values]
    # A grid through zero may miss it by a rounding error.
    noise = ROUNDING * min(np.diff(sorted(set(values))), default=0)
    values = [0 if abs(value) <= noise < math.inf else value for value in values]
    labels = _multiples_of_pi(values) or _decimals(values)
    return [re.sub("^-", "−", label) for label in labels]


def _decimals(values: list[float]) -> list[str]:
    """The values, rounded to as few digits as tell them apart."""
    for digits in range(FEWEST_DIGITS, MOST_DIGITS + 1):
        rounded = [float(f"{value:.{digits}g}") for value in values]
        if len(set(rounded)) == len(set(values)):
            break
    return [repr(value).removesuffix(".0") for value in rounded]


def _multiples_of_pi(values: list[float]) -> list[str] | None:
    """Labels such as 3π/2, if every value is a simple multiple of π."""
    labels = []
    for value in values:
        if not math.isfinite(value):
            return None
        multiple = Fraction(value / math.pi).limit_denominator(FINEST_PART_OF_PI)
        if not math.isclose(multiple * math.pi, value, rel_tol=ROUNDING):
            return None
        above, below = multiple.as_integer_ratio()
        label = {0: "0", 1: "π", -1: "-π"}.get(above, f"{above}π")
        labels.append(label if below == 1 else f"{label}/{below}")
    return labels
