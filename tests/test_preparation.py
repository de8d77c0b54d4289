import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from automl.core.errors import DataError
from automl.core.options import Options
from automl.data.frames import as_frame, as_series
from automl.data.preparation import prepare, row_order

N = 300
RNG = np.random.default_rng(0)
SIZE, NOISE, ERROR = RNG.normal(size=(3, N))
PRICE = (200 + 40 * SIZE + 20 * ERROR).round(2)
SOLD = np.where(PRICE > 200, "yes", "no")
BASE = pd.DataFrame({"size": SIZE, "noise": NOISE})


def prepared(X, y, *, weights=None, groups=None, times=None, **options):
    beside = {"weights": weights, "groups": groups, "times": times}
    series = {role: as_series(cells, role) for role, cells in beside.items() if cells is not None}
    return prepare(as_frame(X), as_series(y, "y"), Options(**options), **series)


def kept(dataset):
    return [column.name for column in dataset.schema.columns]


def found(dataset):
    usual = ("task", "positive_class")
    return {f.topic: f.columns for f in dataset.findings if f.topic not in usual}


def test_a_clean_table_passes_whole_and_untouched():
    frame = BASE.set_index(RNG.permutation(N)).assign(wood=RNG.choice(["ash", "fir"], N))
    before = frame.copy()
    dataset = prepared(frame, SOLD)
    assert found(dataset) == {}
    assert_array_equal(dataset.table.values, dataset.schema.parse(frame).table.values)
    assert_array_equal(dataset.target.decode(dataset.y), SOLD)
    assert dataset.y.dtype == np.int64
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("name", "cells", "y", "topic"),
    [
        ("remarks", [None] * N, PRICE, "empty"),
        ("site", ["north"] * N, PRICE, "constant"),
        ("entry", np.arange(N), np.sort(SOLD), "row_id"),
        ("entry", RNG.permutation(N), PRICE, "row_id"),
        ("customerID", RNG.choice(10**6, N, replace=False), SOLD, "row_id"),
        ("token", [f"a{n}" for n in range(N)], SOLD, "row_id"),
        ("closing", np.where(SOLD == "yes", "R", "C"), SOLD, "target_copy"),
        ("closing", np.where(NOISE > 0, SOLD, None), SOLD, "target_copy"),
        ("paid", np.where(SOLD == "yes", NOISE, nan), SOLD, "target_copy"),
        ("euros", (PRICE * 0.92).round(1), PRICE, "target_copy"),
        ("logged", np.log(PRICE).round(4), PRICE, "target_copy"),
    ],
)
def test_useless_and_leaking_columns_are_left_out_and_named(name, cells, y, topic):
    dataset = prepared(BASE.assign(**{name: cells}), y)
    assert kept(dataset) == ["size", "noise"]
    assert found(dataset) == {topic: (name,)}
    assert repr(name) in dataset.findings[-1].text
    assert dataset.schema.input_names == ("size", "noise", name)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("grams", RNG.choice(5_000, N, replace=False)),
        ("year", np.arange(1700, 1700 + N)),
        ("customer_id", RNG.integers(40, size=N)),
        ("day", pd.date_range("2020-01-01", periods=N)),
        ("note", [f"belt worn after {n} hours" for n in range(N)]),
        ("express", RNG.choice(["x", None], N)),
    ],
)
def test_columns_that_only_look_useless_are_kept(name, cells):
    dataset = prepared(BASE.assign(**{name: cells}), PRICE)
    assert (kept(dataset), found(dataset)) == (["size", "noise", name], {})


def test_the_input_of_a_toy_table_is_kept():
    x = np.arange(20)
    assert kept(prepared(x[:, None], 2.0 * x)) == ["x0"]
    assert kept(prepared(np.column_stack([x, NOISE[:20]]), x > 9)) == ["x0", "x1"]
    assert kept(prepared({"dose": x, "noise": NOISE[:20]}, x + ERROR[:20])) == ["dose", "noise"]


@pytest.mark.parametrize(("cells", "y"), [(PRICE, SOLD), (PRICE + NOISE, PRICE)])
def test_a_column_that_is_too_good_is_kept_with_a_caution(cells, y):
    dataset = prepared(BASE.assign(quote=cells), y)
    assert (kept(dataset)[-1], found(dataset)) == ("quote", {"strong_column": ("quote",)})
    assert dataset.findings[-1].caution


def test_no_usable_column_is_an_error():
    with pytest.raises(DataError, match=r"No column is left.*'site'"):
        prepared({"site": ["north"] * N}, PRICE)


def test_only_numbers_that_act_or_are_named_like_codes_may_be_codes():
    shop, rooms = RNG.integers(30, size=(2, N))
    y = RNG.normal(size=30)[shop] + rooms / 10 + ERROR / 2
    frame = {"shop": shop, "rooms": rooms, "zip": RNG.integers(9, size=N), "size": SIZE}
    columns = prepared(frame, y).schema.columns
    assert [column.name for column in columns if column.maybe_code] == ["shop", "zip"]


