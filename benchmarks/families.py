"""Each family alone, with its first settings: test error, and core-seconds for three folds."""

import argparse
from pathlib import Path

from race.tables import error, predictions_of, tables_in

import automl
from automl.families.catalogue import all_families


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+", default=["phoneme", "credit_g", "vehicle", "airfoil"])
    arguments = parser.parse_args()
    tables = [(table, *table.split()) for table in tables_in(arguments.tables, arguments.only)]
    print("| family |", " | ".join(table.name for table, *_ in tables), "|")
    print("|---" * (1 + len(tables)) + "|")
    for name, family in sorted(all_families().items()):
        cells = []
        for table, train, test in tables:
            if table.task not in family.tasks:
                cells.append("")
                continue
            options = {"models": [name], "max_trials": 1, "time_budget": None, "cv": 3}
            model = automl.fit(train, table.target, task=table.task, **options)
            wrong = error(table.task, test[table.target], predictions_of(model, test, table.task))
            cells.append(f"{wrong:.3f} ({model.leaderboard_.seconds.sum():.2f} s)")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
