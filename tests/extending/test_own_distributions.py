"""A reader's distribution and classifier, against sums over evenly spread points."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from matplotlib.figure import Figure

from lib import classifiers, consistency, losses, plots, risks, training
from lib.classifiers import Linear
from lib.distributions import Arc, Distribution, Sample, Segment

GAMMA = 0.2
ANGLES = np.linspace(-np.pi, np.pi, 721)
LOSSES = [
    losses.ramp(shift=0.2),
    losses.logistic(),
    losses.supremum(lambda t: np.clip(1.5 - t, 0, 2) ** 2, gamma=GAMMA),
    losses.adversarial_zero_one(gamma=GAMMA),
]
OWN = {
    "far segments": [Segment(2, 3, 1, eta=0.9), Segment(-2, -1, 1, eta=0.2)],
    "slanted, through the origin": [
        Segment(-1, 1, 2, eta=0.8, y=-0.5, width=2),
        Segment(0.5, 0, 1, eta=0, y=-1, width=-3),
    ],
    "arcs of two radii": [
        Arc(-7, -5, 3, eta=1, radius=0.4),
        Arc(2, 2 + 2 * np.pi, 1, eta=0.3, radius=2.5),
    ],
    "with an atom": [Segment(0.6, 0, 1, eta=1, y=0.3), Arc(1, 4, 2, eta=0.1)],
}
own = pytest.mark.parametrize("name", OWN)
each_loss = pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)


def spread(parts, n):
    """The midpoints of n equal pieces of each part, with their masses and their η."""
    s, X = (np.arange(n) + 0.5) / n, []
    for p in parts:
        if isinstance(p, Arc):
            z = p.radius * np.exp(1j * (p.start + s * (p.end - p.start)))
        else:
            z = complex(p.x, p.y) + s * complex(p.width, p.height)
        X.append(np.column_stack([z.real, z.imag]))
    mass, eta = np.repeat([[p.mass, p.eta] for p in parts], n, axis=0).T
    return np.vstack(X), mass / mass.sum(), eta


def inner_risks(loss, low, score, high, eta):
    if isinstance(loss, losses.SupremumLoss):
        return eta * loss.phi(low) + (1 - eta) * loss.phi(-high)
    return eta * loss(score) + (1 - eta) * loss(-score)


def by_angle(loss, parts, angles, n=400):
    """The masses, and the inner risks with a row for each angle."""
    X, mass, eta = spread(parts, n)
    t = np.column_stack([np.cos(angles), np.sin(angles)]) @ X.T
    return mass, inner_risks(loss, t - GAMMA, t, t + GAMMA, eta)


@own
@each_loss
def test_risks_and_risk_curves(name, loss):
    P, angles = Distribution(OWN[name]), np.array([-2.5, 0, 0.7, np.pi / 2])
    mass, inner = by_angle(loss, OWN[name], angles, n=20_000)
    curve = risks.risk_curve(loss, P, angles)
    assert curve == pytest.approx(inner @ mass, abs=1e-4)
    each = [risks.risk(loss, Linear.from_angle(angle), P) for angle in angles]
    assert curve == pytest.approx(each, abs=1e-9)


@own
@pytest.mark.parametrize("loss", LOSSES[::2], ids=lambda loss: loss.name)
def test_minimisers_their_excess_and_the_gap(name, loss):
    P = Distribution(OWN[name])
    report = consistency.compare(loss, P, gamma=GAMMA)
    angles = np.r_[report.minimum.angle, ANGLES]
    mass, inner = by_angle(loss, OWN[name], angles)
    curve, target = inner @ mass, by_angle(LOSSES[-1], OWN[name], angles)[1] @ mass
    assert curve[0] <= curve.min() + 1e-5
    assert report.minimum.risk == pytest.approx(curve[0], abs=1e-5)
    assert report.bayes_risk == pytest.approx(target.min(), abs=4e-3)
    excess = target[0] - report.bayes_risk
    assert report.best_excess - 3e-3 <= excess <= report.worst_excess + 3e-3
    gap = curve[0] - inner.min(axis=0) @ mass
    assert consistency.minimizability_gap(loss, P) == pytest.approx(gap, abs=2e-3)


@pytest.mark.parametrize("name", ["far segments", "arcs of two radii"])
def test_the_bound_holds_at_every_angle(name):
    P, phi = Distribution(OWN[name]), losses.rho_margin(rho=0.35)
    surrogate, target = (
        risks.risk_curve(loss, P, ANGLES) - risks.minimize(loss, P).risk
        for loss in (phi, LOSSES[-1])
    )
    bound = consistency.excess_bound(phi, P, surrogate, gamma=GAMMA)
    assert (target <= bound + 1e-5).all()
    assert bound.min() < target.max()  # so it says something


@pytest.mark.parametrize("takes_upper_value", [False, True])
def test_segments_of_no_length_are_a_sample(takes_upper_value):
    """Both margins are at least ½ at one angle alone, where they are exactly ½."""
    X = [[0.5, 0.75], [0.5, -0.75]]
    P = Distribution([Segment(x, 0, 1, eta=1, y=y) for x, y in X])
    errs = np.less_equal if takes_upper_value else np.less
    phi = losses.Loss(lambda t: 1.0 * errs(t, 0.5), kinks=[0.5])
    found, expected = (
        consistency.compare(phi, Q, gamma=0.5) for Q in (P, Sample(X, [1, 1]))
    )
    assert found.minimum.risk == pytest.approx(0.5 * takes_upper_value)
    assert found.bayes_risk == expected.bayes_risk == 0.5
    assert found.worst_excess == expected.worst_excess


@own
def test_samples_pictures_and_pickles(name):
    P = Distribution(OWN[name])
    assert pickle.loads(pickle.dumps(P)) == P
    X, mass, eta = spread(OWN[name], 2000)
    norms = np.hypot(*X.T)
    assert P.radii == pytest.approx((norms.min(), norms.max()), abs=2e-3)
    S = P.sample(40_000, rng=0)
    assert S.y @ S.X / len(S) == pytest.approx(mass * (2 * eta - 1) @ X, abs=0.04)
    ax = plots.data(P, Figure().subplots())
    assert ax.get_xlim()[1] > norms.max()
    for part, line in zip(P.parts, ax.lines, strict=True):
        has_length = np.ptp(line.get_xydata(), axis=0).any()
        assert has_length or line.get_marker() == "o", part


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Distribution([]), "list of arcs and segments"),
        (lambda: Distribution(Arc(0, 1, 1, 1)), "list of arcs and segments"),
        (lambda: Distribution([Arc(0, 1, 0, 1)]), "every part has mass 0"),
        (lambda: Arc(0, 90, 1, 1), "in radians"),
        (lambda: Arc(1, 0, 1, 1), "anticlockwise"),
        (lambda: Arc(0, 1, 1, 1, radius=0), "radius must be above 0"),
        (lambda: Arc(0, 1, -1, 1), "mass must be at least 0"),
        (lambda: Segment(0, 1, 1, eta=-1), "eta must be at least 0 and at most 1"),
        (lambda: Segment(np.nan, 1, 1, 1), "x must be a finite number"),
        (lambda: Segment((0, 0), (1, 1), 1, 1), "x must be a real number"),
        (lambda: Segment(0, 1e160, 1, 1), "height must be at least"),
    ],
)
def test_bad_parts_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    "parts",
    [
        [Arc(0, 2, 1, 1, radius=2), Arc(-5, -4, 1, 0, radius=2)],
        [Segment(0, 2, 1, 1, width=2), Segment(3, -2, 1, 0, y=3, width=-2)],
    ],
)
def test_the_gap_refuses_parts_that_overlap(parts):
    with pytest.raises(ValueError, match="overlap"):
        consistency.minimizability_gap(losses.hinge(), Distribution(parts))


@dataclass
class Disc:
    """Curved, with a peak at its centre."""

    centre: tuple = (0.5, 0.25)

    def __call__(self, X):
        return 0.6 - np.linalg.norm(np.subtract(X, self.centre), axis=1)

    def bounds(self, X, gamma):
        return self(X) - gamma, np.minimum(self(X) + gamma, 0.6)


class Stump:
    """It jumps, and answers in lists of integers."""

    def __call__(self, X):
        return [1 if x > 0.3 else -1 for x in X[:, 0].tolist()]

    def bounds(self, X, *, gamma):
        return [self(X - gamma), self(X + gamma)]


@each_loss
@pytest.mark.parametrize("f", [Disc(), Stump()], ids=["disc", "stump"])
def test_the_risk_of_a_readers_classifier(f, loss):
    parts = [*OWN["slanted, through the origin"], Arc(0, 5, 2, eta=0.6, radius=0.7)]
    X, mass, eta = spread(parts, 20_000)
    low, high = np.array(f.bounds(X, gamma=GAMMA))
    expected = inner_risks(loss, low, np.array(f(X)), high, eta) @ mass
    assert risks.risk(loss, f, Distribution(parts)) == pytest.approx(expected, abs=2e-4)
    S = Sample(
        np.r_[X, X], np.repeat([1, -1], len(X)), np.r_[mass * eta, mass - mass * eta]
    )
    assert risks.risk(loss, f, S) == pytest.approx(expected, abs=1e-12)


def test_robust_accuracy_of_a_readers_classifier():
    f = pickle.loads(pickle.dumps(Disc()))
    assert isinstance(f, classifiers.Classifier)
    X = np.add(f.centre, [[0.3, 0], [0.5, 0], [0, 0.7], [0, 0.9]])
    y = [True, True, False, False]
    assert training.robust_accuracy(f, X, y, gamma=0) == 1
    assert training.robust_accuracy(f, X, y, gamma=GAMMA) == 0.5
    weighted = training.robust_accuracy(
        f, X, y, gamma=GAMMA, sample_weight=[5, 1, 1, 1]
    )
    assert weighted == 0.75


def test_a_curved_boundary_and_its_band():
    ax, f = Figure().subplots(), Disc()
    ax.set(xlim=(-0.5, 1.5), ylim=(-1, 1.5))
    assert plots.boundary(f, gamma=GAMMA, ax=ax, label="mine") is ax
    (line,), (band,) = ax.lines, ax.collections
    traced = line.get_xydata()[~np.isnan(line.get_xdata())]
    assert f(traced) == pytest.approx(0, abs=1e-3)
    assert np.ptp(traced, axis=0) == pytest.approx([1.2, 1.2], abs=1e-3)
    edges = f(band.get_paths()[0].vertices)
    assert np.abs(edges) == pytest.approx(GAMMA, abs=0.01)
    assert edges.min() < 0 < edges.max()
    assert (ax.get_xlim(), line.get_label()) == ((-0.5, 1.5), "mine")


def test_a_boundary_out_of_sight_draws_nothing():
    ax = plots.boundary(Disc((9, 9)), gamma=GAMMA, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert np.isnan(ax.lines[0].get_xydata()).all()
    assert ax.get_xlim() == (-1.2, 1.2)


def with_bounds(bounds):
    return type("Mine", (Disc,), {"bounds": lambda f, X, gamma: bounds(f(X))})()


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (Disc().__call__, "method bounds"),
        (with_bounds(lambda t: (t + 1, t - 1)), "the inf and then the sup"),
        (with_bounds(lambda t: np.c_[t, t]), r"shape \(3, 2\)"),
        (with_bounds(lambda t: t), "two arrays"),
        (with_bounds(lambda t: (t, t * np.nan)), "f.bounds.* is nan"),
        (Disc, "not the class"),
    ],
)
def test_a_faulty_classifier_is_refused(f, message):
    with pytest.raises((TypeError, ValueError), match=message):
        risks.risk(LOSSES[-1], f, Sample(np.eye(3)[:, :2], [1, 1, 1]))
