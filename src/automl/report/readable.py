"""The report's sections that print a readable model."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from automl.report.readable_curves import curves_section
from automl.report.readable_equation import equation_section
from automl.report.readable_tree import tree_section
from automl.report.readable_wording import readable_content
from automl.report.rendering import render
from automl.runtime.model import Model
from automl.runtime.readable import ReadableCurves, ReadableEquation, ReadableTree

_SECTIONS: dict[type, Callable[[Any, Model], Markup]] = {
    ReadableEquation: equation_section,
    ReadableTree: tree_section,
    ReadableCurves: curves_section,
}


def readable_sections(model: Model) -> list[Markup]:
    texts = [column.name for column in model.predictor.schema.columns if column.kind == "text"]
    return [
        render("readable.html", body=section(content, model), texts=texts)
        for kind, section in _SECTIONS.items()
        if (content := readable_content(model, kind)) is not None
    ]
