"""Steps that turn a table's cells into features."""

from functools import cached_property

import numpy as np

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.runtime.keys import KeyIndex

DAY = 86_400
CALENDAR_PARTS = ("", "day of year", "weekday", "hour", "day of month")


@plain("scale")
class Scale:
    """Centre and scale in float64, so that float32 then keeps what tells the rows apart."""

    bent: Array  # inputs that go through asinh(x / knee), a logarithm that allows any sign
    knees: Array
    centre: Array
    scale: Array
    lowest: Array  # bounds after scaling, which also stand in for infinities
    highest: Array
    soft_limit: float = 0.0  # if set, outliers are squeezed to within it
    fill: Array | None = None  # for missing values; None keeps NaN
    flagged: Array | None = None  # inputs that also get an "is missing" feature

    def __call__(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            z = x.astype(np.float64)
            if len(self.bent):
                z[:, self.bent] = np.arcsinh(z[:, self.bent] / self.knees)
            z -= self.centre
            z /= self.scale
        z = np.minimum(np.maximum(z, self.lowest, out=z), self.highest, out=z).astype(np.float32)
        if self.soft_limit:
            squeezed = np.minimum(np.maximum(z, -1e15), 1e15)  # so that its square is finite
            z = squeezed / np.sqrt(1 + (squeezed / self.soft_limit) ** 2)
        if self.fill is None:
            return z
        missing = np.isnan(z)
        np.copyto(z, self.fill, where=missing)
        return z if self.flagged is None else np.hstack([z, missing[:, self.flagged]])


@plain("calendar")
class Calendar:
    """Dates, as the chosen (input, part of CALENDAR_PARTS) pairs."""

    inputs: Array
    parts: Array

    def __call__(self, seconds: Array) -> Array:
        known = np.isfinite(seconds)
        days = np.where(known, seconds // DAY, 0).astype("datetime64[D]")
        parts = [
            seconds,
            (days - days.astype("datetime64[Y]")).astype(float) + 1,
            (days.astype(float) + 3) % 7,  # 1970 began on a Thursday; Monday is 0
            seconds % DAY / 3600,
            (days - days.astype("datetime64[M]")).astype(float) + 1,
        ]
        return np.where(known, parts, np.nan)[self.parts, :, self.inputs].T


@plain("piecewise")
class Piecewise:
    """Ramps from 0 to 1, so that a weighted sum of them is a piecewise-linear curve."""

    inputs: Array
    starts: Array
    widths: Array

    def __call__(self, x: Array) -> Array:
        ramps = x[:, self.inputs]
        ramps -= self.starts
        ramps /= self.widths
        return ramps.clip(0, 1, out=ramps)


@plain("arithmetic")
class Arithmetic:
    """Sums, differences, products and ratios. Each field holds pairs of inputs."""

    sums: Array
    differences: Array
    products: Array
    ratios: Array

    def __call__(self, x: Array) -> Array:
        operations = (np.add, np.subtract, np.multiply, np.divide)
        pairs = (self.sums, self.differences, self.products, self.ratios)
        with np.errstate(all="ignore"):
            return np.hstack(
                [do(x[:, p[:, 0]], x[:, p[:, 1]]) for do, p in zip(operations, pairs, strict=True)]
            )


def mix(keys: Array) -> Array:
    """Scramble 64-bit keys, so that sums of them rarely collide."""
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(29))


def cell_keys(x: Array, groups: Array) -> Array:
    """One 64-bit key per row and group of inputs; equal only if the group and its cells are."""
    bits = np.where(np.isnan(x), np.inf, x + 0.0).view(np.uint64)  # + 0.0 turns -0.0 into 0.0
    keys = mix(np.arange(1, len(groups) + 1, dtype=np.uint64))
    for inputs in groups.T:
        keys = mix(keys + bits[:, inputs])
    return keys


@plain("levels")
class Levels:
    """Finds each group of cells among the known ones. A group of two or more inputs is a cross."""

    groups: Array
    keys: Array

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def __call__(self, x: Array) -> Array:
        """Positions in `keys`, or -1."""
        return self._index(cell_keys(x, self.groups))


@plain("lookup")
class Lookup:
    levels: Levels
    table: Array  # a row per level, then one for unknown levels

    def __call__(self, x: Array) -> Array:
        return self.table.take(self.levels(x), axis=0).reshape(len(x), -1)


@plain("one_hot")
class OneHot:
    levels: Levels

    def __call__(self, x: Array) -> Array:
        flags = np.zeros((len(x), len(self.levels.keys) + 1), np.float32)
        flags[np.arange(len(x))[:, None], self.levels(x)] = 1
        return flags[:, :-1]


@plain("codes")
class Codes:
    """Categories as their positions, with -1 for an unseen level and -2 for a missing one."""

    def __call__(self, x: Array) -> Array:
        return np.nan_to_num(x, nan=-2)
