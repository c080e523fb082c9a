"""The whole book as one PDF, which ``python -m booktools.pdf`` prints from the site.

`manuscript` joins the built pages into one, and `press` prints that. This file is the
build's share, and needs no browser: a link to ``book.pdf`` is built as plain words,
and becomes a link once there is a PDF for it to lead to.
"""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

NAME = "book.pdf"
# The HTML on either side of the link's words, without the PDF and with it.
UNMADE = (
    '<span class="pdf">',
    "<span> (<code>make pdf</code> writes it)</span></span>",
)
MADE = (f'<a class="pdf" href="../{NAME}">', "</a>")


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-read", _hold_links)
    return {"parallel_read_safe": True}


def _hold_links(app: Sphinx, document: nodes.document) -> None:
    for link in list(document.findall(addnodes.pending_xref)):
        if link["reftarget"] == NAME:
            before, after = (nodes.raw("", html, format="html") for html in UNMADE)
            link.parent.replace(link, [before, *link.children, after])


def link_from(site: Path) -> None:
    """Turn the words that wait for the PDF into links, in the built pages."""
    for page in site.glob("chapters/*.html"):
        html = page.read_text("utf-8")
        if UNMADE[0] in html:
            for unmade, made in zip(UNMADE, MADE, strict=True):
                html = html.replace(unmade, made)
            page.write_text(html, "utf-8")
