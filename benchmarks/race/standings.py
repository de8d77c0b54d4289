"""The race's results as ratios, a table and a plot. A ratio is a geometric mean over tables."""

from pathlib import Path

import numpy as np
import pandas as pd

MEASURES = ["error", "fit_seconds", "one_row_ms", "rows_per_second", "model_mb", "peak_mb"]
OWN_MEASURES = ["busy_share", "trials", "tpe_trials", "survey_pick", "challenger", "pick_ratio"]
YARDSTICK = "autogluon-best 60 s"
BEST_PEER = "best peer 60 s"


def read_results(work: Path) -> pd.DataFrame:
    """The latest result of each runner on each table, with each table's best peer at 60 s."""
    results = pd.read_json(work / "results.jsonl", lines=True).dropna(subset="error")
    latest = results.drop_duplicates(["table", "entrant", "seconds"], keep="last")
    latest = latest.assign(runner=latest.entrant + " " + latest.seconds.map("{:g} s".format))
    peers = latest[~latest.entrant.str.startswith("automl") & (latest.seconds == 60)]
    best = peers.sort_values("error").drop_duplicates("table").assign(runner=BEST_PEER)
    return pd.concat([latest, best]).set_index(["runner", "table"]).sort_index()


def ratios_of(results: pd.DataFrame, runner: str, peer: str) -> pd.DataFrame:
    return (results.loc[runner, MEASURES] / results.loc[peer, MEASURES]).dropna()


def print_standings(work: Path) -> None:
    results = read_results(work)
    print(results.error.unstack("runner").to_string(float_format="{:.5g}".format))
    runners = results.index.unique("runner")
    for ours in runners[runners.str.startswith("automl")]:
        own = results.loc[ours].reindex(columns=MEASURES + OWN_MEASURES)
        print(f"\n{ours}\n{own.to_string(float_format='{:.4g}'.format)}")
        for peer in runners[~runners.str.startswith("automl")]:
            if len(ratios := ratios_of(results, ours, peer)):
                wins = f"lower error on {(ratios.error < 1).sum()} of {len(ratios)} tables"
                worst = f"worst {ratios.error.max():.3f} on {ratios.error.idxmax()}"
                means = np.exp(np.log(ratios).mean())
                print(f"over {peer}: {wins}, {worst}")
                print("  " + ", ".join(f"{name} {ratio:.3f}" for name, ratio in means.items()))
    if YARDSTICK in runners:
        plot(results, work / "race.png")


def plot(results: pd.DataFrame, path: Path) -> None:
    """Only the runners that have nearly all of the yardstick's tables."""
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes, points = figure.subplots(), []
    for runner in results.index.unique("runner").drop(BEST_PEER):
        ratios = ratios_of(results, runner, YARDSTICK).error
        if len(ratios) >= 0.9 * len(results.loc[YARDSTICK]):
            own = results.loc[runner]
            points.append(
                (own.entrant.iloc[0], own.fit_seconds.median(), np.exp(np.log(ratios).mean()))
            )
    for entrant, own in pd.DataFrame(points).sort_values(1).groupby(0):
        axes.plot(own[1], own[2], "o-", label=entrant)
    axes.set(
        xlabel="Median seconds that a fit took", ylabel=f"Error over {YARDSTICK}", xlim=(0, None)
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center right")
    figure.savefig(path, dpi=110)
