"""Each column's kind and spelling, fixed at fit time so that nothing is guessed twice."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from automl.core.arrays import Array
from automl.core.plain import plain
from automl.data.table import Table

Kind = Literal["number", "category", "date", "text"]


@plain("column")
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # of a category, as the user spelled them
    maybe_code: bool = False  # whole numbers, such as postcodes, that are also tried as categories

    def show(self, value: float) -> str:
        """A table cell as a person would write it; not for text columns."""
        raise NotImplementedError


@dataclass(frozen=True)
class Parsed:
    table: Table
    unreadable: Array  # True where a cell held something that could not be read


@plain("schema")
class Schema:
    columns: tuple[Column, ...]  # those that models see
    input_names: tuple[str, ...]  # every column of X at fit time, in order

    def parse(self, frame: pd.DataFrame) -> Parsed:
        raise NotImplementedError
