"""Distributions of labelled points: the paper's two, a reader's own, and samples."""

from ._catalogue import arcs, segments, unit_circle
from ._mixture import Distribution
from ._mixture import checked as checked
from ._mixture import planar as planar
from ._parts import Arc, Segment
from ._sample import Sample

__all__ = [
    "Sample",
    "Distribution",
    "Arc",
    "Segment",
    "unit_circle",
    "segments",
    "arcs",
]
