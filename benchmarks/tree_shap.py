"""Would a library's tree algorithm do for `explain`? Each is given one booster on numeric columns.

The error is against brute-force interventional values over the raw columns. With derived features,
a ratio's value is split equally between its two columns. shapiq and woodelf-explainer are not
dependencies; docs/explanations.md has the command.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from explain import Run, brute_force, timed
from race.tables import tables_in

N_BACKGROUND, N_CHECKED = 32, 6


def by_xgboost(booster: Any, x: np.ndarray, _: np.ndarray) -> np.ndarray:
    return booster.predict(xgboost.DMatrix(x), pred_contribs=True)[:, :-1]


def by_shap(booster: Any, x: np.ndarray, background: np.ndarray) -> np.ndarray:
    import shap

    return shap.TreeExplainer(booster, background).shap_values(x, check_additivity=False)


def by_woodelf(booster: Any, x: np.ndarray, background: np.ndarray) -> np.ndarray:
    from woodelf.explainer import WoodelfExplainer

    names = [f"f{at}" for at in range(x.shape[1])]
    explainer = WoodelfExplainer(booster, pd.DataFrame(background, columns=names))
    return explainer.shap_values(pd.DataFrame(x, columns=names), verbose=False)


def by_shapiq(booster: Any, x: np.ndarray, background: np.ndarray) -> np.ndarray:
    from shapiq import TreeExplainer

    # Releases for Python 3.11 have no interventional mode, and ignore these two arguments.
    explainer = TreeExplainer(
        booster, index="SV", max_order=1, mode="interventional", reference_dataset=background
    )
    return np.array([explainer.explain(row).get_n_order_values(1) for row in x])


LIBRARIES: dict[str, Callable[..., np.ndarray]] = {
    "xgboost": by_xgboost,
    "shap": by_shap,
    "woodelf": by_woodelf,
    "shapiq": by_shapiq,
}


def trial(
    cells: np.ndarray, y: np.ndarray, pairs: np.ndarray, arguments: argparse.Namespace
) -> dict[str, dict[str, float]]:
    def features(raw: np.ndarray) -> np.ndarray:
        return np.hstack([raw, raw[:, pairs[:, 0]] / raw[:, pairs[:, 1]]]).astype(np.float32)

    def score(raw: np.ndarray) -> np.ndarray:
        return booster.inplace_predict(features(raw))[:, None]

    settings = {"max_depth": 6, "eta": 0.1, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(features(cells), y), arguments.trees)
    background, rows = cells[-N_BACKGROUND:], cells[: arguments.rows]
    reference = np.array([brute_force(score, row, background) for row in rows[:N_CHECKED]])
    columns = np.eye(cells.shape[1])
    folding, results = np.vstack([columns, columns[pairs].mean(axis=1)]), {}
    for name in arguments.libraries:
        explain = partial(LIBRARIES[name], booster)
        LIBRARIES[name](booster[:1], features(rows[:1]), features(background))  # imports
        run = timed(partial(explain, features(rows), features(background)))
        error = Run((run.values @ folding)[:, :, None], run.seconds).error(reference)
        results[name] = {"error %": 100 * error, "CPU s per 1,000": 1000 * run.seconds[1]}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--table", default="california_housing", help="a numeric regression")
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=list(LIBRARIES))
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()
    (table,) = tables_in(arguments.tables, [arguments.table])
    train = table.split()[0].astype(float)
    y, cells = train.pop(table.target).to_numpy(), train.to_numpy()
    every_pair = np.array(list(combinations(range(cells.shape[1]), 2)))
    for title, pairs in (("Raw columns", every_pair[:0]), ("With ratios", every_pair)):
        print(
            f"\n{title}\n{pd.DataFrame(trial(cells, y, pairs, arguments)).T.round(2)}", flush=True
        )


if __name__ == "__main__":
    main()
