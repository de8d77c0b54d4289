"""Plain data as one zip: manifest.json, and numbered arrays and byte strings."""

import io
import json
import pkgutil
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

import automl.runtime
from automl.core.plain import Blob, flatten, has_tag, rebuild

_LARGE_BYTES, _TASTE_BYTES, _N_TASTES = 2**20, 2**13, 8
_HARDLY_SMALLER = 0.7
_PICKLE_TAG = "pickled"


class UnwantedPickle(Exception):
    """The archive holds a user's estimator, whose use would run code."""


def holds_pickle(content: object) -> bool:
    return has_tag(flatten(content)[0], _PICKLE_TAG)


def write_archive(
    destination: Path | IO[bytes], header: dict[str, Any], content: object, *, compress: bool
) -> None:
    tree, blobs = flatten(content)
    with zipfile.ZipFile(destination, "w") as archive:

        def add(name: str, stored: str | bytes, is_packed: bool) -> None:
            # With no date, one model always gives the same bytes, which caches go by.
            method = zipfile.ZIP_DEFLATED if is_packed else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), stored, method, compresslevel=1)

        add("manifest.json", json.dumps(header | {"content": tree}, allow_nan=False), compress)
        for position, blob in enumerate(blobs):
            if isinstance(blob, bytes):
                add(f"{position}.bin", blob, compress)
            else:
                buffer = io.BytesIO()
                np.save(buffer, blob, allow_pickle=False)
                stored = buffer.getvalue()
                add(f"{position}.npy", stored, compress and _is_worth_packing(stored))


def _is_worth_packing(content: bytes) -> bool:
    """Learnt floats are nearly noise, on which zlib is at its slowest and saves the least."""
    if len(content) < _LARGE_BYTES:
        return True
    starts = range(0, len(content), len(content) // _N_TASTES)
    taste = b"".join(content[start : start + _TASTE_BYTES] for start in starts)
    return len(zlib.compress(taste, 1)) < _HARDLY_SMALLER * len(taste)


def read_manifest(archive: zipfile.ZipFile) -> Any:
    return json.loads(archive.read("manifest.json"))


def read_content(archive: zipfile.ZipFile, manifest: Any, allow_pickle: bool = False) -> Any:
    if not allow_pickle and has_tag(manifest["content"], _PICKLE_TAG):
        raise UnwantedPickle
    for module in pkgutil.iter_modules(automl.runtime.__path__):
        import_module(f"automl.runtime.{module.name}")  # each registers its tags
    names = set(archive.namelist())

    def blob_at(position: int) -> Blob:
        if f"{position}.bin" in names:
            return archive.read(f"{position}.bin")
        return np.load(io.BytesIO(archive.read(f"{position}.npy")), allow_pickle=False)

    return rebuild(manifest["content"], blob_at)
