"""A stream's choices and defaults, for the command's help as well as for the work."""

READING = ("kinds", "missing", "drop", "keep", "positive_class", "day_first", "decimal")
TASKS = ("binary", "multiclass", "regression", "classification")

ALPHAS = (0.02, 0.1, 0.5)
BETA, L1, L2 = 1.0, 0.0, 1.0
BITS = 20
CHECKPOINT_SECONDS = 60
