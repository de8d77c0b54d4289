"""Finding 64-bit keys. A pandas index takes 70 µs a call, and one row makes dozens."""

import numpy as np

from automl.core.arrays import Array
from automl.core.compiling import njit


class KeyIndex:
    """
    >>> KeyIndex(np.array([7, 3], np.uint64))(np.array([[3, 4, 7]], np.uint64))
    array([[ 1, -1,  0]])
    """

    def __init__(self, keys: Array) -> None:
        self._keys = _flat(keys)
        self._slots = np.full(2 ** (2 * len(keys) + 1).bit_length(), -1, np.int32)
        _probe(self._keys, self._slots, self._keys, np.empty(len(keys), np.int64), True)

    def __call__(self, wanted: Array) -> Array:
        """Positions among the keys, or -1."""
        positions = np.empty(wanted.size, np.int64)
        _probe(self._keys, self._slots, _flat(wanted), positions, False)
        return positions.reshape(wanted.shape)


def _flat(keys: Array) -> Array:
    return np.array(keys, np.uint64, order="C").reshape(-1)


@njit(cache=True, nogil=True)
def _probe(keys: Array, slots: Array, wanted: Array, positions: Array, enters: bool) -> None:
    mask = np.uint64(len(slots) - 1)
    for i in range(len(wanted)):
        slot = (wanted[i] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != wanted[i]:
            slot = (slot + np.uint64(1)) & mask
        if enters:
            slots[slot] = i
        positions[i] = slots[slot]
