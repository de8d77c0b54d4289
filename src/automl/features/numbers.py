"""Transformers of numbers and dates."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.features.encoder import Encoder, Feature
from automl.runtime.encoders import CALENDAR_PARTS, Arithmetic, Calendar, Piecewise, Scale
from automl.runtime.profile import quantiles
from automl.runtime.steps import Affine, Select

_MOST_ROWS = 20_000  # enough for any quantile that we need
_LARGEST = 1e30  # well inside float32


def _sample(x: Array) -> Array:
    return thinned(x, _MOST_ROWS)


def _finite_mean(x: Array) -> Array:
    finite = np.isfinite(x)
    return np.where(finite, x, 0).sum(axis=0) / finite.sum(axis=0).clip(1)


def _knees(x: Array, tame_skew: bool) -> Array:
    """Where each column's logarithmic scale should begin; 0 for those that need none."""
    sizes = np.where(x == 0, np.nan, np.abs(x))
    least, low, middle, high, most = quantiles(sizes, np.array([0.01, 0.1, 0.5, 0.9, 0.995]))
    # Across many orders of magnitude, centring would round the small values together.
    knees = np.where(high / 1e5 > low, least, 0)
    if tame_skew:
        knees = np.where((knees == 0) & (most - middle > 6 * (middle - least)), middle / 2, knees)
    return knees


@dataclass(eq=False, repr=False)
class Scaler(Encoder):
    """`trees` keeps missing values. The others fill in the median, and all but `standard` flag it.

    `robust` also tames skew and outliers.
    """

    mode: Literal["trees", "standard", "flagged", "robust"]

    def learn(self, x: Array) -> Scale:
        sample = _sample(x).astype(np.float64)
        knees = np.zeros(x.shape[1])
        if self.mode in ("trees", "robust"):
            knees = _knees(sample, tame_skew=self.mode == "robust")
        bent = np.flatnonzero(knees)
        with np.errstate(over="ignore"):
            sample[:, bent] = np.arcsinh(sample[:, bent] / knees[bent])
        median = quantiles(sample, np.array([0.5]))[0]
        offsets = sample - median
        typical = quantiles(np.where(offsets == 0, np.nan, np.abs(offsets)), np.array([0.5]))[0]
        scale = np.where(typical > 0, typical, 1)
        centre, units = median, (offsets / scale).clip(-_LARGEST, _LARGEST)
        units[np.isinf(offsets)] = np.nan
        if self.mode != "trees":
            units[np.isnan(offsets)] = 0
            mean = _finite_mean(self._tamed(units))
            units -= mean
            spread = np.sqrt(_finite_mean(self._tamed(units) ** 2))
            spread[spread == 0] = 1
            centre, scale, units = median + mean * scale, scale * spread, units / spread
        # An infinity that training saw sits just past the finite values; others are kept far out.
        reach = np.fmax.reduce(np.abs(units), initial=1)
        bound = np.minimum(reach * np.where(np.isinf(x).any(axis=0), 2, 1e4), _LARGEST)
        step = Scale(bent, knees[bent], centre, scale, -bound, bound)
        if self.mode == "trees":
            return step
        step = replace(step, soft_limit=4.0 if self.mode == "robust" else 0.0)
        fill = replace(step, bent=bent[:0])(median[None])[0]
        flagged = np.flatnonzero(np.isnan(x).any(axis=0))
        return replace(step, fill=fill, flagged=None if self.mode == "standard" else flagged)

    def _tamed(self, units: Array) -> Array:
        return units.clip(-30, 30) if self.mode == "robust" else units

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        step: Scale = self.step_
        knees = dict(zip(step.bent.tolist(), step.knees.tolist(), strict=True))
        scaled = [
            replace(feature, centre=step.centre[i], scale=step.scale[i], knee=knees.get(i, 0.0))
            for i, feature in enumerate(inputs)
        ]
        flagged = [] if step.flagged is None else [inputs[i] for i in step.flagged]
        return scaled + [f.derived(f"{f.label} is missing", is_flag=True) for f in flagged]


