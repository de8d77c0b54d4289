import io
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import inf, nan
from numpy.testing import assert_array_equal

from automl.core.errors import DataError
from automl.core.options import Options
from automl.core.plain import flatten, rebuild
from automl.data.dates import read_date
from automl.data.inference import Reader
from automl.data.numbers import read_number
from automl.data.schema import Schema
from automl.data.table import UNSEEN

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def file(separator=",", **columns):
    """A frame as the reader of delimited text gives it."""
    frame = pd.DataFrame(columns, dtype="str")
    frame.attrs["separator"] = separator
    return frame


def read(frame, name="a", **options):
    return Reader(frame, Options(**options)).read(frame[name])


def schema_of(frame, **options):
    columns = tuple(read(frame, name, **options).column for name in frame)
    return Schema(columns, tuple(frame), frame.attrs.get("separator", ""))


def parse(schema, frame):
    """Parse as a few rows and as many, which take different paths and must agree."""
    few, many = schema.parse(frame), schema.parse(pd.concat([frame] * 17))
    assert_array_equal(few.table.values, many.table.values[: len(frame)])
    assert_array_equal(few.unreadable, many.unreadable[: len(frame)])
    return few


def parsed(schema, frame):
    return parse(schema, frame).table.values[:, 0]


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$12,345.60", 12345.6),
        ("1.234,56 €", 1234.56),
        ("1\u202f234,5", 1234.5),
        ("1’234.50 CHF", 1234.5),
        ("12,34,567", 1234567),
        ("7.25%", 7.25),
        ("($1,200.00)", -1200),
        ("-$5", -5),
        ("12.5-", -12.5),
        ("−0,5", -0.5),
        ("１２.５", 12.5),
        (".5", 0.5),
        ("2,6752E-48", 2.6752e-48),
        ("-Infinity", -inf),
        ("about 5", None),
        ("2-10", None),
        ("1.2.3", None),
        ("<5", None),
        ("3+", None),
    ],
)
def test_number_spellings(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("2023-04-27", (2023, 4, 27)),
        ("2023/4/7", (2023, 4, 7)),
        ("December 27th, 2023", (2023, 12, 27)),
        ("Mon, 04 Dec 2023 10:00:00 +0100", (2023, 12, 4, 9)),
        ("04-Dec-23", (2023, 12, 4)),
        ("3. März 2021", (2021, 3, 3)),
        ("2023年4月5日", (2023, 4, 5)),
        ("05.04.2023", (2023, 4, 5)),
        ("4/25/2023 12:30 AM", (2023, 4, 25, 0, 30)),
        ("2023-01-13T20:24:18+05:30", (2023, 1, 13, 14, 54, 18)),
        ("2023-01-13 20:24 EST", (2023, 1, 14, 1, 24)),
        ("Mar-2018", (2018, 3, 1)),
        ("2018-03", (2018, 3, 1)),
        ("2023Q2", (2023, 4, 1)),
        ("20230405", (2023, 4, 5)),
        ("45021", (2023, 4, 5)),
    ],
)
def test_date_spellings(text, parts):
    assert read_date(text) == seconds(*parts)


@pytest.mark.parametrize("text", ["01/02/2024", "2023-02-30", "1.2.10", "2-10", "May", "MD-80"])
def test_what_is_no_date_or_an_unclear_one(text):
    assert read_date(text) is None


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2.5", " 3 ", "?", "-", "n/a"], "number"),
        (["08", "09", "10"], "number"),
        (["02134", "10001"], "category"),
        (["7", "07", "12"], "category"),
        (["0", "1", "2"] * 20 + ["3+"] * 2, "category"),
        (["5 kg", "500 g", "7 kg", "20 g"], "category"),
        (["1", None, "1"], "category"),
        (["*", None, "*"], "category"),
        (["TRUE", "false"], "category"),
        (["9007199254740992001", "9007199254740992002"], "category"),
        ([f"id{n}" for n in range(100)], "category"),
        (["New York", "San Francisco"] * 50, "category"),
        ([f"senior clerk grade {n}" for n in range(100)], "text"),
        ([f"这个产品非常好用{n}" for n in range(100)], "text"),
        (["2023-01-05", "6 Jan 2023", "NA"], "date"),
        (["20230105", "20231231"], "date"),
        (["20230105", "20239999"], "number"),
    ],
)
def test_kinds(cells, kind):
    assert read(file(a=cells)).column.kind == kind


