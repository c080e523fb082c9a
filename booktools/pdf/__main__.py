"""Write the PDF into the built book, which is built first unless it is up to date."""

import sys

from .. import browser, build
from . import NAME, link_from, press


def main() -> int:
    # The browser comes first, so that its absence is reported before a long build.
    with browser.chromium() as chromium:
        if not build.is_current() and (status := build.build()):
            return status
        pages = press.write(chromium, build.HTML, build.HTML / NAME)
    link_from(build.HTML)
    print(f"Wrote {pages} pages to {build.HTML / NAME}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
