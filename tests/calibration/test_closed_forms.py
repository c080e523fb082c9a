"""Inner risks and calibration functions against formulas derived by hand."""

import numpy as np
import pytest
from scipy.special import entr

from lib import hypotheses, losses
from lib.calibration import calibration_function, inner_risk, minimal_inner_risk

EPS = np.linspace(0.005, 1, 200)
LINEAR, ALL = hypotheses.linear(), hypotheses.measurable()


def assert_delta(loss, H, expected, **options):
    options.setdefault("sense", "uniform")
    delta = calibration_function(loss, H, EPS, **options)
    np.testing.assert_allclose(delta, expected, atol=1e-6, rtol=0)


def quasi_concave_delta(phi, r, gamma):
    (Sr, Sg), (Dr, Dg) = (phi([-r, -gamma]) + s * phi([r, gamma]) for s in (1, -1))
    return np.minimum(EPS * Dr, (Sg - Sr) / 2 + np.maximum(EPS - 0.5, 0) * (Dr - Dg))


@pytest.mark.parametrize(("r", "gamma"), [(1, 0.1), (0.4, 0.25), (2.5, 0.7)])
class TestAtOneRadius:
    @pytest.mark.parametrize("rho", [0.05, 0.3, 0.8, 3])
    def test_rho_margin(self, r, gamma, rho):
        a, b = min(1, r / rho), min(1, gamma / rho)
        expected = np.minimum(a * EPS, (a - b) * np.maximum(EPS, 0.5))
        phi = losses.rho_margin(rho=rho)
        assert_delta(phi, LINEAR, expected, gamma=gamma, radii=(r, r))
        assert_delta(phi, LINEAR, expected, gamma=gamma, radii=(0, r), sense="pseudo")

    @pytest.mark.parametrize("family", [losses.ramp, losses.sigmoid])
    @pytest.mark.parametrize("shift", [0, 0.2, 0.95])
    def test_ramp_and_sigmoid(self, r, gamma, family, shift):
        phi = family(shift=shift)
        expected = quasi_concave_delta(phi, r, gamma)
        assert_delta(phi, LINEAR, expected, gamma=gamma, radii=(r, r))

    def test_hinge(self, r, gamma):
        expected = np.maximum(2 * EPS - 1, 0) * (r - gamma)
        assert_delta(
            losses.hinge(shift=1.5), LINEAR, expected, gamma=gamma, radii=(r, r)
        )

    @pytest.mark.parametrize("Lambda", [0.3, 2, np.inf])
    def test_network(self, r, gamma, Lambda):
        loss = losses.supremum(losses.rho_margin(rho=0.5), gamma=gamma)
        H = hypotheses.relu_network(Lambda=Lambda, W=1.5)
        expected = EPS * min(1, 1.5 * Lambda * (r - gamma) / 0.5)
        assert_delta(loss, H, expected, radii=(r, r))


@pytest.mark.parametrize(
    ("phi", "psi"),
    [
        (losses.hinge(), EPS),
        (losses.sigmoid(), EPS / 2),
        (losses.exponential(), 1 - np.sqrt(1 - EPS**2)),
        (losses.logistic(), -(entr(1 + EPS) + entr(1 - EPS)) / np.log(4)),
        (lambda t: (1 - t) ** 2, EPS**2),
        (lambda t: np.exp(-40 * t), 1 - np.sqrt(1 - EPS**2)),
        (
            lambda t: np.log2(1 + np.exp(-t / 500)),
            -(entr(1 + EPS) + entr(1 - EPS)) / np.log(4),
        ),
    ],
)
def test_psi_transforms(phi, psi):
    assert_delta(phi, ALL, psi, gamma=0, sense="pseudo")


def test_over_a_range_of_norms():
    phi = losses.sigmoid(shift=0.2)
    expected = quasi_concave_delta(phi, 0.3, 0.1)
    assert_delta(phi, LINEAR, expected, gamma=0.1, radii=(0.3, 1.4))
    assert_delta(phi, LINEAR, 0, gamma=0.1)
    assert_delta(phi, LINEAR, np.inf, gamma=0.1, radii=(0, 0.1))
    loss = losses.supremum(losses.rho_margin(rho=0.5), gamma=0.1)
    assert_delta(loss, hypotheses.relu_network(Lambda=50), 0)
    assert_delta(loss, hypotheses.relu_network(Lambda=np.inf), EPS)


