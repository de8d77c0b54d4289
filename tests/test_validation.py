"""Folds, and the inner steps that must respect groups, time and weights as the folds do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit

from automl.core.errors import OptionError
from automl.core.options import Options
from automl.data.preparation import prepare
from automl.data.splits import Splitter, validation_for
from automl.features.categories import TargetMeans, each_alone
from automl.features.fold import Fold
from automl.runtime.predictor import Link
from automl.runtime.words import Corpus

RANDOM = np.random.default_rng(0)
IDS = np.repeat(np.arange(60), 5)


def dataset_of(y, **extras):
    frame = pd.DataFrame({"shop": [f"s{i}" for i in IDS], "x": RANDOM.normal(size=len(IDS))})
    extras = {name: pd.Series(values, name=name) for name, values in extras.items()}
    return prepare(
        frame, pd.Series(y, name="y"), Options(keep=["shop"]), task="regression", **extras
    )


def encoded_shops(dataset):
    fold = Fold(dataset, Link("regression"), Corpus(()), np.arange(len(IDS)), seed=0)
    encoder = TargetMeans(fold, each_alone(1), smoothing=1e-9)
    shops = dataset.table.values[:, :1]
    return encoder.fit_transform(shops)[:, 0], encoder.transform(shops)[:, 0]


def test_every_row_is_validated_once_and_rare_classes_are_spread():
    classes = np.array([0] * 95 + [1] * 5)
    splits = Splitter(classes).shuffled(5, seed=0)
    assert sorted(np.concatenate([valid for _, valid in splits])) == list(range(100))
    assert [classes[valid].sum() for _, valid in splits] == [1] * 5


@pytest.mark.parametrize("cv", ["auto", 4, 0.2])
def test_groups_stay_together(cv):
    splits = validation_for(dataset_of(RANDOM.normal(size=300), groups=IDS), cv, 10, 0).splits
    assert splits
    assert not any(set(IDS[train]) & set(IDS[valid]) for train, valid in splits)


@pytest.mark.parametrize("cv", ["auto", 4, 0.2])
def test_validation_rows_come_after_training_rows(cv):
    times = RANDOM.integers(40, size=300)
    splits = validation_for(dataset_of(RANDOM.normal(size=300), times=times), cv, 10, 0).splits
    assert splits
    assert all(times[train].max() < times[valid].min() for train, valid in splits)


def test_groups_that_span_time_are_held_out_in_the_future():
    times = np.tile(np.arange(5), 60)
    dataset = dataset_of(RANDOM.normal(size=300), groups=IDS, times=times)
    for splits in (validation_for(dataset, "auto", 10, 0).splits, Splitter.of(dataset).inner(5, 0)):
        assert splits
        assert all(times[train].max() < times[valid].min() for train, valid in splits)
        assert not any(set(IDS[train]) & set(IDS[valid]) for train, valid in splits)


def test_a_share_holds_out_that_share_of_each_class():
    dataset = dataset_of(RANDOM.normal(size=300))
    ((train, valid),) = validation_for(dataset, 0.2, 10, 0).splits
    assert (len(train), len(valid)) == (240, 60)


@pytest.mark.parametrize("is_listed", [True, False])
def test_ready_made_splits_count_the_rows_that_have_no_target(is_listed):
    rows = np.arange(300.0)
    cv = PredefinedSplit(rows // 100)
    dataset = dataset_of(np.where(rows % 7, rows, np.nan))
    splits = validation_for(dataset, list(cv.split()) if is_listed else cv, 10, 0).splits
    assert [set(dataset.y[valid] // 100) for _, valid in splits] == [{0}, {1}, {2}]
    assert all(len(train) + len(valid) == len(dataset.y) for train, valid in splits)


def test_the_users_splits_may_not_overlap_and_get_no_credit_for_groups_that_they_part():
    dataset, rows = dataset_of(np.arange(300.0), groups=IDS), np.arange(300)
    with pytest.raises(OptionError, match="Split 2 of cv validates on rows that it trains on"):
        validation_for(dataset, [(rows[:200], rows[200:]), (rows, rows[:9])], 10, 0)
    said = [validation_for(dataset, [(rows[:n], rows[n:])], 10, 0).description for n in (200, 202)]
    assert ["kept together" in each for each in said] == [True, False]


def test_target_encoding_never_shows_a_row_its_own_group():
    y = RANDOM.normal(size=60)[IDS] + RANDOM.normal(0, 0.5, 300)
    assert np.corrcoef(encoded_shops(dataset_of(y))[0], y)[0, 1] > 0.6
    assert not encoded_shops(dataset_of(y, groups=IDS))[0].any()


def test_target_encoding_never_looks_ahead():
    y, times = RANDOM.normal(size=300), RANDOM.permutation(300)
    before = encoded_shops(dataset_of(y, times=times))[0]
    after = encoded_shops(dataset_of(y + 50 * (times >= 200), times=times))[0]
    assert before[times < 200].any()
    np.testing.assert_allclose(after[times < 200], before[times < 200], atol=1e-5)


def test_target_encoding_follows_the_weights():
    y, weights = RANDOM.normal(size=300), RANDOM.uniform(0.1, 5, 300)
    expected = np.average(y[:5], weights=weights[:5]) - np.average(y, weights=weights)
    assert encoded_shops(dataset_of(y, weights=weights))[1][0] == pytest.approx(expected, abs=1e-5)
