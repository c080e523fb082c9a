"""Train a linear classifier with any margin loss, and measure its robust accuracy.

This is the only part of `lib` that loads scikit-learn.
"""

from ._accuracy import robust_accuracy
from ._estimator import RobustLinearClassifier

__all__ = ["RobustLinearClassifier", "robust_accuracy"]
