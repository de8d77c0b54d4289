"""From a table's traits and the user's options to candidate families, each with its reason."""

from importlib.util import find_spec

from automl.core.errors import OptionError, suggestion
from automl.core.options import Options
from automl.data.traits import Traits
from automl.families.catalogue import all_families
from automl.families.family import Ability, Family
from automl.runtime.record import Choice, Selection
from automl.selection.flowchart import Situation, route

_LACKING: dict[Ability, str] = {
    "interpretable": "cannot be read by a person",
    "monotone": "cannot honour monotone constraints",
    "weights": "cannot take row weights",
}


def known_families(options: Options) -> dict[str, Family]:
    """The built-in families, and the user's own."""
    return all_families() | {m.name: m for m in options.models or () if isinstance(m, Family)}


def select(traits: Traits, options: Options, *, weighted: bool = False) -> Selection:
    families = known_families(options)
    path, picks = route(Situation(traits, options.interpretable))
    needs = {
        "interpretable": options.interpretable,
        "monotone": options.monotone,
        "weights": weighted,
    }

    def obstacle(family: Family) -> str | None:
        if traits.task not in family.tasks:
            return f"does not do {traits.task} tasks"
        for ability, lack in _LACKING.items():
            if needs[ability] and ability not in family.abilities:
                return lack
        if (extra := family.extra) and find_spec(extra.module) is None:
            command = f'pip install ".[{extra.name}]"'
            return f"needs {extra.module}. In the project's folder, run: {command}"
        return None

    requested = [m.name if isinstance(m, Family) else str(m) for m in options.models or ()]
    for name in [*requested, *(options.spaces or ())]:
        if name not in families:
            raise OptionError(f"There is no model family {name!r}. {suggestion(name, families)}")
        if name in requested and (problem := obstacle(families[name])):
            raise OptionError(f"The family {name!r} {problem}.")

    def choose(family: Family) -> Choice:
        name = family.name
        if name in requested:
            return Choice(name, "requested", "asked for by name")
        if requested:
            return Choice(name, "passed_over", "not among the models asked for")
        if problem := obstacle(family):
            return Choice(name, "passed_over", problem)
        if name in picks:
            return Choice(name, "survey", picks[name])
        if options.selector == "survey":
            return Choice(name, "passed_over", "not on the flowchart's path")
        if reason := family.offer(traits):
            return Choice(name, "challenger", reason)
        if options.interpretable and family.readable_challenger:
            return Choice(name, "challenger", family.readable_challenger)
        return Choice(name, "passed_over", family.otherwise)

    choices = [choose(family) for family in families.values() if traits.task in family.tasks]
    roles = ["requested", "survey", "challenger", "passed_over"]
    selection = Selection(tuple(path), tuple(sorted(choices, key=lambda c: roles.index(c.role))))
    if not selection.candidates:
        raise OptionError(
            "No family on the flowchart's path suits these options. Name some in models."
        )
    return selection
