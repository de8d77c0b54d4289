import bz2
import csv
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl.core.errors import AutoMLError, DataError, FileError
from automl.core.limits import MAX_CELL_LENGTH, MAX_COLUMNS
from automl.data.files import read_table, unpacking

CLEAN = "name,size,price\nAnn,1.5,10\nBob,2.5,20\nCy,3.5,30\n"
TABLE = [
    ["name", "size", "price"],
    ["Ann", "1.5", "10"],
    ["Bob", "2.5", "20"],
    ["Cy", "3.5", "30"],
]
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "table[1].csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def rows(sheet):
    assert sheet.frame.index.equals(pd.RangeIndex(len(sheet.frame)))
    return [list(sheet.frame), *sheet.frame.to_numpy(dtype=object, na_value=None).tolist()]


def topics(sheet):
    return [finding.topic for finding in sheet.findings]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(**pages):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, page_rows in pages.items():
        page = book.create_sheet(name)
        for row in page_rows:
            page.append(row)
    book.save(content)
    return content.getvalue()


SAME_TABLE = {
    "clean": (CLEAN, []),
    "semicolons": (CLEAN.replace(",", ";"), []),
    "tabs": (CLEAN.replace(",", "\t"), []),
    "pipes": (CLEAN.replace(",", "|"), []),
    "declared separator": ("sep=:\r\n" + CLEAN.replace(",", ":"), []),
    "byte-order mark": ("\ufeff" + CLEAN, []),
    "CRLF": (CLEAN.replace("\n", "\r\n"), []),
    "CR": (CLEAN.replace("\n", "\r"), []),
    "no last line end": (CLEAN.rstrip(), []),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\n"), []),
    "line of spaces": (CLEAN.replace("Bob", "  \nBob"), []),
    "padded names": (CLEAN.replace("size", " size "), []),
    "space round quotes": (CLEAN.replace(",2.5,", ', "2.5" ,'), []),
    "trailing separators": (CLEAN.replace("\n", ",\n"), []),
    "trailing separators in rows": (CLEAN.replace("0\n", "0,\n"), []),
    "trailing separator in one row": (CLEAN.replace("20\n", "20,\n"), []),
    "trailing separator in header": (CLEAN.replace("price", "price,"), []),
    "title": ("Sales\n\n" + CLEAN, ["title_rows"]),
    "padded title": ("Sales,,\nAll shops,,\n,,\n" + CLEAN, ["title_rows"]),
    "title of two lines": ('"Sales\n2024",,\n' + CLEAN, ["title_rows"]),
    "export details": ("Exported,2024-01-02\nBy,Ann\n" + CLEAN, ["title_rows"]),
    "group names": ("Who,Values,\n" + CLEAN, ["title_rows"]),
    "comments": ("# one, two, three, four\n" * 9 + CLEAN, ["title_rows"]),
    "comment between rows": (CLEAN.replace("Bob", "# a, b, c, d\nBob"), ["notes"]),
    "code fence": (f"```csv\n{CLEAN}```\n", ["title_rows", "notes"]),
    "units": (CLEAN.replace("Ann", ",m²,(EUR)\nAnn"), ["units_row"]),
    "empty rows": (CLEAN.replace("Bob", ",,\nBob") + ", ,\n,\n", ["empty_rows"]),
    "source": (CLEAN + "\nSource: the till, 2024\n", ["notes"]),
    "remark": (CLEAN + "Prices are before tax,,\n", ["footer"]),
    "total": (CLEAN + "Total,7.5,60\n", ["footer"]),
    "subtotal": (CLEAN.replace("Cy", "Subtotal,4,30\nCy"), ["subtotals"]),
    "subtotals and their total": (
        CLEAN.replace("Cy", "North Total,,30\nCy") + "South Total,,30\nGrand Total,,60\n",
        ["footer", "subtotals"],
    ),
    "joined files": (CLEAN.replace("Bob", "\ufeffname,size,price\nBob"), ["repeated_header"]),
}


