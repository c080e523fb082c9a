"""Where the chapters are, in reading order."""

import re
import subprocess
from pathlib import Path

import jupytext
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parents[1]
# These three have the same names in the built book, and the first in a clone too.
NOTEBOOKS = "notebooks"
STUDENT_ARCHIVE = "student-copies.zip"
FULL_ARCHIVE = "notebooks.zip"


def pages() -> list[Path]:
    """Return every page in the table of contents."""
    contents = (ROOT / "_toc.yml").read_text("utf-8")
    return [ROOT / f"{name}.md" for name in re.findall(r"chapters/\S+", contents)]


def find(name: str) -> Path:
    """Return the page with this name, such as ``4-1-negative``, or at this path."""
    for path in (Path(name), ROOT / "chapters" / f"{Path(name).stem}.md"):
        if path.is_file():
            return path.resolve()
    raise SystemExit(f"There is no page {name!r}; name a file in chapters/.")


def has_code(page: Path) -> bool:
    """Say whether the page is a notebook rather than prose alone."""
    return "```{code-cell}" in page.read_text("utf-8")


def for_students(page: Path) -> bool:
    """Say whether the page is among the student copies."""
    return page.stem != "instructors"


def notebook(page: Path, *, solutions: bool) -> Path:
    """Return the path of one of the page's notebooks, in the folder of notebooks."""
    if solutions:
        return Path("full", f"{page.stem}.ipynb")
    return Path("student", f"{page.stem}-student.ipynb")


def read(page: Path) -> NotebookNode:
    """Return the page as a notebook that has not been run."""
    return jupytext.read(page, fmt="md:myst")


def tagged(cell: NotebookNode, *tags: str) -> bool:
    """Say whether the cell has one of these tags."""
    return bool({*tags} & {*cell.metadata.get("tags", [])})


def copy_to(folder: Path) -> None:
    """Make `folder` a new git repository of the files that git does not ignore."""
    folder.mkdir(parents=True)
    git = ["git", "-c", "user.name=copy", "-c", "user.email=", "-C", str(folder)]
    for step in (
        ["init", "--quiet"],
        ["--work-tree", str(ROOT), "add", "--all"],
        ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Copy"],
        ["checkout", "--quiet", "."],
    ):
        subprocess.run([*git, *step], check=True)
