"""Short names for the parts of a search space."""

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution


def between(low: float, high: float) -> FloatDistribution:
    return FloatDistribution(low, high)


def log_between(low: float, high: float) -> FloatDistribution:
    return FloatDistribution(low, high, log=True)


def whole(low: int, high: int, *, log: bool = False) -> IntDistribution:
    return IntDistribution(low, max(low, high), log=log)


def one_of(*choices: bool | int | float | str | None) -> CategoricalDistribution:
    return CategoricalDistribution(choices)
