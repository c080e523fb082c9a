"""The time that nbgrader takes to mark a class, on every problem in the bank.

Each student hands in the model answers. Times are by the clock, and nbgrader marks one
submission at a time. An argument changes the size of the class from 60.
"""

import csv
import os
import secrets
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]


def timed(label: str, folder: Path, *command: str) -> float:
    """Run a module in a folder, and print and return its time."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    seconds = time.perf_counter() - start
    print(f"{label:22}{seconds:7.1f} s")
    return seconds


def submit(course: Path, students: int) -> float:
    """Hand in the released notebook, answered. Return the points that it deserves."""
    source = nbformat.read(course / "source/hw/hw.ipynb", as_version=4)
    answered = nbformat.read(course / "release/hw/hw.ipynb", as_version=4)
    points = 0
    for model, cell in zip(source.cells, answered.cells, strict=True):
        if cell.cell_type == "code":
            points += cell.metadata.nbgrader.get("points", 0)
            if cell.metadata.nbgrader.solution:
                cell.source = model.source
    for student in range(students):
        folder = course / f"submitted/s{student:03}/hw"
        folder.mkdir(parents=True)
        nbformat.write(answered, folder / "hw.ipynb")
    return points


def main(students: int = 60) -> None:
    # nbgrader looks for alembic on the PATH, as in an activated environment.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        course, seed = Path(folder), secrets.token_hex(16)
        options = ["--seed", seed, "--course", folder, "--assignment", "hw"]
        timed("make homework", ROOT, "booktools.homework", *options)
        timed("generate_assignment", course, "nbgrader", "generate_assignment", "hw")
        points = submit(course, students)
        seconds = timed(f"autograde {students}", course, "nbgrader", "autograde", "hw")
        timed("export", course, "nbgrader", "export")
        with open(course / "grades.csv") as file:
            scores = [float(row["score"]) for row in csv.DictReader(file)]
    if scores != [points] * students:
        sys.exit(f"Each of {students} should have {points} points, not {scores}.")
    print(f"{seconds / students:.1f} s a submission; each earned {points} points.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
