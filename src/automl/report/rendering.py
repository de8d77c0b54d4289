"""The templates. Names and values come from the user's file, so everything is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from automl.report import wording

_TEMPLATES = Environment(
    loader=PackageLoader("automl.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    number=wording.number,
    signed=wording.signed,
    percent=wording.percent,
    counted=wording.counted,
    shorten=wording.shorten,
    metric_title=wording.metric_title,
    length_of=lambda share: f"{share:.1%}",  # for CSS and SVG
)


def render(template_name: str, **context: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template_name).render(context))
