"""The report's sections that print a readable model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from automl.report.readable.curves import curves_section
from automl.report.readable.equation import equation_section
from automl.report.readable.tree import tree_section
from automl.report.readable.wording import readable_content
from automl.report.rendering import render
from automl.runtime.model import Model
from automl.runtime.readable import ReadableCurves, ReadableEquation, ReadableTree


@dataclass(frozen=True)
class _Form:
    name: str
    context: Callable[[Any, Model], dict[str, Any]]  # for its template
    figures: tuple[str, ...]  # the part of the context that is given as JSON


_FORMS = {
    ReadableEquation: _Form("equation", equation_section, ("tables", "checks", "calibration")),
    ReadableTree: _Form("tree", tree_section, ("algorithm", "n_leaves", "rules")),
    ReadableCurves: _Form(
        "curves", curves_section, ("unit", "baselines", "tables", "odds", "separation")
    ),
}


def _contexts(model: Model) -> Iterator[tuple[_Form, dict[str, Any]]]:
    for kind, form in _FORMS.items():
        if (content := readable_content(model, kind)) is not None:
            yield form, form.context(content, model)


def readable_sections(model: Model) -> list[Markup]:
    texts = [column.name for column in model.predictor.schema.columns if column.kind == "text"]
    bodies = (render(f"readable/{form.name}.html", **context) for form, context in _contexts(model))
    return [render("readable/section.html", body=body, texts=texts) for body in bodies]


def readable_figures(model: Model) -> dict[str, Any] | None:
    for form, context in _contexts(model):
        return {"form": form.name} | {name: context[name] for name in form.figures}
    return None
