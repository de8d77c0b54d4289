"""What Tab offers. click completes commands and flags; this adds their values."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class

from automl import families
from automl.core.options import SELECTORS
from automl.core.streams import TASKS


class _Words(click.types.StringParamType):
    """Any text passes, since options are checked later, in one place."""

    def __init__(self, known: Callable[[], Iterable[str]]) -> None:
        self._known = known

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        before, comma, begun = incomplete.rpartition(",")
        fitting = (word for word in self._known() if word.startswith(begun))
        return [CompletionItem(before + comma + word) for word in fitting]


def _metric_names() -> list[str]:
    from automl.core.metrics import METRICS

    return list(METRICS)


def _family_names() -> list[str]:
    """Importing the families is too slow for a key press, so their names are kept in a file."""
    sources = Path(families.__file__).with_name("catalogue").glob("*.py")
    edition = str(sum(source.stat().st_mtime_ns for source in sources))
    kept = Path(click.get_app_dir("flowchart-automl"), "families.txt")
    with suppress(OSError, ValueError):
        kept_edition, *names = kept.read_text("utf-8").split()
        if kept_edition == edition:
            return names

    from automl.families.catalogue import all_families

    names = sorted(all_families())
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text("\n".join([edition, *names]), "utf-8")
    return names


_FILES = ("data", "model", "out", "out_of_fold", "test", "new", "journal", "update")
_TYPES: dict[str | None, Any] = {
    **dict.fromkeys(_FILES, click.Path(readable=False)),
    "metric": _Words(_metric_names),
    "models": _Words(_family_names),
    "selector": _Words(lambda: SELECTORS),
    "task": _Words(lambda: TASKS),
}


def complete_values(group: click.Group) -> None:
    """A parameter's name means the same in every command, so that decides what is offered."""
    for command in group.commands.values():
        for parameter in command.params:
            if parameter.type is click.STRING:
                parameter.type = _TYPES.get(parameter.name, click.STRING)


def script_for(shell: str, group: click.Group) -> str:
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(group, {}, "automl", "_AUTOML_COMPLETE").source()
    # click's script for fish would cut a list of names at its first comma.
    return script.replace('string split ","', 'string split --max 1 ","')
