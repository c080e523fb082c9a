"""A Jupyter Server extension: a launch link to a page's source opens its notebook.

Links of the form ``lab/tree/chapters/NAME.md`` have been published. Extensions load in
alphabetical order, and this one must come before "jupyterlab".
"""

import re
from typing import Any

from tornado.web import RedirectHandler

TARGETS = {
    "(instructors)": "full/{0}.ipynb",
    r"([\w-]+)": "student/{0}-student.ipynb",
}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    tree = f"{server.base_url}lab/tree"
    routes = [
        (
            rf"{re.escape(tree)}/chapters/{name}\.md",
            RedirectHandler,
            {"url": f"{tree}/notebooks/{target}", "permanent": False},
        )
        for name, target in TARGETS.items()
    ]
    server.web_app.add_handlers(".*", routes)
