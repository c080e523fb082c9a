import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lib import distributions
from lib.distributions import Sample

X = np.array([[1.0, 0.0], [0.0, 2.0], [-3.0, 4.0]])


@pytest.mark.parametrize("sigma", [0.7, np.pi / 2, 2.5])
def test_the_circle_is_uniform_with_the_stated_labels(sigma):
    S = distributions.unit_circle(sigma=sigma).sample(300_000, rng=0)
    u = np.arctan2(S.X[:, 1], S.X[:, 0]) % (2 * np.pi)
    assert stats.kstest(u / (2 * np.pi), "uniform").pvalue > 1e-3
    arc = np.digitize(u, [sigma, np.pi, np.pi + sigma])
    shares = [np.mean(S.y[arc == k] == 1) for k in range(4)]
    np.testing.assert_allclose(shares, [1, 0.25, 0, 1], rtol=0.04)
    np.testing.assert_allclose(S.radii, 1)


def test_segments_are_uniform_and_mirrored():
    P = distributions.segments(gamma=0.1)
    S = P.sample(1e5, rng=0)
    z = S.X * S.y[:, None]
    np.testing.assert_allclose(z[:, 0], 0.109)
    assert stats.kstest(z[:, 1] / np.sqrt(1 - 0.109**2), "uniform").pvalue > 1e-3
    assert abs(S.y.mean()) < 0.02
    assert P.radii == (pytest.approx(0.109), 1)


def test_labels_do_not_depend_on_the_position_along_a_part():
    S = distributions.arcs([0, 2 * np.pi], [0.25]).sample(20_000, rng=0)
    for half in S.X[:, 1] > 0, S.X[:, 1] < 0:
        assert np.mean(S.y[half] == 1) == pytest.approx(0.25, abs=0.02)


def test_a_seed_fixes_the_sample():
    P = distributions.unit_circle()
    first, again = P.sample(50, rng=3), P.sample(50, rng=np.random.default_rng(3))
    assert (first.X == again.X).all() and (first.y == again.y).all()
    assert (first.X != P.sample(50, rng=4).X).all()


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        np.float32,
        np.int8,
        lambda X: np.repeat(X, 2, axis=0)[::2],
    ],
)
@pytest.mark.parametrize(
    "y", [(1, -1, 1), [1, 0, 1], pd.Series([True, False, True]), np.uint8([1, 0, 1])]
)
def test_ordinary_forms_give_the_same_sample(form, y):
    S = Sample(form(X), y, weights=pd.Series([2, 1, 1]))
    assert (S.X == X).all() and S.X.dtype == float
    assert S.y.tolist() == [1, -1, 1]
    assert S.weights.tolist() == [0.5, 0.25, 0.25]


def test_a_sample_is_independent_of_its_input():
    mine = X.copy()
    S = Sample(mine, [1, 1, 1], weights=[1, 1, 0])
    mine[:] = 9
    assert (S.X == X).all()
    assert S.radii == (1, 2)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: Sample([[0, np.nan]], [1]), r"X\[0, 1\] is nan"),
        (lambda: Sample(np.empty((0, 2)), []), "non-empty"),
        (lambda: Sample([1, 2], [1, 1]), "one point in each row"),
        (lambda: Sample(X, [1, 1]), "give 3 labels"),
        (lambda: Sample(X, [-1, 0, 1]), "labels"),
        (lambda: Sample(X, ["a", "b", "a"]), "y must be"),
        (lambda: Sample(X, [1, 1, 1], [1, -1, 1]), "weights.*-1"),
        (lambda: Sample(X, [1, 1, 1], [0, 0, 0]), "not all 0"),
        (lambda: distributions.arcs([0, 1], [1]), "2π"),
        (lambda: distributions.arcs([0, 2 * np.pi], [2]), "eta.*not 2"),
        (lambda: distributions.arcs([0, 2 * np.pi], [0, 1]), "one eta for each"),
        (lambda: distributions.segments(gamma=2), "gamma"),
        (lambda: distributions.segments().sample(0), "n must be at least 1"),
        (lambda: distributions.segments().sample(2.5), "whole number"),
        (lambda: distributions.segments().sample(2, rng=-1), "rng must be"),
        (lambda: distributions.segments(gamma=1.0000001), "not 1.0000001"),
        (lambda: distributions.segments().sample(10**12), "at most"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call()


def test_a_copy_is_read_only_too():
    S = pickle.loads(pickle.dumps(Sample(X, [1, 1, 0])))
    assert (S.X == X).all() and S.y.tolist() == [1, 1, -1]
    assert not S.X.flags.writeable
