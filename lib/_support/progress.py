"""A progress bar for work that turns out to be slow."""

import os
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

PATIENCE = 2  # seconds of work before a bar appears


def track(
    items: Iterable[T], description: str, total: int | None = None
) -> Iterator[T]:
    """Yield `items`, showing a bar once they are slow, except in the built book."""
    total, rest, start = total or length_hint(items), iter(items), time.monotonic()
    for done, item in enumerate(rest, 1):
        yield item
        # Not tqdm's own delay: in a notebook even a hidden bar costs milliseconds.
        slow = time.monotonic() - start > PATIENCE and done != total
        if slow and not os.environ.get("BOOK_BUILD"):
            yield from tqdm(rest, description, total, leave=False, initial=done)
