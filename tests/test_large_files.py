"""Reading in chunks and fitting from large files, with tiny chunks so that files can be small."""

import gzip
import io
import sys
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from synthetic import houses

from automl.core.errors import DataError
from automl.core.options import Options
from automl.data.files import delimited, large, read_in_chunks, read_table
from automl.data.files.large import read_for_training
from automl.data.preparation import prepare
from automl.search import crew
from automl.training import source
from automl.training.plan import Inputs, make_plan

N = 1_200
ROWS = [f"row {n},{n}.5,{n % 7}\n" for n in range(300)]


@pytest.fixture(scope="module", autouse=True)
def tiny_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "HEAD_BYTES", 200)
        patch.setattr(large, "CHUNK_BYTES", 2**13)
        yield


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "table"

    def write(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def table_with(top="", middle="", bottom=""):
    return f"{top}name,size,price\n{''.join(ROWS[:150])}{middle}{''.join(ROWS[150:])}{bottom}"


def assert_chunks_make_the_table(path, chunk_bytes, **options):
    whole = read_table(path, **options)
    chunks = list(read_in_chunks(path, chunk_bytes=chunk_bytes, **options))
    assert all(len(chunk.frame) and chunk.frame.index[0] == 0 for chunk in chunks)
    joined = pd.concat([chunk.frame for chunk in chunks], ignore_index=True)
    pd.testing.assert_frame_equal(joined[list(chunks[-1].frame)], whole.frame)
    assert all(chunk.frame.attrs == whole.frame.attrs for chunk in chunks)
    assert {finding for chunk in chunks for finding in chunk.findings} == set(whole.findings)
    return len(chunks)


AWKWARD = {
    "titles and a total": table_with(top="Sales\n\n", bottom="Total,1,2\n" + ",,\n" * 400),
    "rows that are no records": table_with(middle="name,size,price\n# a note\n,,\nx,1\n" * 50),
    "a cell longer than a chunk": table_with(middle='"' + 'one ""line""\n' * 200 + '",1,2\n'),
    "loose quotes": table_with(middle='5" nail, "1\n,5" ,2\n"Big" Joe,1,2\n' * 41),
    "subtotals": "name,size,price\n" + f"{''.join(ROWS[:9])}Subtotal,40.5,22\n" * 30,
    "CR": table_with().replace("\n", "\r"),
    "CRLF": table_with().replace("\n", "\r\n"),
    "a late accent": table_with(middle="Besançon,1,2\n", bottom="Zürich,3,4\n"),
    "a late code page": table_with(middle="Une crème coûte 5 €,1,2\n").encode("cp1252"),
    "UTF-16": table_with(middle="東京,1,2\n").encode("utf-16"),
    "a late column with no name": table_with().replace("\n", ",\n") + "x,1,2,extra\n",
    "lines quoted whole": "".join(f'"{line}"\n' for line in table_with().splitlines()),
    "gzip": gzip.compress(table_with().encode()),
    "Parquet": pd.DataFrame({"price": range(400)}).rename_axis("id").to_parquet(),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_chunks_make_the_same_table_and_findings_as_one_reading(write, kind):
    path, options = write(AWKWARD[kind]), {"expected": ["price"], "keep_blank_rows": True}
    assert assert_chunks_make_the_table(path, 900, **options) > 2


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.text('a,"\n\r', max_size=9), min_size=1, max_size=9), st.integers(40, 99))
def test_no_chunk_ends_inside_a_cell(write, cells, chunk_bytes):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells * 9]
    text = "n,words\n" + "1,plain\n" * 30 + "".join(f"2,{cell}\r\n" for cell in quoted)
    assert_chunks_make_the_table(write(text), chunk_bytes)


@pytest.mark.parametrize(
    ("row", "cause"), [("a,1,2,3\n", "has 4 cells"), ('a,"1,2\n', "opens a quote")]
)
def test_a_fault_far_down_is_named_by_its_line_in_the_file(write, row, cause):
    path = write(table_with(middle='"two\nlines",1,2\n' + row).replace("\n", "\r\n"))
    with pytest.raises(DataError, match=f"Cannot read .* line 154 {cause}"):
        list(read_in_chunks(path, chunk_bytes=500))


def test_standard_input_is_read_only_as_far_as_is_needed(monkeypatch):
    content = io.BytesIO(("a,b\n" + "1,2\n" * 2**20).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
    assert next(read_in_chunks("-", chunk_bytes=2**12)).frame["b"].eq("2").all()
    assert content.tell() < 2**16


def test_memory_does_not_grow_with_the_file(write):
    def peak(n_rows):
        path, most = write("a,b\n" + "12345678,12345678\n" * n_rows), 0
        tracemalloc.start()
        for _ in read_in_chunks(path, chunk_bytes=2**18):
            most = max(most, pa.total_allocated_bytes() + tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        return most

    assert peak(600_000) < 1.2 * peak(100_000)


def varied():
    """Columns whose last rows overturn what their first suggest, among ordinary ones."""
    random, is_late = np.random.default_rng(0), np.arange(N) > N - 30
    numbers = random.normal(size=N).round(4)
    return pd.DataFrame(
        {
            "id": [f"c{n}" for n in range(N)],
            "size": np.where(random.random(N) < 0.1, "NA", numbers.astype(str)),
            "count": random.integers(50, size=N),
            "slip": np.where(np.arange(N) == N - 5, "about 3", (3 * numbers[::-1]).astype(str)),
            "zip": np.where(is_late, "02134", random.choice(["10001", "94103"], N)),
            "grade": np.where(is_late, "3+", random.choice(["1", "2", "12000000000"], N)),
            "long": np.where(is_late, 2**60 + np.arange(N) % 2, random.integers(3, size=N)),
            "pain": np.where(is_late, "Mild", "None"),
            "version": random.choice(["3.1", "3.9", "3.10"], N),
            "price": [f"${n:,.2f}" for n in random.uniform(0, 5_000, N)],
            "day": [f"{n % 28 + 1}/03/2021 {n % 24}:30" for n in random.integers(999, size=N)],
            "note": [f"belt worn after {n} hours" for n in random.integers(200, size=N)],
            "y": random.choice(["1.0", "0.0", None], N, p=[0.3, 0.6, 0.1]),
        }
    )


def prepared(sheet):
    return prepare(sheet.frame.drop(columns="y"), sheet.frame["y"], Options())


def european():
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(4 * N, 3)).round(4), columns=["a", "b", "y"])
    grouped = [f"{n:,}".replace(",", ".") for n in random.integers(5_000, size=4 * N)]
    return numbers.assign(c=grouped).to_csv(sep=";", decimal=",", index=False)


