"""The problems, read from the TOML files in `problems/` and from an instructor's own.

A file holds a table ``[name]`` for each problem, with the fields of `Problem`, and a
table ``[[name.parts]]`` for each of its parts, with the fields of `Part` or, if it has
a rubric, of `Written`. Text is Markdown. Code is Python, with NumPy as ``np``.
"""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FILES = sorted((Path(__file__).parent / "problems").glob("*.toml"))


class Refusal(Exception):
    """The homework cannot be written, for a reason that the instructor can mend."""


@dataclass(frozen=True)
class Part:
    """A question that nbgrader marks, with all of its points or none.

    Attributes
    ----------
    answer
        The name that the student defines, with its arguments if it is a function.
    solution
        The model answer.
    example
        For a function, one call of it. Students see it, as the check of their form.
    compare
        An expression whose value must be the same for the student's answer as for
        the model. It may use ``u``, twenty secret numbers spread over (0, 1). By
        default it is the answer itself.
    test
        In place of `compare`, where many answers are right: assertions about it.
    public
        What a student would write who copied the book. It must fail.
    """

    points: float
    ask: str
    answer: str
    solution: str
    example: str = ""
    compare: str = ""
    test: str = ""
    public: str = ""

    def __post_init__(self) -> None:
        if self.is_function and not (self.example and (self.compare or self.test)):
            raise ValueError(f"{self.answer} needs an example, and compare or test")

    @property
    def name(self) -> str:
        return self.answer.partition("(")[0]

    @property
    def is_function(self) -> bool:
        return self.answer != self.name


@dataclass(frozen=True)
class Written:
    """A question that a person marks, by a `rubric` that students are not given."""

    points: float
    ask: str
    rubric: str


@dataclass(frozen=True)
class Problem:
    """A statement and its parts.

    Attributes
    ----------
    after
        The exercise of the book that prepares for it.
    numbers
        The least and greatest value of each number that is drawn, in hundredths.
    setup
        Code that students are given, after the numbers.
    one_call
        If one call of `lib` returns the answer to any part: which call, and which part.
    """

    name: str
    chapter: str
    title: str
    statement: str
    parts: Sequence[Part | Written]
    after: str = ""
    numbers: dict[str, list[float]] = field(default_factory=dict)
    setup: str = ""
    one_call: str = ""

    def __post_init__(self) -> None:
        for name, ends in self.numbers.items():
            if not (isinstance(ends, list) and len(ends) == 2 and _are_numbers(ends)):
                raise ValueError(f"numbers.{name} must be [least, greatest]")
        points = [part.points for part in self.parts]
        if not (1 <= len(points) <= 26 and _are_numbers(points) and min(points) > 0):
            raise ValueError("it needs 1 to 26 parts, with positive numbers as points")

    @property
    def points(self) -> float:
        return sum(part.points for part in self.parts)


def _are_numbers(values: list) -> bool:
    return all(isinstance(value, int | float) for value in values)


def load(files: Iterable[Path] = FILES) -> dict[str, Problem]:
    """The problems in these files, by name."""
    problems = {}
    for file in files:
        try:
            tables = tomllib.loads(file.read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise Refusal(f"Cannot read {file}: {error}") from error
        for name, table in tables.items():
            if name in problems:
                raise Refusal(f"{file} has a second problem called {name}.")
            try:
                problems[name] = _problem(name, **table)
            except (TypeError, ValueError) as error:
                raise Refusal(f"In {file}, {name} is malformed: {error}") from error
    return problems


def _problem(name: str, parts: list[dict], chapter: str | int, **rest: Any) -> Problem:
    read = [Written(**part) if "rubric" in part else Part(**part) for part in parts]
    return Problem(name=name, chapter=str(chapter), parts=read, **rest)


def select(problems: dict[str, Problem], words: Sequence[str]) -> list[Problem]:
    """The problems that the words name, singly or by chapter. No words means all."""
    chosen = {}
    for word in words:
        named = {k: p for k, p in problems.items() if word in (p.name, p.chapter)}
        if not named:
            raise Refusal(
                f"There is no problem or chapter called {word!r}. "
                "`make homework ARGS=--list` lists them."
            )
        chosen.update(named)
    return list((chosen or problems).values())
