"""From a seed to a CSV of marks, through nbgrader's own commands."""

import ast
import contextlib
import csv
import os
import sqlite3
import subprocess
import sys
import sysconfig

import nbformat

from booktools.homework import bank, course, drawing

SEED = "8f3a91c07be24d65a1f09c3e77d2b458"
PROBLEMS = list(bank.load().values())
PARTS = {
    f"{problem.name}-{letter}": part
    for problem in PROBLEMS
    for letter, part in zip("abcdefgh", problem.parts, strict=False)
}
MARKED = {key: part for key, part in PARTS.items() if isinstance(part, bank.Part)}
RIGHT = {key: part.solution for key, part in MARKED.items()}

WARNS = """
import warnings
quiet_psi = psi
def psi(eps):
    warnings.warn(f"a warning about {eps}")
    return quiet_psi(eps)
"""
STUBBORN = """
def best_score(eta):
    while True:
        try:
            __import__("time").sleep(1)
        except BaseException:
            pass
"""
# Each student is right, but for these answers, which earn nothing.
MISTAKES = {
    "right": {},
    "partly": {
        "three-inputs-a": "q = 0; excess_error = 0; q = mass[1]",
        "bent-hinge-c": f"{RIGHT['bent-hinge-c']} + 0.002",
        "traps-b": "calibrated_trap = 'two points'",
        "quadrants-b": "eta_4 = eta_1 = eta_3 = hidden_eta = 0",
    },
    "blank": dict.fromkeys(MARKED),
    "copied": {key: part.public for key, part in MARKED.items()},
    "crashing": {
        "three-inputs-a": "1 / 0",
        "bent-hinge-a": "last_flat = (",
        "bowl-b": "import os; os._exit(1)",
        "gap-b": "exit()",
    },
    "endless": {"hedging-a": STUBBORN},
}


def nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    # nbgrader looks for alembic on the PATH, as in an activated environment.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def read(folder):
    notebook = nbformat.read(folder / "hw/hw.ipynb", as_version=4)
    return notebook, {cell.metadata.nbgrader.grade_id: cell for cell in notebook.cells}


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def submit(folder, student):
    notebook, cells = read(folder / "release")
    for key, code in (RIGHT | MISTAKES[student]).items():
        if code is not None:
            cells[f"{key}-answer"].source = code
    if student == "right":
        cells["bent-hinge-b-answer"].source += WARNS
        cells["referee-a"].source = "The claim contradicts Theorem 22."
    if student == "partly":
        cells["traps-b"].source = "pass"
        cells["bent-hinge-c"].metadata.tags = ["skip-execution"]
    path = folder / "submitted" / student / "hw/hw.ipynb"
    path.parent.mkdir(parents=True)
    nbformat.write(notebook, path)


def check_that_nothing_leaks(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not any(SEED.encode() in path.read_bytes() for path in files)
    assert [path.name for path in (folder / "release/hw").iterdir()] == ["hw.ipynb"]
    _, cells = read(folder / "release")
    text = "\n".join(cell.source for cell in cells.values())
    assert "hidden_test" not in text and "assert" not in text
    for part in PARTS.values():
        secret = part.solution if isinstance(part, bank.Part) else part.rubric
        assert secret.strip().splitlines()[-1] not in text

    for problem in PROBLEMS:  # paste each released expression as each answer
        drawn = drawing.draw(problem, SEED, "hw")
        own = [cell for key, cell in cells.items() if key.startswith(problem.name)]
        code = "\n".join(cell.source for cell in own if cell.cell_type == "code")
        names = drawing.run(cells["preamble"].source, code)
        pasted = []
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.expr):
                with contextlib.suppress(NameError):
                    pasted.append(eval(ast.unparse(node), names))
        for name, test in drawn.tests.items():
            assert pasted
            assert not any(drawing.passes(test, name, value) for value in pasted)


def marks(folder, student):
    """Each part's mark, from nbgrader's gradebook."""
    query = """
        SELECT base_cell.name, auto_score FROM grade
        JOIN base_cell ON base_cell.id = grade.cell_id
        JOIN submitted_notebook AS notebook ON notebook.id = grade.notebook_id
        JOIN submitted_assignment AS work ON work.id = notebook.assignment_id
        WHERE work.student_id = ?"""
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as gradebook:
        return dict(gradebook.execute(query, [student]))


def test_a_class_is_marked(tmp_path):
    course.write(tmp_path, "hw", PROBLEMS, SEED)
    nbgrader(tmp_path, "generate_assignment", "hw")
    check_that_nothing_leaks(tmp_path)
    for student in MISTAKES:
        submit(tmp_path, student)
    nbgrader(tmp_path, "autograde", "hw", "--Execute.timeout=10")
    nbgrader(tmp_path, "export")

    with open(tmp_path / "grades.csv") as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    assert rows.keys() == MISTAKES.keys()
    for student, mistakes in MISTAKES.items():
        earned = {k: part.points for k, part in MARKED.items() if k not in mistakes}
        waiting = {"referee-a": None} if student == "right" else {}
        assert marks(tmp_path, student) == dict.fromkeys(PARTS, 0) | earned | waiting
        assert float(rows[student]["score"]) == sum(earned.values())
        assert float(rows[student]["max_score"]) == sum(p.points for p in PROBLEMS)

    # The marker sees the rubric, and a student sees only whether the form is right.
    _, right = read(tmp_path / "autograded/right")
    _, blank = read(tmp_path / "autograded/blank")
    _, copied = read(tmp_path / "autograded/copied")
    assert PARTS["referee-a"].rubric in right["referee-a-ask"].source
    for key in MARKED:
        assert printed(blank[key]) == "Not answered yet.\n"
        assert printed(copied[key]) == printed(right[key])
    _, partly = read(tmp_path / "autograded/partly")
    assert "should be 2 by 2 numbers" in printed(partly["traps-b"])
