"""Minimisers against 30-digit quadrature, geometry and a dense grid."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib import distributions, losses, risks
from lib.distributions import Sample

SIX = losses.paper_surrogates(gamma=0.1)
CIRCLE, SEGMENTS = distributions.unit_circle(), distributions.segments(gamma=0.1)
PI = np.pi


def assert_intervals(best, expected, atol=1e-6):
    np.testing.assert_allclose(best.intervals, expected, atol=atol, rtol=0)


def at_angles(*angles):
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    return Sample(X, np.ones(len(X)))


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    "P, gamma, name, angle, adversarial, surrogate",
    [
        (CIRCLE, 0.5**0.5, "hinge", np.arctan(1 / 7), 0.5256040956, 0.6373023024),
        (CIRCLE, 0.5**0.5, "ramp", 0.1283360116, 0.5261436723, 0.3174856686),
        (CIRCLE, 0.5**0.5, "sigmoid", 0.1318958656, 0.5260020303, 0.4121729091),
        (CIRCLE, 0.5**0.5, "logistic", 0.1409815177, 0.5256405236, 0.7939190559),
        (SEGMENTS, 0.1, "hinge", 1.354907426, 0.0789424620, 0.6911672672),
        (SEGMENTS, 0.1, "ramp", 1.354907426, 0.0789424620, 0.3455836336),
        (SEGMENTS, 0.1, "sigmoid", 1.349744554, 0.0784665481, 0.4248346311),
        (SEGMENTS, 0.1, "logistic", 1.333919587, 0.0770179728, 0.8080539853),
        (SEGMENTS, 0.1, "phi2", 0, 0, 0),
    ],
)
def test_table_1(P, gamma, name, angle, adversarial, surrogate, bare):
    best = risks.minimize(SIX[name].function if bare else SIX[name], P)
    assert best.intervals == [(best.angle, best.angle)]
    assert best.angle == pytest.approx(angle, abs=1e-7)
    assert best.risk == pytest.approx(surrogate, abs=1e-9)
    loss = losses.adversarial_zero_one(gamma=gamma)
    assert risks.risk(loss, best.classifier, P) == pytest.approx(adversarial, abs=1e-9)


def test_intervals_on_segments():
    assert_intervals(
        risks.minimize(SIX["phi1"], SEGMENTS), [(-0.059196144, 1.09424712)]
    )
    robust = risks.minimize(losses.adversarial_zero_one(gamma=0.1), SEGMENTS)
    assert_intervals(robust, [(-0.009049579, 0.409220670)])


@pytest.mark.parametrize("sigma", [0.01, 0.5, PI / 2, 2, 3.1])
def test_the_bayes_classifier_of_theorem_22(sigma):
    loss = losses.adversarial_zero_one(gamma=np.cos(sigma / 2))
    best = risks.minimize(loss, distributions.unit_circle(sigma=sigma))
    assert best.risk == pytest.approx(1 - sigma / PI, abs=1e-9)
    assert_intervals(best, [(sigma / 2, sigma / 2)])


@pytest.mark.parametrize(
    "loss, P, expected",
    [
        (lambda t: 1.0, CIRCLE, [(-PI, PI)]),
        (lambda t: t * t, CIRCLE, [(-PI, PI)]),
        (losses.hinge(), Sample([[0, 0]], [1]), [(-PI, PI)]),
        (losses.zero_one(), Sample([[0, 1], [0, 1]], [1, -1]), [(-PI, PI)]),
        (losses.zero_one(), Sample([[0.1, 0.3], [0.7, 2.1]], [1, -1]), [(-PI, PI)]),
        (losses.logistic(), Sample([[1, 0]], [-1]), [(PI, PI)]),
        (losses.hinge(), at_angles(2), [(2, 2)]),
        (losses.zero_one(), at_angles(3), [(3 - PI / 2, 3 + PI / 2)]),
        (lambda t: t * t, at_angles(1), [(1 - PI / 2,) * 2, (1 + PI / 2,) * 2]),
        (lambda t: abs(t - 0.5), at_angles(1), [(1 - PI / 3,) * 2, (1 + PI / 3,) * 2]),
        (lambda t: t < 0.5, at_angles(1), [(1 - PI / 3, 1 + PI / 3)]),
        (
            lambda t: t <= 0.5,
            at_angles(0, 2 * PI / 3 - 1e-5),
            [(PI / 3 - 1e-5, PI / 3)],
        ),
        (lambda t: max(0, 0.5 - t) ** 2, at_angles(1), [(1 - PI / 3, 1 + PI / 3)]),
    ],
)
def test_sets_known_from_geometry(loss, P, expected):
    best = risks.minimize(loss, P)
    assert_intervals(best, expected)
    assert best.risk <= risks.risk_curve(loss, P, np.arange(7)).min() + 1e-12


@pytest.mark.parametrize("turn", range(8))
def test_two_jumps_that_coincide_leave_no_sliver_between_them(turn):
    angle = 0.1 + 2.9 * turn / 7
    S = at_angles(angle - PI / 3, angle + PI / 3)
    assert risks.minimize(losses.adversarial_zero_one(gamma=0.5), S).risk == 0.5


def test_a_quartic_minimum_is_a_point():
    best = risks.minimize(lambda t: 1 + (1 - t) ** 2, at_angles(1))
    assert best.intervals == [(best.angle, best.angle)]
    assert best.angle == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("n", [30, 3000, 300_000])
def test_phi2_on_a_sample_is_flat_until_the_lowest_point_drops(n):
    S = SEGMENTS.sample(n, rng=0)
    end = 2 * np.arctan(np.abs(S.X[:, 1]).min() / 0.109)
    assert_intervals(risks.minimize(SIX["phi2"], S), [(0, end)], atol=1e-8)


def test_zero_one_on_a_large_sample_matches_an_exact_count():
    S, gamma = CIRCLE.sample(200_000, rng=0), 0.5
    centre = np.arctan2(S.y * S.X[:, 1], S.y * S.X[:, 0])
    starts = np.sort(np.r_[centre - 2 * PI, centre, centre + 2 * PI]) - np.arccos(gamma)
    covered = np.searchsorted(starts, starts + 2 * np.arccos(gamma)) - np.arange(
        600_000
    )
    best = risks.minimize(losses.adversarial_zero_one(gamma=gamma), S)
    assert best.risk == pytest.approx(1 - covered.max() / len(S), abs=1e-12)


def random_loss(rng):
    knots, values = np.sort(rng.uniform(-1, 1, 4)), rng.random(4)
    return [
        losses.piecewise_linear(knots, values),
        losses.rho_margin(rho=values[0] + 0.01),
        losses.adversarial_zero_one(gamma=values[0] / 2),
        lambda t: 1 + np.sin(9 * values[0] * t + knots[0]),
        lambda t: np.where(t < knots[1], 2 - values[0] * t, np.exp(-t) / 3),
    ][rng.integers(5)]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0, 1, 2, 7, 60, 1500]))
def test_nothing_on_a_dense_grid_beats_or_escapes_the_minimisers(seed, n):
    rng = np.random.default_rng(seed)
    loss = random_loss(rng)
    if n:
        P = Sample(rng.normal(size=(n, 2)) / 2, rng.random(n) < 0.5, rng.random(n))
    else:
        P = distributions.arcs(
            [0, *np.sort(rng.uniform(0, 6, 2)), 2 * PI], rng.random(3)
        )
    best = risks.minimize(loss, P)
    grid = np.linspace(-PI, PI, 6001)
    curve = risks.risk_curve(loss, P, grid)
    assert best.risk <= curve.min() + 1e-9
    assert risks.risk(loss, best.classifier, P) == pytest.approx(best.risk, abs=1e-9)
    starts, ends = np.transpose(best.intervals)
    offset = (grid[:, None] - starts + 1e-6) % (2 * PI)
    inside = (offset <= ends - starts + 2e-6).any(axis=1)
    assert inside[curve <= best.risk + 1e-15].all()
    core = ((offset > 2e-6) & (offset < ends - starts)).any(axis=1)
    assert (curve[core] <= best.risk + 1e-9).all()


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_scaling_the_loss_moves_no_minimiser(scale):
    for phi in SIX.values():
        scaled = risks.minimize(lambda t, phi=phi: scale * phi(t), SEGMENTS)
        assert_intervals(scaled, risks.minimize(phi, SEGMENTS).intervals)


def test_a_loss_that_overflows_at_some_angles():
    S = Sample([[900, 0], [0, 900], [0.5, -0.25]], [1, 1, 1])
    best = risks.minimize(losses.exponential(), S)
    grid = np.linspace(0, 0.1, 100_001)
    curve = np.exp(-S.X @ [np.cos(grid), np.sin(grid)]).mean(axis=0)
    assert best.angle == pytest.approx(grid[curve.argmin()], abs=1e-6)
    with pytest.raises(ValueError, match="overflows; scale the data"):
        risks.minimize(
            losses.exponential(), Sample(np.r_[S.X, S.X] * 9, np.arange(6) < 3)
        )


@pytest.mark.parametrize("power", range(9, 16))
def test_a_minimum_midway_between_two_angles_of_the_search_is_a_point(power):
    angle = 3 * PI / 2**power
    best = risks.minimize(losses.logistic(), at_angles(angle))
    assert best.intervals == [(best.angle, best.angle)]
    assert best.angle == pytest.approx(angle, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("before", [np.less, np.less_equal])
def test_the_angle_is_on_the_low_side_of_a_jump(before, seed):
    def phi(t):
        return np.maximum(0, 0.2 - t) + 0.5 * before(t, 0.2)

    S = CIRCLE.sample(50, rng=seed)
    best = risks.minimize(phi, S)
    grid = risks.risk_curve(phi, S, np.linspace(-PI, PI, 20_001))
    assert best.risk <= grid.min() + 1e-9
    assert risks.risk(phi, best.classifier, S) == pytest.approx(best.risk, abs=1e-9)


def test_a_narrow_smooth_dip_in_a_loss_with_a_kink():
    def phi(t):
        return np.maximum(0, 1 - t) + 1 - np.exp(-(((t - 0.31) / 0.002) ** 2))

    assert risks.minimize(phi, at_angles(0)).risk == pytest.approx(0.69, abs=1e-5)


def test_a_point_of_zero_weight_costs_nothing_however_far():
    S = Sample([[1e3, 0], [0, 1]], [1, 1], weights=[0, 1])
    assert_intervals(risks.minimize(losses.exponential(), S), [(PI / 2, PI / 2)])
    assert risks.risk_curve(losses.exponential(), S, PI) == pytest.approx(1)


def test_a_dip_between_two_angles_of_the_grid_beats_a_shallow_one_on_it():
    def phi(t):  # 1e-9 at the angle 0, and 0 where the margin is 0.3
        return (t - 0.3) ** 2 * ((1 - t) ** 2 + 2e-9)

    turn = np.arccos(0.3)
    assert_intervals(risks.minimize(phi, at_angles(0)), [(-turn,) * 2, (turn,) * 2])


@pytest.mark.parametrize("angle", [-2, -1, 1, 2])
def test_a_flat_stretch_ends_exactly_at_its_critical_angles(angle):
    best = risks.minimize(losses.rho_margin(rho=0.5), at_angles(angle))
    assert_intervals(best, [(angle - PI / 3, angle + PI / 3)], atol=1e-13)


def test_a_large_sample_keeps_a_narrow_window_between_two_heavy_jumps():
    heavy = at_angles(0.3, 0.3 + 2 * PI / 3 - 1e-5).X
    light = np.tile(at_angles(-0.6).X, (2000, 1))
    S = Sample(np.r_[heavy, light], np.ones(2002), np.r_[0.4, 0.4, [1e-4] * 2000])
    best = risks.minimize(losses.adversarial_zero_one(gamma=0.5), S)
    assert best.risk == pytest.approx(0.2)
