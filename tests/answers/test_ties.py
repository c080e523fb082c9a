"""A verdict is right or is "cannot tell", and a true tie is never excused as rounding.

The truth comes from the paper. On linear models a convex loss is not calibrated, and a
quasi-concave even one is pseudo-calibrated if and only if φ(γ) + φ(-γ) exceeds
φ(1) + φ(-1). For a sigmoid that means a positive shift, and for the ρ-margin loss and
its powers it means ρ > γ.
"""

import numpy as np
import pytest
from scipy.special import erfc, expit

from lib import calibration, hypotheses, losses

LINEAR, ALL = hypotheses.linear(), hypotheses.measurable()
SIGMOIDS = {
    "expit": lambda u: expit(-u),
    "tanh": lambda u: 1 - np.tanh(u),
    "erfc": erfc,
    "arctan": lambda u: np.pi / 2 - np.arctan(u),
}
CONVEX = {
    "hinge": lambda u: np.maximum(0, 1 - u),
    "squared": lambda u: (1 - u) ** 2,
    "exponential": lambda u: np.exp(-u),
    "logistic": lambda u: np.logaddexp(0, -u),
    "faded logistic": lambda u: np.logaddexp(0, -u - 40),
}


def check(phi, H=LINEAR, gamma=0.1, sense="pseudo"):
    return calibration.check(phi, H, gamma=gamma, sense=sense)


def answer(*arguments, **options):
    return check(*arguments, **options).calibrated


def rho_margin(t, rho=0.5):
    return np.clip(1 - t / rho, 0, 1)


@pytest.mark.parametrize("slope", [1e-7, 1e-3, 5, 100, 1e4])
@pytest.mark.parametrize("name", CONVEX)
def test_a_convex_loss_fails_however_steep_or_gentle(name, slope):
    assert answer(lambda t: CONVEX[name](slope * t), gamma=0.5) is False


@pytest.mark.parametrize("gamma", [0.1, 0.9])
@pytest.mark.parametrize("slope", [1e-3, 5, 100, 1e4])
@pytest.mark.parametrize("name", SIGMOIDS)
def test_the_shift_decides_for_a_sigmoid(name, slope, gamma):
    def shifted(shift):
        return answer(lambda t: SIGMOIDS[name](slope * (t - shift)), gamma=gamma)

    assert shifted(0) is False
    assert shifted(0.2) is True or (gamma == 0.9 and shifted(0.2) is None)
    assert shifted(-0.2) is False or (slope == 1e4 and shifted(-0.2) is None)


@pytest.mark.parametrize(
    ("phi", "gamma"),
    [
        (lambda t: 1 - np.tanh(30 * (t - 0.2)), 0.707),
        (lambda t: expit(-50 * (t - 0.1)), 0.7),
        (lambda t: 1 - np.tanh(15 * np.float32(t - 0.2)), 0.9),
        (lambda t: 1e14 + rho_margin(t), 0.1),
        (lambda t: rho_margin(t, 0.501) ** 6, 0.5),
        (lambda t: rho_margin(t, 0.05) + 1e-14 * rho_margin(t), 0.1),
        (losses.rho_margin(rho=0.1 + 1e-13), 0.1),
        *((losses.sigmoid(shift=s), 0.1) for s in (25, 40, 1e3, 1e7)),
    ],
)
def test_a_tie_that_rounding_made_is_not_a_failure(phi, gamma):
    verdict = check(phi, gamma=gamma)
    assert (verdict.calibrated, verdict.witness) == (None, None)
    assert any(advice in verdict.reason for advice in ("Try", "Move", "Subtract"))


@pytest.mark.parametrize("power", [1, 2, 6, 8])
def test_a_loss_that_has_truly_ended_fails(power):
    for rho in (0.3, 0.5):
        assert answer(lambda t, r=rho: rho_margin(t, r) ** power, gamma=0.5) is False
    assert answer(lambda t: rho_margin(t, 0.6) ** power, gamma=0.5) is True


FAMILY = [
    (CONVEX["hinge"], False),
    (CONVEX["logistic"], False),
    (SIGMOIDS["expit"], False),
    (lambda t: rho_margin(t, 0.05), False),
    (lambda t: expit(0.2 - t), True),
    (rho_margin, True),
]


@pytest.mark.parametrize(("phi", "truth"), FAMILY)
def test_units_offsets_and_single_precision_never_reverse_a_verdict(phi, truth):
    for size in (1e-300, 1e300):
        assert answer(lambda t, c=size: c * phi(t)) is truth
    assert answer(lambda t: 1000 + phi(t)) is truth
    assert answer(lambda t: phi(np.float32(t))) is truth
    for offset in (1e7, 1e10, 1e13):
        assert answer(lambda t, c=offset: c + phi(t)) in (truth, None)


def test_single_precision_is_named_when_it_hides_the_answer():
    verdict = check(lambda t: expit(np.float32(2e-6 - t)))
    assert verdict.calibrated is None
    assert "float64" in verdict.reason


@pytest.mark.parametrize("sense", ["pseudo", "pointwise", "uniform"])
@pytest.mark.parametrize("H", [LINEAR, hypotheses.relu_network(), ALL], ids=str)
def test_the_same_holds_for_other_sets_and_senses(H, sense):
    assert answer(lambda t: np.exp(-1000 * t), H, sense=sense) is False
    if sense != "uniform":  # without an adversary, a falling sigmoid is calibrated
        assert answer(lambda t: expit(50 - 100 * t), H, 0, sense) is not False


@pytest.mark.parametrize("power", [1, 0.1, 0.01])
def test_a_margin_that_vanishes_as_slowly_as_a_root(power):
    def phi(t):
        return 1 - np.clip(t - 0.1, 0, 1) ** power

    assert answer(phi, sense="uniform") is False


def test_a_reach_that_ends_on_a_jump_to_within_rounding():
    verdict = check(losses.supremum(lambda t: t <= 0.3, gamma=0.7), gamma=0.7)
    assert verdict.calibrated is None
    assert "within rounding of a jump" in verdict.reason


def test_a_slow_tail_is_followed_to_its_end():
    least = calibration.minimal_inner_risk(lambda t: (1 + t.clip(0)) ** -0.5, ALL, 1)
    assert least == pytest.approx(0, abs=1e-11)


def test_a_witness_that_the_loss_does_not_repeat_is_withheld():
    alone = 0

    def two_faced(t):
        nonlocal alone
        alone += np.shape(t) == (1,) and t[0] == 1  # the rival's score
        return np.maximum(0, 1 - t) + (alone > 0)

    verdict = check(two_faced)
    assert verdict.calibrated is None
    assert "Asked again" in verdict.reason
