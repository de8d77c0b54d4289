"""Rows in the midst of a table that add up the rows above them, as spreadsheets insert."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from automl.core.arrays import Array
from automl.data.cells import arrow_text, may_mention
from automl.data.schema import Column

TOTAL = r"(grand )?total[se]?|sum(me)?|gesamt(summe)?|totaal|итого|合计|合計"
_SUBTOTAL = rf"{TOTAL}|(sub|sous)[- ]?tota+l[se]?|zwischensumme|(gesamt|teil)?ergebnis|小计|小計"
_LABEL = rf"^[ *-]*({_SUBTOTAL})([ :(*]|$)| ({_SUBTOTAL})[ :*]*$"
_N_LABELLED, _N_SUMMED = 4, 30  # the first columns, in which to look for labels and for sums
_N_TRIED = 30  # labelled rows
_PROSE_BYTES = 60  # a cell, on average


class Subtotals:
    """A label alone proves nothing, since Total may be a firm. Most such rows must add up."""

    def __init__(self) -> None:
        self._are_proven = False  # by an earlier part of the file

    def among(self, body: pd.DataFrame, is_record: Array, is_first: bool) -> Array:
        """The positions of the subtotals in the next part of a table."""
        is_labelled = np.zeros(len(body), dtype=bool)
        for _, cells in body.iloc[:, :_N_LABELLED].items():
            text = arrow_text(cells.astype("str"))
            if text.nbytes < _PROSE_BYTES * len(text) and may_mention(text, _SUBTOTAL):
                matches = pc.match_substring_regex(text, _LABEL, ignore_case=True)
                is_labelled |= matches.fill_null(False).to_numpy(zero_copy_only=False)
        labelled = np.flatnonzero(is_labelled & is_record)
        if len(labelled) and not self._are_proven:
            is_addend = is_record & ~is_labelled
            tried = labelled[:_N_TRIED]
            columns = (cells for _, cells in body.iloc[: tried[-1] + 1, :_N_SUMMED].items())
            self._are_proven = any(_add_up(c, tried, is_addend, is_first) for c in columns)
        return labelled if self._are_proven else labelled[:0]


def _add_up(cells: pd.Series, labelled: Array, is_addend: Array, is_first: bool) -> bool:
    """Whether, in this column, most labelled rows are the sum of the rows since the last one."""
    if np.isnan(_amounts(cells.iloc[labelled], ".")).all():
        return False
    for amounts in _amounts(cells, "."), _amounts(cells, ","):
        addends = np.where(is_addend[: len(amounts)] & np.isfinite(amounts), amounts, 0)
        sums, sizes = (np.diff(np.cumsum(a)[labelled], prepend=0) for a in (addends, addends != 0))
        sizes[0] *= is_first  # or its group began in an earlier part
        # A sheet adds up its cells before it rounds them for show.
        is_sum = np.isclose(sums, amounts[labelled], rtol=0.002, atol=0) & (sizes > 0)
        telling = np.abs(sums[is_sum & (sizes > 1)])
        is_beyond_chance = len(telling) > 1 or (telling >= 10).any()
        # A total of totals has no rows of its own, but those are few.
        needed = max(0.7 * np.count_nonzero(sizes), len(labelled) / 3)
        if is_beyond_chance and is_sum.sum() >= needed:
            return True
    return False


def _amounts(cells: pd.Series, mark: str) -> Array:
    return Column("", "number", decimal=mark).read(cells, {})[0]
