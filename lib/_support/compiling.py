"""How `lib` compiles its loops with numba.

A kernel takes arrays and numbers, and returns numbers or nothing: the caller hands it
the arrays to fill. Returning an array would run Python code inside numba, where Ctrl-C
turns into a SystemError. A kernel also ends soon, since Ctrl-C waits for it.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """The function as a kernel that releases the GIL, and divides as NumPy does."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # there is no folder that numba may write its cache to
        return njit(function, **options)
