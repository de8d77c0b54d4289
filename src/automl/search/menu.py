"""What the search may try: each candidate family's first settings and its search space."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import product
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution

from automl.core.errors import OptionError
from automl.core.options import Options
from automl.families.distributions import between, log_between, one_of, whole
from automl.families.family import Family, Params, Space, Start, Workload
from automl.runtime.record import Origin, Selection, TrialRecord
from automl.search.portfolio import group_of, learnt_order
from automl.search.problem import Problem
from automl.search.recipe import Recipe, is_preparation
from automl.selection.selector import known_families

_PROMISED_PLACE = 5  # the survey's picks wait for no more recipes than this
_RANKS_PER_PLACE = 5
_LEADING_RANK = 10
_FORM_DELAYS = {"log": 12, "poisson": 33, "tweedie": 62}  # in ranks, after the plain target


@dataclass(frozen=True)
class Entry:
    family: Family
    work: Workload
    is_promised: bool  # the survey picked it or the user named it, so it gets a trial and tuning
    defaults: Params
    starts: list[Start]
    space: Space
    origin: Origin = "portfolio"  # of its starts

    def key_of(self, start: Start) -> str:
        return f"{self.family.name}/{start.name}".rstrip("/")


def menu_for(
    selection: Selection, options: Options, problem: Problem, work: Workload
) -> dict[str, Entry]:
    families, menu = known_families(options), {}
    challengers = [families[c.family] for c in selection.choices if c.role == "challenger"]
    has_workhorse = any(family.is_workhorse for family in challengers)
    candidates = [families[name] for name in selection.candidates]
    boosters = [family for family in candidates if "counts" in family.abilities]
    first_booster = min(boosters, key=lambda family: family.starts(work)[0].rank, default=None)
    most_for_a_pick = 0.025 * (options.time_budget or 60)
    for choice in selection.choices:
        if choice.role == "passed_over":
            continue
        family, own_work = families[choice.family], work
        is_promised = choice.role != "challenger"
        if is_promised and has_workhorse and not family.offer(work.traits):
            # It seldom leads, and must not take the place of one of only a few long fits.
            own_work = replace(work, seconds=min(0.4 * work.seconds, most_for_a_pick))
        forms = _target_forms(family, problem, work)
        entry = _declared(family, own_work, is_promised, forms, family is first_booster)
        if options.interpretable:
            entry = _readable(entry)
        if options.max_columns and "max_columns" in entry.defaults:
            entry = _capped(entry, options.max_columns)
        if options.spaces and family.name in options.spaces:
            entry = _with_users_space(entry, options.spaces[family.name])
        Recipe(family, entry.defaults | dict.fromkeys(entry.space)).check()
        menu[family.name] = entry
    return menu


def menu_of(records: Sequence[TrialRecord], options: Options, work: Workload) -> dict[str, Entry]:
    """Just these recipes, in this order, with nothing to tune."""
    families, menu = known_families(options), dict[str, Entry]()
    for rank, record in enumerate(records):
        if record.family not in families:
            raise OptionError(f"{record.name} is of your own family: give that again in models.")
        entry = Entry(families[record.family], work, True, {}, [], {})
        menu.setdefault(record.family, entry).starts.append(Start(rank, record.params))
    return menu


def portfolio(menu: dict[str, Entry]) -> list[tuple[Entry, Start]]:
    """Every first setting, in the learnt order. One that the laboratory never met goes by rank."""
    starts = [(entry, start) for entry in menu.values() for start in entry.starts]

    def place(pair: tuple[Entry, Start]) -> float:
        entry, start = pair
        learnt = learnt_order(group_of(entry.work.traits)) if entry.space else []
        key = entry.key_of(start)
        return learnt.index(key) if key in learnt else start.rank / _RANKS_PER_PLACE

    starts.sort(key=place)
    firsts = {entry.family.name: start for entry, start in reversed(starts) if entry.is_promised}
    n_early = 0 if all(entry.is_promised for entry in menu.values()) else _PROMISED_PLACE
    early, late = starts[:n_early], starts[n_early:]
    return early + sorted(late, key=lambda pair: firsts.get(pair[0].family.name) is not pair[1])


def _target_forms(family: Family, problem: Problem, work: Workload) -> list[str]:
    traits = work.traits
    is_lopsided = traits.skew > 0.75 or (traits.is_count and traits.zero_share > 0.05)
    if not (traits.non_negative and is_lopsided) or problem.link.logarithmic or family.spread:
        return []
    has_counts = "counts" in family.abilities and problem.loss == "squared"
    return list(_FORM_DELAYS) if has_counts else ["log"]


def _declared(
    family: Family, work: Workload, is_promised: bool, forms: list[str], is_first_booster: bool
) -> Entry:
    starts, space = family.starts(work), dict(family.space(work))
    first = starts[0]
    if forms:
        space["target"] = one_of("plain", *forms)
        # Only the leading recipes; the tuner tries the forms on the others.
        if first.rank <= _LEADING_RANK or is_first_booster:
            starts = starts + [
                Start(first.rank + _FORM_DELAYS[form], {"target": form}, form) for form in forms
            ]
    return Entry(family, work, is_promised, first.params, starts, space)


def _readable(entry: Entry) -> Entry:
    """A family's own view is its readable one."""

    def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if not is_preparation(key)}

    starts = [replace(start, params=plain(start.params)) for start in entry.starts]
    return replace(entry, defaults=plain(entry.defaults), starts=starts, space=plain(entry.space))