def test_the_user_overrules_each_guess():
    frame = BASE.assign(id=range(N), age=[-999, 30, 40] * 100, shop=[1, 2, 3] * 100)
    frame["wood"] = ["void", "ash", "fir"] * 100
    options = {"kinds": {"Shop": "category"}, "missing": {"age": "-999", "wood": ["VOID"]}}
    dataset = prepared(frame, PRICE, drop=["noise"], keep=["id"], **options)
    assert kept(dataset) == ["size", "id", "age", "shop", "wood"]
    expected = [[nan, 0, nan], [30, 1, 0]]
    assert_array_equal(dataset.table.values[:2, 2:], expected)
    assert_array_equal(dataset.schema.parse(frame[:2].astype(str)).table.values[:, 2:], expected)


@pytest.mark.parametrize(
    "option",
    [{"drop": ["sise"]}, {"keep": ["sise"]}, {"kinds": {"sise": "text"}}, {"missing": {"sise": 0}}],
)
def test_an_option_that_names_no_column_gets_a_suggestion(option):
    with pytest.raises(DataError, match="Did you mean 'size'"):
        prepared(BASE, PRICE, **option)


def test_stray_cells_count_as_missing_and_are_named():
    dataset = prepared(BASE.assign(depth=["about 5", *map(str, ERROR[1:])]), PRICE)
    assert_array_equal(dataset.table.values[:, 2], [nan, *ERROR[1:]])
    assert found(dataset) == {"unreadable": ("depth",)}
    assert "'about 5'" in dataset.findings[-1].text


def test_rows_without_a_target_or_weight_leave_every_array():
    dataset = prepared(
        {"size": [1, 2, 3, 5, 8, 13]},
        [1.5, nan, 2.5, 9.5, 3.5, 0.5],
        weights=["1", "1", "3", "0", "2", "2"],
        groups=["a", "a", None, "b", "A", None],
        times=[f"1970-01-0{day}" for day in range(1, 7)],
    )
    assert dataset.table.values[:, 0].tolist() == [1, 3, 8, 13]
    assert dataset.y.tolist() == [1.5, 2.5, 3.5, 0.5]
    assert_allclose(dataset.weights, [0.5, 1.5, 1, 1])
    assert dataset.groups.tolist() == [0, 1, 0, 2]
    assert (dataset.times / 86_400).tolist() == [0, 2, 4, 5]
    assert found(dataset).keys() == {"blank_target", "zero_weight"}


@pytest.mark.parametrize(
    ("beside", "message"),
    [
        ({"weights": [1, -1, 1]}, "row 2, which has '-1'"),
        ({"weights": [1, 1, nan]}, "row 3, which has a blank"),
        ({"weights": [0, 0, 0]}, "Every weight .* is zero"),
        ({"times": ["2020-01-01", None, "2020-01-02"]}, "Each time must be a date or a number"),
        ({"groups": [1, 2]}, "3 rows but 'groups' has 2"),
    ],
)
def test_bad_weights_groups_and_times_are_refused(beside, message):
    with pytest.raises(DataError, match=message):
        prepared({"size": [1, 2, 4]}, [1.5, 2.5, 0.5], **beside)


@pytest.mark.parametrize("y", [PRICE, SOLD])
def test_copied_rows_share_a_group_and_are_all_kept(y):
    rows = np.tile(np.arange(100), 3)
    dataset = prepared(BASE.iloc[rows].assign(id=range(N)), y[rows])
    assert_array_equal(dataset.groups, rows)
    assert "200 of 300 rows are duplicates" in dataset.findings[-1].text


def test_copies_join_the_users_groups():
    rows = np.tile(np.arange(100), 2)
    dataset = prepared(BASE.iloc[rows], PRICE[rows], groups=np.arange(200) // 2)
    assert_array_equal(dataset.groups, rows // 2)


@pytest.mark.parametrize(("n_columns", "n_levels"), [(1, 30), (2, 3), (3, 5), (4, 6), (9, 2)])
@pytest.mark.parametrize("noise", [0, 1])
def test_few_combinations_are_not_duplicates(n_columns, n_levels, noise):
    X = np.random.default_rng(1).integers(n_levels, size=(N, n_columns))
    assert prepared(X, X.sum(axis=1) + noise * ERROR > X.sum(axis=1).mean()).groups is None


def test_rows_in_date_order_are_noticed_in_either_direction():
    days = pd.Series(pd.date_range("1970-01-01", periods=N)).mask(np.arange(N) == 1)
    name, seconds = row_order(prepared(BASE.assign(day=days), PRICE))
    assert (name, (seconds[:3] / 86_400).tolist()) == ("day", [0, 0, 2])
    assert row_order(prepared(BASE.assign(day=days.array[::-1]), PRICE))[0] == "day"
    assert row_order(prepared(BASE.assign(day=days.array[RNG.permutation(N)]), PRICE)) is None


@pytest.mark.parametrize(
    "cells",
    [
        np.cumsum(np.random.default_rng(1).integers(1, 20, N)),
        [f"Order number {n}" for n in range(N)],
        [f"ann.lee{n}@example.com" for n in range(N)],
    ],
)
def test_ids_with_gaps_or_words_are_left_out(cells):
    assert found(prepared(BASE.assign(v=cells), np.sort(SOLD))) == {"row_id": ("v",)}


@pytest.mark.parametrize(
    ("cells", "y"),
    [(pd.qcut(PRICE, 4), PRICE), ((SOLD == "yes") ^ (np.arange(N) < 5), SOLD)],
)
def test_bands_and_near_copies_of_the_target_are_flagged(cells, y):
    assert found(prepared(BASE.assign(v=cells), y)) == {"strong_column": ("v",)}
