"""Matplotlib figures as inline SVG, in the page's style. The caller's settings are left alone."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeAlias

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

P = ParamSpec("P")
Drawing: TypeAlias = Callable[Concatenate[Axes, P], None]

# As in report.css.
INK, MUTED, FAINT, RULE = "#1b2430", "#5b6675", "#a9b2bf", "#e3e7ed"
BLUE, RED, AMBER = "#2563c9", "#d6455d", "#d98a1f"

_SUFFIXES = {10**3: "k", 10**6: "M", 10**9: "B"}
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "automl",  # the same figure gives the same bytes
    "text.parse_math": False,  # a name may hold dollar signs
    "text.color": INK,
    "font.size": 8.5,
    "axes.prop_cycle": f"cycler(color={[BLUE, RED, AMBER]})",
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "savefig.transparent": True,
}


def chart(
    description: str, inches: tuple[float, float] = (3.4, 2.7)
) -> Callable[[Drawing[P]], Callable[P, Markup]]:
    """Turn `draw(axes, ...)` into a function of the other arguments that returns inline SVG.

    The description is what a screen reader says. The default size suits a `.tiles` cell.
    """

    def decorate(draw: Drawing[P]) -> Callable[P, Markup]:
        def drawn(*args: P.args, **kwargs: P.kwargs) -> Markup:
            with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
                figure = Figure(figsize=inches, layout="constrained")
                axes = figure.add_subplot()
                _style_ticks(axes.xaxis)
                _style_ticks(axes.yaxis)
                draw(axes, *args, **kwargs)
                _slant_crowded_labels(axes)
                return _inline(figure, description)

        return drawn

    return decorate


def tick(value: float, span: float) -> str:
    """A label for an axis of that length.

    >>> tick(0.1 + 0.2, span=1), tick(-250_000, span=1e6), tick(98_050, span=200)
    ('0.3', '−250k', '98050')
    """
    fitting = (unit for unit in _SUFFIXES if unit <= min(abs(value), 5 * span) and span > 5_000)
    unit = max(fitting, default=1) if abs(value) < 1e12 else 1
    return f"{value / unit:.10g}{_SUFFIXES.get(unit, '')}".replace("-", "−")


def _style_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
    axis.set_major_formatter(lambda value, _: tick(value, np.ptp(axis.get_view_interval())))


def _slant_crowded_labels(axes: Axes) -> None:
    labels = axes.get_xticklabels()
    if sum(len(label.get_text()) for label in labels) > 45:
        for label in labels:
            label.set(rotation=30, horizontalalignment="right")


def _inline(figure: Figure, description: str) -> Markup:
    file = io.StringIO()
    figure.savefig(file, format="svg")
    body = file.getvalue().partition("</metadata>")[2]
    body = re.sub(r'<g id="[^"]*"', "<g", body)  # they would repeat from figure to figure
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg class="chart" viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
    return opening.format(width, height, description) + Markup(re.sub(r"\n\s*", " ", body))
