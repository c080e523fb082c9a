"""Print the manuscript with Chromium, then add its page numbers and bookmarks."""

from io import BytesIO
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit, IndirectObject

from .. import browser
from .manuscript import Entry, Manuscript

MOST_PRINTINGS = 4
FILL_IN = """(folios, pages) => folios.forEach(folio => {
  folio.textContent = pages[folio.closest('a').hash.slice(1)];
})"""


def write(chromium: Browser, site: Path, target: Path) -> int:
    """Write the book that is built in `site` to `target`; return its page count."""
    book = Manuscript(site)
    with browser.serve(site) as address, chromium.new_page() as page:
        # The manuscript stands among the chapters, so it finds their pictures.
        url = f"{address}/chapters/manuscript"
        page.route(url, lambda r: r.fulfill(body=book.html, content_type="text/html"))
        page.set_default_timeout(0)
        browser.visit(page, url)
        if errors := browser.tex_errors(page):
            raise SystemExit(f"These formulas could not be set: {errors}")
        page.emulate_media(media="print")
        printed = _with_page_numbers(page)
    writer = PdfWriter(printed, incremental=True)
    _bookmark(writer, book.contents, places(printed))
    writer.metadata = {"/Title": book.title}
    writer.page_mode = "/UseOutlines"
    writer.write(target)
    return len(writer.pages)


def places(pdf: PdfReader) -> dict[str, tuple[int, float]]:
    """Return the page number of each link target, and its height on that page."""
    numbers = {page.indirect_reference: n for n, page in enumerate(pdf.pages, 1)}
    targets: dict[str, Any] = pdf.named_destinations
    return {
        name.removeprefix("/"): (numbers[target.page], target.top)
        for name, target in targets.items()
    }


def _print(page: Page) -> PdfReader:
    return PdfReader(BytesIO(page.pdf(prefer_css_page_size=True)))


def _numbers(pdf: PdfReader) -> dict[str, int]:
    return {anchor: number for anchor, (number, _) in places(pdf).items()}


def _with_page_numbers(page: Page) -> PdfReader:
    """Print until the numbers hold: only a printed book shows where each thing falls.

    Twice is usually enough, since a page number takes the same room whatever it is.
    """
    # The draft is quicker without its pictures, which keep their room.
    no_pictures = page.add_style_tag(content="img { visibility: hidden }")
    numbers = _numbers(_print(page))
    no_pictures.evaluate("style => style.remove()")
    for _ in range(MOST_PRINTINGS):
        page.locator(".folio").evaluate_all(FILL_IN, numbers)
        printed = _print(page)
        filled_in, numbers = numbers, _numbers(printed)
        if numbers == filled_in:
            return printed
    raise SystemExit("Filling in the page numbers keeps moving the text; see .folio.")


def _bookmark(
    writer: PdfWriter,
    entries: list[Entry],
    where: dict[str, tuple[int, float]],
    parent: IndirectObject | None = None,
) -> None:
    for entry in entries:
        number, top = where[entry.anchor]
        mark = writer.add_outline_item(
            title=entry.title,
            page_number=number - 1,
            parent=parent,
            fit=Fit.xyz(top=top),
            is_open=entry.kind == "part",
        )
        _bookmark(writer, entry.children, where, mark)
