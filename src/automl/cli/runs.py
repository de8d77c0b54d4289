"""A fit as the command line asks for it, from flags or from a TOML run file."""

import os
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from automl.core.errors import FileError, OptionError, suggestion
from automl.core.options import DEFAULTS

_TABLES = ("data", "test")  # paths, which a run file gives relative to itself


@dataclass(frozen=True, kw_only=True)
class Run:
    data: str
    target: str
    out: str = "model.automl"
    task: str | None = None
    weight: str | None = None
    group: str | None = None
    time_column: str | None = None
    test: str | None = None
    out_of_fold: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(settings: dict[str, Any]) -> "Run":
        own = [each.name for each in fields(Run) if each.name != "options"]
        for name in settings:
            if name not in own and name not in DEFAULTS:
                raise OptionError(
                    f"There is no setting {name!r}. {suggestion(name, [*own, *DEFAULTS])}"
                )
        for name in ("data", "target"):
            if name not in settings:
                raise OptionError(f'The run file needs a line such as {name} = "...".')
        options = {name: value for name, value in settings.items() if name in DEFAULTS}
        return Run(
            **{name: str(settings[name]) for name in own if name in settings}, options=options
        )


def read_runs(path: Path, overrides: dict[str, Any]) -> list[Run]:
    """One run, or one for each [[runs]] table, which adds to the settings above it."""
    try:
        shared = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise FileError(f"Cannot open the run file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise FileError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    tables = shared.pop("runs", [{}])
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise OptionError(f"In {path}, each of several runs goes under its own [[runs]] line.")
    runs = []
    for own in tables:
        settings = {"out": f"{path.stem}.automl"} | shared | own
        for name in _TABLES:
            if settings.get(name, "-") != "-":
                settings[name] = path.parent / str(settings[name])
        for name in ("time_budget", "random_state"):  # TOML has no None
            if str(settings.get(name, "")).lower() == "none":
                settings[name] = None
        runs.append(Run.of(settings | overrides))
    if len({run.out for run in runs}) < len(runs):
        raise OptionError(
            f"Each of the runs in {path} needs its own out, or one would replace another."
        )
    return runs


def _seen_from(folder: Path, table: str) -> Path:
    try:
        return Path(os.path.relpath(table, folder))
    except ValueError:  # on Windows, no relative path leads to another drive
        return Path(table).absolute()


def run_file_text(run: Run, guesses: dict[str, Any], path: Path) -> str:
    import tomli_w

    settings = {k: v for k, v in vars(run).items() if v is not None and k not in ("out", "options")}
    for name in _TABLES:
        if settings.get(name, "-") != "-":
            settings[name] = _seen_from(path.parent, settings[name]).as_posix()
    settings |= {name: "none" if value is None else value for name, value in run.options.items()}
    advice = "# Edit any guess, then: automl run FILE. To use a dropped column, move it to keep.\n"
    return advice + tomli_w.dumps(settings | guesses)
