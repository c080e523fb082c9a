"""The build's own rules, on small books made for the purpose."""

import shutil
import subprocess
import types

import pytest
from bs4 import BeautifulSoup
from sphinx.errors import ExtensionError

from booktools import browser, build, execution, sources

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


def parameters(gamma):
    call = f"page.parameters(gamma=page.Real({gamma}, printed=0.1))"
    return cell(f"from lib import page\n{call}", ":tags: [parameters]")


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
    + cell("assert 'unseen claim'", ":tags: [printed]")
    + "\n**Figure.** It stays.\n"
    + parameters(0.1)
    + cell("page.confirm(1 < 2, 'one is less than two')")
    + box("Exercise 1.1 (warm-up): Code", "exercise")
    + cell("answer = ...", ":tags: [starter]")
    + box("Solution", "solution dropdown", "The secret.")
    + cell("answer = 6 * 7", ":tags: [solution]")
    + "\n**Table.** A secret caption.\n"
    + box("Exercise 1.2 (project): Pencil", "exercise")
    + box("Solution", "solution dropdown", "Another secret.")
)
MENTIONS = {
    "By Theorem 7.": ["Theorem 7"],
    "By Theorem\n7(a), *and Corollary 8*": ["Theorem 7(a)", "Corollary 8"],
    "Corollaries 8 and 9 in Section 3": ["Corollaries 8", "9"],
    "Lemma 7, Theorem 70, Theorem 7.1 and `Theorem 7`": [],
    "Theorem 7 of Bao, their Theorem 7": [],
    "[Not Theorem 7](lesson.md#corollary-9)": ["Not Theorem 7"],
}
NOTES = "# Theorem 7\n\n" + "\n\n".join(MENTIONS)
FAULTS = {
    "title and :name: must agree": box("Lemma 3", "statement", name="lemma-4"),
    "Lemma 5 needs one class": box("Lemma 5", "statement holds", name="lemma-5"),
    "an exercise's title": box("Exercise 1.1: Ungraded", "exercise"),
    "must follow a solution box": cell("x = 1", ":tags: [solution]"),
    "the check does not pass": cell(
        "from lib import exercises\nexercises.check('1', ..., 1, hint='')",
        ":tags: [check]",
    ),
    "wrote to stderr": cell("import warnings\nwarnings.warn('Careful')"),
    "stray output": cell("import numpy\nnumpy.float64(1)"),
    "drew nothing": cell("x = 1", ":alt: Nothing"),
    "needs an :alt: line": cell("import matplotlib.pyplot as plt\nplt.plot([1]);"),
    "needs a **Figure.** paragraph": "\nNot a caption.\n",
    "'no-such-anchor'": "\n[Broken](faulty.md#no-such-anchor)\n",
    "no-such-page": "\n[Broken](no-such-page.md)\n",
    "a parameter is not at its printed value": parameters(0.3),
    "Not confirmed with these values: pigs fly": cell(
        "page.confirm(False, 'pigs fly')"
    ),
    "shows an error": cell(
        "class Unprintable:\n    __repr__ = None\ndisplay(Unprintable())"
    ),
    "ZeroDivisionError": cell("1 / 0"),
}
BROKEN_HINGE = """
_hinge, _surrogates = hinge, paper_surrogates

def hinge(*, shift=0.0):
    return _hinge(shift=shift + 0.1)

def paper_surrogates(**options):
    return _surrogates(**options) | {"hinge": hinge(shift=0.2)}
"""
BAD_IN_A_BROWSER = '\n$\\nosuchmacro$\n\n<div style="width: 600px">Wide</div>\n'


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


@pytest.fixture(scope="module")
def faulty(build_pages):
    # Sphinx reads in parallel, as it does the real book, only from six pages up.
    pages = {f"other-{number}": "# Prose alone" for number in range(5)}
    text = HEAD + BAD_IN_A_BROWSER + "".join(FAULTS.values())
    claim = HEAD + cell("assert 1 > 2, 'a false' + ' claim'", ":tags: [printed]")
    return build_pages(pages | {"faulty": text, "claim": claim})


@pytest.mark.parametrize("message", [*FAULTS, "a false claim"])
def test_a_fault_is_reported_and_fails_the_build(faulty, message):
    result, _ = faulty
    assert message in result.stderr
    assert "doing serial read" not in result.stderr
    assert result.returncode != 0


def test_the_browser_finds_an_unknown_macro_and_an_overflow(chromium, faulty):
    page = chromium.new_page(viewport=browser.PHONE)
    with browser.serve(faulty[1]) as address:
        browser.visit(page, f"{address}/chapters/faulty.html")
    assert browser.tex_errors(page) == ["Undefined control sequence \\nosuchmacro"]
    assert "DIV: Wide" in browser.overflow(page)


@pytest.fixture
def break_the_hinge(tmp_path, monkeypatch):
    """Give the pages a copy of lib, and return a function that spoils its hinge."""
    shutil.copytree(sources.ROOT / "lib", tmp_path / "lib")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    file = tmp_path / "lib" / "losses" / "__init__.py"
    return lambda: file.write_text(file.read_text("utf-8") + BROKEN_HINGE, "utf-8")


def test_breaking_a_loss_fails_the_build(build_pages, break_the_hinge):
    break_the_hinge()
    page = sources.find("b-experiment-details")
    result, _ = build_pages({page.stem: page.read_text("utf-8")})
    assert result.returncode != 0
    assert "AssertionError" in result.stderr or "Not confirmed" in result.stderr


def test_a_second_build_sees_a_change_in_lib_even_with_a_long_tmpdir(
    build_pages, break_the_hinge, tmp_path, monkeypatch
):
    (long := tmp_path / ("t" * 92)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    code = """from lib import losses, page
print(f"The hinge is {losses.hinge()(0):g}.")
page.confirm(losses.hinge()(0) == 1, "it is one")"""
    first, html = build_pages({"hinge": HEAD + cell(code)})
    assert first.returncode == 0, first.stderr

    break_the_hinge()
    second = subprocess.run(build.COMMAND, cwd=html.parents[1], capture_output=True)
    assert second.returncode != 0
    assert "The hinge is 1.1." in (html / "chapters" / "hinge.html").read_text("utf-8")


def test_a_patch_fails_if_its_target_is_gone():
    with pytest.raises(ExtensionError, match="make_chunks.*constraints.txt"):
        execution.replace(types.ModuleType("builders"), "make_chunks", None)


def test_a_reader_sees_a_confirmed_claim_but_no_printed_cell(published):
    assert "Checked: one is less than two." in published["lesson"].text
    assert "unseen claim" not in published["lesson"].text


def test_mentions_of_the_papers_statements_become_links(published):
    notes = published["notes"].article
    links = [[a.text for a in p.select("a")] for p in notes.select("p")]
    assert [[" ".join(t.split()) for t in texts] for texts in links] == [
        *MENTIONS.values()
    ]
    assert notes.p.a["href"] == "lesson.html#theorem-7"
    assert not notes.select("h1 a.reference")
    assert not published["lesson"].select("#theorem-7 a")


def test_a_slider_and_a_later_figure_both_appear_with_their_alt_text(published):
    alts = [image["alt"] for image in published["lesson"].select("article img")]
    assert alts == ['A "line" that <tilts>'] * 2 + ["A line at rest"]


def test_a_solution_box_hides_its_cells_and_their_captions(published):
    article = published["lesson"].article
    hidden = "".join(box.text for box in article.select("details"))
    assert hidden.count("secret") == article.text.count("secret") == 3
    assert "6 * 7" in hidden
