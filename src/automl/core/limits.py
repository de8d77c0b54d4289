"""Sizes well above real use. Past them a table is refused at once, rather than after an hour."""

MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_CELL_LENGTH = 1_000_000  # characters: a long novel
MAX_UNPACKED_BYTES = 8 * 2**30  # of one table file, once decompressed

# Tables shrink 3 to 100 times. A bomb shrinks far more, and is stopped long before the limit above.
MAX_PACKING_RATIO = 500
ALWAYS_UNPACKED_BYTES = 2**28  # up to this size, the ratio does not matter