def test_extreme_numbers_keep_their_value():
    cells = ["8.2979e+51", "2.6752e-48", "inf", "9000000000.25"]
    assert_array_equal(read(file(a=cells)).values, [8.2979e51, 2.6752e-48, inf, 9000000000.25])


def test_a_unit_after_every_number_is_ignored_and_another_is_unreadable():
    result = parse(schema_of(file(a=["5 kg", "7.5kg"])), file(a=["6 KG", "6", "6 lb"]))
    assert_array_equal(result.table.values[:, 0], [6, 6, nan])
    assert result.unreadable[:, 0].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("frame", "first"),
    [
        (file(a=["1,234", "2,500"]), 1234),
        (file(a=["1.234", "2.500"]), 1.234),
        (file(";", a=["1,234", "2,500"]), 1.234),
        (file(";", a=["1.234", "2.500"], b=["0,5", "7"]), 1234),
        (file(";", a=["1.234", "2.500"], b=["0.5", "7"]), 1.234),
        (file(";", a=["1.234", "2.500", "3.100", "4.250", "5.000", "987"]), 1234),
        (file("\t", a=["1,234", "2,5"]), 1.234),
        (file("\t", a=["$1,234", "$2,500"]), 1234),
    ],
)
def test_evidence_settles_the_decimal_mark(frame, first):
    assert read(frame).values[0] == first


def test_an_unsettled_decimal_mark_is_refused_until_named():
    frame = file(";", a=["1.234", "2.500"])
    with pytest.raises(DataError, match=r"'a'.*'1\.234'.*--decimal"):
        read(frame)
    assert read(frame, decimal=",").values[0] == 1234
    assert read(frame, decimal=".").values[0] == 1.234


def test_a_new_file_with_the_other_decimal_mark_is_not_misread():
    commas = schema_of(file(";", a=["1.234,5", "2"], b=["0,5", "1"]))
    points = schema_of(file(a=["1,234.5", "2"], b=["0.5", "1"]))
    assert parsed(commas, file(";", a=["1.250"], b=["1"])) == [1250]
    assert parsed(commas, file(",", a=["1.250"], b=["1"])) == [1.25]
    assert parsed(commas, file(";", a=["1.250"], b=["0.5"])) == [1.25]
    assert parsed(commas, pd.DataFrame({"a": [1.255], "b": [1]})) == [1.255]
    assert parsed(points, file(";", a=["1,250"], b=["0,5"])) == [1.25]
    assert parse(points, file(";", a=["1,250"], b=["1"])).unreadable.tolist() == [[True, False]]


def test_day_first_is_fixed_at_training_unless_a_batch_proves_otherwise():
    schema = schema_of(file(a=["25/01/2023", "02/03/2023"]))
    assert parsed(schema, file(a=["04/05/2023"])) == [seconds(2023, 5, 4)]
    american = file(a=["04/05/2023", "04/13/2023", "04/14/2023", "04/15/2023"])
    assert parsed(schema, american)[0] == seconds(2023, 4, 5)


def test_an_unsettled_date_order_is_refused_until_named_or_shown_elsewhere():
    unclear = ["01/02/2024", "03/04/2024"]
    with pytest.raises(DataError, match=r"'a'.*'01/02/2024'.*--day-first"):
        read(file(a=unclear))
    assert read(file(a=unclear), day_first=False).values[0] == seconds(2024, 1, 2)
    assert read(file(a=unclear, b=["30/01/2024", None])).values[0] == seconds(2024, 2, 1)
    assert read(file(a=["01/02/2023", "01/03/2024"])).values[0] == seconds(2023, 2, 1)


