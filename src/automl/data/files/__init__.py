"""From a file to frames. Start reading at `formats.py`."""

from automl.data.files.formats import read_in_chunks, read_table
from automl.data.files.sheet import Sheet

__all__ = ["Sheet", "read_in_chunks", "read_table"]
