"""Errors that a notebook shows as a few words, without a traceback."""

import textwrap


def wrapped(text: str) -> str:
    """The text in lines that fit a page of the book."""
    return textwrap.fill(text, 62, break_on_hyphens=False)


class Brief(Exception):
    """An error that is about the reader's input, so that the code's path is noise."""

    def message(self) -> str:
        """What the reader sees."""
        return str(self)

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the traceback."""
        return [wrapped(line) for line in self.message().splitlines()]
