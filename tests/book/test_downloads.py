"""Each download saves its file and leaves the chapter open, on disk or served."""

import pytest

from booktools import browser

PAGE = "chapters/5-segments.html"
STUDENT = "notebooks/student/5-segments-student.ipynb"
FULL = "notebooks/full/5-segments.ipynb"
LINKS = [
    (".downloads", "Student copy", STUDENT),
    (".downloads", "Full notebook", FULL),
    (".downloads", "All student copies", "student-copies.zip"),
    (".dropdown-download-buttons", "Student copy", STUDENT),
    (".dropdown-download-buttons", "Full notebook", FULL),
    (".dropdown-download-buttons", ".md", "_sources/chapters/5-segments.md"),
]


@pytest.fixture(scope="module", params=["on disk", "served"])
def tab(request, chromium, book, site):
    page = chromium.new_page(viewport=browser.DESKTOP)
    page.requested = []
    page.on("request", lambda asked: page.requested.append(asked.url))
    root = site if request.param == "served" else book.as_uri()
    browser.visit(page, f"{root}/{PAGE}")
    assert [url for url in page.requested if ".ipynb" in url] == []
    yield page
    page.close()


@pytest.mark.parametrize("place, words, file", LINKS)
def test_a_link_saves_its_file(tab, book, place, words, file):
    if place != ".downloads":
        tab.locator(place).hover()
    with tab.expect_download() as started:
        tab.locator(f"{place} a", has_text=words).click()
    assert started.value.suggested_filename == (book / file).name
    assert started.value.path().read_bytes() == (book / file).read_bytes()
    assert tab.url.endswith(PAGE)
    assert tab.context.pages == [tab]


def test_every_text_download_has_its_script(book, html, name):
    links = html[name].select("a[href$='.ipynb'], a.btn-download-source-button")
    local = [link["href"] for link in links if link["href"].startswith("../")]
    assert local
    assert [f for f in local if not (book / "chapters" / f"{f}.js").is_file()] == []
