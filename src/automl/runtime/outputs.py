"""Steps that bring what a model puts out to the link scale, where members are blended."""

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.core.tasks import to_probabilities, to_scores


@plain("log_odds")
class LogOdds:
    """From a column of probabilities per class."""

    floor: float

    def __call__(self, probabilities: Array) -> Array:
        return to_scores(probabilities, self.floor)


@plain("pairwise")
class Pairwise:
    """From the log-odds of each class against each later one (Price et al. 1994)."""

    n_classes: int

    def __call__(self, duels: Array) -> Array:
        first, second = np.triu_indices(self.n_classes, 1)
        members = np.eye(self.n_classes)
        odds = np.exp(duels.clip(-30, 30))
        return -np.log1p((1 / odds) @ members[first] + odds @ members[second])


@plain("widen")
class Widen:
    """Makes room for the classes that a model's training rows lacked."""

    present: Array
    n_classes: int
    floor: float

    def __call__(self, scores: Array) -> Array:
        probabilities = np.zeros((len(scores), self.n_classes))
        probabilities[:, self.present] = to_probabilities(scores) if len(self.present) > 1 else 1
        return to_scores(probabilities, self.floor)


@plain("exponential")
class Exponential:
    """From a model of the target's logarithm."""

    ceiling: float  # on the logarithm, lest extrapolation explode

    def __call__(self, logs: Array) -> Array:
        return np.exp(np.minimum(logs, self.ceiling))


@plain("centre")
class Centre:
    def __call__(self, scores: Array) -> Array:
        return scores - scores.mean(axis=1, keepdims=True)
