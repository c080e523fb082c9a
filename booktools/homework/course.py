"""Write an assignment into a course folder. No file there is ever replaced."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import nbformat

from . import drawing, notebook, seeds
from .bank import Problem, Refusal

CONFIG = Path(__file__).with_name("nbgrader_config.py")


def write(course: Path, name: str, problems: Sequence[Problem], seed: str) -> Path:
    """Add the assignment `name` to the course, and return its source notebook."""
    seeds.require_strong(seed)
    for word in [name, *(problem.name for problem in problems)]:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", word):
            raise Refusal(f"A name may hold only letters, digits, - and _: {word!r}.")
    drawn = [drawing.draw(problem, seed, name) for problem in problems]
    text = nbformat.writes(notebook.source(name, drawn))

    path = course / "source" / name / f"{name}.ipynb"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    elif path.read_text(encoding="utf-8") != text:
        raise Refusal(
            f"{path} exists, with other problems, other numbers or your edits. Nothing "
            "was changed. For a new assignment, give another name: ASSIGNMENT=..."
        )
    if not (course / CONFIG.name).exists():
        shutil.copy(CONFIG, course)
    return path
