"""A printed result says what it speaks of, and prints in any encoding."""

import io
import sys

import numpy as np
import pytest

from lib import (
    calibration,
    consistency,
    distributions,
    exercises,
    hypotheses,
    losses,
    page,
    risks,
    training,
)

PHI, P = losses.rho_margin(rho=0.5), distributions.segments()
S = distributions.Sample([[1, 0], [0, 0.5]], [1, -1])
NETWORKS = hypotheses.relu_network()


def test_a_result_names_its_classifiers_and_its_sample():
    for data in (P, S):
        report = consistency.compare(PHI, data, gamma=0.1)
        assert "among unit vectors through the origin" in repr(report.minimum)
        *_, optimum, _, answer = repr(report).splitlines()
        assert optimum.endswith("among the same vectors")
        for text in (repr(report.minimum), answer):
            assert ("on this sample" in text) == (data is S)


@pytest.mark.parametrize("phi", [PHI, losses.hinge(), losses.sigmoid(shift=40)])
def test_each_kind_of_verdict_names_its_set(phi):
    verdict = calibration.check(phi, NETWORKS, gamma=0.1, sense="pseudo")
    assert str(NETWORKS) in repr(verdict)


def print_everything():
    supremum = losses.supremum(PHI, gamma=0.1)
    for loss in (PHI, supremum, losses.hinge(), losses.sigmoid(shift=40)):
        verdict = calibration.check(loss, NETWORKS, gamma=0.1, sense="pseudo")
        print(loss, verdict, verdict.witness, risks.minimize(loss, S))
    print(calibration.check(PHI, hypotheses.linear(), gamma=0.1, sense="uniform"))
    print(consistency.compare(PHI, S, gamma=0.1), losses.properties(PHI))
    print(losses.paper_surrogates(), NETWORKS, NETWORKS.reach(gamma=0.1), P, S)
    print(training.RobustLinearClassifier(PHI))
    page.confirm(np.True_, "δ(ε) ≥ ε² for ‖x‖ ≤ ½")
    page.parameters(γ=page.Real(0.3, printed=0.1))
    exercises.check("1′", 1, 1, hint="")
    exercises.check("2′", ..., 1, hint="")
    with pytest.raises(AssertionError) as wrong:
        exercises.check("3", 2, 1, hint="Set η = ½.")
    print(wrong.value)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_symbols_that_an_encoding_lacks_are_spelt_out(encoding, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    print_everything()
    text = stream.buffer.getvalue().decode(encoding)
    for words in ("gamma = 0.1, pseudo", "delta(epsilon) >=", "Set eta", "phi1"):
        assert words in text
