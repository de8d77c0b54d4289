"""The report's forms: one HTML file with no scripts and nothing to fetch, a card, or JSON."""

import os
from importlib.metadata import version
from typing import Any

from automl.core.writing import replacing
from automl.report.figures import figures_of
from automl.report.readable.forms import readable_figures, readable_sections
from automl.report.rendering import render
from automl.report.sections.evaluation import check
from automl.report.summary import summarise
from automl.runtime.evaluation import Evaluation
from automl.runtime.model import Model


def write_report(model: Model, path: str | os.PathLike[str]) -> None:
    sections = readable_sections(model)
    _write(path, "report.html", **vars(summarise(model)), readable_sections=sections)


def write_evaluation_report(
    model: Model, evaluation: Evaluation, path: str | os.PathLike[str]
) -> None:
    record, target = model.record, model.predictor.target
    _write(path, "evaluation.html", record=record, target=target, check=check(model, evaluation))


def compact_html(model: Model) -> str:
    """The report's first screen for a notebook. Its styles reach nothing outside it."""
    return str(render("compact.html", **vars(summarise(model))))


def figures_as_json(model: Model) -> dict[str, Any]:
    """The report's figures in JSON's types alone, with None for NaN and infinity."""
    return figures_of(summarise(model), readable_figures(model))


def _write(path: str | os.PathLike[str], template_name: str, **context: object) -> None:
    page = render(template_name, **context, version=version("flowchart-automl"))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
