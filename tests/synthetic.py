"""Small tables with known structure, and options that make a fit quick and repeatable."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]


def quick(*models, trials=1, **options):
    chosen = {"models": list(models)} if models else {}
    return {"time_budget": None, "max_trials": trials, "cv": 3} | chosen | options


def houses(n_rows=300, seed=0):
    """`price` depends on area and district, a little on age, and not at all on `noise`."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "area": random.uniform(30, 200, n_rows).round(1),
            "age": random.uniform(0, 80, n_rows).round(1),
            "district": random.choice(["north", "south", "harbour"], n_rows),
            "noise": random.normal(size=n_rows).round(3),
        }
    )
    premium = table.district.map({"north": 0, "south": 60, "harbour": 200})
    price = 3 * table.area - table.age + premium + 100 + random.normal(0, 25, n_rows)
    return table.assign(price=price.round(1))


def labelled(labels, n_rows=300, seed=0):
    """The same, with `grade` in place of the price: equal bands of it, in the order of `labels`."""
    table = houses(n_rows, seed)
    bands = pd.qcut(table.pop("price"), len(labels), labels=False)
    return table.assign(grade=np.array(labels)[bands])