def test_an_unclear_date_is_unreadable_where_training_never_showed_the_order():
    schema = schema_of(file(a=["2023-01-25", "2023-03-02"]))
    assert parse(schema, file(a=["04/05/2023"])).unreadable.all()


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Oak", "oak ", "Oak", "ASH", "?", "n/a", "NA"], ("ASH", "Oak")),
        (["EU", "NA", "APAC"], ("APAC", "EU", "NA")),
        (["Europe", "NA", None], ("Europe", "NA")),
        (["M", "F", "NA"], ("F", "M")),
        (["None", "Mild", "-"], ("Mild", "None")),
        (["+", "-"], ("+", "-")),
        (list("abcdefghijABCDEFGHIJ"), tuple("ABCDEFGHIJabcdefghij")),
    ],
)
def test_levels(cells, levels):
    assert read(file(a=cells)).column.levels == levels


def test_new_categories_match_in_any_case_or_are_unseen():
    schema = schema_of(file(a=["ash", "fir", "fir"]))
    result = parse(schema, file(a=[" FIR", "yew", None, "N/A"]))
    assert_array_equal(result.table.values[:, 0], [1, UNSEEN, nan, nan])
    assert not result.unreadable.any()


def test_codes_with_leading_zeros_stay_apart():
    schema = schema_of(file(a=["007", "07", "7", "X12"]))
    assert_array_equal(parsed(schema, file(a=["7", "007", "07", "0007"])), [2, 0, 1, UNSEEN])


CSV = """size,count,paid,zip,pain,wood,day
1.5,1,TRUE,02134,None,ash,2023-01-05
NA,,FALSE,10001,Mild,NA,2023-02-06 10:30:00
2.25,3,TRUE,02134,Severe,fir,
"""


def test_a_typed_frame_and_its_raw_text_are_read_alike():
    typed = pd.read_csv(io.StringIO(CSV), parse_dates=["day"], date_format="ISO8601")
    raw = pd.read_csv(io.StringIO(CSV), dtype="str", keep_default_na=False, na_values=[""])
    raw.attrs["separator"] = ","
    # pandas 3.0 turns NaT into 1970 in the frame that it converts.
    in_arrow = typed.copy().convert_dtypes(dtype_backend="pyarrow")
    for training in typed, raw:
        schema = schema_of(training)
        expected = np.column_stack([read(training, name).values for name in training])
        for frame in raw, typed, in_arrow:
            assert_array_equal(parse(schema, frame).table.values, expected)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pd.array([1, None, 3], dtype="Int8"), [1, nan, 3]),
        (pd.array([True, None, False], dtype="boolean"), [1, nan, 0]),
        (pd.Categorical([5, None, 3]), [1, nan, 0]),
        (pd.array([1.234, "n/a", "2,5"], dtype=object), [1.234, nan, 2.5]),
        ([Decimal("1.234"), None, Decimal(2)], [1.234, nan, 2]),
        (pd.to_timedelta(["1min", None, "2s"]), [60, nan, 2]),
        ([date(1970, 1, 2), None, date(1970, 1, 3)], [86400, nan, 172800]),
        (pd.to_datetime(["1970-01-02 01:00+01:00", None]), [86400, nan]),
        ([["b"], None, ["a"]], [1, nan, 0]),
    ],
)
def test_python_types(cells, values):
    frame = pd.DataFrame({"a": cells})
    assert_array_equal(read(frame).values, values)
    assert_array_equal(parsed(schema_of(frame), frame), values)