@pytest.mark.parametrize("expected", [(), ["price"], ["PRICE", "size", "absent"]])
@pytest.mark.parametrize("kind", SAME_TABLE)
def test_awkward_text_gives_the_clean_table_and_says_what_was_left_out(read, kind, expected):
    text, said = SAME_TABLE[kind]
    sheet = read(text, expected=expected)
    assert (rows(sheet), topics(sheet)) == (TABLE, said)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("a,b\nNA,007\nNone, x \n,null\n", [["NA", "007"], ["None", " x "], [None, "null"]]),
        ('a,b\n"x,\r\n""y""",1\n', [['x,\r\n"y"', "1"]]),
        ('a,b\n1, "x, y"\n', [["1", "x, y"]]),
        ('a\tb\n"Big" Joe\t5" nail\n', [['"Big" Joe', '5" nail']]),
        ("a,b\n#7,flat #4\n#8,\n# 9,x\n", [["#7", "flat #4"], ["#8", None], ["# 9", "x"]]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("a,b\nx|y|z,p;q\nx|y|w,p;r\n", [["x|y|z", "p;q"], ["x|y|w", "p;r"]]),
        ("a,b\nTotal,1\nx,2\nTotal,3\n", [["Total", "1"], ["x", "2"], ["Total", "3"]]),
        ("a,b\n-,-\n1,2\nnot known,\n", [["-", "-"], ["1", "2"], ["not known", None]]),
    ],
)
def test_cells_come_back_as_written(read, text, table):
    sheet = read(text)
    assert (rows(sheet), topics(sheet)) == ([["a", "b"], *table], [])
    assert (sheet.frame.dtypes == "str").all()


@pytest.mark.parametrize(
    ("text", "expected", "names", "length"),
    [
        ("0,1\n0,1\n1,1\n", ["1"], ["0", "1"], 2),
        ("Report,,\n2019,2020,2021\n1,2,3\n", [], ["2019", "2020", "2021"], 1),
        (",a\nx,y\nz,w\n", [], ["Unnamed: 0", "a"], 2),
        ("a,,c\n1,2,3\n4,5,6\n", [], ["a", "Unnamed: 1", "c"], 2),
        ("a,,c\nx,y,z\nu,v,w\n", ["c"], ["a", "Unnamed: 1", "c"], 2),
        ("# of rooms,price\n1,2\n3,4\n", [], ["# of rooms", "price"], 2),
        ("Shop,North\nitem,price\nnail,2\n", ["price"], ["item", "price"], 1),
        ("price\nitem,price\nnail,2\n", ["price"], ["item", "price"], 1),
        ("Mass, kg;Height, m\n1,5;2,5\n", [], ["Mass, kg", "Height, m"], 1),
        ("cafe\u0301,b\n1,2\n", [], ["café", "b"], 1),
        ("name,sex\nAnn,f\nBob,m\nCy,m\n", ["m"], ["name", "sex"], 3),
        ("a,b\n1,2\n3,4\n5,6\n", ["3"], ["a", "b"], 3),
    ],
)
def test_the_header_is_found(read, text, expected, names, length):
    frame = read(text, expected=expected).frame
    assert (list(frame), len(frame)) == (names, length)


@pytest.mark.parametrize(
    "cells", [["1", "2"], ["1,5", "2,5"], ["well, no", "yes", "# no", "price"]]
)
def test_a_single_column_is_never_split(read, cells):
    sheet = read("\n".join(["price", *cells]), expected=["price"])
    assert rows(sheet) == [["price"], *([cell] for cell in cells)]


def test_the_separator_is_recorded(read):
    assert read(CLEAN.replace(",", ";")).frame.attrs["separator"] == ";"


def test_clashing_names_are_numbered_and_named(read):
    sheet = read("reading,reading ,drift\n1,2,3\n")
    assert rows(sheet) == [["reading", "reading.1", "drift"], ["1", "2", "3"]]
    assert "More than one column is named 'reading'" in sheet.findings[0].text


def test_short_rows_keep_their_place(read):
    sheet = read('a,b,c\n\n1,2\n"x\ny",4,5\n\n6\n7,8,9\n')
    assert rows(sheet)[1:] == [["1", "2", None], ["x\ny", "4", "5"], ["6", None, None], list("789")]
    assert topics(sheet) == ["short_rows"]


