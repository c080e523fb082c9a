"""The built book, a browser, and an environment that holds only the package."""

import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_notebook

from booktools import browser, build, firefox, notebooks, preview, sources
from booktools.execution import SHARED_CORES

PYTHON = "Scripts/python" if os.name == "nt" else "bin/python"


def pytest_generate_tests(metafunc):
    """Run a test once for each `name` of a page, or each `chapter` that has code."""
    pages = sources.pages()
    for key, chosen in {
        "name": pages,
        "chapter": filter(sources.has_code, pages),
    }.items():
        if key in metafunc.fixturenames:
            metafunc.parametrize(key, [page.stem for page in chosen], scope="module")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Call ``make(folder)`` once in a run, whichever workers ask; return the folder."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def once(make):
        folder = shared / make.__name__
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                folder.mkdir()
                make(folder)
                (folder / "made").touch()
        assert (folder / "made").exists(), f"{make.__name__} failed on another worker"
        return folder

    return once


@pytest.fixture(scope="session")
def book(once):
    """The folder of the built book, rebuilt if a source has changed."""

    def build_book(_):
        assert build.is_current() or build.build() == 0, "the book does not build"

    once(build_book)
    return build.HTML


@pytest.fixture(scope="session")
def html(book):
    """Every page of the book, parsed, by name."""
    return {
        page.stem: BeautifulSoup(
            (book / "chapters" / f"{page.stem}.html").read_text("utf-8"), "html.parser"
        )
        for page in sources.pages()
    }


def require(program, name):
    if not program:
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop(f"no browser: install {name}, or set {name.upper()} to a browser's path")
    return program


@pytest.fixture(scope="module")
def chromium():
    require(browser.executable(), "Chromium")
    with browser.chromium() as instance:
        yield instance


@pytest.fixture(scope="module")
def firefox_tab(tmp_path_factory):
    program = require(firefox.executable(), "Firefox")
    with firefox.start(program, tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture(scope="module")
def site(book):
    """The address of the built book, served on loopback."""
    with browser.serve(book) as address:
        yield address


@pytest.fixture(scope="session")
def handout(book, tmp_path_factory):
    """The archive of all the notebooks, unpacked."""
    folder = tmp_path_factory.mktemp("handout")
    shutil.unpack_archive(book / "notebooks.zip", folder)
    return folder / "notebooks"


@pytest.fixture(scope="session")
def execute(tmp_path_factory):
    """Run cells in a new kernel of some Python, in an empty folder; return them."""

    def execute(cells, python):
        folder = tmp_path_factory.mktemp("run")
        kernel = folder / "kernels" / "student"
        kernel.mkdir(parents=True)
        argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        spec = {"argv": argv, "language": "python"}
        (kernel / "kernel.json").write_text(json.dumps(spec))
        (empty := folder / "empty").mkdir()
        nbformat.write(new_notebook(cells=cells), path := empty / "notebook.ipynb")
        result = subprocess.run(
            [sys.executable, "-c", "from nbclient.cli import main; main()", path]
            + ["--kernel_name=student", "--inplace", "--allow-errors", "--timeout=900"],
            cwd=empty,
            env=os.environ
            | SHARED_CORES
            | {"JUPYTER_PATH": str(folder), "PYTHONPATH": ""},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return nbformat.read(path, 4).cells

    return execute


@pytest.fixture(scope="session")
def student(book, once, execute):
    """A new environment with only a kernel, once a notebook's first cell has run there.

    The book is served on loopback, and no version is pinned: the libraries are those
    that a student gets today. STUDENT_PYTHON may name another Python to start from.
    """

    def student_environment(folder):
        base = os.environ.get("STUDENT_PYTHON", sys.executable)
        subprocess.run([base, "-m", "venv", folder], check=True)
        python = folder / PYTHON
        subprocess.run([python, "-m", "pip", "install", "-q", "ipykernel"], check=True)
        with browser.serve(book) as address, pytest.MonkeyPatch.context() as patch:
            patch.setenv("BOOK_URL", address)
            first = notebooks.first_cell()
            # A first import of Matplotlib may announce its font cache.
            use = new_code_cell("from lib import plots\nprint(plots.__file__)")
            cells = execute([new_code_cell("import lib"), first, use], python)
        nbformat.write(new_notebook(cells=cells), folder / "first-run.ipynb")

    return once(student_environment)


@pytest.fixture(scope="session")
def student_python(student):
    """That environment's Python, which has the wheel, its dependencies and a kernel."""
    return student / PYTHON


@pytest.fixture(scope="session")
def build_pages(tmp_path_factory):
    """Build a small book from ``{name: text}``; return the result and its folder."""

    def build_pages(texts):
        folder = tmp_path_factory.mktemp("book")
        for page, text in texts.items():
            (folder / f"{page}.md").write_text(text, "utf-8")
        result = preview.build(
            [folder / f"{page}.md" for page in texts], folder / "out"
        )
        return result, folder / "out" / "_build" / "html"

    return build_pages
