"""Sizes well above real use. Past them a table is refused at once, rather than after an hour."""

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_CELL_LENGTH = 1_000_000  # characters: a long novel
MAX_UNPACKED_BYTES = 16 * 2**30  # of one table file, once decompressed