def test_texts_keep_their_words_and_share_codes_between_tables():
    training = file(a=[f"belt worn after {n} hours" for n in range(100)])
    table = parse(schema_of(training), file(a=[" belt worn after 3 hours", "n/a"])).table
    assert table.texts == ("belt worn after 3 hours",)
    assert_array_equal(table.values[:, 0], [read(training).values[3], nan])


def test_long_ids_keep_their_last_digit_beside_fractions():
    frame = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [0.5, 1.5]})
    assert parse(schema_of(frame), frame[1:]).table.values.tolist() == [[1, 1.5]]


@pytest.mark.parametrize("n_rows", [1, 9, 40, 5_000])
def test_typed_numbers_find_their_columns_among_others_at_any_length(n_rows):
    training = pd.DataFrame({"a": [0.5, 1], "w": ["ash", "fir"], "b": [-9, 2], "c": [3, 4]})
    reader = Reader(training, Options(), missing={"b": ("-9",)})
    schema = Schema(tuple(reader.read(training[name]).column for name in training), tuple("awbc"))
    new = pd.DataFrame({"c": pd.array([None], "Int8"), "x": 7, "w": "fir", "b": -9, "a": 2.5})
    for frame in new, new.astype({"c": float}):
        values = schema.parse(frame.iloc[[0] * n_rows]).table.values
        assert_array_equal(values, [[2.5, 1, nan, nan]] * n_rows)


def test_columns_are_matched_by_name():
    schema = schema_of(file(area=["1", "2"], rooms=["3", "4"]))
    new = file(note=["x"], ROOMS=["5"], area=["oops"])
    result = parse(schema, new)
    assert_array_equal(result.table.values, [[nan, 5]])
    assert result.unreadable.tolist() == [[True, False]]
    assert schema.parse(new[:0]).table.values.shape == (0, 2)
    with pytest.raises(DataError, match=r"columns 'area', 'rooms'.*Did you mean 'areas'"):
        schema.parse(file(areas=["1"]))


def test_cells_are_shown_as_people_write_them():
    number, wood, day = schema_of(
        file(n=["1", "2"], w=["ash", "fir"], d=["2023-01-05"] * 2)
    ).columns
    assert [number.show(v) for v in (1234567.0, 0.1 + 0.2, nan)] == ["1234567", "0.3", "(missing)"]
    assert [wood.show(v) for v in (1.0, UNSEEN)] == ["fir", "(unseen)"]
    assert day.show(seconds(2023, 1, 5)) == "2023-01-05"


def test_a_schema_is_plain_data():
    schema = schema_of(file(";", a=["1,5 kg", "2 kg"], b=["25/01/2023", None], c=["None", "x"]))
    tree, blobs = flatten(schema)
    assert rebuild(tree, blobs.__getitem__) == schema


@seeded
@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=8, unique=True),
    marks=st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    wrapping=st.sampled_from(["{}", " {} ", "€{}", "{} %"]),
)
def test_amounts_survive_any_spelling(cents, marks, wrapping):
    amounts = [amount / 100 for amount in cents]
    respelled = str.maketrans(",.", marks)
    frame = file(";", a=[wrapping.format(f"{x:,.2f}".translate(respelled)) for x in amounts])
    assert read(frame).values.tolist() == parsed(schema_of(frame), frame).tolist() == amounts


