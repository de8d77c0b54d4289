"""The hashing trick: a level, a cross or a word picks a slot in one fixed table of weights.

Nothing is listed beforehand, so what first appears in the millionth row has a weight waiting.
"""

import numpy as np
from scipy import sparse

import automl.data.hashed  # noqa: F401  (registers the tag of the columns that these steps read)
from automl.core.arrays import Array, Matrix
from automl.core.compiling import njit
from automl.core.plain import plain

_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples spread most evenly
_SHORT_TEXT = 8  # terms


def class_shifts(n_classes: int, size: int) -> Array:
    """How far each score's weights lie from the features' own slots.

    All classes share the table, so a new one needs no room. Of two, only the second has weights.

    >>> class_shifts(2, size=16), class_shifts(3, size=16)
    (array([9], dtype=uint32), array([0, 9, 2], dtype=uint32))
    """
    classes = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return (classes * (size * _GOLDEN >> 64 | 1) % size).astype(np.uint32)


@plain("hashed_cells")
class HashedCells:
    """A slot for each row and group of sources. A group of two or more is a cross.

    A source is an input as it is, or its bin, or its place in a cycle such as the week.
    """

    inputs: Array  # of each source
    edges: Array  # sources by bins - 1, padded with infinity; NaN for a source without bins
    cycles: Array  # by source: the length of a step and the number of steps, or zeros
    groups: Array  # of sources, padded with -1
    first: int  # the slots before it are left to the numbers
    size: int

    def __call__(self, x: Array) -> Array:
        x = np.require(x, np.float64, ["C", "W"])  # one layout, so one compilation
        return _slots(x, self.inputs, self.edges, self.cycles, self.groups, self.first, self.size)


@njit(cache=True, nogil=True, error_model="numpy")
def _slots(
    x: Array, inputs: Array, edges: Array, cycles: Array, groups: Array, first: int, size: int
) -> Array:
    slots, sources = np.empty((len(x), len(groups)), np.uint32), np.empty(len(inputs))
    bits, half = sources.view(np.uint64), np.uint64(32)
    for row in range(len(x)):
        for source in range(len(inputs)):
            value = x[row, inputs[source]]
            if not np.isfinite(value):
                value = np.inf  # NaN has many bit patterns
            elif cycles[source, 0]:
                value = value // cycles[source, 0] % cycles[source, 1]
            elif not np.isnan(edges[source, 0]):
                below = 0
                for edge in range(edges.shape[1]):
                    below += edges[source, edge] < value
                value = below
            sources[source] = value + 0.0  # turns -0.0 into 0.0
        for group in range(len(groups)):
            key = np.uint64(group + 1) * np.uint64(_GOLDEN)
            for member in range(groups.shape[1]):
                if groups[group, member] >= 0:
                    key += bits[groups[group, member]]
                    key = (key ^ (key >> half)) * np.uint64(_GOLDEN)
                    key = (key ^ (key >> half)) * np.uint64(_GOLDEN)
            slots[row, group] = np.uint64(first) + ((key >> half) * np.uint64(size - first) >> half)
    return slots


@plain("hashed_words")
class HashedWords:
    """From a text's term counts to its terms' slots. Each term counts less in a longer text."""

    salt: int  # keeps one column's words apart from another's
    first: int
    size: int
    strength: float  # the value of a term in a short text

    def __call__(self, counts: Matrix) -> Matrix:
        n_terms = np.diff(counts.indptr)
        keys = counts.indices.astype(np.int64) + self.salt * (_GOLDEN >> 32)
        values = np.repeat(self.strength * (n_terms / _SHORT_TEXT).clip(1) ** -0.25, n_terms)
        cells = (
            values.astype(np.float32),
            self.first + keys % (self.size - self.first),
            counts.indptr,
        )
        return sparse.csr_array(cells, shape=(counts.shape[0], self.size))


@plain("slot_weights")
class SlotWeights:
    """Scores from the slots that `HashedCells` or `HashedWords` gives."""

    table: Array
    shifts: Array  # one for each score

    def __call__(self, x: Matrix) -> Array:
        return np.column_stack([self._score(x, shift) for shift in self.shifts])

    def _score(self, x: Matrix, shift: int) -> Array:
        if not sparse.issparse(x):
            return self.table.take(x + shift, mode="wrap").sum(axis=1, dtype=np.float64)
        rows = np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))
        parts = self.table.take(x.indices + shift, mode="wrap") * x.data
        return np.bincount(rows, parts, x.shape[0]).astype(np.float64)


@plain("hashed_codes")
class HashedCodes:
    """Features that end in categories' codes, with a flag for each slot in place of the codes."""

    n_codes: int
    cells: HashedCells

    def __call__(self, x: Matrix) -> Matrix:
        split = x.shape[1] - self.n_codes
        codes = x[:, split:]
        slots = self.cells(codes.toarray() if sparse.issparse(codes) else codes)
        starts = np.arange(len(slots) + 1) * slots.shape[1]
        cells = (np.ones(slots.size, np.float32), slots.ravel().astype(np.int32), starts)
        flags = sparse.csr_array(cells, shape=(len(slots), self.cells.size))
        return sparse.hstack([sparse.csr_array(x[:, :split]), flags], format="csr")
