"""The report as one HTML file, with no scripts and nothing to fetch."""

import os
from importlib.metadata import version

from automl.core.writing import replacing
from automl.report import plots
from automl.report.figures import tick
from automl.report.readable import readable_sections
from automl.report.rendering import render
from automl.report.summary import summarise
from automl.runtime.model import Model


def write_report(model: Model, path: str | os.PathLike[str]) -> None:
    with replacing(path) as draft:
        page = render(
            "report.html",
            **vars(summarise(model)),
            readable_sections=readable_sections(model),
            plots=plots,
            tick=tick,
            version=version("flowchart-automl"),
        )
        draft.write_text(page, encoding="utf-8", errors="replace")
