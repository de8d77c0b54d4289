"""The few facts about a table on which the choice and the sizing of models depend."""

from dataclasses import dataclass

import numpy as np

from automl.core.arrays import Array
from automl.core.sampling import thinned
from automl.core.tasks import Task
from automl.data.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class Traits:
    task: Task
    n_rows: int
    n_classes: int = 0
    n_numbers: int = 0
    n_flags: int = 0  # columns of any kind with just two values
    n_dates: int = 0
    n_texts: int = 0
    level_counts: tuple[int, ...] = ()  # one per categorical column
    is_structured: bool = False  # its rows have groups, times or weights
    rarest_share: float = 1.0  # of the rarest class
    non_negative: bool = False  # this and the rest describe a numeric target
    is_count: bool = False
    skew: float = 0.0
    zero_share: float = 0.0

    @property
    def n_columns(self) -> int:
        return self.n_numbers + self.n_dates + self.n_texts + len(self.level_counts)

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.task == "multiclass" else 1

    @property
    def most_levels(self) -> int:
        return max(self.level_counts, default=0)


def _third_moment(x: Array) -> float:
    return float((x * x * x).mean())  # a power takes twenty times as long


def traits_of(dataset: Dataset) -> Traits:
    columns, target, y = dataset.schema.columns, dataset.target, dataset.y
    kinds = [column.kind for column in columns]
    values = thinned(dataset.table.values, 2_000)
    at_ends = (values == np.fmin.reduce(values)) | (values == np.fmax.reduce(values))
    is_numeric = target.task == "regression"
    return Traits(
        task=target.task,
        n_rows=len(y),
        n_classes=len(target.labels),
        n_numbers=kinds.count("number"),
        n_flags=int((at_ends | np.isnan(values)).all(axis=0).sum()),
        n_dates=kinds.count("date"),
        n_texts=kinds.count("text"),
        level_counts=tuple(len(column.levels) for column in columns if column.kind == "category"),
        is_structured=any(a is not None for a in (dataset.groups, dataset.times, dataset.weights)),
        rarest_share=1.0 if is_numeric else float(np.bincount(y).min() / len(y)),
        non_negative=is_numeric and target.non_negative,
        is_count=is_numeric and target.non_negative and bool((y == np.rint(y)).all()),
        skew=_third_moment((y - target.centre) / target.scale) if is_numeric else 0.0,
        zero_share=float((y == 0).mean()) if is_numeric else 0.0,
    )