def _capped(entry: Entry, most: int) -> Entry:
    cap = {"max_columns": most}
    return replace(
        entry,
        defaults=entry.defaults | cap,
        starts=[replace(start, params=start.params | cap) for start in entry.starts],
        space={key: value for key, value in entry.space.items() if key not in cap},
    )


def _with_users_space(entry: Entry, given: Mapping[str, Any]) -> Entry:
    """Single values are fixed. Lists alone make a grid; any range makes it Optuna's to search."""
    settings = dict(_flattened(given))
    _check_spelling(entry, settings)
    space = {key: d for key, value in settings.items() if (d := _distribution(key, value))}
    defaults = entry.defaults | {key: value for key, value in settings.items() if key not in space}
    choices = [d.choices for d in space.values() if isinstance(d, CategoricalDistribution)]
    if len(choices) < len(space):
        return replace(entry, defaults=defaults, starts=[], space=space)
    rank = entry.starts[0].rank
    grid = [Start(rank, dict(zip(space, values, strict=True))) for values in product(*choices)]
    return replace(entry, defaults=defaults, starts=grid, space={}, origin="grid")


def _check_spelling(entry: Entry, settings: Params) -> None:
    """Some libraries ignore a name that they lack, and they have many that no family declares."""
    known = sorted({*entry.space, *(name for start in entry.starts for name in start.params)})
    for name, meant in product(settings, known):
        if name not in known and not is_preparation(name) and _is_slip(name, meant):
            raise OptionError(
                f"In spaces, {entry.family.name} has no setting {name!r}. Did you mean {meant!r}?"
            )


def _is_slip(name: str, meant: str) -> bool:
    """A letter or two apart. A digit makes another setting, as in lambda_l1 and lambda_l2."""
    matcher = SequenceMatcher(None, name.lower(), meant.lower())
    n_wrong = max(len(name), len(meant)) - sum(m.size for m in matcher.get_matching_blocks())
    is_sibling = name.rstrip("12") == meant.rstrip("12")
    return n_wrong <= 2 and matcher.ratio() >= 0.8 and not is_sibling


def _flattened(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in given.items():
        if key == "prep" and isinstance(value, Mapping):  # TOML reads prep.numbers as a table
            yield from ((f"prep.{name}", setting) for name, setting in value.items())
        else:
            yield key, value


def _distribution(key: str, value: Any) -> BaseDistribution | None:
    match value:
        case BaseDistribution():
            return value
        case [_, *_]:
            return one_of(*value)
        case {"low": int(low), "high": int(high)} if low <= high and (
            low > 0 or not value.get("log")
        ):
            return whole(low, high, log=value.get("log", False))
        case {"low": int() | float() as low, "high": int() | float() as high} if low <= high:
            if not value.get("log"):
                return between(low, high)
            if low > 0:
                return log_between(low, high)
        case str() | int() | float() | None:
            return None
    raise OptionError(
        f"In spaces, {key} must be a value, a list, or a range such as "
        f"{{low = 0.01, high = 1.0, log = true}}, not {value!r}."
    )
