from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from lib import exercises, losses


def check(answer, expected, **options):
    exercises.check("1.1", answer, expected, hint="Think again.", **options)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.1 + 0.2, 0.3),
        (Fraction(1, 3), 1 / 3),
        (np.inf, np.inf),
        (np.True_, True),
        (" Ramp", "ramp"),
        ([[1, 2], [3, 4]], np.array([[1.0, 2], [3, 4]])),
        (pd.Series([1, 2]), (1, 2)),
        ((np.zeros(2), "yes"), ([0, 0], "yes")),
        ({"a": 1 + 1e-9}, {"a": 1}),
    ],
)
def test_a_right_answer_passes(answer, expected, capsys):
    check(answer, expected)
    assert capsys.readouterr().out == "Exercise 1.1: correct.\n"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.30001, 0.3),
        (np.nan, 0.3),
        pytest.param(10**400, 0.3, id="too large for a float"),
        (None, 0.3),
        (None, False),
        (False, True),
        ("0.3", 0.3),
        (1, "one"),
        (0, np.zeros(3)),
        (np.zeros(3), 0),
        ([0, 0], [0, 0, 0]),
        ({"b": 1}, {"a": 1}),
    ],
)
def test_a_wrong_answer_gets_the_hint(answer, expected):
    with pytest.raises(AssertionError, match=r"Exercise 1\.1.*Hint: Think again\."):
        check(answer, expected)


def test_the_message_shows_the_answer_but_not_the_solution():
    with pytest.raises(AssertionError) as failure:
        check(np.float64(0.25), 0.75)
    assert "gives 0.25." in str(failure.value)
    assert "0.75" not in str(failure.value)


def test_the_tolerance_is_absolute():
    check(1000.4, 1000, tol=0.5)
    with pytest.raises(AssertionError):
        check(1000.6, 1000, tol=0.5)


@pytest.mark.parametrize(
    ("answer", "via"),
    [
        (..., None),
        (..., lambda x: x.shape),
        ([1, ...], None),
        ({"a": ...}, None),
        (np.array([..., ...]), None),
        (lambda t: ..., lambda f: np.sqrt(f(1))),
        (lambda t: (t, ...), lambda f: f(1)),
        (lambda t: 2 * ..., lambda f: f(1)),
        ((np.sin, lambda t: ...), lambda pair: pair[1](0)),
        (lambda t: ..., lambda f: losses.Loss(f)(0.0)),
    ],
)
def test_a_blank_is_not_done_yet(answer, via, capsys):
    check(answer, 1, via=via)
    assert capsys.readouterr().out == "Exercise 1.1: not done yet.\n"


def test_an_answer_that_raises_gets_the_hint_and_keeps_its_cause():
    with pytest.raises(AssertionError, match="Think again") as failure:
        check(lambda t: 1 / t, 1, via=lambda f: f(0))
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def shown(answer, expected):
    """The lines that a notebook shows in place of a traceback."""
    with pytest.raises(AssertionError) as failure:
        check(answer, expected)
    return failure.value._render_traceback_()


def test_a_wrong_answer_names_the_parts_that_fail():
    expected = {"it is convex": np.True_, "it falls": True, "slope": 7, "limit": 0}
    answer = {"it is convex": np.False_, "it falls": True, "slope": np.float64(2)}
    assert shown(answer, expected) == [
        "Exercise 1.1: not right yet.",
        "Fails: it is convex.",
        "Wrong: slope (yours: 2.0).",
        "Missing: limit.",
        "Hint: Think again.",
    ]


def test_an_answer_that_looks_like_the_message_stays_text():
    assert shown("a; Hint: b", "c") == [
        "Exercise 1.1: not right yet; your answer gives 'a; Hint: b'.",
        "Hint: Think again.",
    ]
