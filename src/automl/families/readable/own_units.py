"""A job's features in the columns' own units, in which readable models are fitted and told."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.families.job import Job
from automl.features.categories import Indicators, LevelCodes
from automl.features.encoder import Encoder
from automl.features.numbers import CalendarParts, Scaler
from automl.learners.readable.binning import CLOCK_STEPS, round_edges, roundest
from automl.runtime.branching import MISSING_CODE, BranchingTree
from automl.runtime.readable import Term

_LARGEST = 1e300


def _is_plain(encoder: Encoder) -> bool:
    if isinstance(encoder, Scaler):
        return encoder.mode != "robust"
    return isinstance(encoder, CalendarParts | Indicators | LevelCodes)


@dataclass
class OwnUnits:
    """Where the view bends or mixes the columns, the features stand for themselves."""

    job: Job

    @cached_property
    def is_readable(self) -> bool:
        """Whether both the features and the target are the user's own, but for their scale."""
        job, fold = self.job, self.job.encoded.fold
        has_every_class = job.n_classes == len(fold.dataset.target.labels)
        return self._has_plain_view and has_every_class and np.allclose(job.train.y, fold.y)

    @cached_property
    def _has_plain_view(self) -> bool:
        encoded = self.job.encoded
        encoders = [step for _, pipeline in encoded.branches for _, step in pipeline.steps]
        return all(map(_is_plain, [*encoders, *encoded.after]))

    @property
    def weights(self) -> Array:
        train = self.job.train
        return np.ones(len(train.y)) if train.weights is None else train.weights

    @cached_property
    def coded(self) -> Array:
        return np.array([feature.is_code for feature in self.job.features])

    @cached_property
    def values(self) -> Array:
        """The training rows in float64, with NaN for what the model sees as missing."""
        values = self.from_features(self.job.train.x, slice(None))
        if self._has_plain_view:
            exact = self._unscaled()  # but for the blanks and infinities that the view replaced
            values = np.where(np.isfinite(exact), exact, values)
        values[self.coded & (values == MISSING_CODE)] = np.nan
        return values

    @cached_property
    def precise_features(self) -> Array:
        """The job's features before they were rounded to float32."""
        x = self.job.train.x
        if not self._has_plain_view:
            return x.astype(np.float64)
        precise = self.to_features(self.values, slice(None))
        return np.where(np.isclose(precise, x, 1e-6, 1e-6), precise, x)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(map(self._term, range(len(self.job.features))))

    @cached_property
    def scaling(self) -> Array:
        """The centre, scale and knee of each feature."""
        if not self._has_plain_view:
            return np.tile([[0.0], [1.0], [0.0]], len(self.job.features))
        return np.array([(f.centre, f.scale, f.knee) for f in self.job.features]).T

    def to_features(self, values: Array, features: Array | int | slice) -> Array:
        centre, scale, knee = self.scaling[:, features]
        with np.errstate(all="ignore"):
            return (np.where(knee > 0, np.arcsinh(values / knee), values) - centre) / scale

    def from_features(self, x: Array, features: Array | int | slice) -> Array:
        centre, scale, knee = self.scaling[:, features]
        with np.errstate(all="ignore"):
            values = centre + scale * x.astype(np.float64)
            return np.where(knee > 0, knee * np.sinh(values), values).clip(-_LARGEST, _LARGEST)

    def to_thresholds(self, values: Array, features: Array | int) -> Array:
        """Rounded as the view rounds cells, so that a cell equal to a threshold stays so."""
        with np.errstate(over="ignore"):
            return self.to_features(values, features).astype(np.float32)

    def edges(self, feature: int, count: int, tails: float = 0) -> Array:
        return round_edges(self.values[:, feature], count, self._steps(feature), tails)

    def tidy(self, feature: int, threshold: float) -> float:
        """The roundest threshold that parts the training rows as this one does."""
        values = self._sorted[:, feature]
        above = np.searchsorted(values, threshold, "right")
        if above in (0, len(values)) or np.isnan(values[above]):
            return threshold
        return roundest(threshold, values[above - 1], values[above], self._steps(feature))

    def tidied(self, tree: BranchingTree) -> BranchingTree:
        lows, highs, tested = tree.lows.copy(), tree.highs.copy(), tree.features[tree.parents]
        for node in np.flatnonzero(~self.coded[tested]):
            for bounds in (lows, highs):
                bounds[node] = self.tidy(tested[node], bounds[node])
        return replace(tree, lows=lows, highs=highs)

    def for_features(self, tree: BranchingTree) -> BranchingTree:
        tested = tree.features[tree.parents]
        lows, highs = (self.to_thresholds(bounds, tested) for bounds in (tree.lows, tree.highs))
        return replace(tree, lows=lows, highs=highs)

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.values, axis=0)

    @cached_property
    def cells(self) -> Array:
        fold = self.job.encoded.fold
        return fold.dataset.table.values[fold.rows]

    def _unscaled(self) -> Array:
        parts = []
        for columns, pipeline in self.job.encoded.branches:
            cells = self.cells[:, columns]
            for _, encoder in pipeline.steps:
                if not isinstance(encoder, Scaler):
                    cells = encoder.transform(cells)
                elif encoder.step_.flagged is not None:
                    cells = np.hstack([cells, np.isnan(cells[:, encoder.step_.flagged])])
            parts.append(cells)
        return np.concatenate(parts, axis=1, dtype=np.float64)

    def _steps(self, feature: int) -> tuple[float, ...]:
        return CLOCK_STEPS if self._has_plain_view and self._is_date(feature) else ()

    def _is_date(self, feature: int) -> bool:
        described, schema = self.job.features[feature], self.job.encoded.fold.dataset.schema
        return not described.is_derived and schema.columns[described.column or 0].kind == "date"

    def _term(self, feature: int) -> Term:
        described = self.job.features[feature]
        label, column = described.label, described.column or 0
        if described.is_flag:
            cell = self.cells[self.job.train.x[:, feature].argmax(), column]
            return Term(label, column, "flag", int(cell) if np.isfinite(cell) else None)
        if described.is_code:
            return Term(label, column, "category")
        return Term(label, column, "date" if self._is_date(feature) else "number")
