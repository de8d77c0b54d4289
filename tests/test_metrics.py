import numpy as np
import pytest
from sklearn import metrics as reference

from automl.core.errors import OptionError
from automl.core.metrics import Predictions, all_scores, find_metric

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.uniform(0.2, 3, 200)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classification_metrics_agree_with_scikit_learn(n_classes):
    truth = RANDOM.integers(n_classes, size=200)
    votes = RANDOM.integers(1, 5, (200, n_classes)) + 2.0 * np.eye(n_classes)[truth]  # many ties
    chances = votes / votes.sum(axis=1, keepdims=True)
    called, weights = chances.argmax(axis=1), {"sample_weight": WEIGHTS}
    ranked = (truth, chances[:, 1]) if n_classes == 2 else (np.eye(n_classes)[truth], chances)
    averaged = weights | {"average": "binary" if n_classes == 2 else "macro"}
    expected = {
        "roc_auc": reference.roc_auc_score(*ranked, **weights),
        "average_precision": reference.average_precision_score(*ranked, **weights),
        "log_loss": reference.log_loss(truth, chances, **weights),
        "brier": reference.brier_score_loss(truth, chances, **weights),
        "accuracy": reference.accuracy_score(truth, called, **weights),
        "balanced_accuracy": reference.balanced_accuracy_score(truth, called, **weights),
        "f1": reference.f1_score(truth, called, **averaged),
        "precision": reference.precision_score(truth, called, **averaged),
        "recall": reference.recall_score(truth, called, **averaged),
    }
    task = "binary" if n_classes == 2 else "multiclass"
    assert all_scores(task, Predictions(truth, chances, WEIGHTS)) == pytest.approx(expected)


def test_regression_metrics_agree_with_scikit_learn():
    truth = RANDOM.uniform(1, 50, 200)
    both = truth, truth * RANDOM.uniform(0.7, 1.3, 200)
    r2 = reference.r2_score(*both, sample_weight=WEIGHTS)
    functions = {
        "rmse": reference.root_mean_squared_error,
        "mse": reference.mean_squared_error,
        "mae": reference.mean_absolute_error,
        "mape": reference.mean_absolute_percentage_error,
        "rmsle": reference.root_mean_squared_log_error,
    }
    expected = {name: score(*both, sample_weight=WEIGHTS) for name, score in functions.items()}
    expected |= {"r2": r2, "adjusted_r2": 1 - (1 - r2) * 199 / (200 - 7 - 1)}
    scores = all_scores("regression", Predictions(*both, WEIGHTS, n_columns=7))
    assert scores == pytest.approx(expected)


def test_mape_leaves_out_zero_targets():
    made = Predictions(np.array([0.0, 10, 20]), np.array([5.0, 11, 16]), np.ones(3))
    assert all_scores("regression", made)["mape"] == pytest.approx(0.15)


def test_a_metric_of_another_task_is_refused_with_a_suggestion():
    with pytest.raises(OptionError, match="'rmse' is not a binary metric"):
        find_metric("rmse", "binary")
    with pytest.raises(OptionError, match="Did you mean 'roc_auc'"):
        find_metric("rocauc", "binary")
