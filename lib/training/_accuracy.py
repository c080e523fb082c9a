"""Robust accuracy, computed exactly rather than by an attack."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .. import losses, risks
from .._support import checks
from ..classifiers import Classifier
from ..distributions import Sample
from ._estimator import RobustLinearClassifier, row_weights


def robust_accuracy(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    gamma: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows that stay correct under every perturbation of norm at most γ.

    Those are the rows with y (w·x + b) > γ ‖w‖, so no attack is run and the result is
    exact. It is one minus the adversarial 0/1 risk (9).

    Parameters
    ----------
    model : fitted linear classifier of two classes, or a Pipeline that ends in one
        In a Pipeline, γ is measured in the space that the last step sees. A fitted
        search, such as GridSearchCV, stands for its best estimator.
        Any `classifiers.Classifier` will do too, with labels as for a `Sample`.
    X, y : array
    gamma : float, optional
        If omitted, the γ of a `RobustLinearClassifier`. To score every candidate of a
        search at one γ, pass ``scoring=functools.partial(robust_accuracy, gamma=0.1)``.
    sample_weight : array, optional

    Examples
    --------
    >>> from lib import training
    >>> X, y = [[-0.5], [-0.2], [0.2], [0.5]], [0, 0, 1, 1]
    >>> model = training.RobustLinearClassifier(fit_intercept=False)
    >>> model = model.fit(X, y)
    >>> training.robust_accuracy(model, X, y, gamma=0.1)
    1.0
    >>> training.robust_accuracy(model, X, y, gamma=0.3)
    0.5
    """
    if isinstance(model, Classifier):
        target = losses.adversarial_zero_one(gamma=checks.number(gamma, "gamma"))
        return 1 - risks.risk(target, model, Sample(X, y, sample_weight))
    for name, value in {"X": X, "y": y}.items():
        checks.unmasked(value, name)
    while isinstance(model, Pipeline) or hasattr(model, "best_estimator_"):
        if isinstance(model, Pipeline):
            X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
        else:
            model = model.best_estimator_
    check_is_fitted(model)
    if not (hasattr(model, "coef_") and hasattr(model, "decision_function")):
        raise TypeError(
            f"model is a {type(model).__name__}; exact robust accuracy needs a linear "
            "classifier, with coef_ and decision_function"
        )
    if len(classes := model.classes_) != 2:
        raise ValueError(f"model has {len(classes)} classes; fit it to two")
    if isinstance(model, RobustLinearClassifier) and gamma is None:
        gamma = getattr(model.loss, "gamma", model.gamma)
    if gamma is None:
        raise TypeError("gamma is needed with this model; pass, say, gamma=0.1")
    gamma = checks.number(gamma, "gamma", low=0)
    scores, labels = model.decision_function(X), column_or_1d(y)
    if len(labels) != len(scores):
        raise ValueError(f"y has {len(labels)} labels; give {len(scores)}, one per row")
    if unknown := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(
            f"y holds {unknown.pop()!r}; use the model's labels, {classes.tolist()}"
        )
    margins = np.where(labels == classes[1], scores, -scores)
    robust = margins > gamma * row_norms(model.coef_.reshape(1, -1))[0]
    return float(np.average(robust, weights=row_weights(sample_weight, len(robust))))
