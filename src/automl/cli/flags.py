"""Command-line flags for the options in `core.options`, made from their declarations."""

import csv
from collections.abc import Callable
from typing import Any, TypeVar

import click

from automl.core.errors import OptionError
from automl.core.options import DEFAULTS, SPECS

Command = TypeVar("Command", bound=Callable[..., Any])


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


def names(typed: tuple[str, ...]) -> list[str]:
    """Split at commas; a name that holds one goes in double quotes."""
    return [name.strip() for row in csv.reader(typed) for name in row if name.strip()]


def _pairs(typed: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for pair in names(typed):
        name, sign, value = pair.rpartition("=")
        if not sign:
            raise OptionError(f"Write {pair!r} as column=value.")
        values.setdefault(name.strip(), []).append(
            int(value) if value in ("1", "+1", "-1") else value
        )
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


_READERS: dict[str | None, Callable[[Any], Any]] = {
    "number": scalar,
    "names": names,
    "pairs": _pairs,
}
_METAVARS = {"number": "N", "text": "TEXT", "names": "A,B", "pairs": "COLUMN=VALUE"}


def fit_flags(command: Command) -> Command:
    for name, spec in reversed(SPECS.items()):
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
    for flag, help in [
        ("--time-column", "A column of times: validation rows then follow training rows."),
        ("--group", "A column whose rows with one value stay in one fold."),
        ("--weight", "A column of row weights."),
        ("--task", "binary, multiclass or regression, if the guess is wrong."),
    ]:
        command = click.option(flag, metavar="TEXT", help=help)(command)
    return command


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed, as the values that Python or a run file would give."""
    typed = {name: value for name, value in flags.items() if value is not None and value != ()}
    readers = {name: _READERS.get(spec.typed_as) for name, spec in SPECS.items()}
    return {name: read(v) if (read := readers.get(name)) else v for name, v in typed.items()}
