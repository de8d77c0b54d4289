"""The library speaks only through `logging`; a display can read the numbers off the records."""

import logging
from dataclasses import dataclass

log = logging.getLogger("automl")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Progress:
    """Attached, as `record.progress`, to the message about each finished trial."""

    n_trials: int
    best: str
    is_news: bool  # a new best, or a failure
