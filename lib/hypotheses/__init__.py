"""Hypothesis sets, each described by what its members can do at one point.

At a point x, a classifier f is *robustly positive* if f > 0 on the whole γ-ball,
*robustly negative* if f < 0 on it, and otherwise *undecided*: an error whatever the
label. In dimension two or more, what a set can reach depends only on r = ‖x‖.
"""

from ._assumptions import check_set
from ._assumptions import require_assumptions as require_assumptions
from ._catalogue import LinearModels as LinearModels
from ._catalogue import MeasurableFunctions as MeasurableFunctions
from ._catalogue import ReluNetworks as ReluNetworks
from ._catalogue import linear, measurable, relu_network
from ._generalized import GeneralizedLinearModels as GeneralizedLinearModels
from ._generalized import generalized_linear, relu_link
from ._generalized import relu as relu
from ._set import Curve as Curve
from ._set import HypothesisSet, Reach
from ._set import Interval as Interval

__all__ = [
    "linear",
    "generalized_linear",
    "relu_link",
    "relu_network",
    "measurable",
    "HypothesisSet",
    "Reach",
    "check_set",
]

# The names that pickles of version 0.1 use.
_Linear, _GeneralizedLinear = LinearModels, GeneralizedLinearModels
_ReluNetwork, _Measurable = ReluNetworks, MeasurableFunctions
