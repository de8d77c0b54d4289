"""Our own booster and network, against slow and obvious versions of the same sums."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from automl.learners.boosting.booster import Booster
from automl.learners.cuts import bins_of, even_cuts
from automl.learners.losses import derivatives, row_losses
from automl.learners.networks.curve_layer import CurveLayer
from automl.learners.networks.perceptron import Perceptron
from automl.runtime.curves import with_curves


def cells(n_rows=600, n_columns=5, blank_share=0.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_rows, n_columns)).round(1).astype(np.float32)
    return np.where(random.random(x.shape) < blank_share, np.nan, x)


def boosted(x, targets, rounds, **settings):
    booster = Booster(**{"loss": "squared", "column_share": 1.0} | settings)
    *_, scores = islice(booster.train(x, targets, None, watched=x), rounds)
    return booster.trees(), scores


@pytest.mark.parametrize("most_edges", [1, 7, 254])
def test_bins_count_the_edges_below_a_cell(most_edges):
    x = np.column_stack([cells(2000, 2, 0.1) * np.float32([1, 1e3]), np.ones(2000, np.float32)])
    bins = bins_of(dict(enumerate(even_cuts(x, most_edges))))
    for found, column, edges in zip(
        bins(x), x.T, np.split(bins.edges, bins.starts[1:-1]), strict=True
    ):
        assert len(edges) <= most_edges
        assert_array_equal(found, np.where(np.isnan(column), 0, 1 + np.searchsorted(edges, column)))


@pytest.mark.parametrize("seed", range(6))
def test_a_stump_is_the_best_of_all_splits(seed):
    x = cells(200, blank_share=0.2, seed=seed)
    y = np.nan_to_num(x[:, seed % 5], nan=seed - 2.5) + cells(200, 1, seed=99)[:, 0]

    def error_of(right):
        return sum(y[side].var() * side.sum() for side in (right, ~right) if side.any())

    fills = (np.nan_to_num(x, nan=fill) for fill in (-9, 9))
    least = min(error_of(c > cut) for each in fills for c in each.T for cut in np.unique(c))
    trees, _ = boosted(x, y[:, None], 1, leaves=2, leaf_rows=1, ridge=0, learning_rate=1)
    assert ((trees(x)[:, 0] - y) ** 2).sum() == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("n_outputs", [1, 2, 14])
@pytest.mark.parametrize(
    "settings", [{"leaves": 256, "leaf_rows": 1}, {"random_cuts": 1, "row_share": 0.5}]
)
def test_the_trees_give_the_scores_that_training_reached(n_outputs, settings):
    x = cells(1500, blank_share=0.1)
    targets = np.sin(np.nan_to_num(x) @ cells(5, n_outputs, seed=1) / 2)
    trees, scores = boosted(x, targets, 60, **settings)
    assert_allclose(trees(x), scores, atol=1e-5)
    assert_array_equal(trees(x[:5]), trees(x)[:5])
    assert ((scores - targets) ** 2).mean() < 0.4 * targets.var()
    assert_allclose(trees.first(2)(x), boosted(x, targets, 2, **settings)[1], atol=1e-5)


def test_a_column_that_alternates_is_cut_however_many_rows_there_are():
    assert even_cuts((np.arange(34_000, dtype=np.float32) % 2)[:, None], 9)[0].tolist() == [0.5]


def test_a_blank_that_training_never_saw_goes_with_the_majority():
    x = np.arange(100, dtype=np.float32)[:, None]
    for cut, expected in ((20, 1), (80, 0)):
        trees, _ = boosted(x, x > cut, 1, leaves=2, ridge=0, learning_rate=1)
        assert trees(np.array([[np.nan]]))[0, 0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("loss", "n_outputs"), [("log_loss", 1), ("log_loss", 3), ("poisson", 1), ("tweedie", 1)]
)
def test_gradients_are_the_derivatives_of_the_loss(loss, n_outputs):
    scores, y = cells(20, n_outputs).astype(float), np.arange(20) % max(2, n_outputs)
    targets = np.eye(3)[y] if n_outputs > 1 else y[:, None]
    nudge = 1e-5 * np.eye(n_outputs)[0]
    measured = (row_losses(loss, scores + nudge, y) - row_losses(loss, scores - nudge, y)) / 2e-5
    assert_allclose(derivatives(loss, scores.T, targets.T)[0][0], measured, atol=1e-5)


def test_the_curves_gradients_are_their_derivatives():
    x = cells(50, 3)
    layer = CurveLayer(x, n_curves=6, n_knots=10, smoothness=1)
    weights, upstream = cells(int(np.prod(layer.shape)), 1, seed=1).ravel(), cells(50, 6, seed=2)
    outputs = with_curves(x, layer.places, layer.heights(weights))[:, 3:]
    # The layer is linear in its weights.
    assert layer.gradients(layer.places, upstream) @ weights == pytest.approx(
        (outputs * upstream).sum(), 1e-4
    )
    assert_array_equal(layer.step(weights)(x)[:, 3:], outputs)


@pytest.mark.parametrize("width", [48, 128])
def test_a_networks_row_does_not_depend_on_its_batch(width):
    x = cells(100, 7)
    *_, (_, network) = Perceptron(loss="squared", width=width, curves=9, epochs=1).train(x, x, None)
    assert_allclose(np.vstack([network(row[None]) for row in x]), network(x), rtol=1e-11)


def test_curves_and_turning_each_speed_a_network_up():
    x = np.random.default_rng(0).normal(size=(1500, 3)).astype(np.float32)
    y = (np.sin(7 * x[:, 0]) * x[:, 1] + np.sign(np.sin(5 * x[:, 2])))[:, None]

    def error(**settings):
        *_, (_, network) = Perceptron(
            loss="squared", width=32, epochs=30, learning_rate=0.01, **settings
        ).train(x, y, None)
        return ((network(x) - y) ** 2).mean()

    assert error(curves=12, second_order=True) < 0.9 * error(curves=12) < 0.7 * error()