def test_blank_rows_can_keep_their_place_above_the_last_record(read):
    sheet = read("a,b\n,\n1,2\n\n,\n3,4\n,\n\n", keep_blank_rows=True)
    assert rows(sheet)[1:] == [[None, None], ["1", "2"], [None, None], ["3", "4"]]
    assert sheet.findings[0].text == "Left out 1 row with no values."
    assert rows(read("a\n1\n\n2\n\n", keep_blank_rows=True)) == [["a"], ["1"], [None], ["2"]]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "Zürich 東京"),
        ("utf-16", "Zürich 東京"),
        ("cp1252", "Une crème brûlée coûte 5 € à Besançon"),
        ("cp1251", "Москва столица России"),
        ("cp932", "東京は日本の首都です"),
    ],
)
def test_encodings(read, encoding, words):
    sheet = read(("place,n\n" + f"{words},1\n" * 5).encode(encoding))
    assert sheet.frame["place"].tolist() == [words] * 5


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(read, encoding):
    text = "place,n\n" + "Paris,1\n" * 50_000 + "Besançon,2\n"
    assert read(text.encode(encoding)).frame["place"].iloc[-1] == "Besançon"


@pytest.mark.parametrize("gap", [1, 2**21])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_files_joined_in_two_encodings_are_refused(read, encodings, gap):
    top, bottom = (("Une crème brûlée à Besançon,1\n" * 5).encode(each) for each in encodings)
    with pytest.raises(FileError, match=r"Une cr.*save each as UTF-8"):
        read(b"place,n\n" + top + b"x,1\n" * gap + bottom)


def test_a_firm_called_total_is_no_subtotal(read):
    brands = ["Shell", "Esso", "Total", "Total Access"]
    text = "".join(f"{brands[n * n % 7 % 4]},{n},{n % 3},{n * 7 % 11}\n" for n in range(1, 200))
    sheet = read("brand,id,pumps,stars\n" + text)
    assert (len(sheet.frame), topics(sheet)) == (199, [])


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"a/t.csv": data, "README.txt": "", "__MACOSX/._t.csv": ""}),
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
class TestCompression:
    def test_on_standard_input(self, pack, monkeypatch):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(CLEAN.encode()))))
        assert rows(read_table("-")) == TABLE

    def test_cut_short(self, read, pack):
        with pytest.raises(FileError, match="archive is cut short"):
            read(pack(CLEAN.encode())[:-12])

    def test_a_bomb_is_refused(self, read, pack, monkeypatch):
        monkeypatch.setattr(unpacking, "ALWAYS_UNPACKED_BYTES", 2**20)
        with pytest.raises(FileError, match="unpacks to more than the limit"):
            read(pack(b"0" * 2**22))


def test_a_large_bomb_is_stopped_near_its_start(read, monkeypatch):
    monkeypatch.setattr(unpacking, "ALWAYS_UNPACKED_BYTES", 2**20)
    with pytest.raises(FileError, match=r"limit of \d{1,3} MiB"):
        read(gzip.compress(b"0" * 2**22) * 1_000)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN], daemon=True).start()
    assert rows(read_table(pipe)) == TABLE


def test_parquet_keeps_its_types_and_a_named_index(read):
    frame = pd.DataFrame(
        {
            "id": ["a", "b"],
            "count": pd.array([2**60 + 1, None], "Int64"),
            "day": pd.to_datetime(["2024-01-02", "2024-03-04"], utc=True),
        }
    )
    pd.testing.assert_frame_equal(read(frame.set_index("id").to_parquet()).frame, frame)
    pd.testing.assert_frame_equal(read(frame.set_axis([7, 3]).to_parquet()).frame, frame)
    with pytest.raises(FileError, match="Parquet file is cut short"):
        read(frame.to_parquet()[:-20])


def test_a_workbook_keeps_its_types_and_the_sheet_with_the_expected_names_is_read(read):
    sales = [
        [],
        [None, "Sales"],
        [None, "code", 2024, "day", "price"],
        [None, "007", 1, date(2024, 1, 2), 1.5],
        [],
        [None, "NA", 2, datetime(2024, 3, 4, 5), None],
    ]
    sheet = read(workbook(Notes=[["Read me"]] * 99, Sales=sales, Empty=[]), expected=["price"])
    assert rows(sheet) == [
        ["code", "2024", "day", "price"],
        ["007", 1, datetime(2024, 1, 2), 1.5],
        ["NA", 2, datetime(2024, 3, 4, 5), None],
    ]
    assert [dtype.kind for dtype in sheet.frame.dtypes] == list("OiMf")
    assert topics(sheet) == ["other_sheets", "title_rows", "empty_rows"]