@pytest.mark.parametrize(
    "content",
    [
        varied().to_csv(index=False),
        european(),
        varied().astype({"zip": "category"}).to_parquet(row_group_size=300),
    ],
    ids=["CSV", "decimal commas", "Parquet"],
)
def test_a_large_file_is_held_compactly_and_gives_the_same_dataset(write, content):
    path = write(content)
    sheets = read_for_training(path, expected=["y"], memory=1e9), read_table(path, expected=["y"])
    assert sheets[0].frame.memory_usage().sum() < 0.9 * sheets[1].frame.memory_usage().sum()
    compact, whole = map(prepared, sheets)
    assert (compact.schema, compact.target) == (whole.schema, whole.target)
    assert (compact.findings, compact.table.texts) == (whole.findings, whole.table.texts)
    assert_array_equal(compact.table.values, whole.table.values)
    assert_array_equal(compact.y, whole.y)


def test_a_file_beyond_memory_is_sampled_evenly_and_says_so(write):
    rows = np.arange(20_000)
    table = pd.DataFrame({"n": rows, "word": [f"w{n // 100}" for n in rows], "y": rows * 2})
    path = write(table.to_csv(index=False))
    sheet = read_for_training(path, expected=["y"], memory=400_000)
    kept = sheet.frame["n"].to_numpy(dtype=int)
    assert 1_000 < len(kept) < 4_000
    assert (np.diff(kept) > 0).all()
    assert np.abs(np.bincount(kept // 5_000) / len(kept) - 0.25).max() < 0.03
    assert sheet.frame["word"].tolist() == table["word"][kept].tolist()
    assert sheet.frame["y"].astype(int).tolist() == table["y"][kept].tolist()
    (finding,) = sheet.findings
    assert (
        f"20,000 rows do not fit in memory, so the fit uses a random {len(kept):,}" in finding.text
    )


def test_a_sample_keeps_the_numbers_of_its_rows_in_the_file(write, monkeypatch):
    monkeypatch.setattr(source, "available_memory", lambda: 300_000)
    rows = np.arange(20_000)
    table = pd.DataFrame({"x": rows % 13, "y": np.where(rows % 5, rows, np.nan)})
    inputs = source.inputs_from(write(table.to_csv(index=False)), "y", sample_weight=1 + rows)
    plan = make_plan(inputs, Options())
    assert 500 < len(plan.rows) < 8_000
    assert_array_equal(plan.rows, plan.problem.dataset.y)
    np.testing.assert_allclose(
        plan.problem.dataset.weights, (1 + plan.rows) / (1 + plan.rows).mean()
    )


def test_a_large_table_and_its_workers_share_one_file(monkeypatch, tmp_path):
    monkeypatch.setattr(crew, "_LARGE_TABLE_BYTES", 0)
    monkeypatch.setattr(crew, "problem_files", lambda _: (tmp_path, "table-"))
    problem = make_plan(Inputs(houses()[["area", "age"]], houses().price), Options()).problem
    before, own_copy = (
        problem.dataset.table.values.copy(),
        weakref.ref(problem.dataset.table.values),
    )
    local = crew.LocalCrew(0)
    local.share(problem)
    local.share(problem)
    assert own_copy() is None
    assert len(list(tmp_path.iterdir())) == 1
    local.close(busy=())
    assert not list(tmp_path.iterdir())
    assert_array_equal(problem.dataset.table.values, before)


def test_long_columns_take_short_cuts_to_the_same_values():
    moments = pd.Series(pd.date_range("2021-01-01", periods=12_000, freq="1531s"))
    cells = moments.dt.strftime("%d/%m/%Y %I:%M:%S %p").mask(moments.index == 7, "1 Jan 1970")
    frame = pd.DataFrame({"when": cells, "token": [f"a{n}" for n in moments.index]})
    y = pd.Series(np.random.default_rng(0).normal(size=len(frame)), name="y")
    dataset = prepare(frame, y, Options())
    seconds = (moments - pd.Timestamp(0)).dt.total_seconds().mask(moments.index == 7, 0)
    assert_array_equal(dataset.table.values, seconds.to_numpy()[:, None])
    assert dataset.findings[-1].columns == ("token",)
    assert len(prepare(frame, y, Options(keep=["token"])).schema.columns[1].levels) == 12_000
