"""The manual's code runs, its links lead somewhere, and its references list what the code has."""

import dataclasses
import inspect
import logging
import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import BaseEstimator, ClassifierMixin
from synthetic import ROOT, houses, quick

import automl
from automl.cli import main
from automl.core.metrics import METRICS
from automl.core.options import DEFAULTS
from automl.families.listing import family_rows
from automl.runtime.decisions import Coverage, Protected
from automl.runtime.evaluation import Drifted, Evaluation, Score
from automl.runtime.record import Estimate, Selection
from automl.training import train

DOCS = ROOT / "docs"
FIRST_PAGE = DOCS / "getting-started.md"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), ROOT / "examples/README.md"]
FENCED = re.compile(r"(?:<!-- not run: (.+?) -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
N_ROWS = 400


class Block(NamedTuple):
    why_not_run: str
    language: str
    code: str


def blocks_of(page):
    blocks = [Block(*found) for found in FENCED.findall(page.read_text("utf-8"))]
    if page.name == "benchmarks.md":
        blocks = [block._replace(why_not_run="benchmarks take hours") for block in blocks]
    return [block for block in blocks if block.language != "text"]


def commands_in(code):
    lines = (shlex.split(line.removeprefix("uv run "), comments=True) for line in code.splitlines())
    return [words for words in lines if words]


def run_page(page):
    """In the current folder, as one session. A TOML block names its file on its first line."""
    names = {"__name__": "__main__"}
    for _, language, code in (block for block in blocks_of(page) if not block.why_not_run):
        if language == "python":
            exec(compile(code, f"a block of {page.name}", "exec"), names)
        elif language == "toml":
            Path(code.split()[1]).write_text(code, "utf-8")
        else:
            for program, *arguments in commands_in(code):
                assert (language, program) == ("sh", "automl"), f"Say why this is not run:\n{code}"
                result = CliRunner().invoke(main, arguments, catch_exceptions=False)
                assert result.exit_code == 0, f"{arguments}\n{result.output}"
    return names


@contextmanager
def short_fits():
    """Every fit has its options checked as they were written, and then cut to two trials."""
    check = train.check_options

    def shorten(options):
        check(options)
        options.time_budget, options.max_trials, options.n_jobs = None, 2, 1
        options.cv = 2 if options.cv == "auto" else options.cv

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(train, "check_options", shorten)
        yield


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """A clone in which the reader has followed the first page, on part of the example table."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("examples", "pipelines"):
        shutil.copytree(ROOT / name, folder / name)
    table = pd.read_csv(folder / "examples/credit.csv", dtype=str, keep_default_na=False)
    table.sample(N_ROWS, random_state=0).to_csv(folder / "examples/credit.csv", index=False)
    with chdir(folder), short_fits():
        run_page(FIRST_PAGE)
    return folder


@pytest.fixture
def clone(started, tmp_path):
    matplotlib.use("agg")
    loggers = logging.getLogger(), logging.getLogger("automl")
    before = [(logger.level, logger.handlers[:]) for logger in loggers]
    with chdir(shutil.copytree(started, tmp_path / "clone")), short_fits():
        yield tmp_path / "clone"
    for logger, (level, handlers) in zip(loggers, before, strict=True):
        logger.setLevel(level)
        logger.handlers = handlers


def test_the_first_page_writes_the_files_that_it_names(started):
    named = re.findall(r"`(\w+\.(?:automl|html|journal|csv))`", FIRST_PAGE.read_text("utf-8"))
    assert {path.name for path in started.iterdir() if path.is_file()} == {
        *named,
        "model.evaluation.html",
    }
    assert len(pd.read_csv(started / "predictions.csv")) == N_ROWS / 4


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p != FIRST_PAGE and not all(b.why_not_run for b in blocks_of(p))],
    ids=lambda page: page.stem,
)
def test_a_page_runs(page, clone):
    names = run_page(page)
    if "FAMILIES" in names:
        model = automl.fit(houses(), "price", **quick(*names["FAMILIES"]))
        assert model.estimate_.signal


def test_the_blocks_that_are_not_run_are_still_well_formed():
    skipped = [block for page in PAGES for block in blocks_of(page) if block.why_not_run]
    for _, language, code in skipped:
        if language == "python":
            compile(code, "a block", "exec")
            continue
        for program, *arguments in commands_in(code):
            if program == "automl":
                main.commands[arguments[0]].make_context(program, arguments[1:])
        for script in re.findall(r"benchmarks/[\w/.]+", code):
            assert (ROOT / script).exists()


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_an_example_runs(script, clone, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script.name])
    runpy.run_path(str(clone / "examples" / script.name), run_name="__main__")
    printed = capsys.readouterr().out
    if script.stem == "regret":
        leader, regularised, bound = map(float, re.findall(r": ([\d.]+)", printed)[:3])
        assert regularised <= bound < leader
    else:
        assert float(re.search(r"Expected ROC AUC: (0\.\d+)", printed)[1]) > 0.6


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors_of(page):
    titles = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            goal = page.parent / name if name else page
            if not goal.exists() or (anchor and anchor not in anchors_of(goal)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
    linked = re.findall(r"\(docs/([\w-]+\.md)", prose_of(ROOT / "README.md"))
    assert set(linked) == {page.name for page in DOCS.glob("*.md")}


def section(page, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", prose_of(DOCS / page), re.M | re.S)[1]


def tables_in(text):
    """Each as a list of rows below the heading, and each row as a list of cells."""
    tables = re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    return [[row[1:-1].split("|") for row in table.splitlines()[2:]] for table in tables]


def listed(table, column=0):
    """The first word of everything in backticks."""
    return {name for row in table for name in re.findall(r"`([\w-]+)[^`]*`", row[column])}


def flags_of(parameters):
    spellings = (flag for each in parameters for flag in [*each.opts, *each.secondary_opts])
    return {flag for flag in spellings if flag.startswith("--")}


@pytest.mark.parametrize("name", main.commands)
def test_the_reference_has_exactly_a_commands_flags(name):
    text = section("commands.md", f"automl {name}")
    flags = {flag for table in tables_in(text) for flag in listed(table)}
    if "[the options of a fit]" in text:
        flags = flags.union(*(listed(t, 1) for t in tables_in(section("reference.md", "Options"))))
    assert flags == flags_of(main.commands[name].params)


def test_the_reference_has_exactly_the_options_with_their_flags_and_defaults():
    rows = tables_in(section("reference.md", "Options"))[0]
    parameters = main.commands["fit"].params
    assert {row[0].strip("` "): (listed([row], 1), row[2].strip("` ")) for row in rows} == {
        name: (
            flags_of(each for each in parameters if each.name == name),
            "" if default is None else repr(default),
        )
        for name, default in DEFAULTS.items()
    }


def arguments_of(*functions):
    names = (name for function in functions for name in inspect.signature(function).parameters)
    return [name for name in dict.fromkeys(names) if name != "self"]


def assert_signatures_match(table, *owners):
    for name, written in re.findall(r"`(\w+)\((.*?)\)`", " ".join(row[0] for row in table)):
        functions = [getattr(owner, name) for owner in owners if name in dir(owner)]
        assert re.findall(r"\w+", written) == arguments_of(*functions), name


def members_of(*estimators):
    """Less those that scikit-learn gives to every estimator."""
    names = {name for each in estimators for name in [*dir(each), *dir(type(each))]}
    names -= {*dir(BaseEstimator), *dir(ClassifierMixin), *estimators[0].get_params()}
    return {name for name in names if not re.fullmatch(r"_.*|set_\w+_request", name)}


def test_the_reference_has_exactly_the_functions_and_names_every_class():
    table = tables_in(section("reference.md", "Functions"))[0]
    classes = {name for name in automl.__all__ if inspect.isclass(getattr(automl, name))}
    assert listed(table) == set(automl.__all__) - classes
    assert_signatures_match(table, automl)
    assert classes <= set(re.findall(r"`(\w+)", prose_of(DOCS / "reference.md")))


def test_the_reference_has_exactly_the_estimators_members(started):
    estimators = automl.load(started / "model.automl"), automl.AutoMLRegressor()
    methods, attributes = tables_in(section("reference.md", "Estimators"))
    assert listed(methods) | listed(attributes) == members_of(*estimators)
    assert_signatures_match(methods, *estimators)


def test_the_reference_has_exactly_the_online_estimators_arguments_and_members():
    estimators = automl.FTRLClassifier(), automl.FTRLRegressor()
    arguments, members = tables_in(section("reference.md", "Online estimators"))
    assert listed(arguments) == set(estimators[0].get_params())
    assert listed(members) == members_of(*estimators)
    assert_signatures_match(members, *estimators)


def test_the_reference_has_exactly_the_fields_of_the_results():
    (table,) = tables_in(section("reference.md", "Results"))
    written, name = {}, ""
    for row in table:
        name = row[0].strip("` ") or name
        written.setdefault(name, set()).update(listed([row], 1))
    assert written == {
        kind.__name__: {field.name for field in dataclasses.fields(kind)}
        | {name for name, member in vars(kind).items() if isinstance(member, property)}
        for kind in (Estimate, Selection, Evaluation, Score, Drifted, Coverage, Protected)
    }


def test_the_manual_has_exactly_the_metrics_the_leaderboards_columns_and_the_figures(started):
    model = automl.load(started / "model.automl")
    for page, title, names in [
        ("reference.md", "Metrics", METRICS),
        ("reference.md", "The leaderboard", model.leaderboard_),
        ("report.md", "JSON", model.figures()),
    ]:
        assert listed(tables_in(section(page, title))[0]) == set(names)


def test_the_manuals_table_of_families_is_the_declarations():
    header, *rows = (f"| {' | '.join(row)} |" for row in family_rows())
    table = "\n".join([header, "|---|---|---|---|", *rows])
    assert table in (DOCS / "families.md").read_text("utf-8"), f"It should be:\n{table}"
