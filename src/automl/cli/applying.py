"""The commands that apply a stored model: predict, explain and evaluate."""

from collections.abc import Sequence
from dataclasses import asdict

import click
import numpy as np
import pandas as pd

from automl.cli.output import check_destination, columns_text, print_json, write_table
from automl.core.metrics import METRICS
from automl.data.files import read_table
from automl.data.frames import find_column, locate, unique_names
from automl.explain.shapley import explain
from automl.runtime.file import load_model
from automl.runtime.model import Model

_NOTABLE_DRIFT = 0.1  # the customary line for the population stability index


def _open(model_path: str, data: str, out: str | None = None) -> tuple[Model, pd.DataFrame]:
    check_destination(out, model_path, data)
    model = load_model(model_path)
    sheet = read_table(data, expected=model.predictor.schema.input_names, keep_blank_rows=True)
    for finding in sheet.findings:
        click.echo(finding.text, err=True)
    return model, sheet.frame


def _with_copies(results: pd.DataFrame, frame: pd.DataFrame, copied: Sequence[str]) -> pd.DataFrame:
    """Copied columns come first; on a clash of names, the results keep theirs."""
    copies = frame[[find_column(name, list(frame.columns), "--copy") for name in copied]]
    names = unique_names([*results.columns, *copies.columns])
    results = results.set_axis(names[: results.shape[1]], axis=1)
    return pd.concat([copies.set_axis(names[results.shape[1] :], axis=1), results], axis=1)


def predict(
    model_path: str, data: str, out: str | None, copied: Sequence[str], as_json: bool
) -> None:
    model, frame = _open(model_path, data, out)
    parsed, target = model.read(frame), model.predictor.target
    values = model.values(parsed.table)
    results = {"prediction": model.decisions(values)}
    results |= {f"probability_{target.labels[i]}": values[:, i] for i in target.sorted_order}

    names = np.array([column.name for column in model.predictor.schema.columns], dtype=object)
    results["warning"] = np.full(len(frame), "", dtype=object)
    flawed = np.flatnonzero(parsed.unreadable.any(axis=1))
    for row in flawed:
        results["warning"][row] = (
            f"unreadable, so taken as missing: {', '.join(names[parsed.unreadable[row]])}"
        )
    if len(flawed):
        click.echo(
            f"Rows with unreadable cells: {len(flawed):,}. See the warning column.", err=True
        )
    write_table(_with_copies(pd.DataFrame(results), frame, copied), out, as_json=as_json)


def explain_rows(
    model_path: str, data: str, out: str | None, copied: Sequence[str], as_json: bool
) -> None:
    model, frame = _open(model_path, data, out)
    table, target = model.read(frame).table, model.predictor.target
    attributions = explain(model, table)
    outputs, lead = np.zeros(len(table), int), {}
    if target.task == "multiclass":  # each row is explained for the class that it is given
        lead["prediction"] = model.decisions(model.values(table))
        outputs = pd.Index(target.labels).get_indexer(lead["prediction"])
    lead["base_value"] = attributions.base[outputs]
    names = [column.name for column in model.predictor.schema.columns]
    values = pd.DataFrame(attributions.values[np.arange(len(table)), :, outputs], columns=names)
    click.echo(f"Each row adds up to its prediction, as {attributions.unit}.", err=True)
    results = pd.concat([pd.DataFrame(lead), values], axis=1)
    write_table(_with_copies(results, frame, copied), out, as_json=as_json)


def evaluate(model_path: str, data: str, target: str | None, as_json: bool) -> None:
    model, frame = _open(model_path, data)
    names, estimate = list(frame.columns), model.record.estimate
    name = find_column(target, names, "target") if target else model.predictor.target.name
    (position,) = locate([name], names)
    result = model.evaluate(frame, None if position is None else frame.iloc[:, position])
    if as_json:
        print_json(asdict(result) | {"estimate": asdict(estimate)})
        return
    if position is None:
        click.echo(f"There is no column {name!r} to score against, so this is drift alone.")
    else:
        expected = f"expected {estimate.value:.5g} ({estimate.low:.5g} to {estimate.high:.5g})"
        rows = [
            [METRICS[metric].title, f"{score:.5g}", expected if metric == estimate.metric else ""]
            for metric, score in result.scores.items()
        ]
        click.echo(f"Scores on {result.n_scored:,} rows\n{columns_text(rows)}")
        if n_unscored := result.n_rows - result.n_scored:
            click.echo(f"  Left out: {n_unscored:,} rows whose label is blank or new to the model.")
    drifted = [[c, f"{index:.2f}"] for c, index in result.drift.items() if index > _NOTABLE_DRIFT]
    click.echo(
        f"Drift from the training data (population stability index)\n{columns_text(drifted[:20])}"
        if drifted
        else "No column has drifted from the training data."
    )
