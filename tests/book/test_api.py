"""The API page's examples, as its Copy buttons give them."""

import ast
import doctest
import subprocess
import sys

import matplotlib.pyplot as plt
import pytest

from booktools import browser

ENTRIES = "dl.py:is(.function, .class, .method)"
OWN_EXAMPLE = ":scope > dd > .doctest pre"


@pytest.fixture(scope="module")
def copied(chromium, site):
    """What the clipboard holds after a click on each example's Copy button."""
    permissions = ["clipboard-read", "clipboard-write"]
    with chromium.new_page(permissions=permissions, reduced_motion="reduce") as page:
        browser.visit(page, f"{site}/chapters/api.html")
        buttons = page.locator("article .doctest .copybtn")
        buttons.first.click()  # one real click; the rest are quicker from a script
        # A browser lets a page copy for only a few seconds after each gesture.
        copy = """async button => {
          await navigator.clipboard.writeText('nothing was copied');
          button.click();
          return navigator.clipboard.readText();
        }"""
        return [button.evaluate(copy) for button in buttons.element_handles()]


def test_every_call_has_an_example_of_its_own(html):
    entries = html["api"].select(ENTRIES)
    assert len(entries) > 70
    assert [e.dt["id"] for e in entries if not e.select(OWN_EXAMPLE)] == []


def test_the_page_shows_nothing_private(html):
    words = html["api"].select("dt.sig .sig-name, dt.sig .sig-param")
    assert [word.text for word in words if word.text.startswith("_")] == []
    assert "lib._" not in html["api"].article.text


def test_the_button_gives_all_of_the_code_and_nothing_else(copied, html):
    shown = html["api"].select("article .doctest pre")
    for text, block in zip(copied, shown, strict=True):
        steps = doctest.DocTestParser().get_examples(block.text)
        code = "".join(step.source for step in steps)
        assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(code))


def test_each_copied_example_runs_in_an_empty_namespace(copied):
    failed = {}
    for text in copied:
        try:
            with plt.rc_context():
                exec(text, {"__name__": "__main__"})
        except Exception as error:
            failed[text] = error
        plt.close("all")
    assert copied
    assert failed == {}


def test_a_copied_example_runs_as_a_script(copied, tmp_path):
    script = next(text for text in copied if "page.confirm" in text)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert printed.startswith(b"Checked")
