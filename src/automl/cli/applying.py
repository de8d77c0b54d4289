"""The commands that write a row of results for each row of a file: predict and explain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import click
import numpy as np
import pandas as pd

from automl.cli.output import check_destination
from automl.cli.tables import is_workbook, write_table
from automl.data.files import read_in_chunks
from automl.data.frames import find_column, unique_names
from automl.report.results import Batch, Wanted, predict_batches
from automl.runtime.file import load_model
from automl.runtime.model import Model
from automl.runtime.uncertainty import USUAL_COVERAGE

_WORKBOOK_REASONS = 3


def _frames(model: Model, data: str) -> Iterator[pd.DataFrame]:
    names = model.predictor.schema.input_names
    for sheet in read_in_chunks(data, expected=names, keep_blank_rows=True):
        for finding in sheet.findings:
            click.echo(finding.text, err=True)
        yield sheet.frame


def _with_copies(results: pd.DataFrame, copies: pd.DataFrame) -> pd.DataFrame:
    """Copied columns come first; on a clash of names, the results keep theirs."""
    names = unique_names([*results.columns, *copies.columns])
    results = results.set_axis(names[: results.shape[1]], axis=1)
    return pd.concat([copies.set_axis(names[results.shape[1] :], axis=1), results], axis=1)


def _copied(model: Model, batch: Batch, names: Sequence[str], out: str | None) -> pd.DataFrame:
    given = batch.given
    if is_workbook(out):
        from automl.cli.workbook import with_types

        given = with_types(given, model.predictor.schema, batch.table)
    return given[[find_column(name, list(given.columns), "--copy") for name in names]]


def predict(
    model_path: str,
    data: str,
    out: str | None,
    copied: Sequence[str],
    wanted: Wanted,
    as_json: bool,
) -> None:
    check_destination(out, model_path, data, is_table=True)
    model = load_model(model_path)
    if is_workbook(out):
        if wanted.coverage is None and model.can_cover(USUAL_COVERAGE):
            wanted = replace(wanted, coverage=USUAL_COVERAGE)
        if wanted.reasons is None:
            wanted = replace(wanted, reasons=_WORKBOOK_REASONS)

    def pieces() -> Iterator[pd.DataFrame]:
        names, n_warnings = list(copied), 0
        for batch in predict_batches(model, _frames(model, data), wanted):
            if is_workbook(out) and not names:
                names = list(batch.given.columns)
            if wanted.top is not None:
                batch.results.insert(1, "row", batch.results.index + 1)
            n_warnings += (batch.results["warning"] != "").sum()
            yield _with_copies(batch.results, _copied(model, batch, names, out))
        if n_warnings:
            click.echo(f"Rows to check: {n_warnings:,}. See the warning column.", err=True)

    write_table(pieces(), out, as_json=as_json)


def explain_rows(
    model_path: str, data: str, out: str | None, copied: Sequence[str], as_json: bool
) -> None:
    from automl.explain.shapley import explain

    check_destination(out, model_path, data, is_table=True)
    model = load_model(model_path)
    target, names = model.predictor.target, [c.name for c in model.predictor.schema.columns]

    def pieces() -> Iterator[pd.DataFrame]:
        for batch in predict_batches(model, _frames(model, data), Wanted()):
            attributions, index = explain(model, batch.table), batch.given.index
            outputs, lead = np.zeros(len(index), int), {}
            if target.task == "multiclass":  # each row is explained for the class that it is given
                lead["prediction"] = batch.results["prediction"]
                outputs = pd.Index(target.labels).get_indexer(lead["prediction"])
            lead["base_value"] = attributions.base[outputs]
            values = attributions.values[np.arange(len(index)), :, outputs]
            parts = [pd.DataFrame(lead, index), pd.DataFrame(values, index, names)]
            yield _with_copies(pd.concat(parts, axis=1), _copied(model, batch, copied, out))
        click.echo(f"Each row adds up to its prediction, as {attributions.unit}.", err=True)

    write_table(pieces(), out, as_json=as_json)