@dataclass(eq=False, repr=False)
class CalendarParts(Encoder):
    """Each date itself, and those parts of it that vary."""

    def learn(self, x: Array) -> Calendar:
        inputs, parts = np.divmod(np.arange(x.shape[1] * len(CALENDAR_PARTS)), len(CALENDAR_PARTS))
        every = Calendar(inputs, parts)(_sample(x))
        wanted = (parts == 0) | (np.fmax.reduce(every) > np.fmin.reduce(every))
        return Calendar(inputs[wanted], parts[wanted])

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [
            inputs[i].derived(f"{inputs[i].label} ({CALENDAR_PARTS[part]})") if part else inputs[i]
            for i, part in zip(self.step_.inputs, self.step_.parts, strict=True)
        ]


@dataclass(eq=False, repr=False)
class Ramps(Encoder):
    """Piecewise-linear features between quantiles."""

    pieces: Array  # for each of the first inputs
    other_pieces: int = 1

    def learn(self, x: Array) -> Piecewise:
        ordered = np.sort(_sample(x), axis=0)
        counts = [*self.pieces, *[self.other_pieces] * (x.shape[1] - len(self.pieces))]
        edges = [
            np.unique(ordered[np.linspace(0, len(ordered) - 1, count + 1).astype(int), i])
            for i, count in enumerate(counts)
        ]
        edges = [own if len(own) > 1 else np.append(own, own + 1) for own in edges]
        return Piecewise(
            inputs=np.repeat(np.arange(len(edges)), [len(own) - 1 for own in edges]),
            starts=np.concatenate([own[:-1] for own in edges]),
            widths=np.concatenate([np.diff(own) for own in edges]).clip(1e-12),
        )

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [inputs[i].derived(f"{inputs[i].label} (piece)") for i in self.step_.inputs]


@dataclass(eq=False, repr=False)
class Combinations(Encoder):
    """Random sums, differences, products and ratios, mostly of the columns that matter."""

    count: int
    importance: Array
    seed: int

    def learn(self, x: Array) -> Arithmetic:
        random = np.random.default_rng(self.seed)
        chances = np.sqrt(self.importance) + 1e-9
        pairs = np.sort(random.choice(x.shape[1], (4 * self.count, 2), p=chances / chances.sum()))
        drawn = np.column_stack([random.choice(4, len(pairs), p=[0.15, 0.25, 0.25, 0.35]), pairs])
        # A sum of columns on different scales is only the larger column again.
        low, high = quantiles(_sample(x), np.array([0.05, 0.95]))
        spans = (high - low)[pairs]
        comparable = spans.max(axis=1) / 10 <= spans.min(axis=1)
        drawn = drawn[(pairs[:, 0] != pairs[:, 1]) & (comparable | (drawn[:, 0] >= 2))]
        drawn = drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[: self.count]]
        drawn = drawn if len(drawn) else np.array([[2, 0, 1]])
        return Arithmetic(*(drawn[drawn[:, 0] == operation, 1:] for operation in range(4)))

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        step: Arithmetic = self.step_
        by_sign = {"+": step.sums, "-": step.differences, "×": step.products, "/": step.ratios}
        return [
            Feature(f"{inputs[a].label} {sign} {inputs[b].label}", None, is_derived=True)
            for sign, pairs in by_sign.items()
            for a, b in pairs
        ]


@dataclass(eq=False, repr=False)
class Emphasis(Encoder):
    """Scales each feature by a factor, for models that measure distances or learn by gradient."""

    factors: Array

    def learn(self, x: Array) -> Select:
        return Select(np.arange(x.shape[1]), self.factors.astype(np.float32))

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        return [feature.derived(feature.label) for feature in inputs]


@dataclass(eq=False, repr=False)
class Components(Encoder):
    """The leading principal components."""

    count: int
    seed: int

    def learn(self, x: Array) -> Affine:
        from sklearn.decomposition import PCA

        count = max(1, min(self.count, *(size - 1 for size in x.shape)))
        pca = PCA(count, random_state=self.seed).fit(_sample(x))
        return Affine(pca.components_.T, -pca.mean_ @ pca.components_.T)

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        numbers = range(1, len(self.step_.bias) + 1)
        return [Feature(f"component {number}", None, is_derived=True) for number in numbers]
