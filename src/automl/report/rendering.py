"""The templates. Names and values come from the user's file, so everything is escaped."""

import math

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from automl.report import plots, wording
from automl.report.drawing.axes import Axis
from automl.report.sections.groups import FEWEST_ROWS

_TEMPLATES = Environment(
    loader=PackageLoader("automl.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(plots=plots, Axis=Axis, FEWEST_IN_GROUP=FEWEST_ROWS)
_TEMPLATES.filters.update(
    number=wording.number,
    signed=wording.signed,
    percent=wording.percent,
    score=wording.score,
    counted=wording.counted,
    shorten=wording.shorten,
    metric_title=wording.metric_title,
    zip=zip,
    odds=lambda log_odds: math.exp(min(log_odds, 700)),
    grouped=lambda count: f"{count:,.0f}",
    round_percent=lambda share: f"{100 * share:g}%",
    length_of=lambda share: f"{share:.1%}",  # for CSS and SVG
)


def render(template_name: str, **context: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template_name).render(context))