def test_the_worst_norm_may_be_inside_the_range():
    # A wrong sign is cheapest at the dip near -0.5, before the fall beyond 0.5.
    phi = losses.Loss(
        lambda t: 2 - 0.5 * np.tanh(t) ** 3 - 0.3 * np.tanh(9 * t) - np.sin(2 * t**2)
        + 0.28 * np.exp(-(((t - 0.55) / 0.3) ** 2))
    )  # fmt: skip
    options = {"gamma": 0.1, "sense": "uniform"}
    eps = [0.01, 0.02, 0.05]

    def at(radii):
        return calibration_function(phi, LINEAR, eps, radii=radii, **options)

    each = np.array([at((r, r)) for r in np.linspace(0.4, 0.85, 301)])
    assert 0 < each[:, 0].argmin() < 300
    np.testing.assert_allclose(at((0.4, 0.85)), each.min(axis=0), atol=1e-6)


def test_a_worst_norm_between_two_of_the_grid_is_closed_in_on():
    class Leaning(hypotheses.HypothesisSet):
        """Both signs reach farther with the norm, but not at the same pace."""

        def regions(self, radius, gamma):
            lead = 0.3 + 0.9 * np.hypot(radius - 0.637, 0.01)
            return hypotheses.Reach((-1 - radius, 0), None, (0, 1 + radius + lead))

    def phi(t):  # at η = 1 a negative score costs the lead, or more
        return np.maximum(4 - np.abs(t), 0)

    options = {"gamma": 0.1, "sense": "uniform", "eta": 1}
    delta = calibration_function(phi, Leaning(), 1, **options)
    assert delta == pytest.approx(0.3 + 0.9 * 0.01, abs=1e-6)


def test_fixed_eta_has_the_three_cases_of_lemma_29():
    phi, H = losses.rho_margin(rho=0.5), hypotheses.relu_link(G=2)
    delta = calibration_function(
        phi, H, [0.3, 0.4, 0.5, 0.7, 0.71], gamma=0.1, sense="pseudo", eta=0.7
    )
    assert delta == pytest.approx([0.4, 0.4, 0.56, 0.56, np.inf])


def test_shapes_and_ends():
    options = {"gamma": 0.1, "sense": "pseudo"}
    phi = losses.rho_margin(rho=0.5)
    delta = calibration_function(phi, LINEAR, [[1, 0], [2, 0.5]], **options)
    np.testing.assert_allclose(delta, [[0.8, 0], [np.inf, 0.4]])
    assert isinstance(calibration_function(phi, LINEAR, 0.5, **options), float)
    assert calibration_function(phi, LINEAR, 0, gamma=0.1, sense="uniform") == 0
    eta = np.array([[0.5], [1]])
    assert calibration_function(phi, LINEAR, EPS, eta=eta, **options).shape == (2, 200)


def test_minimal_inner_risks():
    eta = np.linspace(0, 1, 101)
    exact = 2 * np.sqrt(eta * (1 - eta))
    assert minimal_inner_risk(losses.exponential(), ALL, eta) == pytest.approx(
        exact, abs=1e-6
    )
    target = losses.adversarial_zero_one(gamma=0.1)
    assert minimal_inner_risk(target, LINEAR, eta) == pytest.approx(
        np.minimum(eta, 1 - eta)
    )
    assert minimal_inner_risk(target, LINEAR, 0.3, radius=0.1) == 1
    # With no bias, a ReLU is never negative.
    assert minimal_inner_risk(target, hypotheses.relu_link(G=0), eta) == pytest.approx(
        1 - eta
    )


def test_inner_risk_broadcasts_and_ignores_an_impossible_label():
    risks = inner_risk(lambda t: max(0, 1 - t), [0, 2], [[0.25], [1]])
    assert risks.tolist() == [[1, 2.25], [1, 0]]
    assert inner_risk(losses.exponential(), 1000, 1) == 0
    assert minimal_inner_risk(
        lambda t: -np.log((1 + t) / 2), LINEAR, [0.5, 1]
    ) == pytest.approx([np.log(2), 0])
