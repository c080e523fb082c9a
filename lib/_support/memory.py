"""A memory that lasts for one call of `lib`, and no longer.

Examining a reader's function is slow, so one call should do it once. But the function
may read a variable of her notebook, so the next call must do it again.
"""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_memory: ContextVar[dict[Any, Any] | None] = ContextVar("memory", default=None)


def one_call(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a public call: whatever is remembered inside it is forgotten at its end."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if _memory.get() is not None:  # called by another, whose memory it shares
            return function(*args, **kwargs)
        token = _memory.set({})
        try:
            return function(*args, **kwargs)
        finally:
            _memory.reset(token)

    return call


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Compute a result once in each public call, for the very same objects."""

    @functools.wraps(function)
    def call(*objects: Any) -> T:
        memory = _memory.get()
        if memory is None:
            return function(*objects)
        key = (function, *map(id, objects))
        if key not in memory:
            # The objects are kept too, so that nothing else can be given their ids.
            memory[key] = function(*objects), objects
        return memory[key][0]

    return call
