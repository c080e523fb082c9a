"""Notebooks and launch links, on small books made for the purpose."""

import pytest
from bs4 import BeautifulSoup
from sphinx.errors import ConfigError

from booktools import notebooks, repository

HEAD = """\
---
jupytext: {text_representation: {extension: .md, format_name: myst}}
kernelspec: {display_name: Python 3, language: python, name: python3}
---

# A page
"""


def box(title, classes, body="Words.", name=None):
    options = f":class: {classes}\n" + (f":name: {name}\n" if name else "")
    return f"\n:::{{admonition}} {title}\n{options}\n{body}\n:::\n"


def cell(code, options=""):
    return f"\n```{{code-cell}} ipython3\n{options}\n\n{code}\n```\n"


SLIDER = """\
import matplotlib.pyplot as plt
from lib import widgets
widgets.explore(lambda slope: plt.plot([0, slope]), slope=[-1, 1])"""
LESSON = (
    HEAD
    + box("Theorem 7: Seven", "statement false refutes", "Theorem 7.", "theorem-7")
    + box("Corollary 8: Eight", "statement holds proves", name="corollary-8")
    + box("Corollary 9: Nine", "statement holds proves", name="corollary-9")
    + "\nSee [the notes on $[0, 1]$](notes.md) and [a site](https://example.org).\n"
    + cell(SLIDER, ':alt: A "line" that <tilts>')
    + "\n**Figure.** It moves.\n"
    + cell("plt.plot([0, 1]);", ":alt: A line at rest")
    + "\n**Figure.** It stays.\n"
    + box("Exercise 1.1 (warm-up): Code", "exercise")
    + cell("answer = ...", ":tags: [starter]")
    + box("Solution", "solution dropdown", "The secret.")
    + cell("answer = 6 * 7", ":tags: [solution]")
    + "\n**Table.** A secret caption.\n"
    + box("Exercise 1.2 (project): Pencil", "exercise")
    + box("Solution", "solution dropdown", "Another secret.")
)
NOTES = "# Notes"


@pytest.fixture(scope="module")
def published(build_pages):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOOK_REPOSITORY", "https://github.com/made-up/book.git")
        result, folder = build_pages({"lesson": LESSON, "notes": NOTES})
    assert result.returncode == 0, result.stderr
    return {
        page.stem: BeautifulSoup(page.read_text("utf-8"), "html.parser")
        for page in (folder / "chapters").glob("*.html")
    }


def test_an_address_gives_launch_buttons_and_source_links(published):
    launch = "https://mybinder.org/v2/gh/made-up/book/main"
    launch += "?urlpath=lab/tree/chapters/lesson.md"
    source = "https://github.com/made-up/book/blob/main/chapters/lesson.md?plain=1"
    header = {a["href"] for a in published["lesson"].select(".bd-header-article a")}
    assert {launch, source, "https://github.com/made-up/book"} <= header
    assert published["lesson"].select_one(".downloads a")["href"] == launch
    assert {address for address in header if address.endswith(".ipynb")} == {
        "../notebooks/full/lesson.ipynb",
        "../notebooks/student/lesson-student.ipynb",
    }
    assert not published["notes"].select("a[href*=mybinder]")


def test_a_malformed_address_is_refused(monkeypatch):
    monkeypatch.setenv("BOOK_REPOSITORY", "made-up/book")
    with pytest.raises(ConfigError, match="https://github.com/OWNER/NAME"):
        repository.slug()


def test_a_student_copy_keeps_the_lesson_and_drops_the_answers(tmp_path):
    (page := tmp_path / "lesson.md").write_text(LESSON, "utf-8")
    full, student = (
        "\n".join(c.source for c in notebooks.export(page, solutions=solutions).cells)
        for solutions in (True, False)
    )
    assert full.count("secret") == 3 and "6 * 7" in full
    assert "secret" not in student and "6 * 7" not in student
    assert student.count("Your answer here") == 1
    for text in (full, student):
        assert "**Theorem 7: Seven**" in text and "False as stated" in text
        assert "See the notes on $[0, 1]$ and [a site](https://example.org)." in text