@seeded
@given(
    days=st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), max_size=8),
    spelling=st.sampled_from(["%F", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%A, %B %d, %Y"]),
)
def test_dates_survive_any_spelling(days, spelling):
    days = [date(2020, 1, 31), *days]
    frame = file(a=[day.strftime(spelling) for day in days])
    expected = [seconds(day.year, day.month, day.day) for day in days]
    assert read(frame).values.tolist() == parsed(schema_of(frame), frame).tolist() == expected


@seeded
@given(st.lists(st.text("0123456789.,:/-+e $(na²", max_size=9) | st.text(), min_size=1, max_size=6))
def test_any_cell_is_a_value_or_missing_and_never_both_read_and_unreadable(cells):
    schema = schema_of(file(n=["1", "2"], c=["ash", "fir"], d=["2023-01-05", "2023-01-06"]))
    result = parse(schema, file(n=cells, c=cells, d=cells))
    assert np.isnan(result.table.values[result.unreadable]).all()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["900", "12k", "$1.5M", "$2.2m"], [900, 12e3, 1.5e6, 2.2e6]),
        (["5 m", "7 m"], [5, 7]),
        (["0", "9", "3"], [0, 9, 3]),
        (["0", "?", "3"], [0, nan, 3]),
        (["12", "", "3"], [12, nan, 3]),
        (["1 year", "2 years"], [1, 2]),
        (["1.200,-", "30,-"], [1200, 30]),
        (["$ 1,200.00", "$ -"], [1200, 0]),
        (["\u200e1.5", "2"], [1.5, 2]),
        (["7%", "0.25", "50%"], [0.07, 0.25, 0.5]),
        (["7%", "25", "50%"], [7, 25, 50]),
        (["26:00:30", "0:01:00"], [93_630, 60]),
    ],
)
def test_shorthand_numbers(cells, values):
    assert_array_equal(read(file(a=cells)).values, values)
    assert_array_equal(parsed(schema_of(file(a=cells)), file(a=cells)), values)


def test_percentages_and_fractions_agree():
    points, fractions = file(a=["7%", "25%"]), file(a=["0.07", "0.25"])
    assert_array_equal(parsed(schema_of(points), fractions), [7, 25])
    assert_array_equal(parsed(schema_of(points), file(a=["0.5", "25"])), [0.5, 25])
    assert_array_equal(parsed(schema_of(points), file(a=["0.5%"])), [0.5])
    assert_array_equal(parsed(schema_of(fractions), points), [0.07, 0.25])


@pytest.mark.parametrize(
    "text",
    [
        "2023-03-01 16:00 Europe/Berlin",
        "2023-03-01T16:00:00+01:00[Europe/Berlin]",
        "Wed Mar 01 2023 16:00:00 GMT+0100 (Central European Standard Time)",
        "2023-03-01 16:00:00 +0100 CET",
        "Wed Mar 01 20:30:00 IST 2023",
        "01-MAR-23 03.00.00.000000 PM",
        "Mittwoch, 1. März 2023 15:00 Uhr",
        "1er mars 2023 15h00",
        "March 1, 2023 3pm",
        "20230301150000",
    ],
)
def test_clocks_and_zones(text):
    assert read_date(text) == datetime(2023, 3, 1, 15, tzinfo=UTC).timestamp()


def test_spellings_of_yes_and_no_are_two_levels():
    training = file(a=["yes", "yes", "Y", "TRUE", "no", "no", "N"])
    assert read(training).column.levels == ("no", "yes")
    assert_array_equal(parsed(schema_of(training), file(a=["1", "False"])), [1, 0])
    assert len(read(file(a=["F", "N", "T", "Y"])).column.levels) == 4


def test_texts_that_repeat_ignore_case():
    titles = [f"Head of the {a}{b} unit" for a in "abcdefghi" for b in "abcdefghi"]
    reading = read(file(a=titles + [title.upper() for title in titles]))
    assert (reading.column.kind, reading.n_different) == ("text", 81)


@pytest.mark.parametrize(
    "cells", [[*map(str, range(30)), *["not measured"] * 40], ["1", "-", "1"], ["1.5", "2"]]
)
def test_naming_the_guessed_kind_changes_nothing(cells):
    frame = file(a=cells)
    guess = read(frame)
    told = Reader(frame, Options(), {"a": guess.column.kind}).read(frame["a"])
    assert told.column == guess.column
    assert_array_equal(told.values, guess.values)


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d", "%d-%m-%y", "%m/%d/%y"])
@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2022-11-01", periods=200),
        pd.date_range("1996-01-14", periods=60, freq="91D"),
        pd.date_range("2009-01-01", periods=170, freq="ME"),
    ],
)
def test_a_two_digit_year_is_found_at_either_end(days, spelling):
    frame, expected = (
        file(a=days.strftime(spelling)),
        [seconds(d.year, d.month, d.day) for d in days],
    )
    assert read(frame).values.tolist() == expected
    assert parsed(schema_of(frame), frame[-1:]) == expected[-1:]


