"""Do a surrogate's minimisers minimise the adversarial risk, and if not, why not?

Everything here searches the linear classifiers of the plane, w = (cos θ, sin θ).
"""

from ._bound import convex_envelope, excess_bound
from ._compare import Report, compare
from ._counterexample import counterexample
from ._gap import minimizability_gap

__all__ = [
    "compare",
    "Report",
    "counterexample",
    "minimizability_gap",
    "convex_envelope",
    "excess_bound",
]