REFUSED = {
    "long row": (
        'Title\na,b\n"x\ny",2\n\n3,4,5\n6,7\n',
        "line 6 has 3 cells, but the header has 2",
    ),
    "all rows long": ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
    "open quote": ('a,b\n1,"x\n2,y\n', "line 2 opens a quote"),
    "open quote above another": ('a,b\r\n1,x\r\n2,"y\r\n3,"z"\r\n', "line 3 opens a quote"),
    "empty": ("", "it is empty"),
    "only blanks": ("\n ,\n", "no column names|no rows"),
    "only a header": ("a,b", "no rows under the column names 'a', 'b'"),
    "binary": (bytes(range(256)) * 4, "it is binary"),
    "JSON": ('[{"a": 1, "b": 2}]', "it is JSON"),
    "two tables": (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 'a.csv', 'b.csv'"),
    "not a workbook": (zipped({"[Content_Types].xml": ""}), "not a workbook"),
    "empty workbook": (workbook(Empty=[]), "every sheet"),
    "too wide": ("a," * MAX_COLUMNS + "b\n1\n", "100,001 columns"),
    "long cell": ("a,b\n" + "1,2\n" * 600 + "x" * MAX_CELL_LENGTH + "x,1", "line 602 has a cell"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, kind):
    content, cause = REFUSED[kind]
    with pytest.raises((DataError, FileError), match=rf"Cannot read .*\.csv: .*({cause})"):
        read(content)


def test_a_cell_at_the_limit_is_read(read):
    cell = "é" * MAX_CELL_LENGTH
    assert rows(read(f"a,b\n{cell},1\n"))[1] == [cell, "1"]


def test_wrong_paths(tmp_path):
    (tmp_path / "train.csv").touch()
    with pytest.raises(FileError, match=r"no such file\. Did you mean 'train\.csv'"):
        read_table(tmp_path / "trian.csv")
    with pytest.raises(FileError, match="Check the folder"):
        read_table(tmp_path / "data" / "train.csv")
    with pytest.raises(FileError, match="it is a folder"):
        read_table(tmp_path)


def test_reading_does_not_import_scikit_learn():
    code = "import sys, automl.data.files; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@seeded
@given(
    records=st.lists(
        st.lists(st.text('ax1 ,;|\t"\n#', max_size=5), min_size=2, max_size=2), min_size=1
    ),
    separator=st.sampled_from(",;|\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    omit_empty_ends=st.booleans(),
)
def test_what_a_csv_writer_writes_is_read_back(
    read, records, separator, line_end, quoting, omit_empty_ends
):
    table = [["id", "left", "right"], *([str(n), *cells] for n, cells in enumerate(records))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows(row[:-1] if omit_empty_ends and not row[-1] else row for row in table)
    sheet = read(text.getvalue(), expected=["right"])
    assert rows(sheet) == [[cell or None for cell in row] for row in table]


@seeded
@given(content=st.binary() | st.text('ab1 ,,;"\n\n\r#\0é'), keep_blank_rows=st.booleans())
def test_any_content_gives_a_table_or_a_message(read, content, keep_blank_rows):
    try:
        frame = read(content, expected=["a"], keep_blank_rows=keep_blank_rows).frame
    except AutoMLError as error:
        assert str(error).startswith("Cannot read")
    else:
        assert frame.columns.is_unique
        assert frame.size


@pytest.mark.parametrize(
    "content",
    [
        "a   y\nx   1\nz  22\n",
        '"a,y"\n"x,1"\n"z,22"\n',
        "|a|y|\n|---|---:|\n|x|1|\n|z|22|\n",
        "a,y\nx,1\nz,22\nGesamt,23\n",
        "a,y\nx,1\nz,22\nTotal,23\nAverage,11.5\n",
        "a,y\nx,1\nz,22\n".encode("utf-16-le"),
        "a,y\nx,1\nz,22\n".encode("utf-32"),
    ],
)
def test_other_ways_to_lay_out_a_table(read, content):
    assert rows(read(content, expected=["y"])) == [["a", "y"], ["x", "1"], ["z", "22"]]


def test_a_last_row_graded_average_is_a_record(read):
    assert len(read("a,y\nGood,1\nAverage,2\n").frame) == 2


def test_row_names_without_a_heading(read):
    assert rows(read('"a","y"\n"1",5,0\n')) == [["Unnamed: 0", "a", "y"], ["1", "5", "0"]]


def test_an_unusual_encoding_is_named(read):
    (finding,) = read(("place,n\n" + "Москва столица России,1\n" * 5).encode("cp1251")).findings
    assert "Москва" in finding.text
