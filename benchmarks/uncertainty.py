"""How often intervals and sets hold the truth on real tables' test rows, and how large they are.

    python benchmarks/uncertainty.py TABLES [--models FOLDER] [--time 4] [--only A,B]

TABLES is a folder as in race/tables.py. A TABLE.automl in --models, fitted on that table's training
split, is used as it is; a table without one is fitted for --time seconds and saved there.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from race.tables import Table, tables_in

import automl


def model_for(table: Table, train: pd.DataFrame, folder: Path | None, seconds: float):
    stored = folder and folder / f"{table.name}.automl"
    if stored and stored.exists():
        return automl.load(stored)
    model = automl.fit(train, table.target, task=table.task, time_budget=seconds)
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        model.save(stored)
    return model


def in_thirds(is_held: np.ndarray, levels: np.ndarray) -> dict[str, float]:
    parts = np.array_split(is_held[np.argsort(levels, kind="stable")], 3)
    thirds = zip(["low", "middle", "high"], parts, strict=True)
    return {"held": 100 * is_held.mean()} | {name: 100 * part.mean() for name, part in thirds}


def intervals(model, rows: pd.DataFrame, truth: pd.Series, claim: float) -> dict[str, float]:
    truth, predicted = truth.to_numpy(float), model.predict(rows)
    low, high = model.predict_interval(rows, claim).T
    errors = model.out_of_fold_.eval("actual - prediction").abs()
    narrow, wide = np.quantile(high - low, [0.1, 0.9])
    return in_thirds((low <= truth) & (truth <= high), predicted) | {
        "mean width": np.mean(high - low),
        "narrowest tenth": narrow,
        "widest tenth": wide,
        "one width for all": 2 * errors.quantile(claim),
    }


def sets(model, rows: pd.DataFrame, truth: pd.Series, claim: float) -> dict[str, float]:
    plausible = model.predict_set(rows, claim)
    pairs = zip(truth, plausible, strict=True)
    is_held = np.array([label in map(str, labels) for label, labels in pairs])
    sizes = np.array([len(labels) for labels in plausible])
    return in_thirds(is_held, model.predict_proba(rows).max(axis=1)) | {
        "classes": len(model.classes_),
        "mean size": sizes.mean(),
        "% with one class": 100 * np.mean(sizes == 1),
    }


def show(results: list[dict]) -> None:
    def cell(name: str, value: object) -> str:
        if not isinstance(value, float):
            return f"{value:,}" if isinstance(value, int) else str(value)
        if name in ("held", "low", "middle", "high"):
            return f"{value:.1f}"
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    print(f"\n| {' | '.join(results[0])} |\n{'|---' * len(results[0])}|")
    for result in results:
        print(f"| {' | '.join(cell(*pair) for pair in result.items())} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--time", type=float, default=4)
    parser.add_argument("--coverage", type=float, default=0.9)
    parser.add_argument("--only", type=lambda text: text.split(","))
    given = parser.parse_args()

    results: dict[object, list[dict]] = {intervals: [], sets: []}
    for table in tables_in(given.tables, given.only):
        train, test = table.split()
        model = model_for(table, train, given.models, given.time)
        measure = intervals if table.task == "regression" else sets
        figures = measure(
            model, test.drop(columns=table.target), test[table.target], given.coverage
        )
        results[measure].append({"table": table.name, "test rows": len(test)} | figures)

    claim = 100 * given.coverage
    if rows := results[intervals]:
        show(rows)
        gaps = (pd.DataFrame(rows)[["held", "low", "middle", "high"]] - claim).abs()
        worst_third = gaps.drop(columns="held").max(axis=1)
        print(
            f"\nOf {len(rows)} tables, {(gaps.held <= 3).sum()} are within 3 points of {claim:g}%, "
            f"and {(worst_third <= 5).sum()} within 5 in every third of the predicted values."
        )
    if rows := results[sets]:
        show(rows)
        n_reached = sum(row["held"] >= claim for row in rows)
        print(f"\nOf {len(rows)} tables, {n_reached} reach {claim:g}%. Thirds are of confidence.")


if __name__ == "__main__":
    main()
