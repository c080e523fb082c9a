"""Where the book is published, and the buttons and links that need to know."""

import os
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from . import sources

BINDER = "https://mybinder.org"
BRANCH = "main"


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("config-inited", _configure)
    app.connect("html-page-context", _aim_launch_button, priority=600)
    return {"parallel_read_safe": True}


def slug() -> str | None:
    """Return ``owner/name`` from the repository's address, if that is set."""
    address = os.environ.get("BOOK_REPOSITORY", "").strip()
    match = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", address)
    if address and not match:
        raise ConfigError(
            f"BOOK_REPOSITORY is {address!r}; it must be unset or have the form "
            "https://github.com/OWNER/NAME"
        )
    return match[1] if match else None


def site() -> str | None:
    """Return the book's address: BOOK_URL, or else the repository's GitHub Pages."""
    if address := os.environ.get("BOOK_URL", "").strip():
        if not re.fullmatch(r"https?://[^\s?#()]+", address):
            raise ConfigError(
                f"BOOK_URL is {address!r}; it must be unset or be the address of the "
                "book's folder, such as https://example.org/book"
            )
        return address.rstrip("/")
    if not (repository := slug()):
        return None
    owner, name = repository.split("/")
    host = f"{owner.lower()}.github.io"
    return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"


def launch_path(page: str) -> str:
    """Return the path at which JupyterLab opens a page such as ``chapters/bound``."""
    source = Path(f"{page}.md")
    notebook = sources.notebook(source, solutions=not sources.for_students(source))
    return f"lab/tree/{sources.NOTEBOOKS}/{notebook.as_posix()}"


def launch_url(page: str) -> str | None:
    """Return the address that runs the page on Binder, if there is one."""
    return slug() and f"{BINDER}/v2/gh/{slug()}/{BRANCH}?urlpath={launch_path(page)}"


def _aim_launch_button(app: Sphinx, page: str, _: str, context: Any, tree: Any) -> None:
    """The theme's button would open the page's source."""
    for group in context["header_buttons"]:
        for button in group.get("buttons", [group]):
            if button.get("url", "").startswith(BINDER):
                button["url"] = launch_url(page)


def _configure(app: Sphinx, config: Config) -> None:
    # Left alone, the address would be that of Jupyter Book's own repository.
    config.html_theme_options.update(repository_url="", launch_buttons={})
    if slug():
        config.html_theme_options.update(
            repository_url=f"https://github.com/{slug()}",
            repository_branch=BRANCH,
            launch_buttons={
                "binderhub_url": BINDER,
                "notebook_interface": "jupyterlab",
            },
            use_repository_button=True,
            use_source_button=True,
            use_issues_button=True,
        )
