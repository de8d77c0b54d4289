"""The run journal: every ended trial in one SQLite file, so that a killed run can go on."""

import hashlib
import io
import os
import re
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from automl.core.errors import FileError
from automl.core.findings import Finding
from automl.core.options import Options
from automl.core.plain import UnknownKind, plain
from automl.core.progress import log
from automl.data.dataset import Dataset
from automl.runtime.archive import UnwantedPickle, read_content, read_manifest, write_archive
from automl.search.results import Results
from automl.search.trial import Outcome

FORMAT_VERSION = 1
_APPLICATION_ID = 0x414D4C4A  # "AMLJ"
_BINDING_OPTIONS = ("metric", "interpretable", "monotone", "max_columns", "cv")


@plain("journal_header")
class Header:
    """What a resumed run must share with the first one for their trials to be comparable."""

    data: str
    options: dict[str, str]
    seed: int
    description: str
    splits: tuple[tuple[Any, Any], ...]
    time_order: Finding | None  # why validation is forward though no times were given


def fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    columns = [(column.name, column.kind, column.levels) for column in dataset.schema.columns]
    digest.update(ascii([columns, [str(label) for label in dataset.target.labels]]).encode())
    for array in (dataset.table.values, dataset.y, dataset.weights, dataset.groups, dataset.times):
        digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def binding_options(options: Options) -> dict[str, str]:
    def spelled(value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"a list of splits ({joblib.hash(value)})"
        return re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))  # an address differs in every run

    return {name: spelled(getattr(options, name)) for name in _BINDING_OPTIONS}


def _packed(content: object) -> bytes:
    buffer = io.BytesIO()
    write_archive(buffer, {}, content, compress=False)
    return buffer.getvalue()


def _unpacked(blob: bytes, allow_pickle: bool = False) -> Any:
    with zipfile.ZipFile(io.BytesIO(blob)) as archive:
        return read_content(archive, read_manifest(archive), allow_pickle)


class Journal:
    """With no path it keeps nothing."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        assert self.path is not None
        connection = None
        try:
            connection = sqlite3.connect(self.path)
            # It must survive a kill, not a power cut.
            connection.execute("PRAGMA synchronous = OFF")
            with connection:
                yield connection
        except UnknownKind as error:
            raise self._too_new() from error
        except UnwantedPickle as error:
            raise FileError(
                f"The run journal {self.path} holds a pickled estimator, but this fit has none of "
                "your own. Fit without resume, or give the original models."
            ) from error
        except (sqlite3.Error, zipfile.BadZipFile) as error:
            raise FileError(f"Cannot use the run journal {self.path}: {error}.") from error
        finally:
            if connection is not None:
                connection.close()

    def _too_new(self) -> FileError:
        return FileError(f"{self.path} is from a newer automl. Upgrade flowchart-automl.")

    def _check_format(self) -> None:
        with self._transaction() as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise FileError(
                    f"{self.path} exists and is not a run journal. Choose another path."
                )
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise self._too_new()

    def _is_started(self) -> bool:
        return self.path is not None and self.path.exists() and self.path.stat().st_size > 0

    def read_header(self, dataset: Dataset, options: Options) -> Header:
        if not self._is_started():
            raise FileError(f"There is no run journal at {self.path} to resume from.")
        self._check_format()
        with self._transaction() as database:
            header: Header = _unpacked(database.execute("SELECT header FROM run").fetchone()[0])
        if header.data != fingerprint(dataset):
            raise FileError(
                f"The run journal {self.path} was made from other data, or from columns read "
                "differently. Fit without resume, or give the original data and options."
            )
        for name, value in binding_options(options).items():
            if header.options.get(name, value) != value:
                raise FileError(
                    f"The run journal {self.path} was made with {name}={header.options[name]}, not "
                    f"{value}. Fit without resume, or give the original options."
                )
        return header

    def read_trials(self, results: Results, families: list[str], allow_pickle: bool = False) -> int:
        """Add the stored trials of these families to `results`; return the next trial's number."""
        last = -1
        with self._transaction() as database:
            for last, stored, models in database.execute("SELECT * FROM trials ORDER BY number"):  # noqa: B007
                outcome: Outcome = _unpacked(stored)
                if outcome.record.family in families:
                    results.add(outcome, _unpacked(models, allow_pickle) if models else ())
        return last + 1

    def begin(self, header: Header) -> None:
        if self.path is None:
            return
        if self._is_started():
            self._check_format()
            with self._transaction() as database:
                is_finished = database.execute("SELECT is_finished FROM run").fetchone()[0]
            if is_finished:
                self.path.unlink()
            else:  # someone may have meant to resume it
                kept = self.path.replace(f"{self.path}.previous")
                log.info("The journal of an unfinished run is kept as %s.", kept)
        with self._transaction() as database:
            database.executescript(
                f"PRAGMA auto_vacuum = FULL; BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                "CREATE TABLE run (header BLOB, is_finished INTEGER);"
                "CREATE TABLE trials (number INTEGER PRIMARY KEY, outcome BLOB, models BLOB);"
            )
            database.execute("INSERT INTO run VALUES (?, 0)", [_packed(header)])

    def add(self, outcome: Outcome, results: Results, dropped: set[int]) -> None:
        """Store a trial with its models, and forget the models of the `dropped` trials."""
        number, models = outcome.record.number, results.models.get(outcome.record.number)
        row = (number, _packed(outcome), models and _packed(models)) if self.path else ()
        self._write(
            ("UPDATE trials SET models = NULL WHERE number = ?", [(each,) for each in dropped]),
            ("INSERT INTO trials VALUES (?, ?, ?)", [row]),
            ("UPDATE run SET is_finished = ?", [(0,)]),
        )

    def finish(self) -> None:
        self._write(("UPDATE run SET is_finished = ?", [(1,)]))

    def _write(self, *statements: tuple[str, list[Any]]) -> None:
        if self.path is None:
            return
        try:
            with self._transaction() as database:
                for statement, rows in statements:
                    database.executemany(statement, rows)
        except FileError as error:  # a full disk should cost the journal, not the search
            log.warning("%s The search goes on without it.", error)
            self.path = None
