"""Sets that were written for version 0.1, whose three methods had other names.

They gave `_scores(r)`, `_regions(r, gamma, low, high)` and `_curves(r, gamma)`, and
could inherit any of them from a built-in set. Nothing else in `lib` needs this file.
"""

from typing import Any


class OldHooks:
    """Derives today's methods from the old ones, and the old ones from today's."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if any(_overrides(cls, name) for name in ("_scores", "_regions")):
            _supply(cls, "regions", _regions_from_old)
        if _overrides(cls, "_curves"):
            _supply(cls, "pairs", _pairs_from_old)

    def _scores(self, r: float) -> tuple[float, float]:
        intervals = filter(None, _nearest(type(self), "regions")(self, r, 0.0))
        ends = [end for interval in intervals for end in interval]
        return min(ends), max(ends)

    def _regions(self, r: float, gamma: float, low: float, high: float) -> Any:
        reach = _nearest(type(self), "regions")(self, r, gamma)
        own_low, own_high = OldHooks._scores(self, r)
        moved = {own_low: low, own_high: high}

        def fitted(ends: Any) -> Any:
            return ends and tuple(min(max(moved.get(t, t), low), high) for t in ends)

        return type(reach)(*map(fitted, reach))

    def _curves(self, r: float, gamma: float) -> Any:
        return _nearest(type(self), "pairs")(self, r, gamma)


def _regions_from_old(H: OldHooks, radius: float, gamma: float) -> Any:
    scores = H._scores(radius)
    return H._regions(radius, gamma, *scores) if gamma > 0 else (None, scores, None)


def _pairs_from_old(H: OldHooks, radius: float, gamma: float) -> Any:
    return H._curves(radius, gamma)


def _overrides(cls: type, name: str) -> bool:
    return getattr(cls, name) is not getattr(OldHooks, name)


def _supply(cls: type, name: str, method: Any) -> None:
    """Give the class this method, unless its author has written one."""
    if _nearest(cls, name).__module__.startswith(__package__):
        setattr(cls, name, method)


def _nearest(cls: type, name: str) -> Any:
    """The nearest method of this name that is not derived from the old ones."""
    methods = (vars(base).get(name) for base in cls.__mro__)
    return next(m for m in methods if m and m.__module__ != __name__)
