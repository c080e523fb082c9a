"""The engine tries the right scores: at open ends, far out, and for both labels."""

import numpy as np
import pytest

from lib import hypotheses, losses
from lib.calibration import calibration_function, check, minimal_inner_risk
from lib.hypotheses import Reach

LINEAR, ALL = hypotheses.linear(), hypotheses.measurable()


def test_an_open_end_gets_the_limit_of_the_loss_and_not_its_value():
    free_at_zero = losses.Loss(lambda t: t != 0, kinks=[0])
    options = {"gamma": 0, "sense": "pseudo"}
    cost = calibration_function(free_at_zero, LINEAR, 1, eta=[0, 1], **options)
    assert cost.tolist() == [0, 1]  # the score 0 is positive, and never negative


def test_against_an_adversary_no_robust_classifier_has_the_score_zero():
    class NonzeroConstants(hypotheses.HypothesisSet):
        def regions(self, radius, gamma):
            return Reach((-1, 0), None, (0, 1))

    phi = losses.Loss(lambda t: t < 0, kinks=[0])
    assert check(phi, NonzeroConstants(), gamma=0.1, sense="pseudo").calibrated is True


def test_a_readers_reach_may_bend_between_the_usual_norms():
    class Uneven(hypotheses.HypothesisSet):
        def regions(self, radius, gamma):
            low, high = 0.3 + np.clip(radius - np.array([0.502, 0.517]), 0, 0.01) / 2
            return Reach((-low, -gamma), (-gamma, gamma), (gamma, high))

    verdict = check(losses.rho_margin(rho=0.5), Uneven(), gamma=0.1, sense="pointwise")
    assert 0.502 < verdict.witness.norm < 0.527


@pytest.mark.parametrize("side", [-1, 1])
def test_a_loss_that_is_curved_on_one_side_only(side):
    def phi(t):
        return np.where(side * t > 0, 1 - np.sin(side * 40 * t) / 2, 1)

    assert minimal_inner_risk(phi, LINEAR, 1, radius=0.1) == pytest.approx(
        0.5, abs=1e-7
    )


def test_rounding_error_far_out_is_not_taken_for_a_lower_loss():
    def naive(t):  # the ρ-margin loss with 1 added, as a difference of large terms
        return 1 + (np.maximum(0, 0.07 - t) - np.maximum(0, -t)) / 0.07

    assert minimal_inner_risk(naive, ALL, [0, 0.3]) == pytest.approx(
        [1, 1.3], abs=1e-12
    )


def test_a_declared_dip_is_found_where_the_loss_has_long_been_constant():
    phi = losses.piecewise_linear([0, 1, 777.71, 777.72, 777.73], [2, 1, 1, 0, 1])
    assert minimal_inner_risk(phi, ALL, 1) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("power", [0.1, 0.5, 1])
def test_a_slow_tail_is_followed_to_its_limit(power):
    def phi(t):
        return (1 + np.maximum(t, 0)) ** -power

    assert minimal_inner_risk(phi, ALL, 1) == pytest.approx(0, abs=1e-6)


def test_a_slow_tail_is_not_followed_into_rounding_error():
    def phi(t):  # far to the left, the first two terms cancel to 0 in place of 1
        return np.maximum(0, 1 - t) - np.maximum(0, -t) + (1 + np.maximum(t, 0)) ** -0.1

    # The left side is worth 2. On the right the loss falls, but never below 0.
    assert 1 <= minimal_inner_risk(phi, ALL, 0.5) < 1.02
