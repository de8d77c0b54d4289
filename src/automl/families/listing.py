"""The families as a table, for `automl models` and for the manual."""

from typing import Any, get_args

from automl.core.tasks import Task
from automl.families.catalogue import all_families

_SHOWN = ("interpretable", "nonlinear", "large", "missing", "weights", "monotone")


def family_facts() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "title": family.title,
            "tasks": [task for task in get_args(Task) if task in family.tasks],
            "abilities": [ability for ability in _SHOWN if ability in family.abilities],
            "cost": family.complexity,
            "extra": family.extra and family.extra.name,
        }
        for name, family in sorted(all_families().items())
    ]


def family_rows() -> list[list[str]]:
    """A header, then a row per family."""
    rows = [["name", "tasks", "cost", "abilities"]]
    for facts in family_facts():
        tasks = "all" if len(facts["tasks"]) == 3 else ", ".join(facts["tasks"])
        needs = f"; needs the extra {facts['extra']}" if facts["extra"] else ""
        rows.append([facts["name"], tasks, facts["cost"], ", ".join(facts["abilities"]) + needs])
    return rows
