"""The laboratory. Run it from benchmarks/, as python -m lab.

record   runs every first setting on every table, and stores its predictions and seconds
learn    writes the portfolio's order, and scores each table with an order learnt without it
ablate   replays the blend without each kind of recipe
tuning   compares the portfolio alone with the whole search, from the race's journals
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from lab.learning import learn_portfolio, order_without
from lab.records import books_in, record
from lab.replay import Replay, mean_ratio
from lab.tuning import journals_in, tuning_gain
from race.tables import tables_in
from threadpoolctl import threadpool_limits

from automl.search.portfolio import LEARNT, group_of

BUDGETS = (3, 6, 12, 24)


def learn(replays: list[Replay]) -> None:
    portfolio = learn_portfolio(replays)
    Path(str(LEARNT)).write_text(json.dumps(portfolio, indent=2) + "\n")
    orders = {
        "as recorded": [list(replay.book.results) for replay in replays],
        "learnt with the table": [portfolio[group_of(r.book.traits)] for r in replays],
        "learnt without it": [order_without(replay, replays) for replay in replays],
    }
    full = [replay.error(list(replay.book.results)) for replay in replays]
    print(json.dumps(portfolio), "\nError over the blend of all recipes, after so many seconds:")
    for name, own in orders.items():
        for seconds in BUDGETS:
            errors = [r.error(r.within(o, seconds)) for r, o in zip(replays, own, strict=True)]
            print(f"{name}, {seconds} s: {mean_ratio(errors, full):.3f}")


def ablate(replays: list[Replay]) -> None:
    def ratio(is_kept=lambda key, params: True, final="refitted") -> float:
        kept = [[k for k, x in r.book.results.items() if is_kept(k, x.params)] for r in replays]
        errors = [replay.error(keys, final) for replay, keys in zip(replays, kept, strict=True)]
        return mean_ratio(errors, [replay.error(list(replay.book.results)) for replay in replays])

    print(f"fold models averaged, not refitted: {ratio(final='averaged'):.4f}")
    for setting in ("prep.arithmetic", "prep.crosses", "prep.nearby", "curves", "stretch"):
        print(f"without {setting}: {ratio(lambda _, params, s=setting: not params.get(s)):.4f}")
    for family in sorted({key.split("/")[0] for r in replays for key in r.book.results}):
        print(f"without {family}: {ratio(lambda key, _, f=family: key.split('/')[0] != f):.4f}")


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "python -m lab", description=__doc__, formatter_class=formatter
    )
    parser.add_argument("job", choices=["record", "learn", "ablate", "tuning"])
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--time", type=float, default=12, help="the budget to size recipes for")
    parser.add_argument("--work", type=Path, default=Path(".lab"), help="or the journals' folder")
    arguments = parser.parse_args()
    tables, work = tables_in(arguments.tables, arguments.only), arguments.work

    if arguments.job == "record":
        work.mkdir(parents=True, exist_ok=True)
        for table in tables:
            record(table, arguments.time, work)
    elif arguments.job == "tuning":
        gains = pd.DataFrame({t.name: tuning_gain(t, j) for t, j in journals_in(work, tables)}).T
        tuned = gains[gains["tuning trials"] > 0]
        print(gains, f"\n{mean_ratio(tuned.ratio, 1):.4f}, lower on {sum(tuned.ratio < 1)}")
    else:
        replays = [Replay(book) for book in books_in(work)]
        learn(replays) if arguments.job == "learn" else ablate(replays)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
