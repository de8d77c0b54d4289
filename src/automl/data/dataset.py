"""Everything that a fit learns from, read once."""

from dataclasses import dataclass

from automl.core.arrays import Array
from automl.core.findings import Finding
from automl.data.origin import Origin
from automl.data.schema import Schema
from automl.data.table import Table
from automl.data.target import Target


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    target: Target
    table: Table
    y: Array  # int64 positions in target.labels, or float64 in the user's own units
    weights: Array | None = None  # positive, with mean 1
    groups: Array | None = None  # int64; rows that share a number stay in one fold
    times: Array | None = None  # float64; validation rows come after training rows
    findings: tuple[Finding, ...] = ()
    origin: Origin | None = None  # None if no row was left out
