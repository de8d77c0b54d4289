"""Results in the types that JSON has."""

import math
from dataclasses import fields, is_dataclass
from typing import Any


def as_json(value: Any) -> Any:
    """Dataclasses become dicts, arrays lists, NaN and infinity None, and anything else text.

    >>> import numpy as np
    >>> as_json({1: (np.array([0.5, np.nan]), np.True_)})
    {'1': [[0.5, None], True]}
    """
    if is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "tolist"):  # NumPy's, which `automl --help` must not wait to import
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else str(value)
