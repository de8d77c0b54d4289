"""Plain data as one zip: manifest.json, and numbered arrays and byte strings."""

import io
import json
import pkgutil
import zipfile
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

import automl.runtime
from automl.core.plain import Blob, flatten, rebuild


def write_archive(
    destination: Path | IO[bytes], header: dict[str, Any], content: object, *, compress: bool
) -> None:
    tree, blobs = flatten(content)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(destination, "w", method, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(header | {"content": tree}, allow_nan=False))
        for position, blob in enumerate(blobs):
            if isinstance(blob, bytes):
                archive.writestr(f"{position}.bin", blob)
            else:
                buffer = io.BytesIO()
                np.save(buffer, blob, allow_pickle=False)
                archive.writestr(f"{position}.npy", buffer.getvalue())


def read_manifest(archive: zipfile.ZipFile) -> Any:
    return json.loads(archive.read("manifest.json"))


def read_content(archive: zipfile.ZipFile, manifest: Any) -> Any:
    for module in pkgutil.iter_modules(automl.runtime.__path__):
        import_module(f"automl.runtime.{module.name}")  # each registers its tags
    names = set(archive.namelist())

    def blob_at(position: int) -> Blob:
        if f"{position}.bin" in names:
            return archive.read(f"{position}.bin")
        return np.load(io.BytesIO(archive.read(f"{position}.npy")), allow_pickle=False)

    return rebuild(manifest["content"], blob_at)
