"""What a fit would have scored with some of the stored recipes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from lab.records import N_WORKERS, Book

_MOST_CELLS = 8000  # for fitting the weights, since learning an order takes many thousand blends


@dataclass
class Replay:
    book: Book
    _errors: dict[tuple[frozenset[str], str], float] = field(default_factory=dict)

    def error(self, keys: Sequence[str], final: str = "refitted") -> float:
        """On the test rows, of the blend of those of these recipes that the table has."""
        own = frozenset(keys) & self.book.results.keys()
        if (memo := (frozenset(own), final)) not in self._errors:
            self._errors[memo] = self._blend(sorted(own), final)
        return self._errors[memo]

    def _blend(self, keys: list[str], final: str) -> float:
        results = [self.book.results[key] for key in keys]
        judge, examiner = self.book.judge, self.book.examiner
        scores = np.tile(judge.problem.constant_scores(judge.rows), (len(examiner.rows), 1))
        if results:
            rows = np.arange(
                0, len(judge.rows), 1 + results[0].out_of_fold.size // (4 * _MOST_CELLS)
            )
            members = [result.out_of_fold[rows] for result in results]
            weights, bias = judge.on(rows).fit_weights(members, calibrate=True)
            scores = bias + sum(
                w * getattr(r, final) for w, r in zip(weights, results, strict=True)
            )
        return abs(examiner.metric.perfect - examiner.score(scores))

    def seconds(self, keys: Sequence[str]) -> float:
        """Of the clock, if every one of them is refitted too."""
        results = (self.book.results[key] for key in keys if key in self.book.results)
        return sum(result.seconds + result.refit_seconds for result in results) / N_WORKERS

    def within(self, order: Sequence[str], seconds: float) -> list[str]:
        """The recipes that a budget reaches. The first always runs."""
        reached: list[str] = []
        for key in order:
            if key in self.book.results and (
                not reached or self.seconds([*reached, key]) <= seconds
            ):
                reached.append(key)
        return reached


def mean_ratio(errors: Sequence[float], others: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(np.divide(errors, others)))))
