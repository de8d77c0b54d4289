"""The base of our transformers: `fit` learns a runtime step, and `transform` is that step."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from automl.core.arrays import Matrix
from automl.runtime.steps import Step


@dataclass(frozen=True)
class Feature:
    """What one input of a model means in the user's terms."""

    label: str
    column: int | None  # in the schema; None if it mixes columns
    # The column's value is centre + scale * feature, or knee * sinh of that if there is a knee.
    centre: float = 0.0
    scale: float = 1.0
    knee: float = 0.0
    is_flag: bool = False  # 1 or 0
    is_code: bool = False  # the position of a category's level; -1 if unseen, -2 if missing
    is_derived: bool = False  # does not simply rise with its column

    def derived(self, label: str, *, is_flag: bool = False) -> "Feature":
        return Feature(label, self.column, is_flag=is_flag, is_derived=True)


class Encoder(TransformerMixin, BaseEstimator):
    step_: Any

    def learn(self, x: Matrix) -> Step:
        raise NotImplementedError

    def describe(self, inputs: list[Feature]) -> list[Feature]:
        """What each output means, given what each input does."""
        raise NotImplementedError

    def fit(self, x: Matrix, y: object = None) -> Self:
        self.step_ = self.learn(x)
        return self

    def transform(self, x: Matrix) -> Matrix:
        return self.step_(x)
