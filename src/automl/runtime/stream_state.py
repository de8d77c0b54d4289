"""All that a stream needs in order to go on exactly as if it had never stopped."""

from typing import Any

from automl.core.arrays import Array
from automl.core.errors import OptionError
from automl.core.findings import Finding
from automl.core.plain import plain
from automl.data.schema import Schema
from automl.data.table import Table
from automl.runtime.hashing import HashedCells, HashedWords
from automl.runtime.model import Model


@plain("stream_request")
class Request:
    """What the user asked for when the stream began. Empty fields are left to the data."""

    target: str
    task: str | None = None
    sample_weight: str | None = None
    reading: dict[str, Any] | None = None  # those of a fit's options that say how cells are read
    crosses: tuple[tuple[str, ...] | str, ...] = ()
    bits: int | None = None
    alpha: tuple[float, ...] = ()
    l1: tuple[float, ...] = ()
    l2: tuple[float, ...] = ()

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of the call that would start this stream again."""
        own = {name: value for name, value in vars(self).items() if value not in (None, ())}
        reading = own.pop("reading", {})
        return own | reading


@plain("stream_layout")
class Layout:
    """The slots that a table's columns use: the intercept's, two for each number, then hashes."""

    numbers: Array  # the columns that count as quantities
    hashed: Array  # the columns that `cells` reads
    cells: HashedCells
    n_binned: int  # the last groups of `cells`, each of which is a number's bin
    texts: Array
    words: tuple[HashedWords, ...]  # one for each of `texts`


@plain("ftrl_state")
class FtrlState:
    settings: Array  # rows of alpha, beta, l1, l2, and how many of the last slots are ignored
    size: int
    slots: Array  # those that a row has touched
    content: tuple[Array, ...]  # of those slots, in pieces, since saving makes copies of each
    n_classes: int  # 0 for regression
    origin: float  # the first target
    sums: Array  # over the targets
    losses: Array


@plain("stream_place")
class Place:
    """How far the last run had read its input."""

    n_rows: int = 0
    ends: str = ""  # digests of the first and the last of those rows, to recognise the input by


@plain("stream_reservoir")
class Reservoir:
    table: Table  # a uniform sample of the rows in random order, with texts for the first few
    lots: Array  # what each of those rows drew
    extremes: Array  # each column's lowest and highest value in all the rows


@plain("stream_state")
class StreamState:
    """The content of a `Detail`."""

    request: Request
    place: Place
    opening: bytes | None  # the rows so far, as Parquet, while they are too few to fix the schema
    weighing: Schema | None  # how the weights are read
    layout: Layout
    moments: Array
    ftrl: FtrlState
    units: tuple[float, float]  # what the targets and the weights are divided by
    findings: tuple[Finding, ...]  # about the first rows and the files
    left_out: dict[str, int]  # rows, by the reason
    unreadable: Array  # cells, by column
    late_classes: tuple[int, ...]  # the row at which each first appeared
    curve: Array  # a row per point of the running loss: the rows so far, then `ftrl.losses`
    reservoir: Reservoir


def state_of(model: Model) -> StreamState:
    for detail in model.record.details:
        if isinstance(detail.content, StreamState):
            return detail.content
    raise OptionError(
        "Only a model made by automl stream can be updated. For one made by automl fit, use "
        "automl refit."
    )
