"""Command-line flags for the options in `core.options`, made from their declarations."""

import csv
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from automl.core.errors import OptionError
from automl.core.options import DEFAULTS, SPECS

Command = TypeVar("Command", bound=Callable[..., Any])

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def scalar(text: str) -> Any:
    """A number or None if the text spells one; options are checked later, in one place.

    >>> [scalar(text) for text in ("5", "0.2", "None", "auto")]
    [5, 0.2, None, 'auto']
    """
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return None if text.lower() == "none" else text


def scalars(typed: dict[str, str | None]) -> dict[str, Any]:
    return {name: scalar(text) for name, text in typed.items() if text is not None}


def names(typed: tuple[str, ...]) -> list[str]:
    """Split at commas; a name that holds one goes in double quotes."""
    return [name.strip() for row in csv.reader(typed) for name in row if name.strip()]


def _pairs(typed: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for pair in names(typed):
        name, sign, value = map(str.strip, pair.rpartition("="))
        if not sign:
            raise OptionError(f"Write {pair!r} as column=value.")
        values.setdefault(name, []).append(int(value) if value in ("1", "+1", "-1") else value)
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


_READERS: dict[str | None, Callable[[Any], Any]] = {
    "number": scalar,
    "names": names,
    "pairs": _pairs,
}
_METAVARS = {"number": "N", "text": "TEXT", "names": "A,B", "pairs": "COLUMN=VALUE"}
_ROLES = {
    "--task": "binary, multiclass or regression, if the guess is wrong.",
    "--weight": "A column of row weights.",
    "--group": "A column whose rows with one value stay in one fold.",
    "--time-column": "A column of times: validation rows then follow training rows.",
    "--test": "A file of labelled rows that the fit never sees, to score at the end.",
}
_OF_A_REFIT = (
    *("metric", "n_jobs", "cluster", "random_state", "cv", "missing", "drop", "protected"),
    *("false_alarm_cost", "miss_cost", "day_first", "decimal"),
)


def fit_flags(command: Command) -> Command:
    return _with_flags(command, list(SPECS), list(_ROLES))


def refit_flags(command: Command) -> Command:
    return _with_flags(command, _OF_A_REFIT, list(_ROLES)[1:])


def _with_flags(command: Command, options: Sequence[str], roles: Sequence[str]) -> Command:
    for name in reversed(options):
        spec = SPECS[name]
        flag = spec.flag or "--" + name.replace("_", "-")
        if spec.typed_as == "switch":
            flag += "" if DEFAULTS[name] is False else f"/--no-{flag[2:]}"
            command = click.option(flag, name, is_flag=True, default=None, help=spec.help)(command)
        elif spec.typed_as:
            shown = "" if DEFAULTS[name] is None else f"  [default: {DEFAULTS[name]}]"
            command = click.option(
                flag,
                name,
                metavar=_METAVARS[spec.typed_as],
                multiple=spec.typed_as in ("names", "pairs"),
                help=spec.help + shown,
            )(command)
    for flag in reversed(roles):
        command = click.option(flag, metavar="TEXT", help=_ROLES[flag])(command)
    return command


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed, as the values that Python or a run file would give."""
    typed = {name: value for name, value in flags.items() if value is not None and value != ()}
    readers = {name: _READERS.get(spec.typed_as) for name, spec in SPECS.items()}
    return {name: read(v) if (read := readers.get(name)) else v for name, v in typed.items()}
