"""The notebooks of ``make lab``, used in JupyterLab as a student would use them."""

import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from booktools import browser, lab, notebooks, prepare, sources

CHAPTER = "4-consistency"
PATIENCE = {"timeout": 2 * lab.MINUTES}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    prepare.write_notebooks(sources.pages(), folder)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with lab.jupyterlab(folder, Path(sys.prefix)) as address_and_token:
        yield address_and_token


@pytest.fixture
def visit(chromium, server):
    """Open a notebook alone, in a new tab of the browser."""
    address, token = server
    with chromium.new_context(viewport=browser.DESKTOP) as context:
        context.set_default_timeout(PATIENCE["timeout"])

        def visit(path):
            for old in context.pages:
                old.close()
            page = context.new_page()
            page.goto(f"{address}lab/tree/{path}?reset&token={token}")
            lab.wait_for_kernel(page)
            return page

        yield visit


def cell(page, text):
    return lab.notebook(page).locator(".jp-Cell", has_text=text).first


def save(page):
    with page.expect_response(
        lambda reply: reply.request.method == "PUT" and "/api/contents/" in reply.url
    ):
        page.keyboard.press("ControlOrMeta+s")


def test_links_lead_to_boxes_and_to_sections(visit):
    page = visit("student/paper-index-student.ipynb")
    lab.notebook(page).get_by_role("link", name="Theorem 27", exact=True).click()
    box = cell(page, "Theorem 27:")
    expect(box).to_be_in_viewport(**PATIENCE)
    expect(box).to_contain_text("✗ False as stated")

    page = visit("student/api-student.ipynb")
    lab.notebook(page).get_by_role("link", name="training", exact=True).click()
    heading = lab.notebook(page).locator("h2", has_text="training")
    expect(heading).to_be_in_viewport(**PATIENCE)


def test_a_formula_carries_one_number_and_saving_is_no_change(visit, folder):
    path = folder / "student" / "2-adversarial-loss-student.ipynb"
    page = visit(path.relative_to(folder))
    formula = lab.notebook(page).locator("mjx-container:has(mjx-labels)").first
    formula.wait_for(state="attached")
    assert formula.locator("mjx-labels mjx-mtd").count() == 1
    assert lab.notebook(page).locator("mjx-merror").count() == 0
    save(page)
    saved = nbformat.read(path, 4)
    assert "version" in saved.metadata.language_info
    assert notebooks.digest(saved.cells) == saved.metadata.book.digest


def type_over(page, text, old, new):
    """Change the cell that holds `text`, run it, and return the error that it shows."""
    (source,) = (
        found.source
        for found in notebooks.export(sources.find(CHAPTER), solutions=True).cells
        if found.cell_type == "code" and text in found.source and old in found.source
    )
    editor = cell(page, text).locator(".cm-content")
    editor.click()
    expect(editor).to_be_focused(**PATIENCE)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source.replace(old, new))
    expect(editor).to_contain_text(new, **PATIENCE)
    page.keyboard.press("ControlOrMeta+Enter")
    error = cell(page, text).locator(lab.ERRORS)
    expect(error).to_contain_text(".", use_inner_text=True, **PATIENCE)  # drawn late
    return error.inner_text()


def test_a_wrong_answer_and_a_value_out_of_range_get_a_few_words(visit):
    page = visit(f"full/{CHAPTER}.ipynb")
    lab.choose(page, "Run", "Run All Cells")
    solved = cell(page, "(the book's solution): correct.")
    expect(solved).to_be_attached(**PATIENCE)

    wrong = type_over(page, "def gap_at", "return ...", "return 42")
    assert wrong.startswith("Exercise 4.2: not right yet") and "Hint: " in wrong
    outside = type_over(page, "page.parameters", "gamma = 0.5", "gamma = 2")
    assert " ".join(outside.split()) == (
        "On this page gamma must be a number above 0 and below 1, not 2."
    )
    assert "Traceback" not in wrong and len(wrong.splitlines()) <= 5
