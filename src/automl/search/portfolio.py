"""The order of the first settings. benchmarks/lab learns it, and writes portfolio.json."""

import json
from functools import cache
from importlib.resources import files

from automl.data.traits import Traits

LEARNT = files("automl.search") / "portfolio.json"


def group_of(traits: Traits) -> str:
    """Tables of one group share an order."""
    return "small" if traits.n_rows < 5000 else "large"


@cache
def learnt_order(group: str) -> list[str]:
    """Keys such as `mlp/curves`, the greatest gain per second first."""
    return json.loads(LEARNT.read_text("utf-8"))[group]