def test_a_year_that_could_be_at_either_end_is_not_guessed():
    unclear = file(a=["23-04-01", "23-04-02", "23-04-09"])
    with pytest.raises(DataError, match=r"'23-04-01', where the year could come first or last"):
        read(unclear)
    assert read(unclear, day_first=True).values[0] == seconds(2001, 4, 23)
    full = schema_of(file(a=["2023-01-25", "2023-03-02"]))
    assert parse(full, unclear[:1]).unreadable.all()
    assert parsed(full, file(a=["23-04-01", "23-04-30"]))[0] == seconds(2023, 4, 1)


@pytest.mark.parametrize(
    ("cells", "n_different"),
    [
        (["1.1", "1.10", "1.2", "2.0"] * 2, 4),
        (["AA", "Aa", "aa", "AA", "?"], 3),
        (["1.1", "1.10", "2.5", "2.50"] * 2, 2),
        (["1.1", "1.10", "1.05"] * 2, 2),
        (["1.1", "1.1", "1.10", "1.2"], 2),
        (["AA", "Aa", "DL", "dl"], 2),
    ],
)
def test_versions_and_genotypes_stay_apart_where_prices_and_codes_merge(cells, n_different):
    reading = read(file(a=cells))
    assert reading.n_different == n_different
    assert_array_equal(parsed(schema_of(file(a=cells)), file(a=cells)), reading.values)


def test_a_table_that_alternates_shows_both_its_halves():
    frame = file(";", a=["1.250", "2,5"] * 1_000, b=["1.250", "3.500"] * 1_000)
    assert read(frame, "b").values[0] == 1250
    assert read(file(a=["1", "north"] * 190)).column.kind == "category"


@pytest.mark.parametrize("slip", ["31/04/23", "29/02/23", "00/05/23", "32/01/23"])
def test_one_impossible_date_does_not_put_the_year_first(slip):
    days = pd.date_range("2023-01-01", periods=60, freq="5D")
    reading = read(file(a=[*days.strftime("%d/%m/%y"), slip]))
    assert reading.values[:-1].tolist() == [seconds(d.year, d.month, d.day) for d in days]
    assert reading.strays == (slip,)


@pytest.mark.parametrize("spelling", ["15/%m/%y", "15.%m.%y", "15-%m-%y"])
@pytest.mark.parametrize("n_months", [12, 40])
def test_the_same_day_of_each_month_keeps_its_year_last(spelling, n_months):
    months = pd.date_range("2021-01-01", periods=n_months, freq="MS")
    reading = read(file(a=months.strftime(spelling)))
    assert reading.values.tolist() == [seconds(m.year, m.month, 15) for m in months]


@pytest.mark.parametrize("codes", [["14.4.2", "15.6.1", "16.1.2"], ["12-3-4", "10-1-2", "14-2-7"]])
def test_versions_and_shelf_codes_are_no_dates(codes):
    assert read(file(a=codes * 3)).column.kind == "category"


def test_days_of_2001_are_not_the_firsts_of_months():
    days = pd.date_range("2001-01-01", periods=60, freq="5D")
    assert read(file(a=days.strftime("%d/%m/%y"))).values[3] == seconds(2001, 1, 16)


def test_two_new_months_are_read_as_the_fit_read_its_own():
    schema = schema_of(file(a=["01.09.23", "01.10.23", "01.11.23"]))
    new = parsed(schema, file(a=["01.12.23", "01.01.24"]))
    assert new.tolist() == [seconds(2023, 12, 1), seconds(2024, 1, 1)]
