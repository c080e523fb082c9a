"""Self-checks for the book's code exercises."""

import functools
import inspect
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._support.printing import Brief, printable

__all__ = ["check"]


def check(
    number: str,
    answer: Any,
    expected: Any,
    *,
    via: Callable[[Any], Any] | None = None,
    hint: str,
    tol: float = 1e-6,
) -> None:
    """Say whether the answer to an exercise is correct, or not done yet.

    Parameters
    ----------
    number
        The exercise's number, such as ``"4.1"``.
    answer
        A value, a function, or a tuple, list or dict of them. It is not done
        while any part is ``...`` or returns ``...``.
    expected
        Numbers, arrays, booleans or strings, possibly in a tuple, list or dict. With
        a dict, a notebook names the keys at which a wrong answer fails.
    via
        If given, ``via(answer)`` is compared in place of `answer`.
    hint
        What to tell a reader whose answer is wrong.
    tol
        The absolute tolerance for numbers. Strings ignore case.

    Raises
    ------
    AssertionError
        With the hint, if the answer is wrong. A notebook shows no traceback.

    Examples
    --------
    >>> from lib import exercises
    >>> exercises.check("0.1", ..., 4, hint="Count them.")
    Exercise 0.1: not done yet.
    >>> def square(t):
    ...     return t**2
    >>> exercises.check("0.2", square, 9, via=lambda f: f(3), hint="t · t")
    Exercise 0.2: correct.
    """
    try:
        answer = _watched(answer)
        found = _watched(via(answer)) if via else answer
    except Exception as error:
        # Arithmetic on a blank raises a TypeError that names its type.
        if isinstance(error, _Blank) or "'ellipsis'" in str(error):
            print(printable(f"Exercise {number}: not done yet."))
            return
        finding = f"Exercise {number}: your answer raised {error!r}."
        raise WrongAnswer(finding, hint) from error
    if not _agree(found, expected, tol):
        verdict = f"Exercise {number}: not right yet"
        finding = f"{verdict}; your answer gives {reprlib.repr(_plain(found))}."
        if parts := _failed_parts(found, expected, tol):
            finding = "\n".join([f"{verdict}.", *parts])
        raise WrongAnswer(finding, hint)
    print(printable(f"Exercise {number}: correct."))


class WrongAnswer(Brief, AssertionError):
    """An answer has failed its check. The arguments are the finding and the hint."""

    def __str__(self) -> str:
        finding, hint = self.args
        return printable(f"{' '.join(finding.splitlines())} Hint: {hint}")

    def message(self) -> str:
        finding, hint = self.args
        return f"{finding}\nHint: {hint}"


def _failed_parts(found: Any, expected: Any, tol: float) -> list[str]:
    """A line for each key of `expected` at which the answer is wrong."""
    if not (isinstance(found, dict) and isinstance(expected, dict)):
        return []
    lines = []
    for key, right in expected.items():
        if key not in found:
            lines.append(f"Missing: {key}.")
        elif not _agree(found[key], right, tol):
            given = reprlib.repr(_plain(found[key]))
            is_property = _plain(right) is True
            lines.append(
                f"Fails: {key}." if is_property else f"Wrong: {key} (yours: {given})."
            )
    return lines


def _plain(value: Any) -> Any:
    """The value with NumPy's and pandas' objects as Python's lists and numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    return value


class _Blank(Exception):
    """Part of an answer is still ``...``."""


def _watched(value: Any) -> Any:
    """Raise `_Blank` at a ``...`` in `value`, now or when its functions return."""
    if value is ...:
        raise _Blank
    if inspect.isfunction(value):
        return functools.wraps(value)(lambda *a, **k: _watched(value(*a, **k)))
    if isinstance(value, np.ndarray) and value.dtype == object:
        _watched(value.tolist())
    if type(value) in (list, tuple):
        return type(value)(map(_watched, value))
    if type(value) is dict:
        return {key: _watched(item) for key, item in value.items()}
    return value


def _agree(found: Any, expected: Any, tol: float) -> bool:
    found, expected = _plain(found), _plain(expected)
    try:
        if isinstance(expected, str):
            return found.strip().casefold() == expected.casefold()
        if isinstance(expected, dict):
            return found.keys() == expected.keys() and all(
                _agree(found[key], item, tol) for key, item in expected.items()
            )
        if isinstance(expected, list | tuple):
            return all(_agree(a, b, tol) for a, b in zip(found, expected, strict=True))
        return bool(found == expected or abs(found - expected) <= tol)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return False
