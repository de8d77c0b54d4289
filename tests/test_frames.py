import numpy as np
import pandas as pd
import polars as pl
import pytest

from automl.core.errors import DataError
from automl.data.frames import as_frame, as_series, find_column, unique_names


def test_a_renamed_duplicate_never_takes_a_name_in_use():
    assert unique_names(["a", "a", "a.1", "a"]) == ["a", "a.2", "a.1", "a.3"]


def test_accents_are_composed():
    assert unique_names(["cafe\u0301"]) == ["caf\u00e9"]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"size": [1, 2], "wood": ["ash", "fir"]}, index=["p", "p"]),
        pl.DataFrame({"size": [1, 2], "wood": ["ash", "fir"]}),
        {"size": [1, 2], "wood": ["ash", "fir"]},
        [{"size": 1, "wood": "ash"}, {"size": 2, "wood": "fir"}],
        [[1, "ash"], [2, "fir"]],
        np.array([[1, "ash"], [2, "fir"]], dtype=object),
    ],
)
def test_every_kind_of_table_becomes_the_same_frame(X):
    frame = as_frame(X, names=["size", "wood"])
    assert frame.to_dict("list") == {"size": [1, 2], "wood": ["ash", "fir"]}


def test_names_become_text_and_the_callers_frame_keeps_its_own():
    given = pd.DataFrame({7: [1], " a ": [2]})
    assert list(as_frame(given)) == ["7", "a"]
    assert list(given) == [7, " a "]
    assert list(as_frame(np.zeros((1, 2)))) == ["x0", "x1"]


def test_an_array_of_the_wrong_shape_is_refused():
    with pytest.raises(DataError, match=r"X has 3 features, but .* expecting 2"):
        as_frame(np.zeros((1, 3)), names=["a", "b"])
    with pytest.raises(DataError, match="Reshape your data"):
        as_frame(np.zeros(3))


@pytest.mark.parametrize(
    ("y", "name"),
    [
        ([3, 4], "y"),
        ([[3], [4]], "y"),
        (np.array([[3], [4]]), "y"),
        (pd.Series([3, 4], index=[9, 2]), "y"),
        (pd.DataFrame({"price": [3, 4]}), "price"),
        (pl.Series("price", [3, 4]), "price"),
    ],
)
def test_every_kind_of_column_becomes_the_same_series(y, name):
    pd.testing.assert_series_equal(as_series(y, "y"), pd.Series([3, 4], name=name))


def test_two_columns_are_not_a_series():
    with pytest.raises(DataError, match="one column"):
        as_series(np.zeros((3, 2)), "y")


def test_a_column_is_found_in_any_case_or_the_nearest_is_offered():
    assert find_column(" PRICE", ["area", "price"], "target") == "price"
    with pytest.raises(DataError, match=r"target column 'prize'.*Did you mean 'price'"):
        find_column("prize", ["area", "price"], "target")


def test_lazy_masked_and_oddly_named_tables():
    assert as_frame(pl.LazyFrame({"a": [1]})).to_dict("list") == {"a": [1]}
    assert as_frame(np.ma.masked_equal([[1, -9]], -9)).isna().to_numpy().tolist() == [[0, 1]]
    assert list(as_frame(pd.DataFrame({("a", "sum"): [1], ("y", ""): [2]}))) == ["a sum", "y"]
    assert find_column(1, list(as_frame(pd.DataFrame([[1, 2]]))), "target") == "x1"
