"""How many features a family sees when its view keeps every column."""

from automl.families.family import Workload


def full_width(work: Workload) -> int:
    return work.width + sum(min(count, 100) - 1 for count in work.traits.level_counts)
