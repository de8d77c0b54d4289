import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from automl.core.errors import DataError, OptionError
from automl.core.options import Options
from automl.data.inference import Reader
from automl.data.target import Target
from automl.data.target_reading import read_target


def read(cells, name="y", task=None, separator="", **options):
    frame = pd.DataFrame({name: cells})
    frame.attrs["separator"] = separator
    target, y, findings = read_target(frame[name], Reader(frame, Options(**options)), task)
    assert_array_equal(target.encode(frame[name]), y)
    return target, y, {finding.topic: finding.text for finding in findings}


BELL = np.repeat(range(3, 10), [3, 20, 200, 280, 100, 20, 1])


@pytest.mark.parametrize(
    ("name", "cells", "task"),
    [
        ("y", ["a", "b", "c"], "multiclass"),
        ("y", [0.5, 1.5], "binary"),
        ("y", [0.5, 1.5, 2.5] * 9, "regression"),
        ("y", ["10", "-1", "2"] * 9, "multiclass"),
        ("y", list(range(10)) * 9, "multiclass"),
        ("y", list(range(10)), "regression"),
        ("y", list(range(40)) * 9, "regression"),
        ("y", BELL, "regression"),
        ("y", pd.Categorical(BELL), "multiclass"),
        ("fault_class", BELL, "multiclass"),
        ("n_visits", list(range(5)) * 9, "regression"),
    ],
)
def test_the_task_is_inferred_and_said(name, cells, task):
    target, _, said = read(cells, name)
    assert target.task == task
    assert f"The task is {task}" in said["task"]
    assert "--task" in said["task"]


def test_the_task_can_be_overruled():
    assert read(BELL, task="classification")[0].labels == tuple(range(3, 10))
    assert read(["0", "1"], task="regression")[0].task == "regression"


@pytest.mark.parametrize(
    "cells", [[True, False], [10, -1, 2], [1.0, 2.0, 3.0], ["低", "υψηλό"], [" a", " b"], [1, "a"]]
)
def test_labels_come_back_as_given(cells):
    target, y, _ = read(cells, task="classification")
    labels = target.decode(y).tolist()
    assert labels == cells
    assert list(map(type, labels)) == list(map(type, cells))


def test_spellings_of_a_label_merge_and_numbers_sort_as_numbers():
    assert read(["TRUE", " true", "TRUE", "FALSE "], separator=",")[0].labels == ("FALSE", "TRUE")
    assert read(["10", "-1", "2", "2.0", "2"], separator=",")[0].labels == (-1, 2, 10)


@pytest.mark.parametrize(
    ("cells", "positive"),
    [
        ([1, 1, 0], 1),
        (["-1", "1", "1"], "1"),
        (["Yes", "Yes", "No"], "Yes"),
        (["T", "T", "F"], "T"),
        (["good", "good", "bad"], "bad"),
        ([1, 1, 2], 2),
    ],
)
def test_the_positive_class_is_last_and_announced(cells, positive):
    target, y, said = read(cells)
    assert target.labels[1] == positive
    assert y.tolist() == [cell == positive for cell in cells]
    assert repr(positive) in said["positive_class"]


def test_the_positive_class_can_be_chosen():
    assert read([0, 1], positive_class="0")[0].labels == (1, 0)
    with pytest.raises(OptionError, match="Did you mean 'good'"):
        read(["good", "bad"], positive_class="god")
    with pytest.raises(OptionError, match="needs two classes"):
        read(["a", "b", "c"], positive_class="a")


def test_blank_targets_are_counted():
    _, y, said = read(["$1.50", None, "n/a", "2", "3"], "harvest")
    assert_array_equal(y, [1.5, nan, nan, 2, 3])
    assert "'harvest' is blank in 2 of 5 rows" in said["blank_target"]
    assert read(["None", "Mild", "NA", None])[0].labels == ("Mild", "None")
    assert read(["0", "1", "unknown"])[0].labels == ("0", "1")


def test_a_class_with_one_row_is_named():
    assert "'alder'" in read(["oak", "oak", "fir", "fir", "alder"])[2]["lone_class"]


def test_new_labels_are_encoded_whatever_their_type():
    target = read([True, False])[0]
    assert_array_equal(target.encode(pd.Series(["TRUE", "0", "maybe", None])), [1, 0, -1, nan])
    assert_array_equal(Target("y", "binary", (0, 1)).encode(pd.Series(["1.0", "0"])), [1, 0])


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e200), (0, 1e-200), (9e9, 0.25), (-5, 1)])
def test_centre_and_scale_hold_at_any_size(offset, unit):
    target = read(offset + unit * np.array([1.0, 1, 3, 3]), task="regression")[0]
    assert target.centre == pytest.approx(offset + 2 * unit, rel=1e-14, abs=0)
    assert target.scale == pytest.approx(unit, rel=1e-9, abs=0)
    assert target.non_negative == (offset >= 0)


@pytest.mark.parametrize(
    ("cells", "task", "message"),
    [
        (["passed", "Passed", "passed"], None, "'y' is constant: it has only one class, 'passed'"),
        ([2.5, 2.5], "regression", "only one value, '2.5'"),
        ([None, "n/a"], None, "blank in every row"),
        ([1, 2, np.inf], None, "infinite in 1 of 3 rows"),
        ([0.1, 0.2, 0.3], "classification", "Unknown label type: continuous"),
        ([f"c{n}" for n in range(1_001)] * 2, None, "too many classes: 1,001"),
        (["a", "b", "c"], "binary", "needs two classes, but 'y' has 3"),
        (["low", "high"], "regression", "should hold numbers, but has values such as 'low'"),
    ],
)
def test_unusable_targets_are_refused(cells, task, message):
    with pytest.raises(DataError, match=message):
        read(cells, task=task)
