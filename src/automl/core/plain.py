"""Plain data: frozen dataclasses that are stored under a tag, never as a pickle or a class path.

A field holds None, a bool, number, string, bytes, a numeric array, a tuple, a dict with string
keys, or more plain data. Tags and field names are the file format: never rename one, and give a
new field a default, so that older files still open.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from automl.core.arrays import Array

T = TypeVar("T")
Blob = Array | bytes

_CLASSES: dict[str, type[Any]] = {}
_TAGS: dict[type, str] = {}


class UnknownKind(Exception):
    """Stored data has a tag or a field that only a later release knows."""


def _fields_of(value: Any) -> dict[str, Any]:
    """The stored state, which leaves out whatever a cached property has worked out since."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


@dataclass_transform(frozen_default=True)
def plain(tag: str) -> Callable[[type[T]], type[T]]:
    """Make a class a frozen dataclass that can be stored under `tag`."""

    def register(cls: type[T]) -> type[T]:
        made = dataclass(frozen=True)(cls)
        if _CLASSES.setdefault(tag, made) is not made:
            raise TypeError(f"The tag {tag!r} is taken.")
        _TAGS[made] = tag
        made.__getstate__ = _fields_of  # type: ignore[method-assign, assignment]
        return made

    return register


def flatten(root: object) -> tuple[Any, list[Blob]]:
    """Split plain data into a JSON tree and the blobs that it refers to by position."""
    blobs: list[Blob] = []
    numbers: dict[int, int] = {}  # an object that several others hold is stored once

    def visit(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple | list):
            return [visit(item) for item in value]
        if isinstance(value, dict):
            return {"dict": {key: visit(item) for key, item in value.items()}}
        if isinstance(value, np.ndarray | bytes):
            blobs.append(value)
            return {"blob": len(blobs) - 1}
        if id(value) in numbers:
            return {"same": numbers[id(value)]}
        tag = _TAGS[type(value)]
        content = {name: visit(item) for name, item in _fields_of(value).items()}
        numbers[id(value)] = len(numbers)
        return {"tag": tag, "fields": content}

    return visit(root), blobs


def has_tag(tree: Any, tag: str) -> bool:
    """Whether plain data of this kind is anywhere in a tree that `flatten` made."""
    if isinstance(tree, dict):
        return tree.get("tag") == tag or has_tag([*tree.values()], tag)
    return isinstance(tree, list) and any(
        has_tag(item, tag) for item in tree if isinstance(item, dict | list)
    )


def rebuild(tree: Any, blob_at: Callable[[int], Blob]) -> Any:
    """The inverse of `flatten`. Lists come back as tuples."""
    made: list[object] = []

    def visit(node: Any) -> Any:
        match node:
            case list():
                return tuple(visit(item) for item in node)
            case {"float": text}:
                return float(text)
            case {"dict": content}:
                return {key: visit(item) for key, item in content.items()}
            case {"blob": position}:
                return blob_at(position)
            case {"same": number}:
                return made[number]
            case {"tag": tag, "fields": content}:
                if tag not in _CLASSES or content.keys() - {f.name for f in fields(_CLASSES[tag])}:
                    raise UnknownKind(tag)
                value = _CLASSES[tag](**{name: visit(item) for name, item in content.items()})
                made.append(value)
                return value
        return node

    return visit(tree)
